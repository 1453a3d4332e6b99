#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/dwarf/file_names.hpp"
#include "profcore/detail/dwarf/gcc_entries.hpp"
#include "profcore/detail/dwarf/lines.hpp"
#include "profcore/detail/dwarf/scopes.hpp"
#include "profcore/detail/dwarf/source_frame.hpp"
#include "profcore/detail/dwarf/unit_map.hpp"
#include "profcore/detail/io/files/paths.hpp"
#include "profcore/detail/io/share_out.hpp"

namespace profcore::inline v1::binary::detail {

/// Where an instruction, or a call that was inlined, is in the source.
struct source_place {
  std::uint32_t scope = no_index;  ///< `no_index` where no function is described.
  std::uint32_t line = 0, discriminator = 0, column = 0;
  std::uint32_t gcc_release = 0;
};

/// A function's body, or one inlined copy of it.
struct source_scope {
  std::string_view function;
  std::uint32_t declaration_line = 0;
  source_place call;
};

/// A program's DWARF, decoded as it is asked about, so one thread at a time may use it. Its parts point to
/// one another, so it stays where it is made. After an error every question gets that error.
template <class = void>
class basic_debug_info {
 public:
  /// Borrows the bytes of `elf`. `packages` are the places to look for a `.dwp` file. Test `status()` next.
  explicit basic_debug_info(elf_file& elf, std::vector<std::string> packages = {}, const limits& bounds = {})
      : context_{.limits = bounds, .first_code_address = first_code_address(elf), .status = {}},
        units_(elf, context_, std::move(packages)),
        map_(units_),
        details_(units_.size()) {}
  /// A reader for another thread. It starts from what `origin` has found, which must not be used meanwhile.
  explicit basic_debug_info(const basic_debug_info* origin)
      : context_(origin->context_),
        units_(origin->units_, context_),
        map_(origin->map_),
        details_(units_.size()),
        origin_(origin),
        names_files_(origin->names_files_),
        symbols_(origin->symbols_) {}
  basic_debug_info(const basic_debug_info&) = delete;
  basic_debug_info& operator=(const basic_debug_info&) = delete;
  ~basic_debug_info() = default;

  const result<void>& status() const noexcept { return context_.status; }
  unit_list<>& units() noexcept { return units_; }

  /// Before the first question: has `scope` give each function as `FILE;NAME`, with the name that GCC 16
  /// looks for. It borrows `symbols`, which are by address.
  void name_files(std::span<const elf_symbol> symbols) noexcept {
    names_files_ = true;
    symbols_ = symbols;
  }

  /// The newest GCC that compiled a unit, or 0. Test `status()` afterwards.
  std::uint32_t newest_gcc_release() {
    std::uint32_t newest = 0;
    for (std::uint32_t index = 0; index < units_.size() && status(); ++index)
      newest = std::max(newest, units_.full_unit(index).gcc_release());
    return newest;
  }

  /// Has `jobs` threads make the first passes through the units and line tables that `addresses` need. A pass that
  /// fails is dropped, so that the error comes from the question that meets it.
  void survey(std::span<const std::uint64_t> addresses, executor_ref threads, std::size_t jobs) {
    table<std::uint32_t, bool> wanted;
    for (const std::uint64_t address : addresses) {
      const auto* piece = map_.find(address);
      if (piece != nullptr && !details_[piece->chosen]) wanted[piece->chosen] = true;
    }
    if (wanted.empty()) return;
    std::vector<std::unique_ptr<basic_debug_info>> scouts(jobs);
    share_out(threads, jobs, 2 * wanted.size(), [&](std::size_t lane, std::size_t pass) {
      if (!scouts[lane]) scouts[lane] = std::make_unique<basic_debug_info>(this);
      basic_debug_info& scout = *scouts[lane];
      if (!scout.status()) return;
      if (pass % 2 == 0) scout.details(wanted.begin()[pass / 2].key);
      if (pass % 2 != 0) scout.lines(wanted.begin()[pass / 2].key);
    });
    std::erase(scouts, nullptr);
    for (const std::unique_ptr<basic_debug_info>& scout : scouts) {
      for (const auto& unit : wanted) {
        if (!scout->status() || !status()) break;
        take_over_details(unit.key, *scout);
        take_over_lines(line_table_offset(unit.key), *scout);
      }
    }
  }

  /// After `survey`: has the threads also read the scopes and lines of the functions at `addresses`, which rise.
  void survey_insides(std::span<const std::uint64_t> addresses, executor_ref threads, std::size_t jobs) {
    constexpr std::size_t part_size = 128;
    if (addresses.size() < 4 * part_size || !status()) return;
    std::vector<std::unique_ptr<basic_debug_info>> scouts(jobs);
    share_out(threads, jobs, (addresses.size() - 1) / part_size + 1, [&](std::size_t lane, std::size_t part) {
      if (!scouts[lane]) scouts[lane] = std::make_unique<basic_debug_info>(this);
      basic_debug_info& scout = *scouts[lane];
      auto index = static_cast<std::uint32_t>(scout.store_.scopes.size());
      for (std::size_t i = part * part_size; i < std::min((part + 1) * part_size, addresses.size()); ++i)
        scout.place_of(addresses[i]);
      for (; index < scout.store_.scopes.size() && scout.status(); ++index) scout.scope(index);
    });
    for (std::unique_ptr<basic_debug_info>& scout : scouts) {
      if (scout && scout->status() && status()) take_over_insides(std::move(scout));
    }
  }

  /// Test `status()` afterwards. Symbols are no substitute for DWARF here, as they are not in llvm-profgen.
  PROFCORE_DETAIL_ALWAYS_INLINE source_place place_of(std::uint64_t address, bool with_line = true) {
    const auto* piece = status() ? map_.find(address) : nullptr;
    if (piece == nullptr) return {};
    unit_details& unit = details(piece->chosen);
    const std::uint32_t innermost = unit.scopes.find(address);
    if (innermost == no_index) return {};
    if (!with_line) return {innermost, 0, 0, 0, unit.gcc_release};
    if (unit.lines == nullptr) unit.lines = &lines(piece->chosen);
    const line_row row = unit.lines->find(address);
    return {innermost, row.line, row.discriminator, row.column, unit.gcc_release};
  }

  /// The scope of a place. Scopes are numbered from 0, callers first. Test `status()` afterwards.
  PROFCORE_DETAIL_ALWAYS_INLINE source_scope scope(std::uint32_t index) {
    code_scope& found = store_.scopes[index];
    if (found.function == no_index) found.function = describe(found.unit, found.entry);
    const declaration& function = functions_[found.function];
    return {function.scope_name,
            function.line,
            {found.caller, found.call_line, found.call_discriminator, found.call_column,
             details_[found.unit]->gcc_release}};
  }

  /// The name that `scope` gives the outermost function at `address`. Test `status()` afterwards.
  std::string_view outermost_function(std::uint64_t address) {
    std::uint32_t index = place_of(address).scope;
    if (index == no_index) return {};
    while (store_.scopes[index].caller != no_index) index = store_.scopes[index].caller;
    return scope(index).function;
  }

  /// The scopes so far will not be asked about by their numbers again.
  void forget_scopes() noexcept { store_.forget(); }

  /// Replaces `frames` with the inline stack at `address`, outermost first. Without the innermost's line, no table
  /// of lines is read.
  result<void> inline_stack(std::uint64_t address, std::vector<source_frame>& frames, bool with_line = true) {
    source_place place = place_of(address, with_line);
    std::size_t depth = 0;
    for (std::uint32_t index = place.scope; index != no_index; index = store_.scopes[index].caller) ++depth;
    frames.resize(depth);
    while (depth > 0) {
      const source_scope owner = scope(place.scope);
      frames[--depth] = {owner.function,      place.line,   owner.declaration_line,
                         place.discriminator, place.column, place.gcc_release};
      place = owner.call;
    }
    return status();
  }

  /// The linkage name, else the short name, and the first line of the function whose entry is at `offset`.
  source_scope function_at_entry(const dwarf_unit<>& unit, std::uint64_t offset) {
    findings found;
    search(units_, unit, offset, found);
    return {found.name(), found.line, {}};
  }

  /// The earliest unit that describes `address`, or `no_index`.
  std::uint32_t unit_at(std::uint64_t address) noexcept {
    const auto* piece = map_.find(address);
    return piece != nullptr ? piece->first : no_index;
  }

  std::uint32_t gcc_release_at(std::uint64_t address) {
    const std::uint32_t index = status() ? unit_at(address) : no_index;
    return index != no_index ? details(index).gcc_release : 0;
  }

  std::uint32_t count_units_at(std::uint64_t address) noexcept {
    const auto* piece = map_.find(address);
    return piece != nullptr ? piece->units : 0;
  }

  /// Calls `visit(name, begin, end)` for each range of each named function of a unit, by address.
  /// Test `status()` afterwards.
  void for_each_function(std::uint32_t index,
                         function_ref<void(std::string_view, std::uint64_t, std::uint64_t)> visit) {
    if (!status()) return;
    unit_details& unit = details(index);
    for (const address_range& range : unit.scopes.function_ranges()) {
      const std::uint32_t function = describe(index, unit.scopes.entry_of(range));
      const std::string_view name = functions_[function].name;
      if (!name.empty()) visit(name, range.begin, range.end);
    }
  }

 private:
  struct unit_details {
    explicit unit_details(scope_map<> map) : scopes(std::move(map)), gcc_release(scopes.unit().gcc_release()) {}

    scope_map<> scopes;
    std::uint32_t gcc_release;
    line_table<>* lines = nullptr;
    table<std::uint64_t, std::uint32_t> function_of_entry;
    std::optional<table<std::uint64_t, name_claims>> symbols;
  };

  struct declaration {
    std::string_view name, scope_name;
    std::uint32_t line;
  };

  struct entry_place {
    const dwarf_unit<>* unit = nullptr;
    std::uint64_t offset = 0;
  };

  /// What has been found of a function, along the references from its entry.
  struct findings {
    std::string_view linkage_name, short_name;
    std::uint32_t line = 0, entries_left = 32;  // Compilers chain three. A loop must end.
    bool has_line = false;
    const dwarf_unit<>* file_unit = nullptr;  // The unit that numbers `file`, if one was found.
    std::uint64_t file = 0;
    entry_place origin, last;  // What the function's copies and variants refer to, and where the references end.

    std::string_view name() const noexcept { return linkage_name.empty() ? short_name : linkage_name; }
  };

  static std::uint64_t first_code_address(const elf_file& elf) noexcept {
    std::uint64_t first = max_u64;
    for (const elf_section& section : elf.sections()) {
      if (section.is_code()) first = std::min(first, section.address);
    }
    return first != max_u64 ? first : 0;
  }

  unit_details& details(std::uint32_t index) { return details_[index] ? *details_[index] : open_details(index); }

  PROFCORE_DETAIL_NOINLINE unit_details& open_details(std::uint32_t index) {
    if (origin_ != nullptr) take_over_details(index, *origin_);
    if (!details_[index])
      details_[index] = std::make_unique<unit_details>(scope_map<>(units_.full_unit(index), index, store_));
    return *details_[index];
  }

  void take_over_details(std::uint32_t index, const basic_debug_info& other) {
    if (!details_[index] && other.details_[index])
      details_[index] = std::make_unique<unit_details>(
          scope_map<>(units_.full_unit(index), other.details_[index]->scopes, store_));
  }

  void take_over_insides(std::unique_ptr<basic_debug_info> scout) {
    for (std::uint32_t index = 0; index < units_.size(); ++index) {
      if (!scout->details_[index]) continue;
      take_over_details(index, *scout);
      details_[index]->scopes.take_over_insides(scout->details_[index]->scopes);
    }
    for (const auto& [offset, theirs] : scout->line_tables_) {
      if (const auto* const ours = line_tables_.find(offset)) (*ours)->take_rows(*theirs);
    }
    store_.append(scout->store_, static_cast<std::uint32_t>(functions_.size()));
    functions_.insert(functions_.end(), scout->functions_.begin(), scout->functions_.end());
    scout->details_.clear();
    scout->line_tables_.clear();
    name_holders_.push_back(std::move(scout));
  }

  /// Units may share a table. `max_u64` stands for none.
  std::uint64_t line_table_offset(std::uint32_t index) {
    const dwarf_entry& root = units_.unit(index).root();
    return root.has(attribute::stmt_list) ? root[attribute::stmt_list] : max_u64;
  }

  PROFCORE_DETAIL_NOINLINE line_table<>& lines(std::uint32_t index) {
    const std::uint64_t offset = line_table_offset(index);
    if (origin_ != nullptr) take_over_lines(offset, *origin_);
    auto& found = line_tables_[offset];
    if (!found)
      found = offset != max_u64 ? std::make_unique<line_table<>>(units_.file(), offset)
                                : std::make_unique<line_table<>>();
    return *found;
  }

  void take_over_lines(std::uint64_t offset, const basic_debug_info& other) {
    const auto* const theirs = other.line_tables_.find(offset);
    if (theirs != nullptr && line_tables_.find(offset) == nullptr)
      line_tables_[offset] = std::make_unique<line_table<>>(units_.file(), **theirs);
  }

  /// The index in `functions_` of the name and line that `entry` leads to.
  std::uint32_t describe(std::uint32_t index, std::uint64_t entry) {
    unit_details& unit = *details_[index];
    const auto known = unit.function_of_entry.insert(entry);
    if (known.is_new) {
      findings found;
      search(units_, unit.scopes.unit(), entry, found);
      if (unit.gcc_release != 0 && !found.has_line) take_place_of_class(found);
      known.value = static_cast<std::uint32_t>(functions_.size());
      const std::string_view scope_name =
          names_files_ ? with_file(name_for_gcc(unit, entry, found), found, index) : found.name();
      functions_.push_back({found.name(), scope_name, found.line});
    }
    return known.value;
  }

  const gcc_members<>& members_of(const dwarf_unit<>& unit) {
    const auto members = members_.insert(reinterpret_cast<std::uintptr_t>(&unit));
    if (members.is_new) members.value = gcc_members<>(unit);
    return members.value;
  }

  /// GCC counts the lines of a lambda from where it begins, which only its class tells.
  void take_place_of_class(findings& found) {
    const dwarf_unit<>& unit = *found.last.unit;
    if (const std::uint64_t* const owner = members_of(unit).class_of(found.last.offset))
      take_place(unit, unit.entry_at(*owner), found);
  }

  /// GCC 16 looks for a function by its symbol. Its DWARF has none for one of internal linkage, and for an inlined
  /// constructor or destructor it has one that stands for all variants. Where the symbol is not certain, GCC takes
  /// the short name.
  std::string_view name_for_gcc(unit_details& unit, std::uint64_t entry, const findings& found) {
    if (unit.gcc_release == 0) return found.name();
    if (found.linkage_name.empty()) {
      if (!unit.symbols) unit.symbols = symbols_of_entries(unit.scopes, symbols_);
      const name_claims* const symbol = unit.symbols->find(entry);
      return symbol != nullptr && !symbol->is_disputed ? symbol->name : found.short_name;
    }
    if (found.origin.unit == nullptr) return found.linkage_name;
    const name_claims* const variants = members_of(*found.origin.unit).variants_of(found.origin.offset);
    if (variants == nullptr || !is_variant_of(found.linkage_name, '4', variants->name)) return found.linkage_name;
    if (!variants->is_disputed) return variants->name;
    return found.last.unit->string(found.last.unit->entry_at(found.last.offset), attribute::name);
  }

  std::string_view with_file(std::string_view plain, const findings& found, std::uint32_t index) {
    const bool has_file = found.file_unit != nullptr;
    if (plain.empty() || (!has_file && !found.linkage_name.empty())) return plain;
    const dwarf_unit<>& owner = !has_file || found.file_unit->is_split() ? units_.unit(index) : *found.file_unit;
    const auto [path, is_new] =
        paths_.insert({reinterpret_cast<std::uintptr_t>(&owner), has_file ? found.file : max_u64});
    if (is_new) {
      const auto files = file_lists_.insert(reinterpret_cast<std::uintptr_t>(&owner));
      if (files.is_new) files.value = file_names<>(owner);
      // Under -g1 a lambda has no file, and its unit keeps it apart from the others.
      const dwarf_unit<>& whole = details_[index]->scopes.unit();
      const std::string file =
          has_file ? files.value[found.file] : std::string(whole.string(whole.root(), attribute::name));
      if (!file.empty())
        path = from_path(
            (to_path(owner.string(owner.root(), attribute::comp_dir)) / to_path(file)).lexically_normal());
    }
    if (path.empty()) return plain;
    const std::string name = local_name{path, plain}.joined();
    owner.file().spend(owner.file().at(dwarf_section::info, 0), name.size() / 16);
    return names_with_files_[names_with_files_.intern(name)];
  }

  static void take_place(const dwarf_unit<>& unit, const dwarf_entry& entry, findings& found) {
    if (!found.has_line) found.line = entry.constant32(attribute::decl_line);
    found.has_line |= entry.has(attribute::decl_line);
    if (found.file_unit == nullptr && entry.has(attribute::decl_file)) {
      found.file_unit = &unit;
      found.file = entry[attribute::decl_file];
    }
  }

  static void search(unit_list<>& units, const dwarf_unit<>& unit, std::uint64_t offset, findings& found) {
    const dwarf_entry entry = unit.entry_at(offset);
    found.last = {&unit, offset};
    if (found.origin.unit == nullptr && !entry.has(attribute::abstract_origin)) found.origin = found.last;
    if (found.linkage_name.empty()) found.linkage_name = unit.string(entry, attribute::linkage_name);
    if (found.linkage_name.empty() && found.short_name.empty())
      found.short_name = unit.string(entry, attribute::name);
    take_place(unit, entry, found);
    const auto is_complete = [&] {
      return found.has_line && found.file_unit != nullptr && !found.linkage_name.empty();
    };
    for (const attribute link : {attribute::specification, attribute::abstract_origin}) {
      if (!entry.has(link) || is_complete() || found.entries_left == 0) continue;
      --found.entries_left;
      const bool is_shared = entry.kind(link) == value_kind::supplementary;
      if (is_shared && !unit.has_supplement()) return;
      unit_list<>& list = is_shared ? *units.supplement() : units;
      const std::uint64_t target = is_shared ? entry[link] : unit.reference(entry, link);
      const std::uint32_t other = unit.is_split() ? no_index : list.index_of(target);
      const dwarf_unit<>& owner = other != no_index ? list.unit(other) : unit;
      if (!owner.holds(target) || (is_shared && other == no_index))
        return unit.file().damaged(dwarf_section::info, offset,
                                   {"the entry refers to ", hex{target}, ", where there is none"});
      search(list, owner, target, found);
    }
  }

  dwarf_context context_;
  unit_list<> units_;
  unit_map<> map_;
  std::vector<std::unique_ptr<unit_details>> details_;
  scope_store<> store_;
  std::vector<declaration> functions_;
  table<std::uint64_t, std::unique_ptr<line_table<>>> line_tables_;
  const basic_debug_info* origin_ = nullptr;
  std::vector<std::unique_ptr<basic_debug_info>> name_holders_;  // Names can lie in files that a scout opened.
  bool names_files_ = false;
  std::span<const elf_symbol> symbols_;
  // By the address of their unit:
  table<std::uint64_t, file_names<>> file_lists_;
  table<word_pair, std::string> paths_;  // And by the number of the file.
  table<std::uint64_t, gcc_members<>> members_;
  string_pool names_with_files_;
};

using debug_info = basic_debug_info<>;

}  // namespace profcore::inline v1::binary::detail
