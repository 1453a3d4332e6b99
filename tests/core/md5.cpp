#include "profcore/detail/base/md5_lanes.hpp"
#include "support/test.hpp"

namespace md5_test {
using namespace profcore;

TEST_CASE("MD5 gives the digests of RFC 1321") {
  const auto digest = [](std::string_view text) {
    char bytes[16];
    detail::store(bytes, detail::md5(text).low());
    detail::store(bytes + 8, detail::md5(text).high());
    return detail::hex_string({bytes, 16});
  };
  CHECK(digest("") == "d41d8cd98f00b204e9800998ecf8427e");
  CHECK(digest("abc") == "900150983cd24fb0d6963f7d28e17f72");
  CHECK(digest("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789") ==
        "d174ab98d277d9f5a5611c2c9f419d9f");
  CHECK(digest("12345678901234567890123456789012345678901234567890123456789012345678901234567890") ==
        "57edf4a22be3c955ac49da2e2107b67a");
}

TEST_CASE("hashing in lanes agrees with hashing one name at a time") {
  std::mt19937 random(1);
  std::vector<std::string> names;
  for (std::size_t size = 0; size < 300; ++size) {
    for (char& c : names.emplace_back(size, '\0')) c = static_cast<char>(random());
  }
  for (std::size_t size = 8100; size < 8300; size += 7) names.emplace_back(size, 'x');
  while (names.size() < 2100) names.push_back(std::to_string(random()));
  std::shuffle(names.begin(), names.end(), random);
  const std::vector<std::string_view> views(names.begin(), names.end());
  std::vector<std::uint64_t> expected;
  for (const std::string& name : names) expected.push_back(name_hash(name));
  for (const detail::simd_level level :
       {detail::simd_level::scalar, detail::simd_level::baseline, detail::simd_level::avx2}) {
    if (level > detail::best_simd_level()) continue;
    for (const std::size_t count : {0U, 9U, 17U, 2100U}) {
      std::vector<std::uint64_t> hashes(count);
      detail::hash_names(std::span(views).first(count), hashes.data(), level);
      CHECK(std::equal(hashes.begin(), hashes.end(), expected.begin()));
    }
  }
#if PROFCORE_DETAIL_X86_SIMD
  // With AVX-512, no level reaches this kernel.
  std::vector<std::uint64_t> hashes(views.size());
  if (detail::best_simd_level() != detail::simd_level::avx2) return;
  detail::hash_names_avx2(views, hashes.data());
  CHECK(hashes == expected);
#endif
}

}  // namespace md5_test
