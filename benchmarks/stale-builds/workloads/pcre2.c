// Compiles some patterns with PCRE2, and finds all their matches in a made-up log. usage: pcre2 ROUNDS
#define PCRE2_CODE_UNIT_WIDTH 8
#include <stdio.h>
#include <stdlib.h>

#include "pcre2.h"

static const char* const patterns[] = {
    "(\\d{1,3})\\.(\\d{1,3})\\.\\d+\\.\\d+",   "(?i)\\b(?:get|post|put)\\s+(/[\\w/.-]*)", "[a-z0-9._]+@[a-z]+\\.(?:org|test)",
    "(?m)^.*?status=(?<code>[45]\\d\\d).*$", "\\b(\\w)\\w*\\1\\b",                      "(?<=took )\\d+(?= ms)",
    "\"(?:[^\"\\\\]|\\\\.)*\"",                  "\\((?:[^()]++|(?R))*\\)"};

int main(int argc, char** argv) {
  static char text[1 << 13];
  int size = 0;
  for (int i = 0; i < 12; ++i) {
    size += sprintf(text + size, "10.%d.0.%d %s /items/%d.html user%d@example.test status=%d took %d ms \"a \\\"b\\\"\" (f(%d))\n",
                    i, i * 19, i % 3 ? "GET" : "post", i * 37, i, i % 4 ? 200 : 404, i * 11, i);
  }
  long found = 0;
  for (long round = atol(argv[1]) * 8; round > 0; --round) {
    int error;
    PCRE2_SIZE at;
    pcre2_code* code = pcre2_compile((PCRE2_SPTR)patterns[round % 8], PCRE2_ZERO_TERMINATED, 0, &error, &at, NULL);
    if (code == NULL) return 1;
    pcre2_match_data* match = pcre2_match_data_create_from_pattern(code, NULL);
    for (at = 0; pcre2_match(code, (PCRE2_SPTR)text, size, at, 0, match, NULL) > 0; ++found) {
      at = pcre2_get_ovector_pointer(match)[1];
    }
    pcre2_match_data_free(match);
    pcre2_code_free(code);
  }
  printf("%ld\n", found);
}
