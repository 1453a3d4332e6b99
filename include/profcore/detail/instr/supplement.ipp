#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/instr/merge/split_paths.hpp"
#include "profcore/instr/summary.hpp"
#include "profcore/instr/supplement.hpp"

namespace profcore::inline v1::instr {
namespace detail {

/// What `-funique-internal-linkage-names` adds to the static functions of a file: its MD5, in decimal.
inline std::string unique_suffix_of(std::string_view file) {
  const md5 digest(file);
  const std::uint64_t high = swap_bytes(digest.low()), low = swap_bytes(digest.high());
  std::uint64_t limbs[] = {high >> 32, high & 0xffffffff, low >> 32, low & 0xffffffff};
  std::string digits;
  do {
    std::uint64_t rest = 0;
    for (std::uint64_t& limb : limbs) {
      limb |= rest << 32;
      rest = limb % 10;
      limb /= 10;
    }
    digits.insert(0, 1, static_cast<char>('0' + rest));
  } while ((limbs[0] | limbs[1] | limbs[2] | limbs[3]) != 0);
  return concat({unique_name_suffix, digits});
}

template <class = void>
class supplementer {
 public:
  supplementer(profile& data, const sample_outline& samples, const supplement_options& options)
      : records_(data.records()), samples_(samples), options_(options), seen_(records_.size()) {}

  supplement_report run() {
    index_names();
    gather_samples();
    constexpr std::uint32_t cutoffs[] = {990000, 999999};
    const summary figures = summarize(records_, cutoffs);
    const std::uint64_t hot = figures.cutoffs[0].min_count;
    const std::uint64_t cold =
        options_.cold_threshold != 0 ? options_.cold_threshold : figures.cutoffs[1].min_count;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const std::uint64_t sampled = std::max(seen_[i].entries, seen_[i].max_count);
      if (!seen_[i].is_sampled || sampled < samples_.cold_threshold || records_[i].max_count() > cold ||
          records_[i].counters.size() < options_.min_counters)
        continue;
      const bool is_hot = sampled >= samples_.hot_threshold;
      raise(records_[i], is_hot, saturating_multiply(is_hot ? hot : cold, 3));
    }
    return report_;
  }

 private:
  struct owner {
    std::size_t record = 0;
    bool is_global = false, is_ambiguous = false;
  };
  struct sampled_counts {
    std::uint64_t entries = 0, max_count = 0;
    bool is_sampled = false;
  };

  /// A sample profile names a static function without its file, and with or without the suffix that stands for it.
  void index_names() {
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const std::string_view name = records_[i].name, file = source_file_of(name);
      if ((i > 0 && records_[i - 1].name == name) || (i + 1 < records_.size() && records_[i + 1].name == name))
        continue;
      owners_[records_[i].name_hash] = {i, true};
      if (file.empty()) continue;
      const std::string_view symbol = name.substr(file.size() + 1),
                             plain = symbol.substr(0, symbol.find(unique_name_suffix));
      for (const std::string& alias :
           {std::string(plain), plain != symbol ? std::string(symbol) : concat({plain, unique_suffix_of(file)})}) {
        const auto [found, is_new] = owners_.insert(name_hash(alias));
        if (is_new) found.record = i;
        found.is_ambiguous = !is_new && !found.is_global;
      }
    }
  }

  /// A function without a record was inlined before it was instrumented, so its lines count for its caller.
  void gather_samples() {
    std::vector<sampled_counts*> callers;
    table<std::uint64_t, std::uint64_t> ambiguous;
    bool any_fits = false;
    for (const sampled_function& each : samples_.functions) {
      callers.resize(each.depth);
      const owner* const found = owners_.find(each.name_hash);
      const bool is_own = found != nullptr && !found->is_ambiguous;
      sampled_counts* const counts = is_own ? &seen_[found->record] : callers.empty() ? nullptr : callers.back();
      callers.push_back(counts);
      any_fits = any_fits || found != nullptr;
      if (found != nullptr && !is_own && std::max(each.entry_count, each.max_count) >= samples_.cold_threshold &&
          ambiguous.insert(each.name_hash).is_new) {
        warn(options_.on_warning,
             fail(errc::assumption,
                  {"several files have a static function like ", quoted{records_[found->record].name},
                   ", so its samples adjust none of them; compile with -funique-internal-linkage-names"}));
      }
      if (counts == nullptr) continue;
      *counts = {saturating_add(counts->entries, is_own ? each.entry_count : 0),
                 std::max(counts->max_count, each.max_count), true};
    }
    if (!any_fits)
      warn(options_.on_warning, fail(errc::empty, {"the two profiles share no function, so nothing is adjusted; "
                                                   "they are probably of different programs"}));
  }

  /// The profile owns the counts that its records show.
  void raise(const record& each, bool is_hot, std::uint64_t target) {
    const std::span<std::uint64_t> counters(const_cast<std::uint64_t*>(each.counters.data()), each.counters.size());
    const std::uint64_t largest = each.max_count();
    const auto zeros = static_cast<float>(std::count(counters.begin(), counters.end(), 0));
    if (largest == 0 || zeros / static_cast<float>(counters.size()) > static_cast<float>(options_.max_zero_share)) {
      counters[0] = is_hot ? pseudo_hot : pseudo_warm;
      ++(is_hot ? report_.marked_hot : report_.marked_warm);
      return;
    }
    if (target <= largest) return;
    const auto scale = [&](std::uint64_t& count) {
      const wide_product product = multiply_wide(count, target);
      const double estimate =
          static_cast<double>(count) / static_cast<double>(largest) * static_cast<double>(target);
      count = std::min(product.high == 0   ? product.low / largest
                       : estimate < 0x1p64 ? static_cast<std::uint64_t>(estimate)
                                           : max_u64,
                       largest_count);
    };
    for (std::uint64_t& count : counters) scale(count);
    for (const std::span<const value_site> sites : each.sites_by_kind) {
      for (const value_site site : sites) {
        for (const value_count& entry : site) scale(const_cast<value_count&>(entry).count);
      }
    }
    ++report_.scaled;
  }

  std::span<const record> records_;
  const sample_outline& samples_;
  const supplement_options& options_;
  table<std::uint64_t, owner> owners_;
  std::vector<sampled_counts> seen_;
  supplement_report report_;
};

}  // namespace detail

PROFCORE_DEFINITION supplement_report supplement(profile& data, const sample_outline& samples,
                                                 const supplement_options& options) {
  return detail::supplementer<>(data, samples, options).run();
}

}  // namespace profcore::inline v1::instr
