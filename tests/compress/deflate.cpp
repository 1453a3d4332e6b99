#include "profcore/detail/compress/deflate.hpp"

#include <random>

#include "support/test.hpp"

namespace {

std::size_t deflated_size_after_round_trip(const std::string& plain) {
  profcore::detail::byte_buffer packed, unpacked;
  const std::vector<char> exact(plain.begin(), plain.end());
  profcore::detail::deflate_zlib(profcore::as_bytes({exact.data(), exact.size()}), packed);
  support::must(profcore::detail::inflate_zlib(packed.bytes(), plain.size(), unpacked, {}, "the test's data", {}));
  CHECK(unpacked.text() == plain);
  return packed.size();
}

TEST_CASE("deflate: every short length comes back") {
  for (std::size_t size = 0; size < 300; ++size) {
    deflated_size_after_round_trip(std::string(size, 'a'));
    deflated_size_after_round_trip(std::string("abcdefgh").substr(0, size % 9) + std::string(size, 'b') +
                                   "abcdefgh");
  }
}

TEST_CASE("deflate: noise is stored, and repeats shrink up to the edge of the window") {
  std::minstd_rand random(1);
  std::string noise(70000, '\0');
  for (char& c : noise) c = static_cast<char>(random() >> 8);
  CHECK(deflated_size_after_round_trip(noise) < noise.size() + 64);
  CHECK(deflated_size_after_round_trip(noise.substr(0, 32767) + noise.substr(0, 32767)) < 34000);
  CHECK(deflated_size_after_round_trip(noise.substr(0, 32769) + noise.substr(0, 32769)) > 65000);
  CHECK(deflated_size_after_round_trip(std::string(300000, '\0')) < 500);
}

TEST_CASE("deflate: skewed counts still get a complete code of bounded length") {
  profcore::detail::huffman_encoder<30, 7> code;
  for (unsigned i = 0; i < 30; ++i) code.counts[i] = i < 2 ? 1 : code.counts[i - 1] + code.counts[i - 2];
  code.build();
  unsigned space = 0;
  for (const unsigned length : code.lengths) {
    REQUIRE((length >= 1 && length <= 7));
    space += 128U >> length;
  }
  CHECK(space == 128);
}

}  // namespace
