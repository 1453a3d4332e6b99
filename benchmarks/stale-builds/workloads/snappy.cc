// Packs a made-up log with Snappy, checks it, and unpacks it in two ways. usage: snappy ROUNDS
#include "snappy.h"

#include <cstdio>
#include <cstdlib>
#include <string>

#include "snappy-sinksource.h"

int main(int, char** argv) {
  std::string text;
  for (unsigned seed = 1; text.size() < 100000;) {
    seed = seed * 1103515245 + 12345;
    text += "GET /item/" + std::to_string(seed >> 22) + std::string(seed >> 8 & 15, ' ') + (seed & 64 ? "200 OK\n" : "404\n");
  }
  std::size_t sum = 0;
  for (long round = std::atol(argv[1]); round > 0; --round) {
    std::string packed, plain;
    sum += snappy::Compress(text.data(), text.size(), &packed);
    if (!snappy::IsValidCompressedBuffer(packed.data(), packed.size())) return 1;
    if (!snappy::Uncompress(packed.data(), packed.size(), &plain) || plain != text) return 1;
    snappy::ByteArraySource source(packed.data(), packed.size());
    const iovec halves[] = {{plain.data(), 50000}, {plain.data() + 50000, plain.size() - 50000}};
    if (!snappy::RawUncompressToIOVec(&source, halves, 2)) return 1;
  }
  std::printf("%zu\n", sum);
}
