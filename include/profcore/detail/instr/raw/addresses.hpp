#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/instr/raw/module.hpp"
#include "profcore/instr/record.hpp"

// A run notes call targets and vtables by their addresses, and a profile by the hashes of their names.
namespace profcore::inline v1::instr::detail {

/// From the lowest of some addresses to the highest.
struct address_span {
  std::uint64_t first = max_u64, last = 0;

  bool empty() const noexcept { return first > last; }
  bool overlaps(address_span other) const noexcept { return first <= other.last && other.first <= last; }
  void include(address_span other) noexcept {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

/// Turns one module's addresses into name hashes. Runs of one binary differ by one load offset, so the
/// table of an earlier run is kept for as long as that explains every address. A map is for one binary only, since
/// the functions of another may be spaced alike.
template <class = void>
class address_map {
 public:
  /// Says that the next module may be of another file.
  void leave() noexcept { followed_ = location::no_offset; }

  template <address_width IntPtrT>
  void follow(const raw_module& module) {
    if (std::exchange(followed_, module.start.offset) == module.start.offset) return;
    const std::byte* const records = module.record_section.rest().data();
    const auto address_of = [&](std::size_t i) -> std::uint64_t {
      return load<IntPtrT>(records + i * module.format.size + module.format.function_pointer, module.order);
    };
    bool explained = addresses_.size() == module.records;
    shift_ = explained && !functions_.empty() ? address_of(anchor_) - addresses_[anchor_] : 0;
    std::uint64_t difference = 0;
    for (std::size_t i = 0; explained && i < addresses_.size(); ++i) {
      difference |= address_of(i) ^ (addresses_[i] + (addresses_[i] != 0 ? shift_ : 0));
    }
    if (!explained || difference != 0) {
      shift_ = 0;
      functions_.clear();
      code_ = {};
      addresses_.resize(to_size(module.records));
      for (std::size_t i = addresses_.size(); i-- > 0;) {
        const std::uint64_t address = addresses_[i] = address_of(i);
        if (address == 0) continue;
        anchor_ = i;
        functions_[address] = load<std::uint64_t>(records + i * module.format.size, module.order);
        // Older compilers let a record point at the copy of its function in another module.
        if (std::max(address, module.names_address) - std::min(address, module.names_address) < largest_module)
          code_.include({address, address});
      }
    }
    vtables_.clear();
    starts_.clear();
    for (cursor in = module.vtable_section; !in.at_end(); in.align(8, "vtable record")) {
      vtable& added = vtables_.emplace_back();
      added.name_hash = in.u64("vtable record");
      starts_.push_back({in.read<IntPtrT>("vtable record"), starts_.size()});
      added.size = in.u32("vtable record");
    }
    std::sort(starts_.begin(), starts_.end());
  }

  /// Where the module's own functions lie.
  address_span code() const noexcept {
    return code_.empty() ? code_ : address_span{code_.first + shift_, code_.last + shift_};
  }

  /// An unknown address becomes 0.
  std::uint64_t name_at(value_kind kind, std::uint64_t address) const {
    if (kind == value_kind::call_target) {
      const std::uint64_t* const hash = functions_.find(address - shift_);
      return hash != nullptr && address != 0 ? *hash : 0;
    }
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), word_pair{address, max_u64});
    if (after == starts_.begin()) return 0;
    const auto [start, index] = after[-1];
    const vtable& nearest = vtables_[to_size(index)];
    return start != 0 && address - start < nearest.size ? nearest.name_hash : 0;
  }

 private:
  static constexpr std::uint64_t largest_module = std::uint64_t{1} << 31;

  struct vtable {
    std::uint64_t name_hash = 0, size = 0;
  };

  std::vector<std::uint64_t> addresses_;
  table<std::uint64_t, std::uint64_t> functions_;
  std::vector<vtable> vtables_;
  std::vector<word_pair> starts_;  // The address of each vtable, then its index.
  address_span code_;
  std::uint64_t shift_ = 0, followed_ = location::no_offset;
  std::size_t anchor_ = 0;
};

/// The addresses that their own module could not name. The file's other modules may: a program and its shared
/// libraries write to one file.
///
/// So can several processes. An address therefore stays unknown if modules disagree on it, or if the module that
/// knows it lay where the caller's did.
template <class = void>
class foreign_addresses {
 public:
  void clear() noexcept {
    uses_.clear();
    targets_.clear();
  }
  bool empty() const noexcept { return uses_.empty(); }

  /// `value` is the position of the entry that wants the name.
  void add(value_kind kind, std::uint64_t address, std::size_t value, address_span caller) {
    uses_.push_back({{static_cast<std::uint64_t>(kind), address}, value, caller});
  }

  /// After the last `add`, for each module of the file.
  void look_in(const address_map<>& module) {
    if (targets_.empty()) {
      for (const use& each : uses_) targets_.insert(each.where);
    }
    for (auto& [where, each] : targets_) {
      const std::uint64_t name = module.name_at(static_cast<value_kind>(where.first), where.second);
      if (name == 0) continue;
      each.is_disputed = each.is_disputed || (each.name != 0 && each.name != name);
      each.name = name;
      each.owners.include(module.code());
    }
  }

  /// After the last `look_in`.
  void fill_in(std::span<value_count> values) const {
    for (const use& each : uses_) {
      const target& found = *targets_.find(each.where);
      if (!found.is_disputed && !found.owners.overlaps(each.caller)) values[each.value].value = found.name;
    }
  }

 private:
  struct use {
    word_pair where;  // The kind of value, then the address.
    std::size_t value;
    address_span caller;
  };

  struct target {
    std::uint64_t name = 0;
    address_span owners = {};
    bool is_disputed = false;
  };

  std::vector<use> uses_;
  table<word_pair, target> targets_;
};

}  // namespace profcore::inline v1::instr::detail
