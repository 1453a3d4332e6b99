#include <numeric>
#include <random>

#include "profcore/detail/match/alignment.hpp"
#include "support.hpp"

namespace stale_test {
namespace {

namespace match = profcore::detail::match;

TEST_CASE("lines are aligned across added and removed ones, also far beyond the width of the band") {
  std::minstd_rand random(5);
  std::vector<std::int64_t> old_lines(3000), new_lines, origins;
  std::iota(old_lines.begin(), old_lines.end(), 0);
  for (const std::int64_t line : old_lines) {
    if (random() % 10 == 0) origins.push_back(-1);
    if (random() % 20 != 0) origins.push_back(line);
  }
  new_lines.resize(origins.size());
  std::iota(new_lines.begin(), new_lines.end(), 0);
  const auto found = match::align(
      old_lines, new_lines, [&](std::uint32_t i, std::uint32_t j) { return origins[j] == i ? 1.0 : -1.0; }, 0.3);
  CHECK(found.size() + static_cast<std::size_t>(std::count(origins.begin(), origins.end(), -1)) == origins.size());
  for (const match::aligned_pair& each : found) REQUIRE(origins[each.new_index] == each.old_index);
}

TEST_CASE("lines that look like nothing move with their neighbours") {
  const std::int64_t old_lines[] = {1, 2, 4, 5}, new_lines[] = {1, 2, 3, 4, 6, 7};
  const auto found = match::align(
      old_lines, new_lines, [](std::uint32_t i, std::uint32_t j) { return i == 0 && j == 2 ? 2 : 0.05; }, 0.6);
  REQUIRE(found.size() == 4);
  for (const match::aligned_pair& each : found) CHECK(new_lines[each.new_index] == old_lines[each.old_index] + 2);
}

TEST_CASE("names, shares and callees alone find a rename, with no family's types") {
  const auto build = [](std::string_view parser, std::string_view other) {
    return std::vector<match::function_view>{{.name = "main", .share = 0.1, .callees = {1, 2}},
                                             {.name = parser, .share = 0.6},
                                             {.name = other, .share = 0.3}};
  };
  const stale::matching found =
      match::pair_functions(build("parse_header", "checksum"), build("parse_headers", "unrelated"), {});
  REQUIRE(found.matches.size() >= 2);
  CHECK((found.matches[1].old_index == 1 && found.matches[1].new_index == 1 &&
         found.matches[1].stage == stale::stage::similarity));
}

}  // namespace
}  // namespace stale_test
