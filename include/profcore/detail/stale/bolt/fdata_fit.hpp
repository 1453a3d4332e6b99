#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/stale/bolt/graph.hpp"

namespace profcore::inline v1::stale::detail {

/// The functions that fdata names. It knows neither their hashes nor their blocks, so each is one block that holds
/// its calls, which is what the function matcher needs. A function's id is its symbol plus 1.
template <class = void>
class fdata_functions {
 public:
  explicit fdata_functions(const bolt::profile& in) : index_of_(in.symbols.size(), no_index) {
    for (const bolt::record& each : in.records) {
      if (each.type == bolt::record_type::memory) continue;
      const bool is_call = each.type == bolt::record_type::branch && bolt::detail::is_call(each);
      const std::uint32_t from = enter(in, each.from), to = is_call ? enter(in, each.to) : no_index;
      if (to != no_index && each.to.offset == 0) {
        accumulate(functions[to].executions, each.count);
        if (each.from.kind == bolt::site_kind::no_symbol) accumulate(functions[to].external_entries, each.count);
      }
      if (from == no_index) continue;
      records[from].push_back(&each);
      bolt::block& whole = functions[from].blocks[0];
      is_call ? whole.calls.push_back({0, each.to.symbol + 1, each.count}) : accumulate(whole.events, each.count);
    }
  }

  std::vector<bolt::function> functions;
  std::vector<std::vector<const bolt::record*>> records;  ///< Those that start in each function.

 private:
  std::uint32_t enter(const bolt::profile& in, const bolt::basic_site<std::uint32_t>& site) {
    if (site.kind == bolt::site_kind::no_symbol || in.symbols[site.symbol].ends_with("@PLT")) return no_index;
    if (index_of_[site.symbol] == no_index) {
      index_of_[site.symbol] = size_of(functions);
      functions.push_back({in.symbols[site.symbol], site.symbol + 1, 0, 0, 0, 1, std::vector<bolt::block>(1)});
      records.emplace_back();
    }
    return index_of_[site.symbol];
  }

  index_list index_of_;
};

/// Lays fdata records on a described function by their offsets.
template <class = void>
class record_fitter {
 public:
  /// `new_id` gives the id in the new build for an id of `fdata_functions`, or 0.
  record_fitter(const bolt::function& described, function_ref<std::uint32_t(std::uint32_t)> new_id)
      : described_(described), new_id_(new_id), out_(described), starts_(block_starts(described)) {
    std::size_t next = 0;
    for (bolt::block& block : out_.blocks) {
      const std::uint64_t start = starts_[next++];
      for (std::uint32_t i = 0; i < block.successors.size(); ++i) {
        block.successors[i].count = block.successors[i].mispredicted = 0;
        edges_[{block.id, block.successors[i].block}] = i;
      }
      for (const bolt::call& site : block.calls) sites_[start + site.offset] = site.callee;
      block.calls.clear();
      block.executions = block.events = 0;
    }
  }

  /// The function's profile, if every record fits.
  std::optional<bolt::function> fit(const bolt::function& named, std::span<const bolt::record* const> records) && {
    if (out_.blocks.empty()) return {};
    for (const bolt::record* each : records) {
      if (!add(*each)) return {};
    }
    out_.executions = out_.blocks[0].executions = named.executions;
    out_.external_entries = named.external_entries;
    const auto counts = bolt::detail::block_counts(out_);
    std::vector<bolt::block> counted;
    for (bolt::block& block : out_.blocks) {
      if (*counts.find(block.id) != 0 || !block.calls.empty()) counted.push_back(std::move(block));
    }
    out_.blocks = std::move(counted);
    return std::move(out_);
  }

 private:
  std::uint32_t block_at(std::uint64_t offset) const noexcept {
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin();
    return static_cast<std::uint32_t>(after == 0 ? 0 : after - 1);
  }

  bool add(const bolt::record& each) {
    const std::uint32_t from = block_at(each.from.offset);
    bolt::block& block = out_.blocks[from];
    if (each.type == bolt::record_type::sample) return accumulate(block.events, each.count), true;
    const std::uint32_t* const described_callee = sites_.find(each.from.offset);
    const bool stays_inside = each.to.symbol == each.from.symbol && each.to.kind != bolt::site_kind::no_symbol;
    if (described_callee != nullptr && bolt::detail::is_call(each)) {
      const std::uint32_t callee = *described_callee != 0 ? *described_callee : new_id_(each.to.symbol + 1);
      block.calls.push_back(
          {static_cast<std::uint32_t>(each.from.offset - starts_[from]), callee, each.count, each.mispredicted});
      return true;
    }
    // A return belongs to no edge, but a call where the function has none shows that the code has moved.
    if (!stays_inside) return each.to.offset != 0 || each.to.kind == bolt::site_kind::no_symbol;
    const std::uint32_t to = block_at(each.to.offset);
    if (starts_[to] == each.to.offset && add_to_edge(from, to, each)) return true;
    // A block of padding may lie between a branch and the target of its fall-through.
    const std::uint32_t next = from + 1;
    if (starts_[to] == each.to.offset && next < starts_.size() && described_.blocks[next].successors.size() == 1) {
      return add_to_edge(from, next, each) && add_to_edge(next, to, each);
    }
    return false;
  }

  bool add_to_edge(std::uint32_t from, std::uint32_t to, const bolt::record& each) {
    const std::uint32_t* const slot = edges_.find({out_.blocks[from].id, out_.blocks[to].id});
    if (slot == nullptr) return false;
    accumulate(out_.blocks[from].successors[*slot].count, each.count);
    accumulate(out_.blocks[from].successors[*slot].mispredicted, each.mispredicted);
    return true;
  }

  const bolt::function& described_;
  function_ref<std::uint32_t(std::uint32_t)> new_id_;
  bolt::function out_;
  std::vector<std::uint64_t> starts_;
  table<word_pair, std::uint32_t> edges_;
  table<std::uint64_t, std::uint32_t> sites_;
};

/// The profile of a matched function in the new build, if every record fits.
template <class = void>
std::optional<bolt::function> fit_records(const fdata_functions<>& named, const bolt_pairing<>& pairs,
                                          const function_match& match) {
  const auto new_id = [&](std::uint32_t old_id) {
    const std::uint32_t index = pairs.before.index_of(old_id);
    return index == no_index || pairs.before.is_free(index) ? 0 : pairs.after[pairs.before.partner[index]].id;
  };
  return record_fitter<>(pairs.after.functions[match.new_index], new_id)
      .fit(named.functions[match.old_index], named.records[match.old_index]);
}

}  // namespace profcore::inline v1::stale::detail
