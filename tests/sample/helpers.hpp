#pragma once

#include <random>
#include <string>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/sample.hpp"
#include "support/test.hpp"

namespace sample_test {

using namespace profcore;
using namespace support;
using sample::function, sample::function_name, sample::profile;

inline std::string fixture_text(const std::string& name) { return read_file(fixture("sample/" + name)); }
inline profile parsed(std::string_view bytes) { return must(sample::read(memory_stream(bytes))); }

inline std::string written(const profile& samples, const sample::write_options& options = {}) {
  memory_sink out;
  must(sample::write(samples, out, options));
  return out.text();
}

inline std::string text_of(const profile& samples) {
  return written(samples, {.format = file_format::sample_text});
}

/// Makes small profiles from few names and places, so that they overlap.
class profile_maker {
 public:
  profile_maker(std::uint32_t seed, sample::profile_kind kind) : random_(seed), kind_(kind) {}

  profile next() {
    profile made{kind_};
    for (std::uint32_t left = 1 + below(5); left > 0; --left) {
      function& top = made.functions.emplace_back();
      top.name = name();
      top.head = count();
      for (std::uint32_t depth = kind_.context_sensitive ? below(3) : 0; depth > 0; --depth)
        top.context.push_back({name(), place()});
      fill(top, kind_.context_sensitive ? 0 : 3);
    }
    sample::normalize(made);
    return made;
  }

 private:
  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  std::uint64_t count() { return below(3) == 0 ? 0 : random_() >> (8 + below(56)); }
  sample::line_location place() {
    return {below(8) == 0 ? 65535 : below(3), below(3) == 0 ? 0xffffffff - below(2) : 0};
  }
  function_name name() {
    constexpr const char* names[] = {"main",          "_Z1fv",      "a::b<c d>", "vtables",
                                     "-[View draw:]", "f.__uniq.1", "\xc3\xa9"};
    return names[below(std::size(names))];
  }

  void fill(function& samples, int depth) {
    samples.total = count();
    if (kind_.probe_based) samples.checksum = 1 + below(2);
    if (kind_.preinlined) samples.attributes = 2 | below(8);
    for (std::uint32_t left = below(4); left > 0; --left) {
      sample::body_line& line = samples.line_at(place());
      line.count = count();
      for (std::uint32_t targets = below(3); targets > 0; --targets) line.calls_to(name()) = count();
    }
    if (below(2) == 0) samples.vtable_at(place(), name()) = count();
    for (std::uint32_t left = depth > 0 ? below(3) : 0; left > 0; --left)
      fill(samples.inlinee_at(place(), name()), depth - 1);
  }

  std::mt19937_64 random_;
  sample::profile_kind kind_;
};

inline sample::profile_kind kind_for(std::uint32_t seed) {
  return {.context_sensitive = (seed & 1) != 0, .probe_based = (seed & 2) != 0, .preinlined = (seed & 4) != 0};
}

}  // namespace sample_test
