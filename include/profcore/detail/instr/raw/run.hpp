#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/instr/impossible_counts.hpp"
#include "profcore/detail/instr/kind_check.hpp"
#include "profcore/detail/instr/raw/addresses.hpp"
#include "profcore/detail/instr/raw/layout.hpp"
#include "profcore/instr/counter_policy.hpp"

// The parts of a module that differ from run to run, apart from its counters.
namespace profcore::inline v1::instr::detail {

/// The value sites that saw anything, in order, and their values end to end.
struct run_values {
  struct site {
    std::uint32_t number, length;
  };
  std::vector<site> sites;
  std::vector<value_count> values;
  foreign_addresses<> foreign;

  void clear() noexcept {
    sites.clear();
    values.clear();
    foreign.clear();
  }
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
         fail(errc::assumption, in.where(),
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
    if (function.function == valued_function::overridden) {
      PROFCORE_DETAIL_TRY(read_value_data(in, [](const stored_sites&) { return result<void>(); }));
      continue;
    }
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
      const auto kind = static_cast<value_kind>(stored.kind);
      for (std::size_t at = 0; at < stored.pairs.size(); at += 16) {
        const auto value = load<std::uint64_t>(&stored.pairs[at], module.order);
        const auto count = load<std::uint64_t>(&stored.pairs[at + 8], module.order);
        if (count > largest_count_of_a_run)
          return impossible_count(stored.where, "count at a value site", layout.functions[function.function].name,
                                  count);
        const std::uint64_t named = kind == value_kind::memop_size ? value : addresses.name_at(kind, value);
        if (named == 0 && value != 0) out.foreign.add(kind, value, out.values.size(), addresses.code());
        out.values.push_back({named, count});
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
  addresses.leave();
  if (!has_value_data(in, layout, on_warning)) return {};
  addresses.follow<IntPtrT>(module);
  return read_run_sites(in, module, layout, addresses, out);
}

/// For a correlated module: warns if the run counted where its executable describes no function.
template <class = void>
void warn_of_undescribed(const raw_module& module, const raw_layout& layout, const warning_handler& on_warning) {
  const auto is_used = [](byte_span bytes, std::byte untouched) {
    return std::ranges::any_of(bytes, [&](std::byte each) { return each != untouched; });
  };
  const auto has_run = [&](byte_span counters) {
    if (!module.kind.single_byte) return is_used(counters, std::byte{0});
    if (!module.kind.temporal) return is_used(counters, std::byte{0xff});
    // The padding before a timestamp looks like covered blocks, so only a timestamp shows a run.
    return std::ranges::any_of(counters,
                               [](std::byte each) { return each != std::byte{0} && each != std::byte{0xff}; });
  };
  for (const auto& [start, end] : layout.undescribed_counters) {
    const byte_span counters = module.counter_section.subspan(to_size(start), to_size(end - start));
    if (!has_run(counters)) continue;
    return warn(on_warning, fail(errc::data_loss, at_offset(module.counters_start + start),
                                 {"the executable describes no function for the counts here, which are left out; "
                                  "some of its objects may lack -g, or use another -profile-correlate"}));
  }
  if (!layout.describes_bitmaps && is_used(module.bitmap_section, std::byte{0})) {
    warn(on_warning,
         fail(errc::data_loss, {"the executable does not describe its MC/DC bitmaps, which are left out; "
                                "-profile-correlate=binary keeps them"}));
  }
}

/// Gathers a raw file's metadata from its modules.
template <class = void>
class raw_metadata_builder {
 public:
  result<void> add(const raw_module& module, const raw_layout& layout, const warning_handler& on_warning) {
    if (facts_.format == file_format::unknown) {
      facts_.format = file_format::instr_raw;
      facts_.version = module.version;
    }
    // A module without functions has the flags of the runtime's default.
    if (!has_functions_) facts_.kind = module.kind;
    has_functions_ |= !layout.functions.empty();
    if (layout.functions.empty()) return read_binary_ids(module.binary_id_section, facts_.binary_ids);
    if (const char* const why = clash_of(facts_.kind, module.kind)) {
      return fail(errc::incompatible, module.start,
                  {"the profile here (", to_string(module.kind), ") cannot be merged with the file's first (",
                   to_string(facts_.kind), "): ", why,
                   "; with %m in LLVM_PROFILE_FILE, each program and library writes a file of its own"});
    }
    facts_.kind = either_of(facts_.kind, module.kind);
    if (module.correlated) warn_of_undescribed(module, layout, on_warning);
    if (module.kind.temporal) {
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
  bool has_functions_ = false;
  std::vector<word_pair> first_calls_;  // Time, then name hash.
};

/// Fails if one of the functions' 8-byte counters is beyond the reach of any run.
template <class = void>
result<void> check_counters(const cursor& section, std::span<const raw_function> functions) {
  for (const raw_function& function : functions) {
    for (std::size_t i = 0, at = function.counter_offset; i < function.counters; ++i, at += 8) {
      const auto count = load<std::uint64_t>(&section.rest()[at], section.order());
      if (count > largest_count_of_a_run)
        return impossible_count(at_offset(section.offset() + at), "counter", function.name, count);
    }
  }
  return {};
}

/// Loads a function's counters and, for GPU code, derives its uniformity bits.
template <counter_policy Counter>
void load_counters(const raw_module& module, const raw_function& function, record_builder<>& out) {
  out.counters.resize(function.counters);
  load_counters<Counter>(module.counter_section.data() + function.counter_offset, module.order, out.counters);
  out.uniformity.clear();
  if (function.uniform_offset != raw_function::no_uniform)
    derive_uniformity(out.counters, &module.uniform_section[function.uniform_offset], module.order, out.uniformity);
}

}  // namespace profcore::inline v1::instr::detail
