#include "support.hpp"

namespace stale_test {
namespace {

TEST_CASE("a binary with too much code is refused before a sample profile is carried to it") {
  stale::sample_builds builds{.new_binary = support::fixture("binary/dwarf5.elf")};
  CHECK(stale::retarget(profcore::sample::profile(), builds));
  builds.max_code_bytes = 16;
  const auto refused = stale::retarget(profcore::sample::profile(), builds);
  REQUIRE(!refused);
  CHECK(refused.error().code() == profcore::errc::limit_exceeded);
}

}  // namespace
}  // namespace stale_test
