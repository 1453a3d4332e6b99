#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/instr/impossible_counts.hpp"
#include "profcore/detail/instr/raw_layout.hpp"
#include "profcore/instr/counter_policy.hpp"

// The parts of a module that differ from run to run, apart from its counters.
namespace profcore::inline v1::instr::detail {

/// Turns run-time addresses into name hashes. Runs of one binary differ by one load offset, so the
/// table of an earlier run is kept for as long as that explains every address.
template <class = void>
class address_map {
 public:
  template <address_width IntPtrT>
  void follow(const raw_module& module, const raw_layout& layout) {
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
      addresses_.resize(to_size(module.records));
      for (std::size_t i = addresses_.size(); i-- > 0;) {
        addresses_[i] = address_of(i);
        if (addresses_[i] != 0) functions_[addresses_[anchor_ = i]] = layout.functions[i].name_hash;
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

  /// An unknown address becomes 0.
  std::uint64_t translate(std::uint32_t kind, std::uint64_t value) const {
    if (kind == static_cast<std::uint8_t>(value_kind::memop_size)) return value;
    if (kind == static_cast<std::uint8_t>(value_kind::call_target)) {
      const std::uint64_t* const hash = functions_.find(value - shift_);
      return hash != nullptr && value != 0 ? *hash : 0;
    }
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), word_pair{value, max_u64});
    if (after == starts_.begin()) return 0;
    const auto [start, index] = after[-1];
    const vtable& nearest = vtables_[to_size(index)];
    return start != 0 && value - start < nearest.size ? nearest.name_hash : 0;
  }

 private:
  struct vtable {
    std::uint64_t name_hash = 0, size = 0;
  };

  std::vector<std::uint64_t> addresses_;
  table<std::uint64_t, std::uint64_t> functions_;
  std::vector<vtable> vtables_;
  std::vector<word_pair> starts_;  // The address of each vtable, then its index.
  std::uint64_t shift_ = 0;
  std::size_t anchor_ = 0;
};

/// The value sites that saw anything, in order, and their values end to end.
struct run_values {
  struct site {
    std::uint32_t number, length;
  };
  std::vector<site> sites;
  std::vector<value_count> values;
};

/// Passes over a function's value data if it is exactly that of sites that saw nothing. Most is.
PROFCORE_DETAIL_ALWAYS_INLINE bool skip_empty_sites(cursor& in, const valued_function& function) noexcept {
  if (in.remaining() < function.empty_size) return false;
  const std::byte* next = in.rest().data();
  const auto differs = [&](std::uint64_t low, std::uint64_t high) {
    const std::uint64_t expected = in.order() == std::endian::little ? high << 32 | low : low << 32 | high;
    return load<std::uint64_t>(std::exchange(next, next + 8), in.order()) != expected;
  };
  if (differs(function.empty_size, function.kinds)) return false;
  for (std::uint32_t kind = 0; kind < value_kind_count; ++kind) {
    const std::uint32_t sites = function.first_site[kind + 1] - function.first_site[kind];
    if (sites != 0 && differs(kind, sites)) return false;
    for (std::uint32_t site = 0; site < sites; site += 8) {
      if (differs(0, 0)) return false;
    }
  }
  in.skip(function.empty_size, "value data");
  return true;
}

/// Whether `in` is at value data of the module.
template <class = void>
bool has_value_data(const cursor& in, const raw_layout& layout, const warning_handler& on_warning) {
  if (layout.valued.empty()) return false;
  cursor ahead = in;
  const bool more = skip_to_next_module(ahead);
  if (const std::uint64_t word = ahead.u64("magic"); !more || word == raw_magic_64 || word == raw_magic_32) {
    warn(on_warning,
         fail(errc::data_loss, in.where(),
              {"the value data is absent, as in continuous mode or a file cut here; the counters are read, and ",
               counted(layout.site_count, "value site"), " left empty"}));
    return false;
  }
  return true;
}

template <class = void>
result<void> read_run_sites(cursor& in, const raw_module& module, const raw_layout& layout,
                            const address_map<>& addresses, run_values& out) {
  for (const valued_function& function : layout.valued) {
    if (skip_empty_sites(in, function)) continue;
    PROFCORE_DETAIL_TRY(read_value_data(in, [&](const stored_sites& stored) -> result<void> {
      std::uint32_t number = function.first_site[stored.kind];
      const std::uint32_t declared = function.first_site[stored.kind + 1] - number;
      if (stored.lengths.size() != declared) {
        return fail(errc::malformed, stored.where,
                    {"number of value sites: expected the record's ", declared, ", found ", stored.lengths.size()});
      }
      if (stored.pairs.empty()) return {};
      for (const std::byte length : stored.lengths) {
        if (length != std::byte{0}) out.sites.push_back({number, static_cast<std::uint8_t>(length)});
        ++number;
      }
      for (std::size_t at = 0; at < stored.pairs.size(); at += 16) {
        const auto value = load<std::uint64_t>(&stored.pairs[at], module.order);
        const auto count = load<std::uint64_t>(&stored.pairs[at + 8], module.order);
        if (count > largest_count_of_a_run)
          return impossible_count(stored.where, "count at a value site", layout.functions[function.function].name,
                                  count);
        out.values.push_back({addresses.translate(stored.kind, value), count});
      }
      return {};
    }));
  }
  return {};
}

/// Appends the module's values to `out`, and leaves `in` after its value data.
template <address_width IntPtrT>
result<void> read_run_values(cursor& in, const raw_module& module, const raw_layout& layout,
                             address_map<>& addresses, run_values& out, const warning_handler& on_warning) {
  if (!has_value_data(in, layout, on_warning)) return {};
  addresses.follow<IntPtrT>(module, layout);
  return read_run_sites(in, module, layout, addresses, out);
}

/// Gathers a raw file's metadata from its modules.
template <class = void>
class raw_metadata_builder {
 public:
  result<void> add(const raw_module& module, const raw_layout& layout, const warning_handler& on_warning) {
    if (facts_.format == file_format::unknown) {
      facts_.format = file_format::instr_raw;
      facts_.version = module.version;
      facts_.kind = module.kind;
    } else if (without(module.kind, &profile_kind::temporal) != without(facts_.kind, &profile_kind::temporal)) {
      warn(on_warning, fail(errc::assumption, module.start,
                            {"the profile here is of kind '", to_string(module.kind),
                             "', but the file is taken as '", to_string(facts_.kind), "' like its first"}));
    }
    if (module.kind.temporal) {
      facts_.kind.temporal = true;
      for (const raw_function& function : layout.functions) {
        const auto time = load<std::uint64_t>(&module.counter_section[function.counter_offset - 8], module.order);
        if (time != 0 && time != max_u64) first_calls_.push_back({time, function.name_hash});
      }
    }
    return read_binary_ids(module.binary_id_section, facts_.binary_ids);
  }

  metadata finish() {
    if (!first_calls_.empty()) {
      std::sort(first_calls_.begin(), first_calls_.end());
      temporal_trace& trace = facts_.traces.emplace_back();
      for (const word_pair& call : first_calls_) trace.functions.push_back(call.second);
      facts_.traces_seen = 1;
    }
    return std::move(facts_);
  }

 private:
  metadata facts_;
  std::vector<word_pair> first_calls_;  // Time, then name hash.
};

/// Fails if one of a function's 8-byte counters is beyond the reach of any run.
template <class = void>
result<void> check_counters(const raw_module& module, const raw_function& function) {
  for (std::size_t i = 0, at = function.counter_offset; i < function.counters; ++i, at += 8) {
    const auto count = load<std::uint64_t>(&module.counter_section[at], module.order);
    if (count > largest_count_of_a_run)
      return impossible_count(at_offset(module.counters_start + at), "counter", function.name, count);
  }
  return {};
}

/// Loads a function's counters and, for GPU code, derives its uniformity bits.
template <counter_policy Counter>
void load_counters(const raw_module& module, const raw_function& function, record_builder<>& out) {
  out.counters.resize(function.counters);
  const std::byte* const counters = module.counter_section.data() + function.counter_offset;
  for (std::size_t i = 0; i < function.counters; ++i)
    out.counters[i] = Counter::load(counters + i * Counter::width, module.order);
  out.uniformity.clear();
  if (function.uniform_offset == raw_function::no_uniform) return;
  out.uniformity.resize((std::size_t{function.counters} + 7) / 8, 0xff);
  for (std::size_t i = 0; i < function.counters; ++i) {
    const auto uniform =
        load<std::uint64_t>(&module.uniform_section[function.uniform_offset + 8 * i], module.order);
    const std::uint64_t nine_tenths = out.counters[i] - out.counters[i] / 10;
    if (uniform < nine_tenths) out.uniformity[i / 8] &= static_cast<std::uint8_t>(~(1U << i % 8));
  }
}

}  // namespace profcore::inline v1::instr::detail
