#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/share_out.hpp"
#include "profcore/detail/symbol/listed_symbols.hpp"
#include "profcore/detail/view/recording/elf_namer.hpp"
#include "profcore/detail/view/recording/kernel_list.hpp"

namespace profcore::inline v1::view::detail {

struct named_sites {
  std::vector<site_name> of_site;
  std::vector<source_names<>> of_source;
};

/// Asks each source about its sites, once each and in the order of their addresses. Threads share the sources.
template <class = void>
class site_namer {
 public:
  /// `sites` are those of `tally`, none of them unnamed. Only the `wanted` ones are named.
  site_namer(const stack_tally<>& tally, std::span<const site> sites, const std::vector<bool>& wanted,
             const file_search<>& search, const options& chosen)
      : tally_(&tally), sites_(sites), search_(&search), options_(&chosen), members_(tally.sources.all.size()) {
    for (std::uint32_t i = 0; i < sites.size(); ++i) {
      if (wanted[i]) members_[sites[i].source].push_back({sites[i].number, i});
    }
    out_.of_site.resize(sites.size());
    out_.of_source.resize(members_.size());
  }

  result<named_sites> run(kernel_list<>& listed, executor_ref threads) && {
    std::vector<std::uint32_t> jobs = {code_sources<>::kernel};
    for (std::uint32_t index = 0; index < members_.size(); ++index) {
      binary::detail::sort_addresses(members_[index]);
      if (!members_[index].empty() && !source(index).is_in_kernel()) jobs.push_back(index);
    }
    // Each thread holds one binary's symbols and DWARF.
    constexpr std::size_t most_threads = 4;
    result<void> kernel;
    share_out(threads, std::min(threads.concurrency(), most_threads), jobs.size(),
              [&](std::size_t, std::size_t job) {
                const std::uint32_t index = jobs[job];
                if (job == 0) kernel = name_kernel(listed);
                if (source(index).kind == code_kind::jit) name_jit(index);
                if (source(index).kind == code_kind::file || source(index).kind == code_kind::vdso)
                  name_file(index);
              });
    if (!kernel) return std::move(kernel).error();
    for (std::uint32_t index = 0; index < members_.size(); ++index) name_rest(index);
    return std::move(out_);
  }

 private:
  using kernel_symbols = binary::detail::kernel_symbols<>;

  const code_source& source(std::uint32_t index) const noexcept { return tally_->sources.all[index]; }

  bool has_all_labels(std::uint32_t index) const {
    return std::all_of(members_[index].begin(), members_[index].end(),
                       [&](const auto& each) { return sites_[each.index].label != no_index; });
  }

  /// What no file has named goes by the recording's own name for it, or by that of its source.
  void name_rest(std::uint32_t index) {
    source_names<>& names = out_.of_source[index];
    bool has_nameless = false;
    for (const auto& member : members_[index]) {
      const site& each = sites_[member.index];
      if (out_.of_site[member.index].is_done) continue;
      has_nameless |= each.label == no_index;
      // perf prints overloads alike. They start at different places in a page, wherever their file is loaded.
      const bool has_start =
          each.offset_in_label != no_index && !each.is_inlined && source(index).kind != code_kind::jit;
      const std::uint64_t identity = has_start ? 1 + (each.number - each.offset_in_label) % 4096 : 0;
      names.append(out_.of_site[member.index], each.label == no_index
                                                   ? names.nameless
                                                   : names.function(tally_->labels[each.label], {}, identity));
    }
    if (!has_nameless) names.problem.clear();
  }

  void name_file(std::uint32_t index) {
    source_names<>& names = out_.of_source[index];
    build_files files = search_->find(source(index));
    if (files.any() == nullptr) {
      names.problem = std::move(files.problem);
      names.has_other_build = files.has_other_build;
      return;
    }
    elf_namer<> namer(std::move(files), search_->wants_dwarf(), *options_, names);
    const bool frames_are_offsets = count_fits(index, namer, true) >= count_fits(index, namer, false);
    if (!agrees_with_labels(index, namer, frames_are_offsets)) {
      names.problem = "its symbols are not those that perf printed";
      return;
    }
    for (const auto& member : members_[index]) {
      const site& each = sites_[member.index];
      const std::optional<std::uint64_t> address = address_of(each, namer, frames_are_offsets);
      if (address && each.is_inlined) out_.of_site[member.index].is_done = namer.gives_inlined();
      if (address && !each.is_inlined) namer.name(*address, each.is_return, out_.of_site[member.index]);
      if (!address && each.form != site_form::placed && !each.is_return && names.problem.empty())
        names.problem = "the text does not say where it was loaded";
    }
  }

  std::optional<std::uint64_t> address_of(const site& each, const elf_namer<>& namer,
                                          bool frames_are_offsets) const {
    if (each.form == site_form::placed || (each.form == site_form::printed_frame && frames_are_offsets))
      return namer.address_of(each.number, source(each.source).begin);
    return namer.is_code(each.number) ? std::optional(each.number) : std::nullopt;
  }

  std::size_t count_fits(std::uint32_t index, const elf_namer<>& namer, bool frames_are_offsets) const {
    std::size_t fits = 0;
    for (const auto& member : members_[index]) {
      const site& each = sites_[member.index];
      const auto address =
          each.form == site_form::printed_frame ? address_of(each, namer, frames_are_offsets) : std::nullopt;
      if (address && (each.offset_in_label == no_index || namer.starts_symbol(*address - each.offset_in_label)))
        ++fits;
    }
    return fits;
  }

  /// A script has no build ids. The file is the one that perf read if its symbols start where perf says.
  bool agrees_with_labels(std::uint32_t index, const elf_namer<>& namer, bool frames_are_offsets) const {
    return std::all_of(members_[index].begin(), members_[index].end(), [&](const auto& member) {
      const site& each = sites_[member.index];
      if (each.label == no_index || each.is_inlined) return true;
      const std::optional<std::uint64_t> address = address_of(each, namer, frames_are_offsets);
      // A stack that was unwound wrongly can lead into data, which perf names too.
      if (!address) return each.is_return && each.form == site_form::printed_frame;
      return each.offset_in_label == no_index || namer.is_in_stubs(*address) ||
             namer.starts_symbol(*address - each.offset_in_label);
    });
  }

  void name_jit(std::uint32_t index) {
    if (has_all_labels(index)) return;
    source_names<>& names = out_.of_source[index];
    const std::string path = search_->find_jit_map(source(index));
    names.problem = "not found";
    if (path.empty()) return;
    names.note_file(path);
    result<file_stream> file = file_stream::open(path);
    const auto symbols = file ? binary::detail::jit_symbols<>::read(*file, options_->limits) : file.error();
    names.problem = symbols ? "" : symbols.error().text();
    if (!symbols) return names.warnings.push_back(symbols.error());
    for (const auto& member : members_[index]) {
      const site& each = sites_[member.index];
      std::string_view name = symbols->find(each.number - (each.is_return ? 1 : 0));
      if (name.empty()) name = symbols->find(each.number);
      if (!name.empty() && each.label == no_index)
        names.append(out_.of_site[member.index], names.function(name, {}));
    }
  }

  /// Only a list that was asked for by name can fail.
  result<void> name_kernel(kernel_list<>& listed) {
    const bool is_given = !options_->recording.kallsyms.empty();
    std::vector<std::uint32_t> parts;
    for (std::uint32_t index = 0; index < members_.size(); ++index) {
      if (!source(index).is_in_kernel() || members_[index].empty() || (!is_given && has_all_labels(index)))
        continue;
      if (is_given || index != code_sources<>::kernel || !name_from_vmlinux()) parts.push_back(index);
    }
    if (parts.empty() && !is_given) return {};
    const std::string path = search_->find_kallsyms(source(code_sources<>::kernel));
    const result<kernel_symbols>& symbols = listed.read(path, options_->limits);
    if (!symbols && is_given) return symbols.error();
    for (const std::uint32_t index : parts) {
      out_.of_source[index].note_file(path);
      out_.of_source[index].problem = symbols ? name_from_list(index, *symbols, is_given) : symbols.error().text();
    }
    return {};
  }

  /// A frame at the very start of a function of the kernel was interrupted there.
  bool name_from_vmlinux() {
    const std::uint32_t index = code_sources<>::kernel;
    const auto& anchor = tally_->sources.anchor;
    build_files files = anchor.address != 0 ? search_->find(source(index)) : build_files{};
    if (!files.with_symbols) return false;
    elf_namer<> namer(std::move(files), search_->wants_dwarf(), *options_, out_.of_source[index]);
    const std::optional<std::uint64_t> linked = namer.address_of_symbol(anchor.symbol);
    if (!linked) return false;
    for (const auto& member : members_[index]) {
      const site& each = sites_[member.index];
      const std::uint64_t address = each.number - anchor.address + *linked;
      if (each.is_inlined) out_.of_site[member.index].is_done = namer.gives_inlined();
      if (!each.is_inlined)
        namer.name(address, each.is_return && !namer.starts_symbol(address), out_.of_site[member.index]);
    }
    return true;
  }

  /// The list may be from another boot, after which the kernel and its modules lie elsewhere. It returns the
  /// problem.
  const char* name_from_list(std::uint32_t index, const kernel_symbols& all, bool is_given) {
    const bool is_module = source(index).kind == code_kind::module;
    const auto symbols = all.of(is_module ? source(index).name : std::string_view());
    if (symbols.empty()) return is_module ? "the kernel's symbols lack it" : "the kernel hides its addresses";
    const auto& anchor = tally_->sources.anchor;
    std::uint64_t shift = 0;
    if (is_module) {
      if (source(index).end != 0 && symbols[0].address - source(index).begin >= 4096)
        return "the kernel's symbols have it at another address";
    } else if (const auto listed = std::find_if(symbols.begin(), symbols.end(),
                                                [&](const auto& each) { return each.name == anchor.symbol; });
               listed != symbols.end() && anchor.address != 0) {
      shift = listed->address - anchor.address;
    } else if (!is_given) {
      return "the recording does not say where the kernel was loaded";
    }
    source_names<>& names = out_.of_source[index];
    for (const auto& member : members_[index]) {
      // These symbols take in the padding that follows a function, so a return address is still within its caller.
      const auto* const symbol = kernel_symbols::find(symbols, sites_[member.index].number + shift);
      if (symbol != nullptr && !sites_[member.index].is_inlined)
        names.append(out_.of_site[member.index], names.function(symbol->name, {}, symbol->address));
    }
    return "";
  }

  const stack_tally<>* tally_;
  std::span<const site> sites_;
  const file_search<>* search_;
  const options* options_;
  std::vector<std::vector<binary::detail::indexed_address>> members_;  // The wanted sites of each source.
  named_sites out_;
};

}  // namespace profcore::inline v1::view::detail
