// Turns made-up Markdown into HTML with MD4C. usage: md4c ROUNDS
#include <stdio.h>
#include <stdlib.h>

#include "md4c-html.h"

static void on_output(const MD_CHAR* text, MD_SIZE size, void* sum) { *(long*)sum += size; }

int main(int argc, char** argv) {
  static char text[1 << 15];
  int size = 0;
  for (int i = 0; i < 30; ++i) {
    size += sprintf(text + size,
                    "## Part %d\n\nSome *light* and **heavy** words, `code`, a [link](/page/%d \"title\") &amp; a [note][n%d].\n"
                    "A second line, with ~~old~~ <b>tags</b> and www.example.test in it.\n\n- one\n- [x] two\n  1. inner\n\n%s\n"
                    "[n%d]: /notes/%d\n\n",
                    i, i * 37, i, i % 3 ? "> a quote\n> goes on\n\n```c\nif (a < b) go();\n```\n" : "| a | b |\n| - | -: |\n| 1 | 2 |\n", i, i);
  }
  long sum = 0;
  for (long round = atol(argv[1]); round > 0; --round) {
    if (md_html(text, size, on_output, &sum, MD_DIALECT_GITHUB, 0) != 0) return 1;
  }
  printf("%ld\n", sum);
}
