#include "profcore/detail/compress/deflate.hpp"
#include "profcore/io/read_text.hpp"
#include "support/fuzz.hpp"
#include "support/policies.hpp"

// Inflate, under gzip and UTF-16. What it gives must not depend on the chunks, and must survive deflate.
FUZZ_TARGET(inflate, "codec", ".gz") {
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
