#include "profcore/common.hpp"
#include "profcore/detail/compress/deflate.hpp"
#include "support/test.hpp"

namespace inflate_test {
using namespace profcore;
using namespace support;
using namespace std::string_view_literals;

TEST_CASE("bytes that repeat at any short distance inflate") {
  std::string text;
  for (std::size_t period = 1; period <= 20; ++period) {
    for (std::size_t i = 0; i < 300 + period; ++i) text += static_cast<char>(period * 12 + i % period);
  }
  detail::byte_buffer packed, unpacked;
  detail::deflate_zlib(as_bytes(text), packed);
  must(detail::inflate_zlib(packed.bytes(), text.size(), unpacked, {}, "text", {}));
  CHECK((packed.size() < text.size() / 4 && unpacked.text() == text));
}

TEST_CASE("checksums agree with their definitions") {
  CHECK(detail::crc32(as_bytes("123456789")) == 0xcbf43926);
  std::mt19937 random(2);
  for (const std::size_t size : {0U, 7U, 31U, 32U, 33U, 1000U, 6000U, 1200000U}) {
    std::string bytes(size, '\xff');
    for (std::size_t i = 0; i < size && i < 3000; ++i) bytes[i] = static_cast<char>(random());
    std::uint32_t low = 1, high = 0;
    for (const char c : bytes) high = (high + (low = (low + static_cast<unsigned char>(c)) % 65521)) % 65521;
    CHECK(detail::adler32(as_bytes(bytes)) == (high << 16 | low));
  }
}

TEST_CASE("gzip is unpacked in any chunks, with every kind of block and several members") {
  std::string counting;
  for (int i = 0; i < 150000; ++i) counting += std::to_string(i % 977) + "\n";
  const std::string profile = read_file(fixture("instr/cases/clang22-ir.proftext"));
  for (const std::string name : {"dynamic.gz", "members.gz", "long.gzip"}) {
    const std::string packed = read_file(fixture("compress/" + name));
    const std::string& expected = name == "long.gzip" ? counting : profile;
    CHECK(must(read_text(memory_stream(packed))) == expected);
    CHECK(must(read_text(chopped_stream(packed, 19))) == expected);
  }
}

TEST_CASE("damaged or oversized gzip is an error") {
  std::string packed = read_file(fixture("compress/dynamic.gz"));
  for (std::size_t size = 2; size < packed.size(); ++size) {
    CHECK(must_fail(read_text(memory_stream(packed.substr(0, size)))).code() == errc::truncated);
  }
  check_mentions(must_fail(read_text(failing_stream{std::string_view(packed).substr(0, 50)})), "on fire");
  CHECK(must_fail(read_text(memory_stream(packed), {.max_buffered_bytes = 100})).code() == errc::limit_exceeded);
  packed[packed.size() - 6] ^= 1;
  check_mentions(must_fail(read_text(memory_stream(packed))), "checksum");
  check_mentions(must_fail(read_text(memory_stream("\xfd\x37zXZ..."sv))), "xz -d");
}

}  // namespace inflate_test
