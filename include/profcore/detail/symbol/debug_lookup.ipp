#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "profcore/detail/dwarf/debug_file.hpp"
#include "profcore/detail/dwarf/debug_info.hpp"
#include "profcore/detail/dwarf/file_names.hpp"
#include "profcore/detail/symbol/debug_lookup.hpp"

namespace profcore::inline v1::binary::detail {

struct debug_lookup::state {
  std::optional<elf_file> separate;
  std::unique_ptr<debug_info> dwarf;
};

/// A function's file can be given with its abstract form instead, or with its declaration in a class.
template <class = void>
dwarf_entry entry_with_file(const dwarf_unit<>& unit, dwarf_entry function) {
  for (const attribute link : {attribute::abstract_origin, attribute::specification}) {
    const std::uint64_t target = unit.reference(function, link);
    if (!function.has(attribute::decl_file) && unit.holds(target)) function = unit.entry_at(target);
  }
  return function;
}

/// Gathers each variable's annotations, which are its children, and passes it on when they end.
template <class = void>
class annotation_reader {
 public:
  annotation_reader(debug_info& dwarf, std::uint32_t index, bool with_functions,
                    debug_lookup::variable_visitor visit)
      : dwarf_(&dwarf), unit_(&dwarf.units().full_unit(index)), with_functions_(with_functions), visit_(visit) {
    if (with_functions) files_ = file_names<>(dwarf.units().unit(index));
  }

  void read(std::string_view prefix) {
    const auto wants = [&](const auto& shape, std::uint32_t depth) {
      if (depth < annotation_depth_) end_variable();
      if (shape.tag == dwarf_tag::variable) return shape.has_children;
      if (shape.tag == dwarf_tag::subprogram) return with_functions_ && shape.has_children;
      return shape.tag == dwarf_tag::llvm_annotation && depth == annotation_depth_;
    };
    unit_->walk(unit_->header().first_entry, wants,
                [&](const dwarf_entry& entry, dwarf_tag tag, std::uint32_t depth) {
                  if (tag == dwarf_tag::subprogram) {
                    function_ = entry;
                    function_depth_ = depth + 1;
                    return;
                  }
                  const std::string_view name = unit_->string(entry, attribute::name);
                  if (tag == dwarf_tag::llvm_annotation)
                    return annotations_.push_back(
                        {name, unit_->string(entry, attribute::const_value), entry[attribute::const_value]});
                  if (name.starts_with(prefix)) begin_variable(entry, name, depth);
                });
    end_variable();
  }

 private:
  void begin_variable(const dwarf_entry& entry, std::string_view name, std::uint32_t depth) {
    annotation_depth_ = depth + 1;
    variable_ = {name, unit_->static_address(entry), {}, {}, {}};
    if (!with_functions_ || depth != function_depth_) return;
    const source_scope function = dwarf_->function_at_entry(*unit_, function_.offset);
    variable_.function = function.function;
    variable_.line = function.declaration_line;
    const dwarf_entry placed = entry_with_file(*unit_, function_);
    if (placed.has(attribute::decl_file)) variable_.file = files_[placed[attribute::decl_file]];
  }

  void end_variable() {
    if (std::exchange(annotation_depth_, 0) == 0 || !unit_->file().ok()) return;
    variable_.annotations = annotations_;
    if (const result<void> outcome = visit_(variable_); !outcome) unit_->file().context().stop(outcome.error());
    annotations_.clear();
  }

  debug_info* dwarf_;
  const dwarf_unit<>* unit_;
  bool with_functions_;
  debug_lookup::variable_visitor visit_;
  file_names<> files_;
  dwarf_entry function_ = {};
  std::uint32_t function_depth_ = 0, annotation_depth_ = 0;  // Those of their children.
  annotated_variable variable_;
  std::vector<annotation> annotations_;
};

PROFCORE_DEFINITION result<debug_lookup> debug_lookup::open(elf_file& program, const limits& bounds) {
  debug_lookup lookup;
  lookup.state_ = make_owned<state>();
  auto& [separate, dwarf] = *lookup.state_;
  if (!dwarf_file<>::is_in(program)) separate = find_debug_file(program, bounds);
  elf_file& source = separate ? *separate : program;
  lookup.has_dwarf_ = dwarf_file<>::is_in(source);
  dwarf = std::make_unique<debug_info>(source, package_paths(program.name(), source.name()), bounds);
  if (!dwarf->status()) return dwarf->status().error();
  return lookup;
}

PROFCORE_DEFINITION result<debug_lookup> debug_lookup::open_naming_files(elf_file& debug,
                                                                         const std::string& program_path,
                                                                         std::span<const elf_symbol> symbols,
                                                                         const limits& bounds) {
  debug_lookup lookup;
  lookup.state_ = make_owned<state>();
  lookup.has_dwarf_ = true;
  std::unique_ptr<debug_info>& dwarf = lookup.state_->dwarf;
  dwarf = std::make_unique<debug_info>(debug, package_paths(program_path, debug.name()), bounds);
  if (!dwarf->status()) return dwarf->status().error();
  dwarf->name_files(symbols);
  return lookup;
}

PROFCORE_DEFINITION result<void> debug_lookup::inline_stack(std::uint64_t address,
                                                            std::vector<source_frame>& frames, bool with_line) {
  return state_->dwarf->inline_stack(address, frames, with_line);
}

PROFCORE_DEFINITION result<void> debug_lookup::for_each_annotated_variable(std::string_view prefix,
                                                                           bool with_functions,
                                                                           variable_visitor visit) {
  debug_info& dwarf = *state_->dwarf;
  for (std::uint32_t index = 0; index < dwarf.units().size() && dwarf.status(); ++index)
    annotation_reader<>(dwarf, index, with_functions, visit).read(prefix);
  return dwarf.status();
}

PROFCORE_DEFINITION result<void> debug_lookup::for_each_source_file(
    function_ref<void(std::string_view, std::string_view, bool)> visit) {
  debug_info& dwarf = *state_->dwarf;
  for (std::uint32_t index = 0; index < dwarf.units().size() && dwarf.status(); ++index) {
    const dwarf_unit<>& unit = dwarf.units().full_unit(index);
    const file_names<> files(dwarf.units().unit(index));
    unit.walk(
        unit.header().first_entry,
        [](const auto& shape, std::uint32_t) { return shape.tag == dwarf_tag::subprogram; },
        [&](const dwarf_entry& entry, dwarf_tag, std::uint32_t) {
          const dwarf_entry placed = entry_with_file(unit, entry);
          if (!placed.has(attribute::decl_file)) return;
          visit(dwarf.function_at_entry(unit, entry.offset).function, files[placed[attribute::decl_file]],
                entry.has(attribute::low_pc) || entry.has(attribute::ranges));
        });
  }
  return dwarf.status();
}

}  // namespace profcore::inline v1::binary::detail
