#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/fuzz.hpp"
#include "support/test.hpp"

namespace fs = std::filesystem;

namespace support {

std::string fixture(std::string_view name) { return PROFCORE_SOURCE_DIR "/tests/fixtures/" + std::string(name); }

std::string read_file(const std::string& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) fail_test("cannot read " + path);
  std::ostringstream content;
  content << in.rdbuf();
  return content.str();
}

void write_file(const std::string& path, std::string_view content) {
  if (!(std::ofstream(path, std::ios::binary) << content)) fail_test("cannot write " + path);
}

std::vector<std::string> files_under(const std::string& directory, std::string_view suffix) {
  std::vector<std::string> paths;
  if (!fs::exists(directory)) return paths;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    std::string path = entry.path().generic_string();
    if (entry.is_regular_file() && path.ends_with(suffix)) paths.push_back(std::move(path));
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::string to_utf16(std::string_view ascii) {
  std::string wide = "\xff\xfe";
  for (const char c : ascii) wide.append({c, '\0'});
  return wide;
}

std::vector<std::string> saved_variants(std::string_view text) {
  const auto with_line_ends = [&](std::string_view ending) {
    std::string out;
    for (const char c : text) out += c == '\n' ? ending : std::string_view(&c, 1);
    return out;
  };
  return {"\xef\xbb\xbf" + std::string(text), with_line_ends("\r\n"), with_line_ends("  \n"),
          std::string(text.substr(0, text.find_last_not_of('\n') + 1)), to_utf16(with_line_ends("\r\n"))};
}

scratch_directory::scratch_directory() {
  do {
    path_ =
        (fs::temp_directory_path() / ("profcore-test-" + std::to_string(std::random_device{}()))).generic_string();
  } while (!fs::create_directory(path_));
}

scratch_directory::~scratch_directory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void fail_test(const std::string& message) { throw std::runtime_error(message); }

void check_mentions(const profcore::diagnostic& error, std::string_view part) {
  const std::string text = error.text();
  CHECK_MESSAGE(text.find(part) != std::string::npos, "'", std::string(part), "' is not in: ", text);
}

namespace {

// An exact allocation, so that AddressSanitizer sees a read past the end.
void replay(const fuzz_target& target, std::string_view input) {
  const std::vector<char> exact(input.begin(), input.end());
  target.run({exact.data(), exact.size()});
}

TEST_CASE("fuzz targets survive their kept inputs, and their seeds whole, cut at every byte and altered") {
  for (const fuzz_target& target : fuzz_targets()) {
    INFO(std::string(target.name));
    for (const std::string& path :
         files_under(PROFCORE_SOURCE_DIR "/tests/fuzz/inputs/" + std::string(target.name))) {
      replay(target, read_file(path));
    }
    std::vector<std::string> seeds;
    for (const std::string& path : files_under(fixture(target.seed_directory), target.seed_suffix)) {
      replay(target, seeds.emplace_back(read_file(path)));
    }
    REQUIRE(!seeds.empty());
    std::stable_sort(seeds.begin(), seeds.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
    std::size_t bytes_cut = 0;
    std::minstd_rand random(1);
    for (const std::string& seed : seeds) {
      // The smallest are cut and altered, and the next one is only altered.
      const bool is_cut = bytes_cut <= 3000;
      bytes_cut += seed.size();
      for (std::size_t size = 0; is_cut && size < seed.size(); ++size)
        replay(target, std::string_view(seed).substr(0, size));
      for (int round = 0; round < 100 && !seed.empty(); ++round) {
        std::string altered = seed;
        altered[random() % seed.size()] = static_cast<char>(random());
        replay(target, altered);
      }
      if (!is_cut) break;
    }
  }
}

}  // namespace
}  // namespace support
