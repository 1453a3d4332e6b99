#pragma once

// The sum of the data files of one build of one unit.

#include <algorithm>
#include <compare>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "profcore/detail/coverage/gcda_merge/counter_sum.hpp"
#include "profcore/detail/coverage/gcda_merge/summary_sum.hpp"
#include "profcore/io/merge_report.hpp"

namespace profcore::inline v1::coverage::detail::gcda {

template <class = void>
class build_sum {
 public:
  /// Makes this the sum of one file, and reuses its memory. After an error it holds nothing of use.
  result<void> read(byte_span bytes, std::uint64_t weight, gcov::data& parsed) {
    PROFCORE_DETAIL_TRY(gcov::data_parser<>(bytes, parsed).parse());
    head_ = parsed.head, math_ = {}, total_ = 0;
    const byte_span last_summary = parsed.summaries.empty() ? bytes : parsed.summaries.back().body;
    is_clang_ = bytes.data() + bytes.size() - (last_summary.data() + last_summary.size()) == 8;
    PROFCORE_DETAIL_TRY(summaries_.read(bytes, parsed, weight, math_));
    functions_.resize(parsed.functions.size());
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      const gcov::function_data& from = parsed.functions[i];
      const auto records = from.records.of(parsed.records);
      function& made = functions_[i];
      made.is_placeholder = from.is_placeholder, made.name = from.name;
      made.id = from.id, made.line_checksum = from.line_checksum, made.graph_checksum = from.graph_checksum;
      made.counters.resize(records.size());
      for (std::size_t j = 0; j < records.size(); ++j) {
        if (const result<void> got =
                made.counters[j].read(records[j], head_.major, may_omit_zeros(), weight, math_);
            !got)
          return fail(got.error().code(), at_offset(from.offset), {got.error().message()});
        total_ = saturating_add(total_, made.counters[j].arc_total());
      }
    }
    return {};
  }

  /// That of the first file.
  std::uint32_t stamp() const noexcept { return head_.stamp; }
  /// Of the arcs' counters.
  std::uint64_t total() const noexcept { return total_; }
  bool has_overflowed() const noexcept { return math_.has_stopped; }
  input_info info() const {
    return {file_format::gcov_data, head_.major, concat({is_clang_ ? "clang, as GCC " : "GCC ", release()}),
            functions_.size()};
  }

  /// Orders sums by all but their counts, stamps and byte orders.
  std::strong_ordering compare_shape(const build_sum& other) const {
    if (const auto order = outline() <=> other.outline(); order != 0) return order;
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      if (const auto order = functions_[i].compare_shape(other.functions_[i]); order != 0) return order;
    }
    return std::strong_ordering::equal;
  }

  /// Why `other` cannot be added, or nothing. A placeholder fits any function: another program may have kept it.
  std::string clash_with(const build_sum& other) const {
    if (head_.version != other.head_.version || is_clang_ != other.is_clang_)
      return concat({info().kind, " against ", other.info().kind});
    if (functions_.size() != other.functions_.size())
      return concat({counted(functions_.size(), "function"), " against ", other.functions_.size()});
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      const function &own = functions_[i], &rival = other.functions_[i];
      if (own.is_placeholder || rival.is_placeholder || own.compare_shape(rival) == 0) continue;
      return concat({"the function with the id ", own.id, " has other ",
                     own.identity() != rival.identity() ? "checksums" : "counters"});
    }
    if (outline() == other.outline()) return {};
    return concat({"the checksum ", hex{head_.checksum}, " against ", hex{other.head_.checksum}});
  }

  /// `other` must not clash.
  void add(const build_sum& other) {
    if (other.head_.order != head_.order) head_.order = std::endian::little;
    math_.has_stopped |= other.math_.has_stopped;
    total_ = saturating_add(total_, other.total_);
    summaries_.add(other.summaries_, math_);
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      const function& from = other.functions_[i];
      if (functions_[i].is_placeholder) {
        functions_[i] = from;
        continue;
      }
      for (std::size_t j = 0; j < from.counters.size(); ++j) functions_[i].counters[j].add(from.counters[j], math_);
    }
  }

  /// The file, laid out as the build's own runtime does it.
  std::string encode(std::uint32_t with_stamp) const {
    word_writer out(head_);
    out.word(gcov::data_magic), out.word(head_.version), out.word(with_stamp);
    if (head_.counts_bytes) out.word(head_.checksum);
    if (!is_clang_) summaries_.write(out);
    for (const function& each : functions_) {
      out.begin_record(gcov::tag::function);
      if (!each.is_placeholder) out.word(each.id), out.word(each.line_checksum);
      if (!each.is_placeholder && head_.is_at_least(4, 7)) out.word(each.graph_checksum);
      if (!each.name.empty() && !head_.counts_bytes) out.string(each.name);
      out.end_record();
      for (const counter_sum<>& counters : each.counters) counters.write(out, may_omit_zeros());
    }
    if (is_clang_) summaries_.write(out), out.word(gcov::tag::end);
    out.word(gcov::tag::end);
    return std::move(out.bytes);
  }

 private:
  struct function {
    bool is_placeholder = false;
    std::uint32_t id = 0, line_checksum = 0, graph_checksum = 0;
    std::string name;
    std::vector<counter_sum<>> counters;

    auto identity() const noexcept { return std::tie(is_placeholder, id, line_checksum, graph_checksum, name); }

    std::strong_ordering compare_shape(const function& other) const {
      if (const auto order = identity() <=> other.identity(); order != 0) return order;
      for (std::size_t i = 0; i < std::min(counters.size(), other.counters.size()); ++i) {
        if (const auto order = counters[i].shape() <=> other.counters[i].shape(); order != 0) return order;
      }
      return counters.size() <=> other.counters.size();
    }
  };

  auto outline() const noexcept {
    return std::tuple(functions_.size(), head_.version, is_clang_, head_.counts_bytes, head_.checksum);
  }
  bool may_omit_zeros() const noexcept { return head_.major >= 11 && !is_clang_; }
  std::string release() const { return concat({head_.major, ".", head_.minor}); }

  gcov::header head_;
  bool is_clang_ = false;  // Its files end with the summary and 8 zeros.
  capped_math math_;
  std::uint64_t total_ = 0;
  summary_sum<> summaries_;
  std::vector<function> functions_;
};

}  // namespace profcore::inline v1::coverage::detail::gcda
