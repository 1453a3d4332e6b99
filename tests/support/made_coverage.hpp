#pragma once

// Object files that hold only coverage mappings, for cases that no compiler would emit or that are slow to compile.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/instr.hpp"

namespace support {

inline std::string ulebs(std::initializer_list<std::uint64_t> numbers) {
  std::string bytes;
  for (std::uint64_t number : numbers) {
    for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
    bytes += static_cast<char>(number);
  }
  return bytes;
}

/// A function's mapping counts `paths` from 1.
class coverage_object {
 public:
  explicit coverage_object(const std::vector<std::string>& paths) {
    std::string listed = ulebs({0});  // The compiler's directory.
    for (const std::string& path : paths) listed += ulebs({path.size()}) + path;
    paths_ = ulebs({paths.size() + 1, listed.size(), 0}) + listed;
  }

  coverage_object& function(const std::string& name, std::uint64_t hash, std::string_view mapping) {
    names_ += (names_.empty() ? "" : "\1") + name;
    functions_ += padded(fixed(profcore::name_hash(name), 8) + fixed(mapping.size(), 4) + fixed(hash, 8) +
                         fixed(profcore::name_hash(paths_), 8) + std::string(mapping));
    return *this;
  }

  std::string bytes() const {
    const std::pair<std::string, std::string> sections[] = {
        {"__llvm_covmap", fixed(0, 4) + fixed(paths_.size(), 4) + fixed(0, 4) + fixed(6, 4) + paths_},
        {"__llvm_covfun", functions_},
        {"__llvm_prf_names", ulebs({names_.size(), 0}) + names_}};
    std::string titles(1, '\0'), body, table(64, '\0');
    const auto add = [&](std::size_t title, std::uint64_t type, const std::string& content) {
      table += fixed(title, 4) + fixed(type, 4) + std::string(16, '\0') + fixed(64 + body.size(), 8) +
               fixed(content.size(), 8) + std::string(24, '\0');
      body += padded(content);
    };
    for (const auto& [title, content] : sections) {
      add(titles.size(), 1, content);
      titles += title + '\0';
    }
    add(0, 3, titles);
    return "\177ELF\2\1\1" + std::string(9, '\0') + fixed(1, 2) + fixed(62, 2) + fixed(1, 4) +
           std::string(16, '\0') + fixed(64 + body.size(), 8) + fixed(0, 4) + fixed(64, 2) + fixed(0, 4) +
           fixed(64, 2) + fixed(5, 2) + fixed(4, 2) + body + table;
  }

 private:
  static std::string fixed(std::uint64_t number, std::size_t size) {
    std::string bytes;
    for (; bytes.size() < size; number >>= 8) bytes += static_cast<char>(number);
    return bytes;
  }
  static std::string padded(std::string bytes) {
    bytes.resize((bytes.size() + 7) / 8 * 8);
    return bytes;
  }

  std::string paths_, names_, functions_;
};

/// The mapping of a function in the first file that uses a macro of the second, with one condition, on each line.
inline std::string mapping_with_macros(std::uint64_t uses) {
  std::string mapping = ulebs({uses + 1, 1}) + std::string(static_cast<std::size_t>(uses), '\2') +
                        ulebs({0, uses + 1, 1, 1, 1, uses + 1, 2});
  for (std::uint64_t use = 1; use <= uses; ++use) mapping += ulebs({use << 3 | 4, 1, 3, 0, 8});
  for (std::uint64_t use = 1; use <= uses; ++use) mapping += ulebs({2, 1, 1, 15, 0, 40, 32, 1, 5, 0, 19, 0, 24});
  return mapping;
}

}  // namespace support
