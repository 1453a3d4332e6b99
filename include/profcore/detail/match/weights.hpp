// What each kind of evidence counts for. Every tuned number of the matcher is here.
#pragma once

#include <cstdint>

namespace profcore::inline v1::detail::match {

/// For a pair of functions. Each score runs from 0 to 1.
namespace function_weights {
/// A pair needs this score, and this lead over every rival for either function.
inline constexpr double least_score = 0.45, least_lead = 0.015;
/// The parts of the score in `stage::similarity`, and in `stage::call_graph`.
inline constexpr double name = 0.5, body = 0.3, neighbours = 0.2;
inline constexpr double nameless_neighbours = 0.5, nameless_body = 0.35, only_callee = 0.07,
                        least_only_callee_body = 0.2;
/// Few neighbours prove little either way, so their share starts from this part of one.
inline constexpr double neighbour_prior = 0.25;

/// The parts of the likeness of two names whose last components are equal, and of two whose aren't.
inline constexpr double same_base = 0.45, same_base_scope = 0.25, same_base_words = 0.3;
inline constexpr double other_base_scope = 0.1, other_base_words = 0.2;
/// The most that a last component gets for being a few edits away, and what it gets for holding the other.
inline constexpr double edited_base = 0.8, contained_base = 0.4;
/// What it gets for being the other with words added at one end: as much as for one edit in five letters.
inline constexpr double extended_base = 0.65;
/// A word that one build lacks altogether was renamed, and tells little apart. Others count 1 or more.
inline constexpr double one_sided_word = 0.5;

/// The parts of the likeness of two bodies whose hashes differ.
inline constexpr double size = 0.2, parts = 0.75;
/// The likeness of bodies of which nothing is known, and how far their shares of the weight can move it.
inline constexpr double unknown_body = 0.3, share = 0.3;
}  // namespace function_weights

/// What each kind of evidence adds to the score of a pair of steps, or takes from it.
namespace points {
/// An equal loose hash, and the most that an equal hash gains for being rare.
inline constexpr double loose_hash = 1, rare_loose_hash = 2.5, rare_strict_hash = 2.5;
inline constexpr double neighbour_hash = 1, probes = 8, size = 2, no_branch = 0.5;
inline constexpr double callee = 8, other_callee = 1.5;
/// For the distance between two blocks as shares of their functions, up to the second.
inline constexpr double distance = 2, farthest = 0.3, expected_place = 1.5;
/// At the first a pair tells where its neighbours lie, and at the second it is taken for the same code.
inline constexpr double sure = 1, certain = 2;
/// At the first its count is fully trusted. With a lead of the second over a replay's pairs, its code has moved.
inline constexpr double trusted = 8, moved = 4;
/// So many blocks do not keep all their edges by chance.
inline constexpr double telling_shape = 10;
/// Where blocks are paired by their looks alone.
inline constexpr double expected_place_alone = 5, least_alone = -0.5;
}  // namespace points

/// What a move of a replay costs, in the same points.
namespace toll {
/// For passing a step that the other route lacks.
inline constexpr double old_step = 1, new_block = 0.5, new_instruction = 0.06, old_call = 2, new_call = 1,
                        cold_call = 4;
/// For passing a new call of a function that the old route calls too. It is more likely that call than one more.
inline constexpr double repeated_call = 8;
/// For each factor of e by which a new edge is unlikely, or a new call is hotter than its callee was.
inline constexpr double unlikely_edge = 0.5, hot_call = 0.5;
/// For each factor of 2 between the lengths of two edges.
inline constexpr double leap = 0.3;
/// For passing a new step that has another partner, by each point of that pair; and for sharing a new case.
inline constexpr double claim = 0.5, shared_case = 6;
/// For going into an old callee's copy. It is a gain, since inlining spoils the hashes of the first and last
/// blocks. The second is for a callee that is gone or reshaped, and so is more likely to have been inlined.
inline constexpr double old_copy = -1, likely_old_copy = -3;
/// For going into a new callee's copy.
inline constexpr double new_copy = 1;
}  // namespace toll

namespace lookahead {
/// How much of the prospect beyond a step counts before it.
inline constexpr double fading = 0.97;
/// The points by which a new edge's prospect is worse if e times fewer runs take it.
inline constexpr double spread = 0.5;
/// New code is no less likely to run for being long, so this much of the toll for its length has no say in that.
/// In a callee's copy, and without a past, none of it has.
inline constexpr double length_ignored = 0.8;
}  // namespace lookahead

namespace sweeps {
inline constexpr double first = 2, second = 2, walk = 6;
}  // namespace sweeps

/// How many blocks from its expected place a block is half as likely: beside a sure pair, and more for each block
/// between.
namespace leeway {
inline constexpr double near_anchor = 2, for_each_block = 0.5;
}  // namespace leeway

/// For the copies of callees in a route.
namespace copies {
/// A route may gain so many steps, and so many for each of the other's, through so many levels of calls.
inline constexpr double steps = 100, growth = 3, depth = 3;
/// A callee is reshaped if one of its two sizes is under this share of the other.
inline constexpr double reshaped_below = 0.7, near_copy = 0.8;
/// Shares of code that look alike: under the first two functions are unrelated, and the second proves inlining.
inline constexpr double least_resemblance = 0.1, least_found = 0.4;
/// The same proof for a callee that has changed too, and so looks less like its old self.
inline constexpr double least_found_of_changed = 0.05;
/// A callee of up to so many blocks that is gone was inlined if its caller runs this share of its instructions in
/// the place of the call.
inline constexpr double small_callee = 4, least_growth = 0.25;
}  // namespace copies

/// As shares of how often a function ran: fewer added calls than the first are noise, and since they are a guess,
/// no more than the second are believed.
namespace added_calls {
inline constexpr double least = 0.5, most = 1;
}  // namespace added_calls

/// The cost of moving a count by one. Lowering an estimate costs 1.
namespace cost {
inline constexpr std::int64_t above_estimate = 2, above_ceiling = 100, trusted = 70, forbidden = 1 << 24;
}  // namespace cost

/// How likely an edge is beside the others of its block, before any count is seen. A plain one has 1.
namespace odds_of {
inline constexpr double staying_in_loop = 3, dead_end = 0.1, cold_target = 0.01, hot_target = 4;
inline constexpr double falling_through_or_looping = 3, error_path = 1e-6;
}  // namespace odds_of

/// By what the trust in an old count is multiplied.
namespace trust_in {
inline constexpr double count_above_ceiling = 0.5, any_block = 0.3;
}  // namespace trust_in

}  // namespace profcore::inline v1::detail::match
