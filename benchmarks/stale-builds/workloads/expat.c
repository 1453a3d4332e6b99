// Parses a made-up catalogue with Expat, in pieces. usage: expat ROUNDS
#include <stdio.h>
#include <stdlib.h>

#include "expat.h"

static long seen;
static void on_start(void* user, const char* name, const char** attributes) { seen += *name + (*attributes != NULL); }
static void on_end(void* user, const char* name) { ++seen; }
static void on_text(void* user, const char* text, int size) { seen += size; }

int main(int argc, char** argv) {
  static char text[1 << 17];
  int size = sprintf(text, "<?xml version='1.0'?><!DOCTYPE all [<!ENTITY shop 'Corner Shop'>]><all xmlns:p='urn:price'>\n");
  for (int i = 0; i < 400; ++i) {
    size += sprintf(text + size, "<item id='%d' p:net=\"%d.50\"><name>Caf\xc3\xa9 &amp; tea %d</name>%s</item>\n", i, i * 7 % 90, i,
                    i % 5 == 0 ? "<!-- sold out --><note><![CDATA[a < b]]> at &shop;</note>" : "<stock/>");
  }
  size += sprintf(text + size, "</all>");
  for (long round = atol(argv[1]); round > 0; --round) {
    XML_Parser parser = XML_ParserCreateNS(NULL, '|');
    XML_SetHashSalt(parser, 1);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    for (int at = 0; at < size; at += 4096) {
      if (!XML_Parse(parser, text + at, size - at < 4096 ? size - at : 4096, size - at <= 4096)) return 1;
    }
    XML_ParserFree(parser);
  }
  printf("%ld\n", seen);
}
