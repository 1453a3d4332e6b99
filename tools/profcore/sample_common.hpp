#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <unordered_map>

#include "family.hpp"
#include "percent.hpp"
#include "profcore/sample.hpp"

namespace cli {

namespace sample = profcore::sample;

inline constexpr flag is_flow_sensitive_flag = {flag::toggle, "profile-isfs"};
inline constexpr flag discriminator_pass_flag = {flag::choice, "fs-discriminator-pass",
                                                 "Base|Pass1|Pass2|Pass3|PassLast"};

/// Applies the two flags above: a flow-sensitive profile keeps the discriminator bits up to a pass.
void select_discriminator_pass(sample::profile& samples, const arguments& args);

/// Each function's place among those that tie in a list, by its full name.
using tie_order = std::unordered_map<std::string, std::size_t>;

/// Reads the input of `show` or `overlap`, and if asked, works out the order that LLVM gives its ties.
sample::profile read_samples(profcore::file_stream& in, const arguments& args, tie_order* ties = nullptr);

inline bool comes_first(const tie_order& ties, const std::string& a, const std::string& b) {
  const auto place = [&](const std::string& name) { return ties.contains(name) ? ties.at(name) : ties.size(); };
  return place(a) < place(b);
}

/// Starts each cell at its column, or a space after the cell before.
inline void print_row(printer& out, std::span<const std::size_t> columns,
                      std::initializer_list<std::string> cells) {
  std::string row;
  for (const std::string& cell : cells) {
    row.resize(std::max(columns.front(), row.empty() ? 0 : row.size() + 1), ' ');
    row += cell;
    columns = columns.subspan(1);
  }
  out << row << "\n";
}

}  // namespace cli
