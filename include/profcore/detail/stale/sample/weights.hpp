// What each kind of evidence about source lines counts for.
#pragma once

namespace profcore::inline v1::stale::detail {

/// For a pair of source lines, or of the discriminators of a line. A pair must score above 0.
namespace line_points {
/// What any pair starts from, and the most that alike instructions add.
inline constexpr double any_pair = 0.05, looks = 1;
/// Where a profile stands in for a binary, only discriminators and indirect calls can be alike.
inline constexpr double profile_looks = 0.4;
inline constexpr double shared_callee = 1.5, other_callee = 0.2;
/// What it costs that lines were added or removed between one pair and the next, or discriminators were.
inline constexpr double moved_line = 0.6, moved_discriminator = 0.3;
/// What lines of different functions need beyond that, since nothing but their looks speaks for them.
inline constexpr double other_function = 0.45, least_moved_run = 1.2;
}  // namespace line_points

/// How far the old count of a line is trusted, from 0 to 1.
namespace line_trust {
/// A line whose instructions are this alike keeps its count, whatever the flow. Any paired line has the second as
/// well.
inline constexpr double sure = 0.6, any = 0.1;
/// What a line starts from where only a profile tells of the old build, so that nothing is known of its looks.
inline constexpr double anchored = 0.2;
/// The trust that a block runs as often as the coldest of the lines that it shares with other blocks.
inline constexpr double shared = 0.15;
}  // namespace line_trust

}  // namespace profcore::inline v1::stale::detail
