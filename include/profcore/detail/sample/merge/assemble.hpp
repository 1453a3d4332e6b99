#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/io/conflict_warning.hpp"
#include "profcore/detail/sample/merge/records.hpp"
#include "profcore/detail/sample/transform/normalizer.hpp"

namespace profcore::inline v1::sample::detail {

/// Builds the model from records. Every list is reserved whole before it is filled, so that pointers into it last.
template <class = void>
class assembler {
 public:
  assembler(std::span<const record> records, const dictionary<>& names)
      : records_(records), names_(names), nodes_(records.size()) {}

  /// In the order of the records, and with any repeats.
  std::vector<function> functions() && {
    count_children();
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (i + 24 < records_.size()) prefetch(&names_[records_[i + 24].name]);
      add(records_[i], nodes_[i]);
    }
    return std::move(tops_);
  }

 private:
  struct node {
    std::uint32_t lines = 0, callees = 0;
    void* made = nullptr;
  };

  bool is_top(const record& each) const noexcept {
    return each.parent == no_index || records_[each.parent].kind == record_kind::frame;
  }
  template <class Owner = function>
  Owner& owner_of(const record& each) const noexcept {
    return *static_cast<Owner*>(nodes_[each.parent].made);
  }

  void count_children() {
    std::size_t tops = 0;
    for (const record& each : records_) {
      if (each.kind == record_kind::function && is_top(each)) {
        ++tops;
      } else if (each.kind == record_kind::function || each.kind == record_kind::target) {
        ++nodes_[each.parent].callees;
      } else if (each.kind == record_kind::line) {
        ++nodes_[each.parent].lines;
      }
    }
    tops_.reserve(tops);
  }

  void add(const record& each, node& self) {
    if (each.kind == record_kind::function) {
      add_function(each, self);
    } else if (each.kind == record_kind::line) {
      body_line& line = owner_of(each).body.emplace_back(body_line{each.at, each.count});
      line.targets.reserve(self.callees);
      self.made = &line;
    } else if (each.kind == record_kind::target) {
      owner_of<body_line>(each).targets.push_back({names_[each.name], each.count});
    } else if (each.kind == record_kind::vtable) {
      owner_of(each).vtables.push_back({each.at, names_[each.name], each.count});
    } else if (each.kind == record_kind::head) {
      owner_of(each).head = each.count;
    } else if (each.kind == record_kind::attributes) {
      owner_of(each).attributes |= static_cast<std::uint32_t>(each.count);
    }
  }

  void add_function(const record& each, node& self) {
    function& made = (is_top(each) ? tops_ : owner_of(each).inlinees).emplace_back();
    made.name = names_[each.name];
    made.total = each.count;
    made.checksum = names_.checksum(each.checksum);
    made.at = each.at;
    made.body.reserve(self.lines);
    made.inlinees.reserve(self.callees);
    self.made = &made;
    if (!is_top(each)) return;
    std::size_t depth = 0;
    for (std::uint32_t up = each.parent; up != no_index; up = records_[up].parent) ++depth;
    made.context.resize(depth);
    for (std::uint32_t up = each.parent; up != no_index; up = records_[up].parent)
      made.context[--depth] = {names_[records_[up].name], records_[up].at};
  }

  std::span<const record> records_;
  const dictionary<>& names_;
  std::vector<node> nodes_;
  std::vector<function> tops_;
};

/// Takes the records of a list as functions, in their order and with any repeats.
template <class = void>
std::vector<function> assemble(record_list<>& list) {
  std::vector<function> functions = assembler<>(list.records, list.names).functions();
  list.forget_records();
  return functions;
}

/// Orders assembled functions and sums their repeats as a merger does. Its warnings name `file`.
template <class = void>
std::vector<conflict> sum_repeats(profile& samples, const warning_handler& on_warning, std::string_view file,
                                  executor_ref threads = one_thread) {
  normalizer<> lists(attribute_rule::unite);
  lists.order(samples, threads);
  lists.sums.report(on_warning, file);
  if (!lists.conflicts.empty()) warn(on_warning, conflict_warning(lists.conflicts).in_file(file));
  return std::move(lists.conflicts);
}

/// Gives each name that the records use the id `new_id(id)`, which is asked once.
template <class = void>
void map_names(record_list<>& list, function_ref<std::uint32_t(std::uint32_t)> new_id) {
  std::vector<std::uint32_t> ids(list.names.size(), no_index);
  ids[0] = 0;
  for (record& each : list.records) {
    if (ids[each.name] == no_index) ids[each.name] = new_id(each.name);
    each.name = ids[each.name];
  }
}

/// Replaces each hash by the name that it is the hash of. Only names that the records use may spell one, since
/// the dictionary also holds those of inputs that failed.
template <class = void>
void spell_hashes(record_list<>& list) {
  const dictionary<>& names = list.names;
  std::uint32_t hashes = 0;
  for (std::uint32_t id = 0; id < names.size(); ++id) hashes += names[id].is_hashed() ? 1U : 0U;
  if (hashes == 0 || hashes + 1 == names.size()) return;
  table<std::uint64_t, std::uint32_t> spellings;
  map_names(list, [&](std::uint32_t id) {
    if (names[id].is_hashed()) return id;
    const auto slot = spellings.insert(names[id].hash());
    if (slot.is_new || names[id] < names[slot.value]) slot.value = id;
    return id;
  });
  map_names(list, [&](std::uint32_t id) {
    const std::uint32_t* spelled = names[id].is_hashed() ? spellings.find(names[id].hash()) : nullptr;
    return spelled != nullptr ? *spelled : id;
  });
}

}  // namespace profcore::inline v1::sample::detail
