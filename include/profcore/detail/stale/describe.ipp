#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/stale/bolt/stubs.hpp"
#include "profcore/stale/describe.hpp"

namespace profcore::inline v1::stale::detail {

/// llvm-bolt writes only what has a count, so each run is given a profile that makes it reveal more.
template <class = void>
class describer {
 public:
  explicit describer(const bolt_runner_ref& runner) : runner_(runner) {}

  result<bolt::profile> describe(const std::string& path) {
    const auto file = binary::detail::basic_elf_file<>::open(path);
    if (!file) return file.error();
    const auto symbols = file->symbols();
    if (!symbols) return symbols.error();
    PROFCORE_DETAIL_TRY(list_functions(path, *symbols));
    PROFCORE_DETAIL_TRY(list_blocks());
    PROFCORE_DETAIL_TRY(list_edges_and_calls());
    for (int round = 0; round < most_rounds && found_more_ && unseen_ != 0; ++round) {
      PROFCORE_DETAIL_TRY(follow_edges());
    }
    if (runner_.has_printed) PROFCORE_DETAIL_TRY(find_rewritable());
    for_each_function([](bolt::function& each) { each.executions = each.external_entries = 0; });
    for (bolt::function& stub : stub_namer<>(*file, *symbols).stubs_of(known_.functions))
      known_.functions.push_back(std::move(stub));
    stable_sort_by(known_.functions, [](const bolt::function& a, const bolt::function& b) { return a.id < b.id; });
    known_.header.origin = "binary description";
    return std::move(known_);
  }

 private:
  static constexpr int most_rounds = 32;
  static constexpr const char* whole_binary[] = {"--lite=0"};

  template <class Visit>
  void for_each_function(Visit visit) {
    for (bolt::function& each : known_.functions) visit(each);
  }

  /// One call from outside to every symbol, under each name that BOLT may have given it.
  result<void> list_functions(const std::string& path, std::span<const binary::detail::elf_symbol> symbols) {
    bolt::profile calls{file_format::bolt_fdata, {}, {}, {"[unknown]"}};
    table<std::string_view, std::uint32_t> namesakes;
    for (const auto& symbol : symbols) {
      if (!bolt::detail::can_spell_symbol(symbol.name)) continue;
      const std::uint32_t number = ++namesakes[symbol.name];
      if (!symbol.in_code && number == 1) continue;
      for (const std::string& name : {std::string(symbol.name), concat({symbol.name, "/", number})}) {
        calls.records.push_back({{0, 0, bolt::site_kind::no_symbol}, {0, size_of(calls.symbols)}, 1});
        calls.symbols.push_back(name);
      }
    }
    if (calls.records.empty())
      return fail(errc::unsupported, {"it has no symbols for its code; BOLT needs a binary that is not stripped"})
          .in_file(path);
    result<bolt::profile> listed = runner_.run(calls, whole_binary);
    if (!listed) return std::move(listed).error();
    known_ = *std::move(listed);
    for (std::uint32_t i = 0; i < known_.functions.size(); ++i) index_of_[known_.functions[i].id] = i;
    return {};
  }

  /// A sample in every block.
  result<void> list_blocks() {
    bolt::profile sampled = known_;
    sampled.header.has_branches = false;
    sampled.header.has_samples = true;
    for (bolt::function& each : sampled.functions) {
      each.blocks.clear();
      for (std::uint32_t id = 0; id < each.block_count; ++id) each.blocks.push_back({id, 1, 0, 0, 1000});
    }
    result<bolt::profile> listed = runner_.run(sampled, whole_binary);
    if (!listed) return std::move(listed).error();
    for (bolt::function& each : listed->functions) {
      const std::uint32_t* const index = index_of_.find(each.id);
      if (index == nullptr) continue;
      for (bolt::block& block : each.blocks) block.executions = block.events = 0;
      known_.functions[*index] = std::move(each);
    }
    for_each_function([&](bolt::function& each) {
      each.executions = 1;
      is_seen_.emplace_back(each.blocks.size());
      unseen_ += each.blocks.size();
    });
    return {};
  }

  /// Every function is made stale, and every block too dear to empty, so that inferred flow passes through all.
  result<void> list_edges_and_calls() {
    static constexpr const char* flags[] = {"--lite=0", "--infer-stale-profile",
                                            "--stale-matching-cost-block-dec=4000000000",
                                            "--stale-matching-max-func-size=1000000"};
    bolt::profile outdated = known_;
    for (bolt::function& each : outdated.functions) {
      each.hash = 0;
      for (bolt::block& block : each.blocks) block.successors.assign(1, {each.block_count, 1});
    }
    PROFCORE_DETAIL_TRY(absorb(runner_.run(outdated, flags)));
    found_more_ = true;
    return {};
  }

  /// Flow misses the blocks that lead to no exit. A count on each known edge reveals the edges one step further.
  result<void> follow_edges() {
    bolt::profile counted = known_;
    for (bolt::function& each : counted.functions) {
      for (bolt::block& block : each.blocks) {
        block.executions = 1;
        for (bolt::successor& edge : block.successors) edge.count = 1;
      }
    }
    return absorb(runner_.run(counted, whole_binary));
  }

  /// No profile tells which functions llvm-bolt can rewrite, but its list of stale ones holds only those.
  result<void> find_rewritable() {
    static constexpr const char* flags[] = {"--lite=0", "--report-stale"};
    bolt::profile outdated{known_.format, known_.header};
    for (const bolt::function& each : known_.functions)
      outdated.functions.push_back({each.name, each.id, ~each.hash, 1, 0, each.block_count + 1});
    PROFCORE_DETAIL_TRY(runner_.run(outdated, flags));
    const std::string printed = runner_.printed();
    const std::size_t heading = printed.find("Functions with stale profile:");
    if (heading == std::string::npos) return {};
    table<std::string_view, bool> listed;
    for (std::string_view rest = std::string_view(printed).substr(heading); !rest.empty();)
      listed.insert(without_alias_mark(trim(take_until(rest, '\n'))));
    for_each_function([&](bolt::function& each) {
      each.is_rewritable = each.block_count == 0 || is_never_rewritable(each.name) ||
                           listed.find(without_alias_mark(each.name)) != nullptr;
    });
    return {};
  }

  result<void> absorb(result<bolt::profile> written) {
    if (!written) return std::move(written).error();
    found_more_ = false;
    for (bolt::function& each : written->functions) {
      const std::uint32_t* const index = index_of_.find(each.id);
      for (std::size_t i = 0; index != nullptr && i < each.blocks.size(); ++i) absorb(each.blocks[i], *index);
    }
    return {};
  }

  void absorb(bolt::block& written, std::uint32_t function_index) {
    const std::uint32_t index = find_block(known_.functions[function_index], written.id);
    if (index == no_index || std::exchange(is_seen_[function_index][index], 1U) != 0) return;
    --unseen_;
    found_more_ = true;
    for (bolt::successor& edge : written.successors) edge.count = edge.mispredicted = 0;
    for (bolt::call& site : written.calls) site.count = site.mispredicted = 0;
    bolt::block& kept = known_.functions[function_index].blocks[index];
    kept.successors = std::move(written.successors);
    kept.calls = std::move(written.calls);
  }

  bolt_runner_ref runner_;
  bolt::profile known_;
  table<std::uint64_t, std::uint32_t> index_of_;
  std::vector<index_list> is_seen_;  // By function and block: whether its edges are known.
  std::size_t unseen_ = 0;
  bool found_more_ = false;
};

PROFCORE_DEFINITION result<bolt::profile> describe_with(const std::string& binary_path,
                                                        const bolt_runner_ref& runner) {
  return describer<>(runner).describe(binary_path);
}

}  // namespace profcore::inline v1::stale::detail
