#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/write/each_file.hpp"
#include "profcore/detail/coverage/write/llvm_branch_list.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail {

/// The record of one file.
template <class = void>
class lcov_writer {
 public:
  lcov_writer(const project<>& all, byte_buffer& out, const export_options& options) noexcept
      : all_(all), out_(out), options_(options) {}

  void write(std::uint32_t index) {
    const bool has_details = !options_.summary_only, has_llvm_lists = all_.has_llvm_lists();
    file whole = build_file(all_, index,
                            {.summary = true,
                             .lines = has_details,
                             .guests = has_llvm_lists && !options_.unify_instantiations,
                             .ignores_regions = true});
    if (!has_llvm_lists && (all_.has_patch || whole.compiled)) drop_records_without_lines(whole);
    out_.put("SF:");
    put_name(whole.path);
    if (has_details && !options_.skip_functions)
      put_functions(has_llvm_lists ? instantiations_in(*whole.compiled) : functions_in(whole));
    put_all(out_, {"FNF:", whole.summary.functions.total, "\nFNH:", whole.summary.functions.covered, "\n"});
    if (has_details) put_lines(whole.lines);
    if (!options_.skip_branches) {
      if (has_details && has_llvm_lists)
        whole.branches = llvm_branch_list<>(*whole.compiled, options_.unify_instantiations).sorted();
      if (has_details) put_branches(whole.branches);
      put_all(out_, {"BRF:", whole.summary.branches.total, "\nBRH:", whole.summary.branches.covered, "\n"});
      if (has_details) put_decisions(whole.decisions);
    }
    put_all(out_, {"LF:", whole.summary.lines.total, "\nLH:", whole.summary.lines.covered, "\nend_of_record\n"});
  }

 private:
  /// Nearly all lines have this form, so room is made once for each.
  PROFCORE_DETAIL_ALWAYS_INLINE void put_numbers(std::string_view key, std::initializer_list<std::uint64_t> numbers,
                                                 char last) {
    const std::size_t start = out_.size();
    char* const first = reinterpret_cast<char*>(out_.extend(key.size() + 21 * numbers.size()));
    char* next = std::copy(key.begin(), key.end(), first);
    for (const std::uint64_t number : numbers) {
      if (number < 10) {
        *next++ = static_cast<char>('0' + number);
      } else if (number <= UINT32_MAX) {
        next = std::to_chars(next, next + 20, static_cast<std::uint32_t>(number)).ptr;
      } else {
        next = std::to_chars(next, next + 20, number).ptr;
      }
      *next++ = ',';
    }
    next[-1] = last;
    out_.resize(start + static_cast<std::size_t>(next - first));
  }

  struct listed_function {
    std::string_view name;
    std::uint32_t line;
    std::uint64_t count;
  };

  /// The format has no escapes, so a line break would start a record.
  void put_name(std::string_view name) {
    if (name.find('\n') == std::string_view::npos && name.find('\r') == std::string_view::npos) {
      out_.put(name);
    } else {
      for (const char c : name) out_.put(c == '\n' || c == '\r' ? '?' : c);
    }
    out_.put('\n');
  }

  /// genhtml refuses a function or a branch whose line has no record, as a patch can leave them.
  static void drop_records_without_lines(file& whole) {
    auto next = whole.lines.begin();
    const auto lacks_line = [&](std::uint32_t number) {
      while (next != whole.lines.end() && next->number < number) ++next;
      return next == whole.lines.end() || next->number != number;
    };
    std::size_t dropped =
        std::erase_if(whole.functions, [&](const function& each) { return lacks_line(each.range.begin.line); });
    next = whole.lines.begin();
    dropped += std::erase_if(whole.branches, [&](const branch& each) { return lacks_line(each.line); });
    next = whole.lines.begin();
    dropped += std::erase_if(whole.decisions,
                             [&](const decision& each) { return has_outcomes(each) && lacks_line(each.line); });
    if (dropped != 0) whole.summary = count_records(whole);
  }

  std::vector<listed_function> instantiations_in(const compiled_code& code) const {
    std::vector<listed_function> functions;
    functions.reserve(code.instances.size());
    for (const instance* const each : listed_instances(all_, code)) {
      const shape& form = code.shape_of(*each);
      functions.push_back({each->name, form.regions[form.entry_region].range.begin.line, each->count});
    }
    return functions;
  }

  /// Readers know a function by its name, so a second body of one gets its line as a suffix.
  std::vector<listed_function> functions_in(const file& whole) {
    std::vector<listed_function> functions;
    table<std::string_view, bool> seen;
    functions.reserve(whole.functions.size());
    seen.reserve(whole.functions.size());
    for (const function& each : whole.functions) {
      const std::uint32_t start = each.range.begin.line;
      const bool is_new = seen.insert(each.name).is_new;
      functions.push_back({is_new ? each.name : renamed_.copy(concat({each.name, ".", start})), start, each.count});
    }
    return functions;
  }

  static bool starts_with_number(std::string_view name) noexcept {
    if (name.empty() || !is_digit(name[0])) return false;
    const std::size_t end = name.find_first_not_of("0123456789");
    return end != std::string_view::npos && name[end] == ',';
  }

  void put_functions(const std::vector<listed_function>& functions) {
    for (const bool is_count : {false, true}) {
      for (const listed_function& each : functions) {
        // Names are stored in the order of the profile, so each would be a cache miss.
        if (&functions.back() - &each >= 8) prefetch((&each)[8].name.data(), (&each)[8].name.size());
        put_numbers(is_count ? "FNDA:" : "FN:", {is_count ? each.count : each.line}, ',');
        // A number at the start of a name would be read as its end line.
        if (!is_count && starts_with_number(each.name)) put_numbers("", {each.line}, ',');
        put_name(each.name);
      }
    }
  }

  PROFCORE_DETAIL_FLATTEN void put_lines(const std::vector<line>& lines) {
    for (const line& each : lines) put_numbers("DA:", {each.number, each.count}, '\n');
  }

  PROFCORE_DETAIL_FLATTEN void put_branches(const std::vector<branch>& branches) {
    std::uint64_t line_number = 0, block = 0, first_arm = 0;
    for (const branch& each : branches) {
      const figure arms = figure_of(each);
      if (arms.total == 0) continue;
      if (std::exchange(line_number, each.line) != each.line) block = first_arm = 0;
      for (std::size_t arm = 0; arm < each.arms(); ++arm) {
        if (each.is_folded(arm)) continue;
        put_numbers("BRDA:", {each.line, block, first_arm + arm, each.count(arm)}, '\n');
        if (arms.covered == 0) out_.data()[out_.size() - 2] = std::byte{'-'};
      }
      ++block;
      first_arm += each.arms();
    }
  }

  /// The format has the outcomes of conditions, as GCC does. It has no place for LLVM's test vectors.
  static bool has_outcomes(const decision& each) noexcept {
    return each.range.begin.column == 0 && each.vectors.empty();
  }

  void put_decisions(const std::vector<decision>& decisions) {
    figure outcomes;
    for (const decision& each : decisions) {
      for (std::size_t i = 0; has_outcomes(each) && i < each.conditions.size(); ++i) {
        const condition& operand = each.conditions[i];
        for (const bool value : {true, false}) {
          const bool has_decided = value ? operand.has_decided_true : operand.has_decided_false;
          put_all(out_, {"MCDC:", each.line, operand.is_folded ? ",U" : ",", each.conditions.size(),
                         value ? ",t," : ",f,", has_decided ? "1," : "0,", i, ",", i, "\n"});
          if (!operand.is_folded) outcomes.count(has_decided);
        }
      }
    }
    if (outcomes.total != 0) put_all(out_, {"MCF:", outcomes.total, "\nMCH:", outcomes.covered, "\n"});
  }

  const project<>& all_;
  byte_buffer& out_;
  const export_options& options_;
  arena renamed_;
};

template <class = void>
result<void> write_lcov(const project<>& all, output& out, const export_options& options, executor_ref threads) {
  return write_each_file(all, all.reported, threads, out, [&](std::size_t i, output& to) {
    lcov_writer<>(all, to, options).write(all.reported[i]);
    return result<void>{};
  });
}

}  // namespace profcore::inline v1::coverage::detail
