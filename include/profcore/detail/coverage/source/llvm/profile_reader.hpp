#pragma once

// The one reader of counts. Whatever form a profile comes in, it becomes runs of a layout that knows its functions.

#include <algorithm>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "profcore/detail/coverage/pipeline.hpp"
#include "profcore/detail/coverage/source/llvm/run_layout.hpp"
#include "profcore/detail/coverage/source/llvm/source_versions.hpp"
#include "profcore/detail/instr/merge/raw_merger.hpp"
#include "profcore/detail/instr/read/instr_input.hpp"
#include "profcore/instr/scan.hpp"

namespace profcore::inline v1::coverage::detail {

/// The counts of one run of a layout.
struct run_counts {
  byte_span counters;  // 8 bytes each, in this machine's order.
  bitmap_span bitmap;

  std::size_t size() const noexcept { return counters.size() / 8; }
  std::uint64_t operator[](std::size_t index) const noexcept {
    return profcore::detail::load<std::uint64_t>(&counters[8 * index], std::endian::native);
  }
};

/// Takes the runs, on any thread. A layout belongs to one thread, and ends with `retire`.
struct run_taker {
  function_ref<void(run_layout&)> prepare;
  function_ref<void(run_layout&, const run_counts&, std::size_t profile)> take;
  function_ref<void(run_layout&)> retire;
  const source_versions<>* versions = nullptr;  // If runs from before the last build are not to be taken.
};

/// A module that fits no binary.
struct stranger {
  std::string build_id, function;
  bool is_program = false;
};

struct profile_state {
  std::string name;
  std::optional<byte_span> bytes;  // If it is not read from its path.
  byte_buffer kept;                // The content of a pipe that waits for the second round.
  bool is_waiting = true, is_ir = false, is_single_byte = true, has_records = false;
  bool is_merged = false, has_other_build = false, may_mix_builds = false;
  result<void> outcome;
  std::vector<diagnostic> warnings;
  std::vector<std::uint32_t> binaries;
  std::vector<stranger> strangers;
  std::vector<std::uint32_t> owners;
};

/// Reads one profile after another. Each thread has its own.
template <class = void>
class profile_reader {
 public:
  profile_reader(const project<>& all, const catalog<>& found, run_owners<>& owners, const run_taker& taker)
      : all_(all), found_(found), owners_(owners), taker_(taker), matcher_(all, found) {}

  /// A profile whose writer can't be told yet stays waiting.
  result<void> read(profile_state& profile, std::size_t number) {
    profile_ = &profile;
    number_ = number;
    profile.is_waiting = false;
    profile.warnings.clear();
    const instr::read_options options{all_.bounds,
                                      [&](const diagnostic& each) { profile.warnings.push_back(each); }};
    const auto parse = [&](input& in, file_format format, const instr::read_options& named) {
      return format == file_format::instr_raw ? read_raw(in, named) : read_cooked(in, options);
    };
    if (profile.bytes) {
      memory_stream in(*profile.bytes, profile.name);
      return instr::detail::read_instr_input(in, options, parse);
    }
    return load_with(profile.name,
                     [&](file_stream& in) { return instr::detail::read_instr_input(in, options, parse); });
  }

  void retire_all() {
    for (known_module& each : known_) {
      if (each.is_matched) taker_.retire(each.layout);
    }
    known_.clear();
    known_bytes_ = 0;
  }

 private:
  using raw_module = instr::detail::raw_module;
  static constexpr std::size_t most_modules = 256, most_bytes = 16 << 20;

  /// What the raw files of one binary have in common.
  struct known_module {
    instr::detail::layout_signature<> signature;
    std::vector<std::string> build_ids;
    bool is_pool = false;
    instr::detail::raw_layout raw = {};
    run_layout layout = {};
    stranger description = {};
    bool is_aligned = true, is_matched = false;
  };
  struct pending_module {
    raw_module module;
    known_module* known;
    std::uint64_t (*load)(const std::byte*, std::endian);
  };

  result<void> read_raw(input& in, instr::read_options options) {
    const result<byte_span> file = in.whole(content_);
    if (!file) return file.error();
    result<void> outcome = find_modules(*file, options);
    if (!outcome && outcome.error().code() == errc::needs_binary) {
      options.executables = owners_.executables();
      outcome = find_modules(*file, options);
    }
    PROFCORE_DETAIL_TRY(outcome);
    for (const pending_module& each : pending_) profile_->is_waiting |= !match(each.module, *each.known);
    if (profile_->is_waiting) {
      if (profile_->bytes || (os::status(profile_->name).is_regular && !profile_->name.starts_with("/dev/")))
        return {};
      profile_->kept.put(*file);
      profile_->bytes = profile_->kept.bytes();
      return {};
    }
    for (const pending_module& each : pending_) PROFCORE_DETAIL_TRY(deliver(each));
    return {};
  }

  result<void> find_modules(byte_span file, const instr::read_options& options) {
    pending_.clear();
    return instr::detail::for_each_module<instr::detail::any_widths>(
        file, options,
        [&]<class IntPtrT, class Counter>(const raw_module& module, const instr::executable* binary,
                                          cursor& rest) -> result<void> {
          std::vector<std::string> ids;
          PROFCORE_DETAIL_TRY(instr::detail::read_binary_ids(module.binary_id_section, ids));
          const bool is_pool = is_pool_name(profile_->name);
          auto known = std::ranges::find_if(known_, [&](const known_module& each) {
            return each.build_ids == ids && each.is_pool == is_pool &&
                   each.signature.template matches<IntPtrT>(module, binary, kernels_);
          });
          if (known == known_.end()) {
            // Binaries mostly come one after another, so earlier ones make room.
            if (pending_.empty() && (known_.size() > most_modules || known_bytes_ > most_bytes)) retire_all();
            auto raw = instr::detail::layout_decoder<>::decode(
                module, binary, instr::detail::read_raw_function<IntPtrT>, all_.bounds);
            if (!raw) return raw.error();
            known_.push_front({{module, binary}, std::move(ids), is_pool, *std::move(raw)});
            learn(module, *(known = known_.begin()));
          }
          pending_.push_back({module, &*known, [](const std::byte* at, std::endian order) -> std::uint64_t {
                                return Counter::load(at, order);
                              }});
          // Value data lies between the modules, and is no part of coverage.
          instr::detail::address_map<> addresses;
          instr::detail::run_values unused;
          return instr::detail::read_run_values<IntPtrT>(rest, module, known->raw, addresses, unused, {});
        });
  }

  void learn(const raw_module& module, known_module& known) {
    run_layout& layout = known.layout;
    const std::size_t width = module.counter_width();
    layout.is_raw = true;
    layout.is_ir = module.kind.ir;
    layout.is_single_byte = module.kind.single_byte;
    layout.records.reserve(known.raw.functions.size());
    for (const instr::detail::raw_function& each : known.raw.functions) {
      // Windows can put all counters at the same odd offset.
      known.is_aligned = known.is_aligned && each.counter_offset % width == 0;
      layout.records.push_back({each.name_hash, each.hash, each.name, each.counter_offset / width,
                                each.bitmap_offset, each.counters, each.bitmap_bytes});
      known.description.is_program = known.description.is_program || each.name == "main";
    }
    if (!layout.records.empty()) known.description.function = layout.records.front().text;
    if (!known.build_ids.empty()) known.description.build_id = hex_string(known.build_ids.front());
    layout.text_size = known.raw.name_text.size();
    layout.text.adopt(std::move(known.raw.name_text));
    known_bytes_ += 4 * module.record_section.remaining() + module.counter_section.size() + layout.text_size;
  }

  /// Matches the module with the binaries. False if its writer is known only once all profiles have been seen.
  bool match(const raw_module& module, known_module& known) {
    if (known.is_matched) return true;
    const auto fingerprint = [&] {
      return layout_fingerprint(as_text(module.name_section.rest()), module.record_section.rest(),
                                module.format.size);
    };
    std::optional<ownership> owners =
        owners_.of({known.build_ids, fingerprint, true, known.is_pool, known.description.is_program});
    if (!owners) return false;
    known.layout.owners = *std::move(owners);
    matcher_.match(known.layout);
    taker_.prepare(known.layout);
    return known.is_matched = true;
  }

  result<void> deliver(const pending_module& pending) {
    const auto& [module, known, load_counter] = pending;
    const std::size_t width = module.counter_width();
    run_counts counts{
        module.counter_section,
        {reinterpret_cast<const std::uint8_t*>(module.bitmap_section.data()), module.bitmap_section.size()}};
    if (width != 8 || module.order != std::endian::native || !known->is_aligned) {
      counters_.assign(module.counter_section.size() / width, 0);
      for (const instr::detail::raw_function& each : known->raw.functions) {
        for (std::size_t i = 0; i < each.counters; ++i)
          counters_[each.counter_offset / width + i] =
              load_counter(&module.counter_section[each.counter_offset + i * width], module.order);
      }
      counts.counters = std::as_bytes(std::span(counters_));
    }
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) bits |= counts[i];
    if (bits > instr::detail::largest_count_of_a_run) {
      const cursor section(module.counter_section, module.order, module.counters_start);
      PROFCORE_DETAIL_TRY(instr::detail::check_counters(section, known->raw.functions));
    }
    if (known->raw.functions.empty()) return {};
    const ownership& owners = known->layout.owners;
    if (owners.binaries.empty() && !(owners.is_other_build && owners.has_twins) && !known->layout.is_ir &&
        !has_own_function(known->layout))
      profile_->strangers.push_back(known->description);
    take(known->layout, counts);
    return {};
  }

  /// Whether more of it is mapped than what it shares with others, as when its objects stand for a library.
  bool has_own_function(const run_layout& layout) const {
    const auto is_unlinked = [&](std::uint32_t binary) { return !found_.binaries[binary].is_linked; };
    return std::ranges::any_of(layout.binaries, is_unlinked) ||
           ((!layout.binaries.empty() || layout.is_left_out) && layout.is_all_known);
  }

  result<void> read_cooked(input& in, const instr::read_options& options) {
    run_layout layout;
    std::vector<std::uint64_t> counters;
    std::vector<std::uint8_t> bitmap;
    const auto store = [&](const instr::record& each) {
      layout.records.push_back({each.name_hash, each.hash, layout.text.copy(each.name), counters.size(),
                                bitmap.size(), static_cast<std::uint32_t>(each.counters.size()),
                                static_cast<std::uint32_t>(each.bitmap.size())});
      layout.text_size += each.name.size();
      counters.insert(counters.end(), each.counters.begin(), each.counters.end());
      bitmap.insert(bitmap.end(), each.bitmap.begin(), each.bitmap.end());
    };
    layout.records.reserve(found_.names.size());
    const result<instr::metadata> facts = instr::scan(in, store, options);
    if (!facts) return facts.error();
    if (layout.records.empty()) return {};
    layout.is_ir = facts->kind.ir;
    layout.is_single_byte = facts->kind.single_byte;
    layout.owners = owners_.of({facts->binary_ids, [] { return std::uint64_t{0}; }}).value_or(ownership());
    profile_->is_merged = true;
    // A merged profile has no modules, so a missing library shows by a function that its user calls.
    const auto called = std::ranges::find_if(layout.records, [&](const stored_record& each) {
      return found_.may_be_in_missing_library(each.text) && found_.find(each.name_hash) == no_index;
    });
    if (called != layout.records.end() && !layout.is_ir)
      profile_->strangers.push_back({{}, std::string(called->text)});
    matcher_.match(layout);
    taker_.prepare(layout);
    take(layout, {std::as_bytes(std::span(counters)), bitmap});
    taker_.retire(layout);
    return {};
  }

  void take(run_layout& layout, const run_counts& counts) {
    profile_->has_records = true;
    const auto is_before_build = [&](file_time (*time_of)(const std::string&)) {
      return taker_.versions != nullptr && !layout.owners.is_by_id && !layout.binaries.empty() &&
             !profile_->bytes &&
             taker_.versions->was_rebuilt_since(time_of(profile_->name), layout.owners.binaries);
    };
    if (layout.is_left_out || is_before_build(written_at<>)) return void(profile_->has_other_build = true);
    // The runtime adds to a `%m` file of an earlier build if the layout is the same.
    profile_->may_mix_builds = profile_->may_mix_builds || layout.owners.has_other_ids ||
                               (is_pool_name(profile_->name) && is_before_build(first_written_at<>));
    profile_->is_ir = profile_->is_ir || layout.is_ir;
    profile_->is_single_byte = profile_->is_single_byte && layout.is_single_byte;
    profile_->binaries.insert(profile_->binaries.end(), layout.binaries.begin(), layout.binaries.end());
    profile_->owners.insert(profile_->owners.end(), layout.owners.binaries.begin(), layout.owners.binaries.end());
    taker_.take(layout, counts, number_);
  }

  const project<>& all_;
  const catalog<>& found_;
  run_owners<>& owners_;
  const run_taker& taker_;
  record_matcher<> matcher_;
  counter_kernels kernels_;
  std::list<known_module> known_;
  std::size_t known_bytes_ = 0;
  std::vector<pending_module> pending_;
  byte_buffer content_;
  std::vector<std::uint64_t> counters_;
  profile_state* profile_ = nullptr;
  std::size_t number_ = 0;
};

/// Reads them all, and gives what each has shown.
template <class = void>
result<std::vector<profile_state>> read_profiles(const project<>& all, const catalog<>& found, const inputs& from,
                                                 const run_taker& taker, const load_options& options,
                                                 executor_ref threads) {
  std::vector<profile_state> profiles(from.profiles.size() + from.profiles_in_memory.size());
  for (std::size_t i = 0; i < from.profiles.size(); ++i) profiles[i].name = from.profiles[i];
  for (std::size_t i = 0; i < from.profiles_in_memory.size(); ++i) {
    profiles[from.profiles.size() + i].name = from.profiles_in_memory[i].name;
    profiles[from.profiles.size() + i].bytes = from.profiles_in_memory[i].bytes;
  }
  // The runs of one binary have one size, so this brings them together. Pipes keep their order.
  std::vector<std::uint64_t> sizes;
  for (const profile_state& each : profiles)
    sizes.push_back(each.bytes ? each.bytes->size() : os::status(each.name).size);
  const std::vector<std::uint32_t> order =
      sorted_indices(sizes.size(), [&](std::uint32_t a, std::uint32_t b) { return sizes[a] < sizes[b]; });
  // A reader holds about six times the size of a profile, and a few fill the memory's bandwidth.
  constexpr std::uint64_t room = 256 << 20, fewest_readers = 4;
  const std::uint64_t largest = order.empty() ? 0 : sizes[order.back()];
  const std::size_t readers =
      std::min(threads.concurrency(), to_size(std::max(room / 6 / (largest + 1), fewest_readers)));
  run_owners<> owners(found, options, all.combine);
  std::mutex progress;
  for (std::size_t done = 0; done != profiles.size(); owners.finish_first_round()) {
    // A thread takes several, so that another need not decode their layout.
    const std::size_t step = std::clamp<std::size_t>(profiles.size() / readers / 4, 1, 16);
    std::atomic<std::size_t> next = 0;
    threads.run(std::min(readers, profiles.size() - done), [&](std::size_t) {
      profile_reader<> reader(all, found, owners, taker);
      for (std::size_t first = 0; (first = next.fetch_add(step)) < profiles.size();) {
        for (const std::uint32_t i : std::span(order).subspan(first, std::min(step, order.size() - first))) {
          if (!profiles[i].is_waiting) continue;
          profiles[i].outcome = reader.read(profiles[i], i);
          if (profiles[i].is_waiting) continue;
          const std::scoped_lock lock(progress);
          ++done;
          if (options.on_progress) options.on_progress(done, profiles.size());
        }
      }
      reader.retire_all();
    });
  }
  for (const profile_state& each : profiles) {
    for (const diagnostic& warning : each.warnings) warn(options.on_warning, warning);
    if (!each.outcome) return each.outcome.error();
  }
  return profiles;
}

}  // namespace profcore::inline v1::coverage::detail
