#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/ordering.hpp"
#include "profcore/detail/view/builder.hpp"
#include "profcore/detail/view/recording/site_namer.hpp"

namespace profcore::inline v1::view::detail {

/// Turns stacks of sites into frames of functions, and sums them by binary.
template <class = void>
class view_maker {
 public:
  view_maker(const stack_tally<>& tally, std::span<const site> sites, const named_sites& names,
             const options& chosen)
      : tally_(&tally),
        sites_(sites),
        names_(&names),
        options_(&chosen),
        out_(chosen),
        binaries_(names.of_source.size()) {}

  /// `is_viewed` says which paths of the tally count.
  result<profile> make(const std::vector<bool>& is_viewed, recording_account account) && {
    list_functions();
    struct reached {
      std::uint32_t frame = frame::no_parent, function = no_index, site = no_index;
    };
    std::vector<reached> paths(tally_->stacks.size());
    memory_budget budget(options_->limits);
    for (std::uint32_t path = 0; path < paths.size(); ++path) {
      if (const std::uint32_t soon = path + 8; soon < paths.size() && tally_->stacks.parent(soon) != no_index) {
        prefetch(&paths[tally_->stacks.parent(soon)]);
        prefetch(&names_->of_site[tally_->stacks.last(soon)]);
        prefetch(&sites_[tally_->stacks.last(soon)]);
      }
      const std::uint32_t parent = tally_->stacks.parent(path), step = tally_->stacks.last(path);
      if (!is_viewed[path] || parent == no_index) continue;
      reached& here = paths[path] = paths[parent];
      const site_name& name = names_->of_site[step];
      const std::uint32_t source = sites_[step].source;
      if (!budget.spend(64 * std::uint64_t{name.count})) return budget.error({});
      for (std::uint32_t i = 0; i < name.count; ++i) {
        const std::uint32_t listed = names_->of_source[source].steps[name.first + i],
                            function = ids_[source][listed];
        // Nothing tells one call from the next in code without symbols.
        if (listed != source_names<>::nameless || function != here.function)
          here.frame = out_.frame_in(here.frame, function, i != 0 || sites_[step].is_inlined);
        here = {here.frame, function, step};
      }
      if (const auto& sums = tally_->stacks[path]; sums.samples != 0)
        add(here.frame, here.function, here.site, sums);
    }
    if (tally_->has_overflowed)
      warn(options_->on_warning, fail(errc::overflow, {"a weight stopped at 2^64-1, so its share is too small"}));
    profile viewed =
        std::move(out_).finish(profile_family::trace, unit::samples, place_kind::line, options_->on_warning);
    list_binaries(account);
    viewed.recording = std::move(account);
    return viewed;
  }

 private:
  const code_source& source(std::size_t index) const noexcept { return tally_->sources.all[index]; }

  std::string symbol_of(std::size_t index, std::size_t listed) const {
    const std::string& name = source(index).name;
    if (listed != source_names<>::nameless) return std::string(names_->of_source[index].functions[listed].symbol);
    return name.starts_with('[') ? name : concat({"[", name, "]"});
  }

  /// A function is called by its symbol. Those that share one are called `BINARY:FILE#NUMBER;SYMBOL`.
  void list_functions() {
    string_pool symbols;
    std::vector<std::uint32_t> uses;
    ids_.resize(names_->of_source.size());
    for (std::size_t index = 0; index < ids_.size(); ++index) {
      const source_names<>& names = names_->of_source[index];
      ids_[index].assign(names.functions.size(), no_index);
      for (const std::uint32_t listed : names.steps) {
        if (ids_[index][listed] != no_index) continue;
        const std::uint32_t symbol = ids_[index][listed] = symbols.intern(symbol_of(index, listed));
        uses.resize(symbols.size());
        ++uses[symbol];
      }
    }
    table<std::string, std::uint32_t> namesakes;
    for (std::size_t index = 0; index < ids_.size(); ++index) {
      const std::string_view binary = out_.keep(source(index).name);
      for (std::size_t listed = 0; listed < ids_[index].size(); ++listed) {
        std::uint32_t& id = ids_[index][listed];
        if (id == no_index) continue;
        const auto& found = names_->of_source[index].functions[listed];
        const std::string_view symbol = symbols[id], file = found.file.empty() ? found.unit : found.file;
        std::string name(symbol);
        if (uses[id] > 1) {
          const std::string place = concat({binary, file.empty() ? "" : ":", file_name_of(file)});
          name = concat({place, "#", ++namesakes[concat({place, ";", symbol})], ";", symbol});
        }
        id = out_.function_named(name);
        function& added = out_.functions()[id];
        added.symbol = added.name.substr(name.size() - symbol.size());
        added.file = out_.keep(file);
        added.binary = binary;
      }
    }
  }

  void add(std::uint32_t frame, std::uint32_t function, std::uint32_t leaf, const stack_tally<>::sums& sums) {
    const std::uint32_t index = sites_[leaf].source;
    const site_name& name = names_->of_site[leaf];
    out_.add_to_frame(frame, sums.weight);
    if (name.line != name.no_line) out_.add_place({function, 0, name.line, sums.weight});
    sampled_binary& binary = binaries_[index];
    add_weighted(binary.samples, sums.samples, 1);
    add_weighted(binary.weight, sums.weight, 1);
    if (function == ids_[index][source_names<>::nameless])
      add_weighted(binary.samples_without_symbol, sums.samples, 1);
  }

  void list_binaries(recording_account& account) {
    for (std::size_t index = 0; index < binaries_.size(); ++index) {
      const source_names<>& names = names_->of_source[index];
      if (names.steps.empty()) continue;
      sampled_binary& binary = account.binaries.emplace_back(std::move(binaries_[index]));
      binary.name = source(index).name;
      binary.path = source(index).path;
      binary.build_id = source(index).build_id;
      binary.files_read = names.files_read;
      binary.problem = names.problem;
    }
    stable_sort_by(account.binaries, [](const sampled_binary& a, const sampled_binary& b) {
      return a.weight != b.weight ? a.weight > b.weight : a.name < b.name;
    });
  }

  const stack_tally<>* tally_;
  std::span<const site> sites_;
  const named_sites* names_;
  const options* options_;
  builder<> out_;
  std::vector<std::vector<std::uint32_t>> ids_;  // In the view, of each source's functions.
  std::vector<sampled_binary> binaries_;         // By source.
};

}  // namespace profcore::inline v1::view::detail
