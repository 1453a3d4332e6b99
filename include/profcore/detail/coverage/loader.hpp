#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/coverage/count_reader.hpp"
#include "profcore/detail/coverage/file_choice.hpp"
#include "profcore/detail/coverage/name_reader.hpp"
#include "profcore/detail/coverage/segments.hpp"

namespace profcore::inline v1::coverage::detail {

/// Builds a model: reads the mappings, then the counts, and then chooses the records that become instances.
template <class = void>
class loader {
 public:
  loader(model<>& all, const load_options& options)
      : all_(all), options_(options), budget_(options.limits), names_(all, found, options.limits) {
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
      const std::size_t before = found.binaries.size(), shapes_before = all_.shapes.size();
      result<void> outcome = visit(input, options_.on_warning, [&](const object_file& object) -> result<void> {
        PROFCORE_DETAIL_TRY(reader.read(object, input));
        // Names are left until the profiles have given theirs, unless the file can't be opened again.
        return os::status(input.path).is_regular ? result<void>{} : names_.read(object, found.binaries.back());
      });
      // The first binary also brings what they all share.
      if (before != 0)
        make_room(all_.shapes.size() - shapes_before, static_cast<std::size_t>(&binaries.back() - &input));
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
    if (needs_names) PROFCORE_DETAIL_TRY(read_missing_names());
    choose_candidates();
    order_candidates();
    PROFCORE_DETAIL_TRY(make_instances());
    PROFCORE_DETAIL_TRY(file_chooser<>(all_, options_).choose(sources));
    for (std::uint32_t index = 0; index < all_.files.size(); ++index) make_groups(index);
    return sum_layouts();
  }

 private:
  /// Visits the objects that have a mapping.
  result<void> visit(const binary_input& input, const warning_handler& on_warning, object_visitor read) const {
    const result<mapped_file> file = mapped_file::open(input.path, options_.limits);
    if (!file) return file.error();
    return visit_objects(file->bytes(), input.path, {options_.limits, on_warning, input.architecture},
                         [&](const object_file& object) {
                           return object.find(profile_section::coverage_units) != nullptr ? read(object)
                                                                                          : result<void>{};
                         });
  }

  /// Growing by doubling would copy hundreds of megabytes for a large project.
  void make_room(std::size_t last_added, std::size_t binaries_left) {
    const auto extend = [&](auto& items) {
      if (items.size() + last_added > items.capacity())
        items.reserve(items.size() + std::min(last_added * binaries_left, 16 * items.size()));
    };
    extend(all_.shapes);
    extend(all_.layouts);
    extend(found.names);
    extend(found.candidates);
  }

  result<void> read_missing_names() {
    for (auto next = found.binaries.begin(); next != found.binaries.end();) {
      const binary_input& input = *next->input;
      const auto end =
          std::find_if(next, found.binaries.end(), [&](const mapped_binary& each) { return each.input != &input; });
      if (std::any_of(next, end, [&](const mapped_binary& each) { return names_.lacks_names(each); })) {
        PROFCORE_DETAIL_TRY(visit(input, {}, [&](const object_file& object) {
          return next != end ? names_.read(object, *next++) : result<void>{};
        }));
      }
      next = end;
    }
    if (found.unnamed == 0) return {};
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
    const std::span<const mapped_view> ours = all_.shapes[each.shape].views,
                                       theirs = all_.shapes[other.shape].views;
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
    // Each is sorted with those of its own file, which keeps the work, and later the instances, close together.
    const std::vector<std::uint32_t> by_path =
        sorted_indices(all_.files.size(),
                       [&](std::uint32_t a, std::uint32_t b) { return all_.files[a].path < all_.files[b].path; });
    std::vector<std::vector<word_pair>> keys(all_.is_united() ? all_.files.size() : 1);
    for (const std::uint32_t index : kept) {
      const candidate& each = found.candidates[index];
      const shape& form = all_.shapes[each.shape];
      if (all_.is_united()) {
        const std::uint64_t start =
            std::uint64_t{form.range.begin.line} << 40 | std::uint64_t{form.range.begin.column & 0xff} << 32;
        keys[form.main_file()].push_back({start | found.names[each.name].hash >> 32, index});
      } else {
        keys[0].push_back({each.order, index});
      }
    }
    const auto less = [&](const word_pair& a, const word_pair& b) {
      if (a.first != b.first) return a.first < b.first;
      const candidate &x = found.candidates[to_size(a.second)], &y = found.candidates[to_size(b.second)];
      const word_pair first{found.names[x.name].hash, x.hash}, second{found.names[y.name].hash, y.hash};
      return first != second ? first < second : shape_less(all_.shapes[x.shape], all_.shapes[y.shape]);
    };
    kept.clear();
    for (const std::uint32_t file : by_path) {
      if (file >= keys.size()) continue;
      std::sort(keys[file].begin(), keys[file].end(), less);
      for (const word_pair& each : keys[file]) kept.push_back(static_cast<std::uint32_t>(each.second));
    }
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
    std::uint32_t zeros = 0;
    for (const candidate& each : found.candidates) {
      const shape& form = all_.shapes[each.shape];
      count_size += each.has_counters ? form.count_size : 0;
      zeros = std::max(zeros, form.count_size);
      work += form.count_size + form.line_extent;
    }
    // Lines are charged too, since a few bytes of mapping can claim millions of them.
    if (!budget_.spend(8 * work)) return budget_.error({});
    all_.counts.reserve(zeros + to_size(count_size + count_size / 2));
    all_.counts.assign(zeros, 0);
    all_.instances.reserve(kept.size());
    evaluator<> counter;
    warning_list<> negative, broken;
    for (std::size_t i = 0; i < kept.size(); ++i) {
      if (i + 16 < kept.size()) prefetch(&found.candidates[kept[i + 16]], sizeof(candidate));
      if (i + 8 < kept.size()) {
        const candidate& soon = found.candidates[kept[i + 8]];
        prefetch(&found.names[soon.name]);
        prefetch(found.counters.data() + soon.first_counter);
      }
      const candidate& each = found.candidates[kept[i]];
      shape& form = all_.shapes[each.shape];
      const bool is_first = !std::exchange(form.has_instances, true);
      const std::size_t first_count = each.has_counters ? all_.counts.size() : 0;
      if (each.has_counters) {
        all_.counts.resize(first_count + form.count_size);
        if (counter.evaluate(form, &found.counters[each.first_counter], &all_.counts[first_count]))
          negative.add(describe(each));
        add_to_totals(form, first_count);
      }
      if (each.bitmap != 0) {
        if (form.bitmap == 0) form.bitmap = all_.new_bitmap();
        add_bitmap(all_.bitmaps[form.bitmap], std::as_bytes(std::span(all_.bitmaps[each.bitmap])));
      }
      if (form.broken_decisions != 0) broken.add(describe(each));
      const auto number = static_cast<std::uint32_t>(all_.instances.size());
      for (const mapped_view& view : form.views) {
        source_file& file = all_.files[view.file];
        if (!file.instances.empty() && file.instances.back() == number) continue;
        file.instances.push_back(number);
        if (is_first) file.shapes.push_back(each.shape);
      }
      all_.instances.push_back({shown_name(found.names[each.name].text, all_.files[form.views[0].file]),
                                all_.counts[first_count + form.regions[form.entry_region].count_at], first_count,
                                each.shape, each.bitmap});
    }
    negative.report(options_.on_warning, errc::overflow, "function", "with negative counts, which are taken as 0",
                    "threads raced (-fprofile-update=atomic prevents that), or a call did not return");
    broken.report(options_.on_warning, errc::data_loss, "function", "with MC/DC decisions that are left out",
                  "their conditions don't fit together");
    return {};
  }

  void add_to_totals(shape& form, std::size_t first_count) {
    const std::size_t before = form.first_total;
    if (before == 0) return void(form.first_total = first_count);
    if (!std::exchange(form.has_own_totals, true)) {
      form.first_total = all_.counts.size();
      all_.counts.resize(form.first_total + form.count_size);
    }
    for (std::size_t i = 0; i < form.count_size; ++i)
      all_.counts[form.first_total + i] = saturating_add(all_.counts[before + i], all_.counts[first_count + i]);
  }

  void make_groups(std::uint32_t index) {
    source_file& file = all_.files[index];
    std::vector<word_pair> own;  // The start of each instance, and its index.
    for (const std::uint32_t each : file.instances) {
      const shape& form = all_.shapes[all_.instances[each].shape];
      if (form.main_file() == index)
        own.push_back({std::uint64_t{form.range.begin.line} << 32 | form.range.begin.column, each});
    }
    if (!std::is_sorted(own.begin(), own.end())) std::sort(own.begin(), own.end());
    file.grouped.reserve(own.size() + file.shapes.size());  // So that the groups' spans hold.
    const auto since = [&](std::size_t first) { return std::span(file.grouped).subspan(first); };
    for (std::size_t next = 0; next < own.size();) {
      group& one = file.groups.emplace_back();
      const std::size_t first = file.grouped.size();
      for (const std::uint64_t start = own[next].first; next < own.size() && own[next].first == start; ++next)
        file.grouped.push_back(static_cast<std::uint32_t>(own[next].second));
      one.instances = since(first);
      bool has_code = false;
      for (const std::uint32_t each : one.instances) {
        shape& form = all_.shapes[all_.instances[each].shape];
        if (std::exchange(form.is_grouped, true)) continue;
        file.grouped.push_back(all_.instances[each].shape);
        one.range = {form.range.begin, std::max(one.range.end, form.range.end)};
        has_code = has_code || !form.is_all_zero;
      }
      one.shapes = since(first + one.instances.size());
      // A placeholder spans comments and skipped code too, so it would add lines that can never run.
      for (const std::uint32_t form : one.shapes)
        all_.shapes[form].is_shadowed = has_code && all_.shapes[form].is_all_zero;
    }
  }

  result<void> sum_layouts() {
    std::vector<slot> slots;
    for (std::uint32_t index = 0; index < all_.shapes.size(); ++index) {
      shape& form = all_.shapes[index];
      if (!form.has_instances) continue;
      mark_exclusions(all_, form);
      if (form.is_shadowed && all_.is_united()) continue;
      for (const mapped_view& view : form.views) {
        layout& shared = all_.layouts[view.layout];
        if (view.is_excluded || shared.slots.empty()) continue;
        if (!std::exchange(shared.is_used, true)) all_.files[view.file].layouts.push_back(view.layout);
        if (form.first_total == 0) continue;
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
  name_reader<> names_;
};

}  // namespace profcore::inline v1::coverage::detail
