#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/range_map.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/dwarf/address_range.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/read/line_reader.hpp"

// Symbols that come as lines of text.

namespace profcore::inline v1::binary::detail {

/// `/proc/kallsyms` or `System.map`: lines of `ADDRESS TYPE NAME [MODULE]`.
template <class = void>
class kernel_symbols {
 public:
  struct symbol {
    std::uint64_t address = 0;
    std::string_view name;
  };

  /// Its errors name the file.
  static result<kernel_symbols> read(stream_ref from, const limits& bounds) {
    input in(std::move(from), bounds);
    kernel_symbols all;
    PROFCORE_DETAIL_TRY(in_file(all.read_lines(in, bounds), in.name()));
    for (auto& [module, symbols] : all.by_module_) {
      const auto is_before = [](const symbol& a, const symbol& b) { return a.address < b.address; };
      if (!std::is_sorted(symbols.begin(), symbols.end(), is_before)) sort_by(symbols, &symbol::address);
    }
    return all;
  }

  /// The code of a module such as `[ext4]`, or with no name that of the kernel, by address. The kernel shows all
  /// addresses as 0 to those who may not see them, and then there is none.
  std::span<const symbol> of(std::string_view module) const {
    const std::vector<symbol>* const found = by_module_.find(module);
    return found != nullptr ? *found : std::span<const symbol>();
  }

  /// A symbol reaches to the next, and the last one to the end of the next page. Of several at one address, perf
  /// takes the last.
  static const symbol* find(std::span<const symbol> symbols, std::uint64_t address) noexcept {
    const auto later = std::partition_point(symbols.begin(), symbols.end(),
                                            [&](const symbol& each) { return each.address <= address; });
    if (later == symbols.begin()) return nullptr;
    return later != symbols.end() || (address >> 12) - (later[-1].address >> 12) <= 1 ? &later[-1] : nullptr;
  }

 private:
  result<void> read_lines(input& in, const limits& bounds) {
    line_reader lines(in, bounds);
    memory_budget budget(bounds);
    std::vector<symbol>* list = nullptr;
    std::string_view listed_module;
    for (std::string_view line; lines.next(line);) {
      if (trim(line).empty()) continue;
      std::string_view rest = line;
      std::uint64_t address = 0;
      const bool has_address = parse_number<16>(take_until(rest, ' '), address);
      const std::string_view type = take_until(rest, ' '), name = take_until(rest, '\t');
      if (!has_address || type.size() != 1) {
        return fail(errc::malformed, at_line(lines.line_number()),
                    {"expected ADDRESS TYPE NAME, as in /proc/kallsyms, found ", quoted{line}});
      }
      const char kind = to_lower(type[0]);
      if (address == 0 || (kind != 't' && kind != 'w') || name.empty() || name[0] == '$') continue;
      if (!budget.spend(128 + line.size())) return budget.error(at_line(lines.line_number()));
      if (list == nullptr || rest != listed_module) {
        listed_module = text_.copy(rest);
        list = &by_module_[listed_module];
      }
      list->push_back({address, text_.copy(name)});
    }
    return lines.status();
  }

  arena text_;
  table<std::string_view, std::vector<symbol>> by_module_;
};

/// The `perf-PID.map` that a JIT compiler writes: lines of `START SIZE NAME`, in hex. Where it has reused memory,
/// the later line holds.
template <class = void>
class jit_symbols {
 public:
  /// Its errors name the file.
  static result<jit_symbols> read(stream_ref from, const limits& bounds) {
    input in(std::move(from), bounds);
    jit_symbols all;
    PROFCORE_DETAIL_TRY(in_file(all.read_lines(in, bounds), in.name()));
    return all;
  }

  /// Empty if there is none.
  std::string_view find(std::uint64_t address) const {
    const std::uint32_t* const name = code_.find(address);
    return name != nullptr ? names_[*name] : std::string_view();
  }

 private:
  static bool take_hex(std::string_view& text, std::uint64_t& value) noexcept {
    text = trim_left(text);
    const std::string_view word = take_until(text, ' ');
    return parse_number<16>(word.substr(word.starts_with("0x") ? 2 : 0), value);
  }

  /// Some compilers let a name run over several lines, so only the first line must be of the form.
  result<void> read_lines(input& in, const limits& bounds) {
    line_reader lines(in, bounds);
    memory_budget budget(bounds);
    for (std::string_view line; lines.next(line);) {
      std::string_view rest = line;
      std::uint64_t start = 0, size = 0;
      if (take_hex(rest, start) && take_hex(rest, size)) {
        if (!budget.spend(160 + line.size())) return budget.error(at_line(lines.line_number()));
        code_.assign(start, saturating_add(start, size), names_.intern(trim(rest)));
      } else if (names_.size() == 0 && !trim(line).empty()) {
        return fail(errc::malformed, at_line(lines.line_number()),
                    {"expected START SIZE NAME, found ", quoted{line}});
      }
    }
    return lines.status();
  }

  string_pool names_;
  range_map<std::uint32_t> code_;
};

}  // namespace profcore::inline v1::binary::detail
