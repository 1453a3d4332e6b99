// Formats made-up records with {fmt}: numbers, padding, ranges and a type of its own. usage: fmt ROUNDS
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include "fmt/format.h"
#include "fmt/printf.h"
#include "fmt/ranges.h"

struct point {
  double x, y;
};

template <>
struct fmt::formatter<point> : fmt::formatter<double> {
  auto format(const point& at, fmt::format_context& out) const {
    out.advance_to(fmt::formatter<double>::format(at.x, out));
    return fmt::format_to(out.out(), " by {}", at.y);
  }
};

int main(int, char** argv) {
  const std::vector<int> ports = {22, 80, 443, 8080};
  const std::map<std::string, int> limits = {{"cpu", 2}, {"memory", 512}};
  std::size_t sum = 0;
  for (long round = std::atol(argv[1]); round > 0; --round) {
    fmt::memory_buffer text;
    for (int i = 1; i <= 100; ++i) {
      const std::string name = fmt::format("service {}", i * 37);
      fmt::format_to(fmt::appender(text), "{:>14} {:#06x} {:+} {}\n", name, i * 911, -i * 100003L, i % 3 == 0);
      fmt::format_to(fmt::appender(text), "{} {:.3f} {:10.2e} {:.1f}\n", i / 7.0, i * 1.37, i * 1e9, point{i * 0.5, 1.0 / i});
      if (i % 4 == 0) sum += fmt::format("{} {} {:*^{}}", fmt::join(ports, ", "), limits, "caf\u00e9", i % 20).size();
      if (i % 5 == 0) sum += fmt::sprintf("%5d %s %g", i, name, i / 8.0).size();
    }
    sum += text.size();
  }
  std::printf("%zu\n", sum);
}
