#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/file_builder.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail {

/// The branches of a file as `llvm-cov` lists them in lcov: those in its text by their own start, and those in the
/// macros that it uses by the starts of the uses that lead to them.
template <class = void>
class llvm_branch_list {
 public:
  llvm_branch_list(const model<>& all, std::uint32_t file, bool unifies) : unifies_(unifies) {
    for (const counted_shape& code : all.code_in(all.files[file], !unifies)) {
      const shape& form = *code.shape;
      for (const mapped_region& region : form.regions) {
        if (region.is_branch() && !region.is_excluded && form.views[region.view].file == file &&
            add(code, region, own_, false))
          ++own_;
      }
      if (form.main_file() != file) continue;
      for_each_branch_under(form, form.main_view, [&](const mapped_region& region) {
        if (region.view != form.main_view) add(code, region, expanded_++, true);
      });
    }
  }

  std::vector<branch> sorted() const {
    const auto compare = [&](const entry& a, const entry& b) {
      const auto key = keys_.begin();
      return std::lexicographical_compare_three_way(key + a.first_key, key + a.end_key, key + b.first_key,
                                                    key + b.end_key);
    };
    std::vector<branch> branches;
    const entry* previous = nullptr;
    for (const std::uint32_t index : sorted_indices(entries_.size(), [&](std::uint32_t a, std::uint32_t b) {
           const auto order = compare(entries_[a], entries_[b]);
           return order != 0 ? order < 0 : entries_[a].rank < entries_[b].rank;
         })) {
      const entry& each = entries_[index];
      if (!unifies_ || previous == nullptr || compare(*previous, each) != 0)
        branches.push_back({keys_[static_cast<std::size_t>(each.first_key)].line});
      branches.back().true_count = saturating_add(branches.back().true_count, each.true_count);
      branches.back().false_count = saturating_add(branches.back().false_count, each.false_count);
      previous = &each;
    }
    return branches;
  }

 private:
  struct entry {
    std::ptrdiff_t first_key, end_key;
    std::uint64_t rank, true_count, false_count;
  };

  bool add(const counted_shape& code, const mapped_region& region, std::uint64_t rank, bool is_by_uses) {
    if (region.is_true_folded() && region.is_false_folded()) return false;
    const shape& form = *code.shape;
    const std::ptrdiff_t first = std::ssize(keys_);
    if (!is_by_uses) keys_.push_back(region.range.begin);
    for (std::uint32_t at = form.views[region.view].site; is_by_uses && at != no_index;
         at = form.views[form.regions[at].view].site)
      keys_.push_back(form.regions[at].range.begin);
    std::reverse(keys_.begin() + first, keys_.end());
    entries_.push_back(
        {first, std::ssize(keys_), rank, code.counts[region.count_at], code.counts[region.count_at + 1]});
    return true;
  }

  std::vector<entry> entries_;
  std::vector<position> keys_;
  std::uint64_t own_ = 0, expanded_ = 0;
  bool unifies_;
};

/// The record of one file.
template <class = void>
class lcov_writer {
 public:
  lcov_writer(const model<>& all, byte_buffer& out, const export_options& options) noexcept
      : all_(all), out_(out), options_(options), follows_llvm_(!all.is_united() && !all.has_patch) {}

  void write(std::uint32_t index) {
    const bool has_details = !options_.summary_only;
    const file whole = build_file(all_, index, {.summary = true, .lines = has_details, .ignores_regions = true});
    out_.put("SF:");
    put_name(whole.path);
    if (has_details && !options_.skip_functions)
      put_functions(follows_llvm_ ? instantiations_in(index) : functions_in(whole));
    put_all(out_, {"FNF:", whole.summary.functions.total, "\nFNH:", whole.summary.functions.covered, "\n"});
    for (std::size_t i = 0; has_details && i < whole.lines.size(); ++i)
      put_numbers("DA:", {whole.lines[i].number, whole.lines[i].count}, '\n');
    if (!options_.skip_branches) {
      if (has_details && !follows_llvm_) put_branches(whole.branches);
      if (has_details && follows_llvm_)
        put_branches(llvm_branch_list<>(all_, index, options_.unify_instantiations).sorted());
      put_all(out_, {"BRF:", whole.summary.branches.total, "\nBRH:", whole.summary.branches.covered, "\n"});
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
    if (name.find('\n') == std::string_view::npos) {
      out_.put(name);
    } else {
      for (const char c : name) out_.put(c == '\n' ? '?' : c);
    }
    out_.put('\n');
  }

  std::vector<listed_function> instantiations_in(std::uint32_t file) const {
    std::vector<listed_function> functions;
    for (const std::uint32_t index : all_.files[file].instances) {
      const instance& each = all_.instances[index];
      const shape& form = all_.shapes[each.shape];
      if (form.views[0].file == file && all_.shows_function(form))
        functions.push_back({each.name, form.regions[form.entry_region].range.begin.line, each.count});
    }
    return functions;
  }

  /// Readers know a function by its name, so a second body of one gets its line as a suffix.
  std::vector<listed_function> functions_in(const file& whole) {
    std::vector<listed_function> functions;
    table<std::string_view, bool> seen;
    for (const function& each : whole.functions) {
      const std::uint32_t start = each.range.begin.line;
      const bool is_new = seen.insert(each.name).is_new;
      functions.push_back({is_new ? each.name : renamed_.copy(concat({each.name, ".", start})), start, each.count});
    }
    return functions;
  }

  void put_functions(const std::vector<listed_function>& functions) {
    for (const bool is_count : {false, true}) {
      for (const listed_function& each : functions) {
        put_numbers(is_count ? "FNDA:" : "FN:", {is_count ? each.count : each.line}, ',');
        put_name(each.name);
      }
    }
  }

  void put_branches(const std::vector<branch>& branches) {
    std::uint64_t line_number = 0, pair = 0;
    for (const branch& each : branches) {
      if (each.is_true_folded && each.is_false_folded) continue;
      if (std::exchange(line_number, each.line) != each.line) pair = 0;
      for (const bool arm : {true, false}) {
        if (arm ? each.is_true_folded : each.is_false_folded) continue;
        const bool was_reached = each.true_count != 0 || each.false_count != 0;
        const std::uint64_t number = 2 * pair + (arm ? 0 : 1);
        put_numbers("BRDA:", {each.line, pair, number, arm ? each.true_count : each.false_count}, '\n');
        if (!was_reached) out_.data()[out_.size() - 2] = std::byte{'-'};
      }
      ++pair;
    }
  }

  const model<>& all_;
  byte_buffer& out_;
  const export_options& options_;
  bool follows_llvm_;
  text_arena renamed_;
};

template <class = void>
result<void> write_lcov(const model<>& all, output& out, const export_options& options, executor_ref threads) {
  const bool is_direct = threads.concurrency() == 1;
  std::vector<byte_buffer> records(all.reported.size());
  return for_reported_files(
      all, threads,
      [&](std::size_t i) { lcov_writer<>(all, is_direct ? out : records[i], options).write(all.reported[i]); },
      [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) out.put(byte_buffer(std::move(records[i])).bytes());
        return out.spill();
      });
}

}  // namespace profcore::inline v1::coverage::detail
