#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/read/line_reader.hpp"
#include "profcore/detail/symbol/symbol_lists.hpp"
#include "profcore/detail/trace/count/address_space.hpp"
#include "profcore/trace/vtable_loads.hpp"

namespace profcore::inline v1::trace::detail {

/// `PID/TID: 0xIP period: N addr: 0xADDRESS`
inline bool parse_load(std::string_view text, branch_sample<>& taken, std::uint64_t& address) noexcept {
  if (!parse_pid(take_until(text, '/'), taken.pid)) return false;
  take_until(text, ' ');
  if (!parse_hex(take_until(text, ' '), taken.ip) || !take_prefix(text, "period: ")) return false;
  take_until(text, ' ');
  return take_prefix(text, "addr: ") && parse_hex(take_until(text, ' '), address);
}

PROFCORE_DEFINITION result<std::vector<vtable_load>> count_vtable_loads(stream_ref in, elf_symbolizer& code,
                                                                        std::optional<std::int32_t> pid,
                                                                        const read_options& options) {
  const result<std::vector<named_span>> vtables = vtable_symbols(code);
  if (!vtables) return vtables.error();
  const code_span span = code_span::of(code.layout());
  address_space<> space(code.layout(), pid, false);
  std::map<std::pair<std::uint64_t, const named_span*>, std::uint64_t> counts;
  std::uint64_t samples = 0;
  input content(std::move(in), options.limits);
  line_reader lines(content, options.limits);
  for (std::string_view line; lines.next(line);) {
    const std::size_t start = line.find("PERF_RECORD_SAMPLE(");
    if (start == line.npos) {
      static_cast<void>(parse_event(trim(line), event_sink_ref(&space)));
      continue;
    }
    std::string_view fields = line.substr(start);
    take_until(fields, ':');
    branch_sample<> taken;
    std::uint64_t address = 0;
    if (!parse_load(trim(fields), taken, address)) {
      return fail(errc::malformed, at_line(lines.line_number()),
                  {"expected PID/TID: 0xIP period: N addr: 0xADDRESS, found ", quoted{trim(fields)}})
          .in_file(content.name());
    }
    ++samples;
    const placement place = space.locate(taken);
    if (place.source == placement::absent || place.source == placement::other_process ||
        taken.ip - place.start >= span.size)
      continue;
    // A binary's data moves with its code.
    if (const named_span* const vtable = span_holding(*vtables, address - place.start + span.base))
      ++counts[{taken.ip - place.start + span.base, vtable}];
  }
  PROFCORE_DETAIL_TRY(in_file(lines.status(), content.name()));
  PROFCORE_DETAIL_TRY(in_file(space.check_build(), content.name()));
  std::vector<vtable_load> loads;
  for (const auto& [key, count] : counts) loads.push_back({key.first, key.second->name, count});
  if (!loads.empty()) return loads;
  return fail(errc::empty,
              {"none of ", counted(samples, "sample"), " reads a vtable of ", quoted{code.layout().name},
               "; record loads with 'perf record -d', and print them with 'perf report -D'"})
      .in_file(content.name());
}

}  // namespace profcore::inline v1::trace::detail
