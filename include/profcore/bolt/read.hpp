#pragma once

#include <string>
#include <utility>

#include "profcore/detail/bolt/record_table.hpp"
#include "profcore/detail/bolt/yaml_reader.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/detail/io/sniff.hpp"
#include "profcore/io/merge_report.hpp"
#include "profcore/io/sink.hpp"

namespace profcore::inline v1::bolt {
namespace detail {

/// Decoded content of a known format. The parsers see only this, so they are compiled once for all streams.
struct content {
  function_ref<result<byte_span>()> next;
  file_format format;
  std::string_view name;
};

/// Calls `parse(content&, options)`, and names the file in its error and its warnings.
template <class Stream, class Parse>
auto with_content(Stream& in, const read_options& options, Parse parse)
    -> decltype(parse(std::declval<content&>(), options)) {
  input decoded(in, options.limits);
  const result<byte_span> head = decoded.peek(sniff_size);
  if (!head) return head.error().in_file(decoded.name());
  file_format format = sniff(*head, profile_family::bolt);
  // A file that is cut or damaged near its start should still get its format's own diagnosis.
  const std::string_view text = as_text(*head);
  if (family_of(format) == profile_family::none && text.starts_with("---")) format = file_format::bolt_yaml;
  if (text.starts_with("no_lbr ") ||
      (format == file_format::unknown && text.size() > 1 && text[0] >= '0' && text[0] <= '5' && text[1] == ' ')) {
    format = file_format::bolt_fdata;
  }
  if (format != file_format::empty && family_of(format) != profile_family::bolt) {
    return refuse_format(format, profile_family::bolt).in_file(decoded.name());
  }
  const auto next = [&] { return decoded.next(); };
  content opened{next, format, decoded.name()};
  const read_options named{options.limits, [&](const diagnostic& warning) {
                             warn(options.on_warning, warning.in_file(decoded.name()));
                           }};
  return in_file(parse(opened, named), decoded.name());
}

inline std::string kind_of(const header& described) {
  return concat({described.has_samples ? "samples" : "branches", described.is_bolted ? ", bolted" : ""});
}

inline input_info info_of(file_format format, const header& described, std::uint64_t records) {
  return {format, format == file_format::bolt_yaml ? 1U : 0U, kind_of(described), records};
}

PROFCORE_DETAIL_COLD inline diagnostic overflow_warning(file_format format) {
  return fail(errc::overflow, {"a count stopped at ", format == file_format::bolt_fdata ? "2^63-1" : "2^64-1",
                               ", the largest that llvm-bolt reads"});
}

template <class Content>
result<profile> read_content(Content& in, const read_options& options) {
  if (in.format == file_format::empty) return fail(errc::empty, {"the file is empty"});
  profile out;
  out.format = in.format;
  const auto keep = [&](function& each) {
    out.functions.push_back(std::move(each));
    return result<void>{};
  };
  record_table<> sums;
  sums.begin_input(1);
  result<header> described =
      in.format == file_format::bolt_yaml
          ? yaml_parser<Content>(in, options, keep).run()
          : fdata_parser<Content, record_table<>>(in, options.limits, sums.spellings(), sums).run();
  if (!described) return std::move(described).error();
  out.header = std::move(*described);
  sums.finish(out);
  if (sums.overflowed()) warn(options.on_warning, overflow_warning(in.format));
  return out;
}

/// Hands fdata records to a user's sink, with their names.
template <class Sink>
struct record_namer {
  Sink* sink;
  string_pool spellings = {};

  result<void> take(const record& each) {
    const std::string from = unescape_symbol(spellings[each.from.symbol]);
    const std::string to = each.type == record_type::sample ? "" : unescape_symbol(spellings[each.to.symbol]);
    return deliver(*sink, record_view{{each.from.offset, from, each.from.kind},
                                      {each.to.offset, to, each.to.kind},
                                      each.count,
                                      each.mispredicted,
                                      each.type});
  }
};

template <class Content, class Sink>
result<input_info> scan_content(Content& in, Sink& sink, const read_options& options) {
  if (in.format == file_format::empty) return input_info{in.format};
  std::uint64_t records = 0;
  result<header> described =
      fail(errc::invalid_argument, {"the sink does not take the records of ", to_string(in.format)});
  if constexpr (record_sink<Sink, function>) {
    const auto take = [&](function& each) { return ++records, deliver(sink, each); };
    if (in.format == file_format::bolt_yaml) described = yaml_parser<Content>(in, options, take).run();
  }
  if constexpr (record_sink<Sink, record_view>) {
    if (in.format == file_format::bolt_fdata) {
      record_namer<Sink> namer{&sink};
      fdata_parser<Content, record_namer<Sink>> parser(in, options.limits, namer.spellings, namer);
      described = parser.run();
      records = parser.records();
    }
  }
  if (!described) return std::move(described).error();
  return info_of(in.format, *described, records);
}

}  // namespace detail

/// Reads fdata or YAML. Functions keep the file's order. Equal fdata records are summed, and all are sorted.
template <stream Stream>
result<profile> read(Stream&& in, const read_options& options = {}) {
  return detail::with_content(
      in, options, [](auto& content, const auto& named) { return detail::read_content(content, named); });
}

template <class = void>
result<profile> load(const std::string& path, const read_options& options = {}) {
  result<file_stream> file = file_stream::open(path);
  if (!file) return std::move(file).error();
  return bolt::read(*file, options);
}

/// Hands over each `function` of YAML, or each `record_view` of fdata, as it is read. A sink may take either or
/// both. Functions with an inline tree wait for the descriptors at the end of the file.
template <stream Stream, class Sink>
  requires record_sink<Sink, function> || record_sink<Sink, record_view>
result<input_info> scan(Stream&& in, Sink&& sink, const read_options& options = {}) {
  return detail::with_content(
      in, options, [&](auto& content, const auto& named) { return detail::scan_content(content, sink, named); });
}

}  // namespace profcore::inline v1::bolt
