#pragma once

// Reading, scanning and writing fdata.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/bolt/formats.hpp"
#include "profcore/detail/bolt/record_table.hpp"
#include "profcore/detail/io/output.hpp"

namespace profcore::inline v1::bolt::detail {

template <class = void>
result<profile> parse_fdata(input& in, file_format format, const read_options& options) {
  if (format == file_format::empty) return no_profile();
  record_table<> sums;
  sums.begin_input(1);
  result<header> described = fdata_parser<record_table<>>(in, options, sums.spellings(), sums).run();
  if (!described) return std::move(described).error();
  profile out{format, std::move(*described)};
  sums.finish(out);
  if (sums.overflowed()) warn(options.on_warning, overflow_warning(format));
  return out;
}

/// Gives records their names, which last as long as it does.
template <class Take>
struct record_namer {
  Take& sink;
  string_pool spellings = {}, unescaped = {};
  std::vector<std::string_view> names = {};

  static std::size_t size() noexcept { return 0; }

  result<void> take(const record& each) {
    while (names.size() < spellings.size()) {
      const std::string_view spelling = spellings.all()[names.size()];
      names.push_back(
          spelling.find('\\') == spelling.npos ? spelling : unescaped[unescaped.intern(unescape_symbol(spelling))]);
    }
    const std::string_view to = each.type == record_type::sample ? "" : names[each.to.symbol];
    return sink(record_view{{each.from.offset, names[each.from.symbol], each.from.kind},
                            {each.to.offset, to, each.to.kind},
                            each.count,
                            each.mispredicted,
                            each.type});
  }
};

template <class Take>
result<input_info> scan_fdata(input& in, const read_options& options, record_namer<Take>& namer) {
  fdata_parser<record_namer<Take>> parser(in, options, namer.spellings, namer);
  const result<header> described = parser.run();
  if (!described) return described.error();
  return info_of(file_format::bolt_fdata, *described, parser.records());
}

template <class = void>
void put_record(byte_buffer& out, const record& in, const std::vector<std::string>& spellings) {
  const auto put_site = [&](const basic_site<std::uint32_t>& site) {
    out.put(kind_digit(in.type, site.kind));
    out.put(' ');
    out.put(spellings[site.symbol]);
    out.put(' ');
    out.put_hex(site.offset);
    out.put(' ');
  };
  const auto put_count = [&](std::uint64_t count, char after) {
    out.put_decimal(std::min(count, max_fdata_count));
    out.put(after);
  };
  put_site(in.from);
  if (in.type != record_type::sample) put_site(in.to);
  if (in.type == record_type::branch) put_count(in.mispredicted, ' ');
  put_count(in.count, '\n');
}

template <class = void>
result<void> write_fdata(const profile& in, output& out) {
  PROFCORE_DETAIL_TRY(check_records(in));
  const std::string& events = in.header.events;
  if (!events.empty() && !can_spell_symbol(events)) {
    return fail(errc::invalid_argument, {"fdata cannot hold the event name ", quoted{events}});
  }
  if (in.header.has_samples) out.put(concat({"no_lbr", events.empty() ? "" : " ", events, "\n"}));
  if (in.header.is_bolted) out.put("boltedcollection\n");
  if (in.header.lists_symbols) {
    out.put("symbols\n");
    for (const record& each : in.records) out.put(in.symbols[each.to.symbol] + '\n');
    return out.flush();
  }
  std::vector<std::string> spellings;
  spellings.reserve(in.symbols.size());
  for (const std::string& name : in.symbols) spellings.push_back(escape_symbol(name));
  for (const bool memory : {false, true}) {
    for (const record& each : in.records) {
      if ((each.type == record_type::memory) != memory) continue;
      put_record(out, each, spellings);
      PROFCORE_DETAIL_TRY(out.spill());
    }
  }
  return out.flush();
}

}  // namespace profcore::inline v1::bolt::detail
