// Reads a made-up list of services with yaml-cpp, and writes it again. usage: yaml-cpp ROUNDS
#include <cstdio>
#include <cstdlib>
#include <string>

#include "yaml-cpp/yaml.h"

int main(int, char** argv) {
  std::string text;
  for (int i = 0; i < 20; ++i) {
    const std::string number = std::to_string(i * 37);
    text += "- name: service " + number + "  # a comment\n  ports: [80, " + number + "]\n  limits: {cpu: 0.5, memory: '" +
            number + " MB'}\n  note: |\n    two lines\n    of text\n  label: \"a\\tb\"\n";
  }
  std::size_t sum = 0;
  for (long round = std::atol(argv[1]); round > 0; --round) {
    const YAML::Node services = YAML::Load(text);
    for (const auto& each : services) sum += each["ports"][1].as<std::size_t>() + each["name"].as<std::string>().size();
    sum += YAML::Dump(services).size();
  }
  std::printf("%zu\n", sum);
}
