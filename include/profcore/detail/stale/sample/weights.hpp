// What each kind of evidence about source lines counts for.
#pragma once

namespace profcore::inline v1::stale::detail {

/// For a pair of source lines, or of the discriminators of a line.
namespace line_points {
/// What any pair starts from, and the most that alike instructions and alike columns add.
inline constexpr double any_pair = 0.05, looks = 1, columns = 0.5;
/// Where a profile stands in for a binary: for alike discriminators and indirect calls, and for blocks that end
/// alike.
inline constexpr double profile_looks = 0.4, same_blocks = 0.4;
/// Lines that look unlike still move with their neighbours.
inline constexpr double least = 0.01;
inline constexpr double shared_callee = 1.5, other_callee = 0.2;
/// What it costs that lines were added or removed between one pair and the next, or discriminators were.
inline constexpr double moved_line = 0.6, moved_discriminator = 0.3;
/// What a line needs that has left its function, and what its run needs beyond that.
inline constexpr double stray = 0.45, least_stray_run = 1.2;
}  // namespace line_points

/// How far the old count of a line is trusted, from 0 to 1.
namespace line_trust {
/// A line with the first is taken for the old one. Any paired line has the second as well.
inline constexpr double sure = 0.6, any = 0.1;
/// What a line starts from where only a profile tells of the old build, so that nothing is known of its looks.
inline constexpr double anchored = 0.2;
/// That a block runs as often as the coldest of the lines that it shares with other blocks.
inline constexpr double shared = 0.15;
/// That code never runs, where all that is known is that the profile lacks it.
inline constexpr double silence = 0.3;
/// The part of its trust that a line in several blocks gives to the one that seems hottest.
inline constexpr double hottest_block = 0.5;
/// A sure line keeps its count unless the flow differs from it by more than this part. Sampling does as much.
inline constexpr double noise = 0.2;
}  // namespace line_trust

}  // namespace profcore::inline v1::stale::detail
