// The zstd decoder alone. ZSTD_FILE names a file; `time zstd -t` on it is the peer.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <utility>

#include "profcore/common.hpp"
#include "profcore/detail/compress/decompress.hpp"

namespace {

void unpack_zstd(benchmark::State& state) {
  const char* const path = std::getenv("ZSTD_FILE");
  const auto file = profcore::mapped_file::open(path != nullptr ? path : "tests/fixtures/compress/best.zst");
  if (!file) return state.SkipWithError(file.error().text().c_str());
  std::size_t unpacked = 0;
  while (state.KeepRunning()) {
    profcore::byte_span rest = file->bytes();
    profcore::detail::decompressor decoder(profcore::detail::compression::zstd, {});
    for (std::size_t size = 1; size != 0; unpacked += size) {
      // The frame's checksum checks the answer.
      const auto chunk = decoder.next([&] { return std::exchange(rest, {}); });
      if (!chunk) return state.SkipWithError(chunk.error().text().c_str());
      size = chunk->size();
    }
  }
  state.SetBytesProcessed(static_cast<std::int64_t>(unpacked));
}

BENCHMARK(unpack_zstd)->Unit(benchmark::kMillisecond);

}  // namespace
