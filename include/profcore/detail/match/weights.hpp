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
/// A word that one build lacks altogether was renamed, and tells little apart. Others count 1 or more.
inline constexpr double one_sided_word = 0.5;

/// The parts of the likeness of two bodies whose hashes differ.
inline constexpr double size = 0.2, parts = 0.75;
/// The likeness of bodies of which nothing is known, and how far their shares of the weight can move it.
inline constexpr double unknown_body = 0.3, share = 0.3;
}  // namespace function_weights

/// What each kind of evidence adds to the score of a pair of blocks, or takes from it. Plain evidence, such as an
/// equal hash of the predecessors, counts 1.
namespace points {
inline constexpr double rare_loose_hash = 2.5, rare_strict_hash = 2, rare_callee = 3, probes = 6;
inline constexpr double both_switches = 5, same_case = 1, other_degree = 2.5;
inline constexpr double both_entries = 5, one_entry = 2, opposite_ends = 5, other_function = 1.5;
inline constexpr double paired_neighbour = 3, neighbour_once_removed = 2, share_of_unpaired_neighbour = 0.3;
inline constexpr double expected_place = 3, other_place = 0.9;
/// Below the first, blocks stay unpaired. At the second, a pair is fully trusted.
inline constexpr double least = 3.5, certain = 18;
}  // namespace points

/// How many blocks from its expected place a block is half as likely: beside a sure pair, and more for each block
/// between.
namespace leeway {
inline constexpr double near_anchor = 2, for_each_block = 0.5;
}  // namespace leeway

/// For the calls that a function has gained or lost, as shares of its old ones.
namespace calls {
/// Smaller changes are taken for errors of inference. A wrong gain grows on its way down the calls, so it needs
/// more.
inline constexpr double least_loss = 0.02, least_gain = 0.4;
/// The most that a function gains unless the second share of its new work is found in its caller's old self.
inline constexpr double most_unexplained_gain = 1, least_found_share = 0.5;
/// A caller that has inlined a callee has at least this share of its blocks.
inline constexpr double least_room = 0.5;
/// A block runs at most this much more often than its callee did.
inline constexpr double ceiling = 1.25;
}  // namespace calls

/// The cost of moving a count by one. Lowering an estimate costs 1.
namespace cost {
inline constexpr std::int64_t above_estimate = 2, above_ceiling = 100, trusted = 70, forbidden = 1 << 24;
}  // namespace cost

/// How likely an edge is beside the others of its block, before any count is seen. A plain one has 1.
namespace odds_of {
inline constexpr double staying_in_loop = 3, dead_end = 0.1, cold_target = 0.01, hot_target = 4;
/// Below this, an edge is too unlikely for the habits of alike branches to matter.
inline constexpr double least_for_habits = 0.1;
}  // namespace odds_of

/// By what the trust in an old count is multiplied.
namespace trust_in {
inline constexpr double count_above_ceiling = 0.5, edge_by_elimination = 0.7, edge_by_order = 0.2, dispatch = 0.2;
/// A pair of blocks with this much is taken for right.
inline constexpr double sure_block = 0.5;
/// The most that alike branches are believed, and the part of that for those that share only their strict hash.
inline constexpr double habit = 0.8, plainest_habit = 0.5;
}  // namespace trust_in

}  // namespace profcore::inline v1::detail::match
