// Packs and unpacks made-up text with LZ4, at a fast and a thorough level. usage: lz4 ROUNDS
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lz4frame.h"

int main(int argc, char** argv) {
  static char text[1 << 18], packed[1 << 19], unpacked[1 << 18];
  size_t size = 0, total = 0;
  for (unsigned seed = 1; size + 64 < sizeof text;) {
    seed = seed * 1103515245 + 12345;
    size += sprintf(text + size, "GET /item/%u?page=%u %s\n", seed >> 22, seed >> 8 & 7, seed & 64 ? "200 OK" : "404");
  }
  for (long round = atol(argv[1]); round > 0; --round) {
    LZ4F_preferences_t choices = {.frameInfo.contentChecksumFlag = 1, .compressionLevel = round % 8 == 0 ? 5 : 0};
    size_t in = LZ4F_compressFrame(packed, sizeof packed, text, size, &choices), out = sizeof unpacked;
    LZ4F_dctx* context;
    LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    if (LZ4F_decompress(context, unpacked, &out, packed, &in, NULL) != 0 || memcmp(text, unpacked, size) != 0) return 1;
    LZ4F_freeDecompressionContext(context);
    total += out;
  }
  printf("%zu\n", total);
}
