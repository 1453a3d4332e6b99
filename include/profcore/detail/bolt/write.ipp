#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/bolt/write.hpp"
#include "profcore/detail/bolt/record_table.hpp"
#include "profcore/detail/bolt/yaml_writer.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/io/file_sink.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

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

template <class = void>
result<void> write_yaml(const profile& in, output& out, const write_options& options) {
  const unsigned release = options.for_llvm;
  if (release < 16)
    return fail(errc::invalid_argument, {"BOLT's YAML is written for releases from 16, not ", release});
  if ((release < since::hash_choice && in.header.hashes != hash_function::std_hash) ||
      (release < since::block_hashes && !in.header.dfs_order)) {
    return fail(errc::unsupported, {"llvm-bolt ", release,
                                    " computes other hashes or block numbers than this "
                                    "profile has; convert the fdata with that release"});
  }
  yaml_formatter<> formatter(out, release);
  formatter.begin(in.header, !in.functions.empty());
  for (const function& each : in.functions) {
    formatter.put(each);
    PROFCORE_DETAIL_TRY(out.spill());
  }
  formatter.end();
  const auto unspelled = std::find_if(in.functions.begin(), in.functions.end(),
                                      [](const function& each) { return !is_utf8(each.name); });
  if (unspelled != in.functions.end()) {
    warn(options.on_warning,
         fail(errc::data_loss, {"names that are not UTF-8, such as ", quoted{unspelled->name},
                                ", are written as !!binary, and llvm-bolt will not find them by name"}));
  }
  for (const auto& omitted : formatter.omitted()) {
    warn(options.on_warning, fail(errc::data_loss, {omitted.key, " are left out for llvm-bolt ", release}));
  }
  return out.flush();
}

PROFCORE_DEFINITION result<void> write_sink(const profile& written, sink_ref out, const write_options& options) {
  const file_format format = options.format.value_or(written.format);
  if (family_of(format) != profile_family::bolt) {
    return fail(errc::invalid_argument, {to_string(format), " is not a format of BOLT"});
  }
  if (format != written.format) {
    return fail(errc::needs_binary, {"converting between fdata and YAML needs the profiled binary; stale::to_yaml "
                                     "and stale::to_fdata take it"});
  }
  output buffer(out);
  return format == file_format::bolt_fdata ? write_fdata(written, buffer) : write_yaml(written, buffer, options);
}

}  // namespace detail

PROFCORE_DEFINITION result<void> save(const profile& written, const std::string& path,
                                      const write_options& options) {
  return detail::save_with(
      path, [&](file_sink& out) { return bolt::write(written, out, options); }, options.on_warning);
}

}  // namespace profcore::inline v1::bolt
