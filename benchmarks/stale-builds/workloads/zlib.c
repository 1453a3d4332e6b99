// Compresses a made-up log with zlib at three levels, and unpacks it again. usage: zlib ROUNDS
#include <stdio.h>
#include <stdlib.h>

#include "zlib.h"

int main(int argc, char** argv) {
  static unsigned char text[1 << 15], packed[1 << 15], plain[1 << 15];
  unsigned long size = 0, sum = 0;
  for (int i = 0; i < 300; ++i)
    size += sprintf((char*)text + size, "10.%d.0.%d GET /items/%d.html took %d ms\n", i % 7, i * 19 % 251, i * 37, i * i % 997);
  for (long round = atol(argv[1]); round > 0; --round) {
    unsigned long packed_size = sizeof packed, plain_size = sizeof plain;
    if (compress2(packed, &packed_size, text, size, 1 + round % 3 * 4) != Z_OK) return 1;
    if (uncompress(plain, &plain_size, packed, packed_size) != Z_OK) return 1;
    sum += packed_size + crc32(0, plain, plain_size);
  }
  printf("%lu\n", sum);
}
