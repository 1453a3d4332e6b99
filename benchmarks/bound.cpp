// The least that a job can take on one thread: it reads its inputs, hashes each function's name once, and writes
// its output. benchmarks/compare calls it as `bench-bound LIST [OUTPUT]`, where a NUL parts the paths of the inputs
// in LIST.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/instr.hpp"

namespace {

profcore::result<std::uint64_t> read_all(const std::vector<std::string>& paths) {
  profcore::detail::byte_buffer block;
  block.resize(std::size_t{128} << 10);
  std::uint64_t total = 0;
  for (const std::string& path : paths) {
    auto file = profcore::file_stream::open(path);
    if (!file) return file.error();
    for (std::size_t size = 1; size != 0; total += size) {
      const auto got = file->read({block.data(), block.size()});
      if (!got) return got.error();
      size = *got;
    }
  }
  return total;
}

profcore::result<void> write_all(profcore::byte_span bytes, const std::string& path) {
  auto file = profcore::file_sink::create(path);
  if (!file) return file.error();
  const auto written = file->write(bytes);
  return written ? file->commit() : written;
}

int fail(const profcore::diagnostic& error) {
  std::fprintf(stderr, "%s\n", error.text().c_str());
  return 1;
}

}  // namespace

int main(int count, char** words) {
  if (count < 2) return 1;
  std::vector<std::string> inputs;
  std::ifstream list(words[1]);
  for (std::string path; std::getline(list, path, '\0');) inputs.push_back(path);
  if (inputs.empty()) return 1;

  const std::string output_path = count > 2 ? words[2] : "";
  const auto output = profcore::mapped_file::open(output_path);
  const std::string written(output ? profcore::as_text(output->bytes()) : "");
  // Only instrumentation profiles have names that must be hashed.
  auto profile = profcore::instr::load(output_path);
  if (!profile) profile = profcore::instr::load(inputs.front());
  std::string text;
  std::vector<std::string_view> names;
  if (profile) {
    for (const auto& each : profile->records()) names.push_back(each.name);
  }
  // As in a file, the names lie side by side.
  for (const std::string_view name : names) text += name;
  std::size_t start = 0;
  for (std::string_view& name : names)
    name = std::string_view(text).substr(std::exchange(start, start + name.size()), name.size());
  std::vector<std::uint64_t> hashes(names.size());

  std::vector<double> seconds;
  std::uint64_t read = 0;
  for (int run = 0; run < 5; ++run) {
    const auto began = std::chrono::steady_clock::now();
    const auto size = read_all(inputs);
    if (!size) return fail(size.error());
    read = *size;
    profcore::detail::hash_names(names, hashes.data());
    if (const auto saved = output ? write_all(profcore::as_bytes(written), output_path) : profcore::result<void>();
        !saved)
      return fail(saved.error());
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
  }
  if (!names.empty() && hashes.back() != profcore::name_hash(names.back())) return 1;
  std::ranges::sort(seconds);
  const auto megabytes = [](std::uint64_t bytes) { return static_cast<double>(bytes) / 1e6; };
  std::printf("%.3f (%.0f, %.0f, %.0f)\n", seconds[seconds.size() / 2], megabytes(read), megabytes(text.size()),
              megabytes(written.size()));
}
