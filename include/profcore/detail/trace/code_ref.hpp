#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/symbol/elf_symbolizer.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// A borrowed symbolizer without its type, so that what asks about code is compiled once. Code is asked about each
/// distinct address, not about each sample.
class code_ref {
 public:
  using visitor = function_ref<bool(const instruction&)>;

  template <symbolizer Code>
  explicit code_ref(Code* code) noexcept
      : code_(const_cast<std::remove_const_t<Code>*>(code)), calls_(&calls_of<Code>) {}

  const code_layout& layout() const { return calls_->layout(code_); }
  const instruction* instruction_from(std::uint64_t address) const { return calls_->from(code_, address); }
  const instruction* instruction_before(std::uint64_t address) const { return calls_->before(code_, address); }
  /// The instruction that starts at `address`, or null.
  const instruction* instruction_at(std::uint64_t address) const {
    const instruction* const found = instruction_from(address);
    return found != nullptr && found->address == address ? found : nullptr;
  }
  result<function_range> function_at(std::uint64_t address) const { return calls_->function_at(code_, address); }
  result<void> frames_at(std::uint64_t address, std::vector<source_frame>& frames) const {
    return calls_->frames_at(code_, address, frames);
  }
  /// As `elf_symbolizer::walk`.
  bool walk(std::uint64_t first, std::uint64_t last, visitor visit) const {
    return calls_->walk(code_, first, last, visit);
  }

  /// Whether it is a `listing_symbolizer`. Of any other, the next two list nothing.
  bool can_list() const noexcept { return calls_->can_list; }
  result<void> parts_of(const function_range& part, std::vector<function_range>& out) const {
    return calls_->list(code_, &part, out);
  }
  result<void> all_functions(std::vector<function_range>& out) const { return calls_->list(code_, nullptr, out); }

  bool uses_probes() const { return calls_->uses_probes(code_); }
  result<std::span<const probe>> probes_around(std::span<const std::uint64_t> addresses) const {
    return calls_->probes_around(code_, addresses);
  }

  /// The symbolizer if it is the stock one, which has short cuts and knows every instruction's kind. Else null.
  elf_symbolizer* stock() const noexcept {
    return calls_->is_stock ? static_cast<elf_symbolizer*>(code_) : nullptr;
  }

 private:
  struct calls {
    const code_layout& (*layout)(void*);
    const instruction* (*from)(void*, std::uint64_t);
    const instruction* (*before)(void*, std::uint64_t);
    result<function_range> (*function_at)(void*, std::uint64_t);
    result<void> (*frames_at)(void*, std::uint64_t, std::vector<source_frame>&);
    bool (*walk)(void*, std::uint64_t, std::uint64_t, visitor);
    result<void> (*list)(void*, const function_range*, std::vector<function_range>&);
    bool (*uses_probes)(void*);
    result<std::span<const probe>> (*probes_around)(void*, std::span<const std::uint64_t>);
    bool can_list, is_stock;
  };

  template <class Code>
  struct adapter {
    static Code& of(void* code) noexcept { return *static_cast<Code*>(code); }

    static const code_layout& layout(void* code) { return of(code).layout(); }
    static const instruction* from(void* code, std::uint64_t address) { return of(code).instruction_from(address); }
    static const instruction* before(void* code, std::uint64_t address) {
      return of(code).instruction_before(address);
    }
    static result<function_range> function_at(void* code, std::uint64_t address) {
      return of(code).function_at(address);
    }
    static result<void> frames_at(void* code, std::uint64_t address, std::vector<source_frame>& frames) {
      return of(code).frames_at(address, frames);
    }

    static bool walk(void* code, std::uint64_t first, std::uint64_t last, visitor visit) {
      if constexpr (requires { of(code).walk(first, last, visit); }) {
        return of(code).walk(first, last, visit);
      } else {
        for (const instruction* each = from(code, first); each != nullptr && each->address <= last;) {
          if (!visit(*each)) return false;
          each = each->address < last ? from(code, each->address + 1) : nullptr;
        }
        return true;
      }
    }

    static result<void> list([[maybe_unused]] void* code, [[maybe_unused]] const function_range* part,
                             [[maybe_unused]] std::vector<function_range>& out) {
      if constexpr (listing_symbolizer<Code>) {
        return part != nullptr ? of(code).parts_of(*part, out) : of(code).all_functions(out);
      } else {
        return {};
      }
    }

    static bool uses_probes([[maybe_unused]] void* code) {
      if constexpr (probe_symbolizer<Code>) {
        return of(code).uses_probes();
      } else {
        return false;
      }
    }

    static result<std::span<const probe>> probes_around([[maybe_unused]] void* code,
                                                        [[maybe_unused]] std::span<const std::uint64_t> addresses) {
      if constexpr (probe_symbolizer<Code>) {
        return of(code).probes_around(addresses);
      } else {
        return std::span<const probe>{};
      }
    }
  };

  template <class Code, class A = adapter<Code>>
  static constexpr calls calls_of = {A::layout,
                                     A::from,
                                     A::before,
                                     A::function_at,
                                     A::frames_at,
                                     A::walk,
                                     A::list,
                                     A::uses_probes,
                                     A::probes_around,
                                     listing_symbolizer<Code>,
                                     std::same_as<Code, elf_symbolizer>};

  void* code_;
  const calls* calls_;
};

/// Calls `visit` for each instruction that starts from `first` to `last` inclusive, until it fails.
template <class Visit>
result<void> for_each_instruction(code_ref code, std::uint64_t first, std::uint64_t last, Visit visit) {
  result<void> outcome;
  code.walk(first, last, [&](const instruction& each) { return static_cast<bool>(outcome = visit(each)); });
  return outcome;
}

}  // namespace profcore::inline v1::trace::detail
