#include "profcore/common.hpp"
#include "profcore/detail/compress/decompress.hpp"
#include "profcore/detail/compress/deflate.hpp"
#include "support/fuzz.hpp"
#include "support/policies.hpp"

// Inflate, under gzip and UTF-16. What it gives must not depend on the chunks, and must survive deflate.
FUZZ_TARGET(inflate, "compress", ".gz") {
  using namespace profcore;
  const limits bounds{.max_buffered_bytes = 1 << 20};
  const auto whole = read_text(memory_stream(input), bounds);
  const auto chopped = read_text(support::chopped_stream(input, 11), bounds);
  support::require(bool(whole) == bool(chopped), "chunks do not decide whether an input is valid");
  if (!whole) return support::require_place(whole.error());
  support::require(*whole == *chopped, "chunks do not change the content");

  detail::byte_buffer packed, plain, unchecked;
  detail::deflate_zlib(as_bytes(*whole), packed);
  support::require_ok(detail::inflate_zlib(packed.bytes(), whole->size(), plain, limits{}, "data", {}));
  support::require(plain.text() == *whole, "inflate undoes deflate");
  if (detail::inflate_zlib(as_bytes(input), 1000, unchecked, limits{}, "data", {})) {
    support::require(unchecked.size() == 1000, "the size is the one claimed");
  }
}

// As a file in any chunks and as a section, zstd gives the same content.
FUZZ_TARGET(zstd, "compress", ".zst") {
  using namespace profcore;
  if (detail::compression_of(input) != detail::compression::zstd) return;
  const auto unpack = [](auto in) -> result<std::string> {
    detail::decompressor decoder(detail::compression::zstd, {});
    for (std::string all; all.size() < (1 << 20);) {
      const result<byte_span> chunk = decoder.next([&] { return *in.next(); });
      if (!chunk) return chunk.error();
      if (chunk->empty()) return all;
      all += as_text(*chunk);
    }
    return diagnostic(errc::limit_exceeded, "too long to fuzz");
  };
  const auto whole = unpack(memory_stream(input)), chopped = unpack(support::chopped_stream(input, 11));
  support::require(bool(whole) == bool(chopped), "chunks do not decide whether an input is valid");
  if (!whole) return support::require_place(whole.error());
  support::require(*whole == *chopped, "chunks do not change the content");
  detail::byte_buffer section;
  support::require_ok(detail::decompress_zstd(as_bytes(input), whole->size(), section, {}, "data", {}));
  support::require(section.text() == *whole, "a section has the content of a file");
}
