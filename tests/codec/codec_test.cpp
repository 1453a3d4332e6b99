#include <cmath>

#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/detail/compress/deflate.hpp"
#include "profcore/detail/io/sniff.hpp"
#include "profcore/io/detect_format.hpp"
#include "profcore/io/json.hpp"
#include "profcore/io/read_text.hpp"
#include "support/test.hpp"

namespace codec_test {
using namespace profcore;
using namespace support;
using namespace std::string_view_literals;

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
  std::shuffle(names.begin(), names.end(), random);
  const std::vector<std::string_view> views(names.begin(), names.end());
  for (const detail::simd_level level :
       {detail::simd_level::scalar, detail::simd_level::baseline, detail::simd_level::avx2}) {
    if (level > detail::best_simd_level()) continue;
    for (const std::size_t count : {0U, 9U, 17U, 300U}) {
      std::vector<std::uint64_t> hashes(count);
      detail::hash_names(std::span(views).first(count), hashes.data(), level);
      for (std::size_t i = 0; i < count; ++i) CHECK(hashes[i] == name_hash(names[i]));
    }
  }
}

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
  CHECK(detail::crc32()(as_bytes("123456789")) == 0xcbf43926);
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
    const std::string packed = read_file(fixture("codec/" + name));
    const std::string& expected = name == "long.gzip" ? counting : profile;
    CHECK(must(read_text(memory_stream(packed))) == expected);
    CHECK(must(read_text(chopped_stream(packed, 19))) == expected);
  }
}

TEST_CASE("damaged or oversized gzip is an error") {
  std::string packed = read_file(fixture("codec/dynamic.gz"));
  for (std::size_t size = 2; size < packed.size(); ++size) {
    CHECK(must_fail(read_text(memory_stream(packed.substr(0, size)))).code() == errc::truncated);
  }
  check_mentions(must_fail(read_text(failing_stream{std::string_view(packed).substr(0, 50)})), "on fire");
  CHECK(must_fail(read_text(memory_stream(packed), {.max_buffered_bytes = 100})).code() == errc::limit_exceeded);
  packed[packed.size() - 6] ^= 1;
  check_mentions(must_fail(read_text(memory_stream(packed))), "checksum");
  check_mentions(must_fail(read_text(memory_stream("\xfd\x37zXZ..."sv))), "xz -d");
}

TEST_CASE("UTF-16 and byte-order marks become plain UTF-8") {
  const auto expected = "a\xc3\xa9\xf0\x9f\x98\x80"sv;
  CHECK(must(read_text(chopped_stream("\xff\xfe\x61\0\xe9\0\x3d\xd8\x00\xde"sv, 3))) == expected);
  CHECK(must(read_text(memory_stream("\xfe\xff\0\x61\0\xe9\xd8\x3d\xde\x00"sv))) == expected);
  CHECK(must(read_text(memory_stream("a\0b\0"sv))) == "ab");
  CHECK(must(read_text(chopped_stream("\xef\xbb\xbfplain", 1))) == "plain");
  check_mentions(must_fail(read_text(memory_stream("\xff\xfe\x3d\xd8"sv))), "UTF-16");
}

TEST_CASE("formats are detected by content") {
  const auto format_of = [](std::string_view head) { return must(detect_format(as_bytes(head))); };
  CHECK(format_of("") == file_format::empty);
  CHECK(format_of("# comment\n\n") == file_format::empty);
  CHECK(format_of("# Notes\n\nSome words: 1, 2.\nMore.\n") == file_format::unknown);
  CHECK(format_of("file.c:12:34\n# Func Hash:\n0x10\n1\n1\n") == file_format::instr_text);
  CHECK(format_of("on_PERF_RECORD_MMAP\n# Func Hash:\n1\n1\n5\n") == file_format::instr_text);
  CHECK(format_of("f\n10\n1\n5\nsrc/a/0x1.c:g\n11\n1\n5\n") == file_format::instr_text);
  CHECK(format_of("main:10:1\n 1: 10\n") == file_format::sample_text);
  CHECK(format_of("1 main 0 1 f 0 0 7\n") == file_format::bolt_fdata);
  CHECK(format_of("---\nheader:\n  profile-version: 1\n") == file_format::bolt_yaml);
  CHECK(format_of(" 4005dc 0x4005c8/0x4005dc/P/-/-/0\n") == file_format::perf_script);
  CHECK(format_of(read_file(fixture("codec/dynamic.gz"))) == file_format::instr_text);
  CHECK(format_of(read_file(fixture("instr/cases/clang22-big-endian-32.profraw"))) == file_format::instr_raw);
  CHECK(format_of(read_file(fixture("instr/cases/clang22-fe.profdata"))) == file_format::instr_indexed);
}

TEST_CASE("any text stays text in JSON") {
  json_writer json;
  json.begin_object().field("k\"", "\\\n\0\xc3\xa9\xc3 \xed\xa0\x80"sv).key("list").begin_array();
  json.value(-1).value(true).value(0.25).value(std::nan("")).begin_array().end_array().end_array().end_object();
  CHECK(json.text() ==
        "{\n  \"k\\\"\": \"\\\\\\u000a\\u0000\xc3\xa9\\udcc3 \\udced\\udca0\\udc80\",\n"
        "  \"list\": [\n    -1,\n    true,\n    0.25,\n    null,\n    []\n  ]\n}\n");
}

}  // namespace codec_test
