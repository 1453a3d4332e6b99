// What each kind of evidence about source lines counts for.
#pragma once

namespace profcore::inline v1::stale::detail {

/// For a pair of source lines, or of the discriminators of a line. Equal instructions add 1.
namespace line_points {
/// What any pair has, so that lines that look unlike still move with their neighbours.
inline constexpr double any_pair = 0.05;
inline constexpr double columns = 0.5, shared_callee = 1.5;
/// Where a profile stands in for a binary: for equal discriminators and indirect calls, and for blocks that end
/// alike.
inline constexpr double profile_looks = 0.4, same_blocks = 0.4;
/// What it costs that lines were added or removed between one pair and the next.
inline constexpr double moved_line = 0.6;
/// What a line needs that has left its function, and what its run needs beyond that.
inline constexpr double stray = 0.225, least_stray_run = 1.2;
}  // namespace line_points

/// How far the old count of a line is trusted, from 0 to 1.
namespace line_trust {
/// A line with this much is taken for the old one.
inline constexpr double sure = 0.6;
/// For a line that calls another function than it did, or has moved within its block; and for a call that has left
/// it.
inline constexpr double other_callee = 0.9, moved_call = 0.5;
/// What is left of that in a block's vote if the line lies in several blocks. The old build may have had them as
/// one.
inline constexpr double shared_line = 0.3;
/// That code never runs, where all that is known is that the profile lacks it.
inline constexpr double silence = 0.3;
/// Under this mean likeness, a function's lines were paired by chance.
inline constexpr double least_resemblance = 0.4;
}  // namespace line_trust

}  // namespace profcore::inline v1::stale::detail
