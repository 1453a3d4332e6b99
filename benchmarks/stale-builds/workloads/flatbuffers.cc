// Parses a schema and made-up JSON with FlatBuffers, and prints the buffer as JSON again. usage: flatbuffers ROUNDS
#include <cstdio>
#include <cstdlib>
#include <string>

#include "flatbuffers/idl.h"

static const char schema[] = R"(
  namespace fleet;
  enum State : byte { Stopped, Running, Failed }
  struct Limits { cpu: float; memory: uint; }
  /// One program on one port.
  table Service { name: string (key); ports: [ushort]; limits: Limits; state: State = Running; open: bool; tags: [string]; }
  table Fleet { services: [Service]; }
  root_type Fleet;)";

int main(int, char** argv) {
  std::string text = "{services: [";
  for (int i = 0; i < 30; ++i) {
    const std::string number = std::to_string(i * 37 % 101);
    text += "{name: \"service " + number + "\", ports: [80, " + number + "], limits: {cpu: 0.5, memory: " + number + "},\n" +
            (i % 3 ? "open: true" : "state: Failed") + ", tags: [\"a\\tb\", \"web\"]}, // a comment\n";
  }
  text += "]}";
  std::size_t sum = 0;
  for (long round = std::atol(argv[1]); round > 0; --round) {
    flatbuffers::Parser parser;
    if (!parser.Parse(schema) || !parser.Parse(text.c_str())) return 1;
    std::string printed;
#if FLATBUFFERS_VERSION_MAJOR < 23
    GenerateText(parser, parser.builder_.GetBufferPointer(), &printed);
#else
    GenText(parser, parser.builder_.GetBufferPointer(), &printed);
#endif
    sum += parser.builder_.GetSize() + printed.size();
  }
  std::printf("%zu\n", sum);
}
