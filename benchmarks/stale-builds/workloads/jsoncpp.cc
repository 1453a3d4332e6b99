// Reads a made-up list of services with JsonCpp, changes it, and writes it in two styles. usage: jsoncpp ROUNDS
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "json/json.h"

int main(int, char** argv) {
  std::string text = "[";
  for (int i = 0; i < 30; ++i) {
    const std::string number = std::to_string(i * 37);
    text += R"({"name": "service )" + number + R"(", "ports": [80, )" + number + "], // a comment\n" +
            R"( "limits": {"cpu": 0.5, "swap": null}, "public": true, "note": "caf\u00e9\t\"open\""},)";
  }
  text.back() = ']';
  const std::unique_ptr<Json::CharReader> reader(Json::CharReaderBuilder().newCharReader());
  Json::StreamWriterBuilder styled, compact;
  compact["indentation"] = "";
  std::size_t sum = 0;
  for (long round = std::atol(argv[1]); round > 0; --round) {
    Json::Value services;
    if (!reader->parse(text.data(), text.data() + text.size(), &services, nullptr)) return 1;
    const Json::Value before = services;
    for (Json::Value& each : services) {
      each["ports"].append(each["ports"][1].asInt() + 1);
      sum += each.get("name", "").asString().size() + each.isMember("owner");
      each.removeMember("public");
    }
    sum += (before == services) + Json::writeString(round % 2 ? styled : compact, services).size();
  }
  std::printf("%zu\n", sum);
}
