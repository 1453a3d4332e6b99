#include "profcore/common.hpp"
#include "profcore/detail/compress/decompress.hpp"
#include "support/test.hpp"

namespace zstd_test {
using namespace profcore;
using namespace support;

const std::string& profile() {
  static const std::string text = read_file(fixture("instr/cases/clang22-ir.proftext"));
  return text;
}

TEST_CASE("zstd is unpacked in any chunks, as a file and as a section") {
  for (const std::string name : {"fast.zst", "best.zst", "frames.zst"}) {
    const std::string packed = read_file(fixture("compress/" + name));
    CHECK(must(read_text(memory_stream(packed))) == profile());
    CHECK(must(read_text(chopped_stream(packed, 19))) == profile());
    const auto section = [&](std::uint64_t size, detail::byte_buffer out) -> result<std::string> {
      PROFCORE_DETAIL_TRY(detail::decompress_zstd(as_bytes(packed), size, out, {}, "notes", {}));
      return std::string(out.text());
    };
    CHECK(must(section(profile().size(), {})) == profile());
    check_mentions(must_fail(section(profile().size() + 1, {})), "cannot inflate notes: expected");
    CHECK(must_fail(section(std::uint64_t{1} << 40, {})).code() == errc::limit_exceeded);
  }
}

TEST_CASE("cut or altered zstd is an error") {
  const std::string packed = read_file(fixture("compress/best.zst"));
  for (std::size_t at = 4; at < packed.size(); ++at) {
    CHECK(must_fail(read_text(memory_stream(packed.substr(0, at)))).code() == errc::truncated);
    std::string altered = packed;
    altered[at] ^= 0x42;
    const result<std::string> got = read_text(memory_stream(altered));
    CHECK((!got || *got == profile()));
  }
  check_mentions(must_fail(read_text(memory_stream(packed + "junk"))), "not a frame");
}

TEST_CASE("open zstd goes on after its source ran dry") {
  const std::string packed = read_file(fixture("compress/frames.zst"));
  detail::decompressor decoder(detail::compression::zstd, {});
  std::string got;
  for (std::size_t at = 0; at < packed.size(); at += 7) {
    byte_span piece = as_bytes(std::string_view(packed).substr(at, 7));
    for (byte_span chunk;
         !(chunk = must(decoder.next_of_open_zstd([&] { return std::exchange(piece, {}); }))).empty();)
      got += as_text(chunk);
  }
  CHECK(got == profile());
}

}  // namespace zstd_test
