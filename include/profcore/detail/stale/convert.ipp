#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/bolt/merger.hpp"
#include "profcore/bolt/summary.hpp"
#include "profcore/detail/object/elf.hpp"
#include "profcore/detail/stale/bolt/validity.hpp"
#include "profcore/stale/convert.hpp"
#include "profcore/symbol/elf_symbolizer.hpp"

namespace profcore::inline v1::stale {

namespace detail {

PROFCORE_DEFINITION result<void> check_conversion(const bolt::profile& fdata, const bolt::profile& yaml,
                                                  const warning_handler& on_warning) {
  constexpr double doubtful_percent = 1, impossible_percent = 50;
  table<std::string_view, bool> converted;
  for (const bolt::function& each : yaml.functions) converted.insert(symbol_of(each.name));
  wide_sum all, lost;
  for (const bolt::function_summary& each : summarize(fdata).functions) {
    all += each.weight;
    if (converted.find(symbol_of(each.name)) == nullptr) lost += each.weight;
  }
  if (lost.percent_of(all) <= doubtful_percent) return {};
  const diagnostic finding =
      fail(errc::wrong_binary, {"llvm-bolt dropped ", static_cast<unsigned>(lost.percent_of(all)),
                                "% of the fdata's weight; the binary must be the one that was profiled"});
  if (lost.percent_of(all) > impossible_percent) return finding;
  warn(on_warning, finding);
  return {};
}

/// Spells the blocks, edges and calls of YAML as offsets from symbols.
template <class = void>
class fdata_maker {
 public:
  fdata_maker(const bolt::profile& counted, const bolt::profile& description, trace::elf_symbolizer& code)
      : pairs_(counted.functions, description.functions), code_(code), arrivals_(description.functions.size()) {
    out_ = {file_format::bolt_fdata,
            {.events = counted.header.has_samples ? counted.header.events : "",
             .has_branches = !counted.header.has_samples,
             .has_samples = counted.header.has_samples}};
    for (const bolt::function& each : description.functions)
      out_.symbols.emplace_back(without_alias_mark(each.name));
    out_.symbols.emplace_back(bolt::detail::unknown_symbol);
    pairs_.for_each_namesake(
        [&](std::uint32_t old_index, std::uint32_t new_index) { pairs_.pair(old_index, new_index, stage::exact); });
  }

  /// BOLT numbers the local symbols of one name by address.
  result<void> find_functions(const std::string& path) {
    const auto file = binary::detail::elf_file::open(path);
    if (!file) return file.error();
    const auto symbols = file->symbols();
    if (!symbols) return symbols.error();
    for (const auto& symbol : *symbols) {
      if (symbol.in_code) addresses_[symbol.name].push_back(symbol.address);
    }
    for (auto& each : addresses_) make_set(each.value);
    return {};
  }

  result<bolt::profile> run() {
    for (std::uint32_t i = 0; i < pairs_.before.functions.size(); ++i) {
      const bolt::function& each = pairs_.before[i];
      if (each.block_count == 0) continue;
      const std::uint32_t index = pairs_.before.partner[i];
      if (index == no_index || !validity_check<>(each, pairs_.after[index]).is_valid() ||
          pairs_.after[index].blocks.size() != each.block_count) {
        return fail(errc::wrong_binary,
                    {"the profile of ", quoted{each.name}, " does not fit this binary; carry it over with ",
                     remedy::stale_retarget, " first"});
      }
      add_function(each, index);
    }
    for (const function_match& match : pairs_.matches) {
      const std::uint64_t entries = pairs_.before.functions[match.old_index].executions,
                          known = arrivals_[match.new_index];
      if (entries > known && !out_.header.has_samples)
        out_.records.push_back({outside(), {0, static_cast<std::uint32_t>(match.new_index)}, entries - known});
    }
    return std::move(out_);
  }

  std::uint64_t secondary_entries = 0;  ///< Calls to them, which a description has no offsets for.

 private:
  bolt::basic_site<std::uint32_t> outside() const noexcept {
    return {0, size_of(out_.symbols) - 1, bolt::site_kind::no_symbol};
  }

  /// 0 if it is unknown.
  std::uint64_t address_of(std::string_view name) const {
    const key_set* const found = addresses_.find(std::string(symbol_of(name)));
    std::uint64_t number = 1;
    if (symbol_of(name) != name) parse_number(name.substr(name.rfind('/') + 1), number);
    return found == nullptr || number - 1 >= found->size() ? 0 : (*found)[to_size(number - 1)];
  }

  /// The offset of a block's branch, or of its last instruction. llvm-bolt would take any offset within the block.
  std::uint64_t last_offset(std::uint64_t function, std::uint64_t start, std::uint64_t end) {
    std::uint64_t last = start;
    if (function == 0) return last;
    code_.walk(function + start, function + end - 1, [&](const trace::instruction& each) {
      last = each.address - function;
      return each.kind == trace::instruction_kind::other || each.kind == trace::instruction_kind::call;
    });
    return last;
  }

  void add_function(const bolt::function& counted, std::uint32_t index) {
    constexpr std::uint64_t longest_last_block = 1 << 16;
    const std::vector<std::uint64_t> starts = block_starts(pairs_.after[index]);
    const std::uint64_t address = address_of(out_.symbols[index]);
    for (const bolt::block& block : counted.blocks) {
      const std::uint64_t start = starts[block.id];
      if (out_.header.has_samples) {
        if (block.events != 0)
          out_.records.push_back({{start, index}, {}, block.events, 0, bolt::record_type::sample});
        continue;
      }
      for (const bolt::call& site : block.calls) add_call({start + site.offset, index}, site);
      if (block.successors.empty()) continue;
      const std::uint64_t from = last_offset(
          address, start, block.id + 1 < starts.size() ? starts[block.id + 1] : start + longest_last_block);
      for (const bolt::successor& edge : block.successors) {
        if (edge.count != 0 && edge.block < starts.size())
          out_.records.push_back({{from, index}, {starts[edge.block], index}, edge.count, edge.mispredicted});
      }
    }
  }

  void add_call(bolt::basic_site<std::uint32_t> from, const bolt::call& site) {
    if (site.count == 0) return;
    const std::uint32_t callee = site.entry == 0 ? pairs_.after.index_of(site.callee) : no_index;
    if (site.entry != 0) accumulate(secondary_entries, site.count);
    if (callee != no_index) accumulate(arrivals_[callee], site.count);
    out_.records.push_back({from, callee == no_index ? outside() : bolt::basic_site<std::uint32_t>{0, callee},
                            site.count, site.mispredicted});
  }

  bolt_pairing<> pairs_;
  trace::elf_symbolizer& code_;
  bolt::profile out_;
  table<std::string, key_set> addresses_;
  std::vector<std::uint64_t> arrivals_;  // By described function: the calls to it that have been written.
};

}  // namespace detail

PROFCORE_DEFINITION result<bolt::profile> to_fdata(const bolt::profile& counted, const bolt::profile& description,
                                                   const std::string& binary_path,
                                                   const warning_handler& on_warning) {
  if (counted.format == file_format::bolt_fdata) return counted;
  if (counted.header.dfs_order || description.header.dfs_order)
    return detail::fail(errc::unsupported, {"blocks in dfs-order cannot be turned into offsets"});
  result<trace::elf_symbolizer> code = trace::elf_symbolizer::open(binary_path);
  if (!code) return std::move(code).error();
  detail::fdata_maker<> maker(counted, description, *code);
  PROFCORE_DETAIL_TRY(maker.find_functions(binary_path));
  result<bolt::profile> records = detail::in_file(maker.run(), binary_path);
  if (!records) return records;
  if (maker.secondary_entries != 0) {
    detail::warn(on_warning, detail::fail(errc::data_loss, {detail::counted(maker.secondary_entries, "call"),
                                                            " to secondary entries lose their targets"}));
  }
  bolt::merger sum;  // It sums equal records, sorts them, and drops the symbols that none uses.
  PROFCORE_DETAIL_TRY(sum.add(*std::move(records)));
  return sum.finish();
}

}  // namespace profcore::inline v1::stale
