#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/sample/assemble.hpp"
#include "profcore/detail/sample/parse.hpp"
#include "profcore/io/file_stream.hpp"
#include "profcore/io/sink.hpp"

namespace profcore::inline v1::sample {

/// Reads any sample format. What is listed twice is summed, as by a `merger`.
/// An empty input gives an empty profile and a warning.
template <stream Stream, class Deferred = void>
result<profile> read(Stream&& in, const read_options& options = {}) {
  const std::string name = detail::name_of(in);
  detail::record_list<Deferred> list;
  const result<input_info> info = detail::parse(in, list, options);
  if (!info) return info.error();
  if (info->format == file_format::empty) detail::warn(options.on_warning, detail::empty_profile(name));
  detail::spell_hashes(list);
  profile samples{list.kind, detail::assemble(list), std::move(list.symbols)};
  detail::sum_repeats<Deferred>(samples, options.on_warning, name);
  return samples;
}

/// `-` is standard input.
template <class File = file_stream>
result<profile> load(const std::string& path, const read_options& options = {}) {
  result<File> file = File::open(path);
  if (!file) return std::move(file).error();
  return sample::read(*file, options);
}

/// Hands over each top-level function in the order of the input, without summing one that is listed twice.
/// Text is read a function at a time, so only its distinct names stay in memory.
template <stream Stream, record_sink<function> Take, class Deferred = void>
result<input_info> scan(Stream&& in, Take&& take, const read_options& options = {}) {
  const std::string name = detail::name_of(in);
  detail::record_list<Deferred> list;
  const auto hand_over = [&]() -> result<void> {
    profile one{.functions = std::vector<function>(1)};
    for (function& each : detail::assemble(list)) {
      one.functions[0] = std::move(each);
      detail::sum_repeats<Deferred>(one, options.on_warning, name);
      PROFCORE_DETAIL_TRY(detail::deliver(take, one.functions[0]));
    }
    return {};
  };
  const auto stop = [](diagnostic error) -> result<void> { return error; };
  const detail::text_observer observer{hand_over, stop};
  result<input_info> info = detail::parse(in, list, options, &observer);
  if (info) PROFCORE_DETAIL_TRY(detail::in_file(hand_over(), name));
  return info;
}

/// Every bad line of a text profile, up to `at_most`, where `read` stops at the first.
/// Any other error ends the list.
template <stream Stream, class Deferred = void>
std::vector<diagnostic> find_errors(Stream&& in, const read_options& options = {}, std::size_t at_most = SIZE_MAX) {
  detail::record_list<Deferred> list;
  std::vector<diagnostic> errors;
  const auto forget = [&]() -> result<void> {
    list.records.clear();
    return {};
  };
  const auto keep = [&](diagnostic error) -> result<void> {
    if (errors.size() + 1 >= at_most) return error;
    errors.push_back(error.in_file(detail::name_of(in)));
    return {};
  };
  const detail::text_observer observer{forget, keep};
  result<input_info> info = detail::parse(in, list, options, &observer);
  if (!info && at_most > 0) errors.push_back(std::move(info).error());
  return errors;
}

}  // namespace profcore::inline v1::sample
