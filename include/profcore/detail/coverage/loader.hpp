#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/coverage/count_reader.hpp"
#include "profcore/detail/coverage/file_choice.hpp"
#include "profcore/detail/coverage/mapping_reader.hpp"
#include "profcore/detail/coverage/segments.hpp"

namespace profcore::inline v1::coverage::detail {

/// Builds a model: reads the mappings, then the counts, and then chooses the records that become instances.
template <class = void>
class loader {
 public:
  loader(model<>& all, const load_options& options) : all_(all), options_(options), budget_(options.limits) {
    all.combine = options.combine;
    all.bounds = options.limits;
  }

  catalog<> found;
  std::vector<std::uint32_t> kept;  // The candidate of each instance.

  result<void> read_binaries(const std::vector<binary_input>& binaries) {
    if (binaries.empty()) return fail(errc::needs_binary, {"no binary was given; name the programs that ran"});
    mapping_reader<> reader(all_, found, options_, budget_);
    warning_list<> unmapped;
    for (const binary_input& input : binaries) {
      const result<mapped_file> file = mapped_file::open(input.path, options_.limits);
      if (!file) return file.error();
      const std::size_t before = found.binaries.size();
      const object_options reading{options_.limits, options_.on_warning, input.architecture};
      result<void> outcome = visit_objects(file->bytes(), input.path, reading,
                                           [&](const object_file& object) { return reader.read(object, input); });
      const bool has_mapping = found.binaries.size() != before;
      if (!outcome && (has_mapping || !input.is_optional || outcome.error().code() != errc::unsupported))
        return outcome;
      if (!has_mapping && !input.is_optional) unmapped.add(input.path);
    }
    constexpr std::string_view advice =
        "compile with -fprofile-instr-generate -fcoverage-mapping, or rustc's -C instrument-coverage, and don't "
        "strip";
    if (found.candidates.empty()) {
      const bool is_one = binaries.size() == 1;
      return fail(errc::needs_binary, {is_one ? "it has no" : "no binary has a", " coverage mapping; ", advice})
          .in_file(is_one ? binaries.front().path : "");
    }
    unmapped.report(options_.on_warning, errc::needs_binary, "file", "without a coverage mapping", advice);
    return {};
  }

  result<void> read_counts(const std::vector<std::string>& profiles, executor_ref threads) {
    return count_reader<>(all_, found, options_, threads).read(profiles);
  }

  result<void> finish(const std::vector<std::string>& sources, bool needs_names = true) {
    if (needs_names && found.unnamed != 0) return missing_name();
    choose_candidates();
    order_candidates();
    PROFCORE_DETAIL_TRY(make_instances());
    PROFCORE_DETAIL_TRY(file_chooser<>(all_, options_).choose(sources));
    make_groups();
    return sum_layouts();
  }

 private:
  diagnostic missing_name() const {
    const auto name = std::find_if(found.names.begin(), found.names.end(),
                                   [](const function_name& each) { return each.text.empty(); });
    return fail(errc::wrong_binary, {"the name with the hash ", hex{name->hash},
                                     " is neither in its section of names nor in a profile; it may be damaged"})
        .in_file(found.binaries[found.candidates[name->first].binary].name);
  }

  std::string describe(const candidate& each) const {
    return concat({quoted{found.names[each.name].text}, " in ", found.binaries[each.binary].name});
  }

  static bool is_mismatched(const candidate& each, const function_name& name) noexcept {
    // If other bodies account for all that the profile has of the name, this one never ran.
    return !each.is_placeholder && !each.is_matched && name.has_unmapped_hash;
  }

  /// Whether `other`, of the same name, is reported in place of `each`.
  bool gives_way(const candidate& each, const candidate& other) const {
    const std::vector<mapped_view>&ours = all_.shapes[each.shape].views, &theirs = all_.shapes[other.shape].views;
    if (each.is_placeholder != other.is_placeholder) {
      return each.is_placeholder && std::any_of(theirs.begin(), theirs.end(),
                                                [&](const mapped_view& view) { return view.file == ours[0].file; });
    }
    if (all_.is_united() || is_mismatched(other, found.names[other.name])) return false;
    return std::pair(!other.is_matched, other.order) < std::pair(!each.is_matched, each.order) &&
           std::equal(
               ours.begin(), ours.end(), theirs.begin(), theirs.end(),
               [](const mapped_view& a, const mapped_view& b) { return a.file == b.file; });
  }

  void choose_candidates() {
    warning_list<> changed, too_few, unmapped;
    kept.reserve(found.candidates.size());
    for (std::uint32_t index = 0; index < found.candidates.size(); ++index) {
      const candidate& each = found.candidates[index];
      const function_name& name = found.names[each.name];
      if (is_mismatched(each, name)) {
        (name.has_too_few_counters ? too_few : changed).add(describe(each));
        continue;
      }
      // Another program has the code of this placeholder, and only that one can say what ran.
      bool is_kept = !each.is_placeholder || each.is_matched || !name.is_in_profile;
      for (std::uint32_t at = name.first; is_kept && at != no_index; at = found.candidates[at].next)
        is_kept = at == index || !gives_way(each, found.candidates[at]);
      if (!is_kept) continue;
      kept.push_back(index);
      if (name.has_unmapped_hash && !each.is_placeholder && name.text != "main") unmapped.add(describe(each));
    }
    changed.report(options_.on_warning, errc::stale, "function", "left out for mismatched data",
                   "the profile has the name with another hash, so it is from another build or another program");
    too_few.report(options_.on_warning, errc::stale, "function", "left out for mismatched data",
                   "the profile has too few counters or another kind, so it is from a build with other flags");
    unmapped.report(options_.on_warning, errc::data_loss, "function",
                    "that also ran with a body that no binary maps",
                    "a binary is missing, or the linker kept one of two static functions from files of one name, "
                    "which their object files would show");
  }

  /// LLVM's order is that of the records. Ours depends on nothing but their content.
  void order_candidates() {
    const auto shape_less = [&](const shape& a, const shape& b) {
      const auto view_less = [&](const mapped_view& x, const mapped_view& y) {
        return all_.files[x.file].path < all_.files[y.file].path;
      };
      const auto region_less = [](const mapped_region& x, const mapped_region& y) {
        return std::tie(x.range, x.kind, x.view, x.counter.bits, x.false_counter.bits) <
               std::tie(y.range, y.kind, y.view, y.counter.bits, y.false_counter.bits);
      };
      if (std::lexicographical_compare(a.views.begin(), a.views.end(), b.views.begin(), b.views.end(), view_less))
        return true;
      if (std::lexicographical_compare(b.views.begin(), b.views.end(), a.views.begin(), a.views.end(), view_less))
        return false;
      return std::lexicographical_compare(a.regions.begin(), a.regions.end(), b.regions.begin(), b.regions.end(),
                                          region_less);
    };
    struct keyed {
      std::uint64_t key;
      std::uint32_t candidate;
    };
    std::vector<keyed> order;
    order.reserve(kept.size());
    for (const std::uint32_t index : kept) {
      const candidate& each = found.candidates[index];
      order.push_back({all_.is_united() ? found.names[each.name].hash : each.order, index});
    }
    const auto less = [&](const keyed& a, const keyed& b) {
      if (a.key != b.key) return a.key < b.key;
      const candidate &x = found.candidates[a.candidate], &y = found.candidates[b.candidate];
      return x.hash != y.hash ? x.hash < y.hash : shape_less(all_.shapes[x.shape], all_.shapes[y.shape]);
    };
    if (!std::is_sorted(order.begin(), order.end(), less)) std::sort(order.begin(), order.end(), less);
    for (std::size_t i = 0; i < order.size(); ++i) kept[i] = order[i].candidate;
  }

  /// A static function's name starts with the path of its translation unit, which reports leave out in that file.
  std::string_view shown_name(std::string_view name, const source_file& file) {
    for (const path_prefix& rule : options_.prefix_map) {
      if (!path_within(rule.from, name)) continue;
      name = all_.names.copy(map_prefix(options_.prefix_map, name));
      break;
    }
    const std::size_t size = file.path.size();
    const bool has_path =
        name.size() > size + 1 && (name[size] == ':' || name[size] == ';') && name.starts_with(file.path);
    return has_path ? name.substr(size + 1) : name;
  }

  result<void> make_instances() {
    std::uint64_t count_size = 0, work = 0;
    for (const std::uint32_t index : kept) {
      const shape& form = all_.shapes[found.candidates[index].shape];
      count_size += form.count_size;
      work += form.line_extent;
    }
    // Lines are charged too, since a few bytes of mapping can claim millions of them.
    if (!budget_.spend(8 * (count_size + work))) return budget_.error({});
    all_.counts.resize(to_size(count_size));
    all_.instances.reserve(kept.size());
    evaluator<> counter;
    warning_list<> negative, broken;
    std::size_t first_count = 0;
    for (const std::uint32_t index : kept) {
      const candidate& each = found.candidates[index];
      shape& form = all_.shapes[each.shape];
      std::uint64_t* const counts = all_.counts.data() + first_count;
      const bool is_first = form.totals.empty();
      if (is_first) form.totals.resize(form.count_size);
      if (each.has_counters) {
        if (counter.evaluate(form, &found.counters[each.first_counter], counts)) negative.add(describe(each));
        for (std::size_t i = 0; i < form.count_size; ++i)
          form.totals[i] = saturating_add(form.totals[i], counts[i]);
      }
      if (each.bitmap != 0) add_bitmap(form.bitmap, std::as_bytes(std::span(all_.bitmaps[each.bitmap])));
      if (form.broken_decisions != 0) broken.add(describe(each));
      const auto number = static_cast<std::uint32_t>(all_.instances.size());
      for (const mapped_view& view : form.views) {
        source_file& file = all_.files[view.file];
        if (!file.instances.empty() && file.instances.back() == number) continue;
        file.instances.push_back(number);
        if (is_first) file.shapes.push_back(each.shape);
      }
      all_.instances.push_back({shown_name(found.names[each.name].text, all_.files[form.views[0].file]),
                                counts[form.regions[form.entry_region].count_at], first_count, each.shape,
                                each.bitmap});
      first_count += form.count_size;
    }
    negative.report(options_.on_warning, errc::overflow, "function", "with negative counts, which are taken as 0",
                    "threads raced (-fprofile-update=atomic prevents that), or a call did not return");
    broken.report(options_.on_warning, errc::data_loss, "function", "with MC/DC decisions that are left out",
                  "their conditions don't fit together");
    return {};
  }

  void make_groups() {
    std::vector<group*> group_of(all_.shapes.size());
    for (std::uint32_t index = 0; index < all_.files.size(); ++index) {
      source_file& file = all_.files[index];
      std::vector<std::uint32_t> own;
      for (const std::uint32_t form : file.shapes) {
        if (all_.shapes[form].main_file() == index) own.push_back(form);
      }
      stable_sort_by(own, [&](std::uint32_t a, std::uint32_t b) {
        return all_.shapes[a].range.begin < all_.shapes[b].range.begin;
      });
      for (const std::uint32_t form : own) {
        const source_range& range = all_.shapes[form].range;
        if (file.groups.empty() || file.groups.back().range.begin != range.begin)
          file.groups.emplace_back().range = range;
        file.groups.back().range.end = std::max(file.groups.back().range.end, range.end);
        file.groups.back().shapes.push_back(form);
      }
      for (group& each : file.groups) {
        // A placeholder spans comments and skipped code too, so it would add lines that can never run.
        const bool has_code = std::any_of(each.shapes.begin(), each.shapes.end(),
                                          [&](std::uint32_t form) { return !all_.shapes[form].is_all_zero; });
        for (const std::uint32_t form : each.shapes) {
          all_.shapes[form].is_shadowed = has_code && all_.shapes[form].is_all_zero;
          group_of[form] = &each;
        }
      }
    }
    for (std::uint32_t i = 0; i < all_.instances.size(); ++i)
      group_of[all_.instances[i].shape]->instances.push_back(i);
  }

  result<void> sum_layouts() {
    std::vector<slot> slots;
    for (std::uint32_t index = 0; index < all_.shapes.size(); ++index) {
      shape& form = all_.shapes[index];
      if (form.totals.empty()) continue;
      mark_exclusions(all_, form);
      if (form.is_shadowed && all_.is_united()) continue;
      for (const mapped_view& view : form.views) {
        layout& shared = all_.layouts[view.layout];
        if (view.is_excluded || shared.slots.empty()) continue;
        if (!std::exchange(shared.is_used, true)) all_.files[view.file].layouts.push_back(view.layout);
        count_slots(all_, all_.totals_of(index), view, slots);
        for (std::size_t i = 0; i < slots.size(); ++i)
          shared.slots[i].count = saturating_add(shared.slots[i].count, slots[i].count);
      }
    }
    for (source_file& file : all_.files) {
      stable_sort_by(file.layouts, [&](std::uint32_t a, std::uint32_t b) {
        return all_.layouts[a].range.begin < all_.layouts[b].range.begin;
      });
      std::uint64_t last_line = 0;
      for (const std::uint32_t each : file.layouts)
        last_line = std::max<std::uint64_t>(last_line, all_.layouts[each].range.end.line);
      if (!budget_.spend(64 * last_line)) return budget_.error({});
    }
    return {};
  }

  model<>& all_;
  const load_options& options_;
  memory_budget budget_;
};

}  // namespace profcore::inline v1::coverage::detail
