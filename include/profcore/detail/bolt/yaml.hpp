#pragma once

// Reading, scanning and writing YAML.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "profcore/bolt/write_options.hpp"
#include "profcore/detail/bolt/formats.hpp"
#include "profcore/detail/bolt/yaml_reader.hpp"
#include "profcore/detail/bolt/yaml_writer.hpp"
#include "profcore/detail/io/output.hpp"

namespace profcore::inline v1::bolt::detail {

template <class = void>
result<profile> parse_yaml_with(block_spares& spares, input& in, const read_options& options) {
  profile out{file_format::bolt_yaml};
  const auto keep = [&](function& each) { return out.functions.push_back(std::move(each)), result<void>{}; };
  result<header> described = yaml_parser<>(in, options, keep, true, spares).run();
  if (!described) return std::move(described).error();
  out.header = std::move(*described);
  return out;
}

template <class = void>
result<profile> parse_yaml(input& in, file_format format, const read_options& options) {
  if (format == file_format::empty) return no_profile();
  block_spares none;
  return parse_yaml_with(none, in, options);
}

template <class Take>
result<input_info> scan_yaml(input& in, const read_options& options, Take take) {
  std::uint64_t functions = 0;
  const auto count = [&](function& each) { return ++functions, take(each); };
  block_spares none;
  const result<header> described = yaml_parser<>(in, options, count, false, none).run();
  if (!described) return described.error();
  return info_of(file_format::bolt_yaml, *described, functions);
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
  const auto unspelled =
      std::ranges::find_if(in.functions, [](const function& each) { return !is_utf8(each.name); });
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

}  // namespace profcore::inline v1::bolt::detail
