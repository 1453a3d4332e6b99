#pragma once

#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/cobertura_writer.hpp"
#include "profcore/detail/coverage/html_writer.hpp"
#include "profcore/detail/coverage/lcov_writer.hpp"
#include "profcore/detail/coverage/llvm_json_writer.hpp"
#include "profcore/detail/coverage/report_writers.hpp"
#include "profcore/detail/coverage/source_writer.hpp"
#include "profcore/detail/coverage/table_writer.hpp"

namespace profcore::inline v1::coverage {
namespace detail {

/// Loading has already warned of missing sources if it looked for markers.
template <class = void>
result<void> expect_sources(const model<>& all, const write_options& options) {
  return check_sources(all, all.has_read_sources ? warning_handler() : options.on_warning, true);
}

template <class = void>
result<void> write_format(const model<>& all, output& out, const write_options& options, executor_ref threads) {
  switch (options.format) {
    case output_format::lcov:
      return write_lcov(all, out, options.exports, threads);
    case output_format::llvm_json:
      return llvm_json_writer<>(all, out, options.exports).write();
    case output_format::cobertura:
      return cobertura_writer<>(all, out, options).write();
    case output_format::table:
      return table_writer<>(all, out, options).write_files(threads);
    case output_format::function_table:
      return table_writer<>(all, out, options).write_functions();
    case output_format::missed:
      return write_missed(all, out);
    case output_format::markdown:
      return markdown_writer<>(all, out, options).write();
    case output_format::report_json:
      out.put(report_json_writer<>().text(all, options));
      return {};
    case output_format::html:
    case output_format::source:
      break;
  }
  PROFCORE_DETAIL_TRY(expect_sources(all, options));
  if (options.format == output_format::html) return html_writer<>(all, options).write_one_page(out);
  source_writer<> writer(all, out, options);
  for (const std::uint32_t index : all.reported)
    PROFCORE_DETAIL_TRY(writer.write_file(index, all.selected.size() != 1));
  return {};
}

PROFCORE_DEFINITION result<void> write_results(const results& all, sink_ref out, const write_options& options,
                                               executor_ref threads) {
  output buffer(out);
  PROFCORE_DETAIL_TRY(write_format(results_access::of(all), buffer, options, threads));
  return buffer.flush();
}

PROFCORE_DEFINITION result<void> save_pages(const results& all, const std::string& directory,
                                            const write_options& options, executor_ref threads) {
  PROFCORE_DETAIL_TRY(expect_sources(results_access::of(all), options));
  return html_writer<>(results_access::of(all), options).save(directory, threads);
}

PROFCORE_DEFINITION result<void> save_results(const results& all, const std::string& path,
                                              const write_options& options, executor_ref threads) {
  return save_output(path, options.on_warning,
                     [&](output& out) { return write_format(results_access::of(all), out, options, threads); });
}

}  // namespace detail

PROFCORE_DEFINITION result<void> save_sources(const results& all, const std::string& directory,
                                              const write_options& options) {
  using namespace detail;
  const model<>& content = results_access::of(all);
  PROFCORE_DETAIL_TRY(expect_sources(content, options));
  for (const std::uint32_t index : content.reported) {
    if (!content.files[index].has_source) continue;
    // From a root, no `..` can lead out of the directory.
    std::string inner(content.files[index].path);
    std::replace_if(inner.begin(), inner.end(), [](char c) { return c == '\\' || c == ':'; }, '/');
    const std::string path = concat({directory, "/coverage", without_dots("/" + inner), ".txt"});
    PROFCORE_DETAIL_TRY(make_directories(path.substr(0, path.rfind('/'))));
    PROFCORE_DETAIL_TRY(save_output(path, options.on_warning, [&](output& out) {
      put_all(out, {options.title, options.title.empty() ? "" : "\n", "Coverage Report\n"});
      return source_writer<>(content, out, options).write_file(index, true);
    }));
  }
  PROFCORE_DETAIL_TRY(make_directories(directory));
  inline_executor one_thread;
  return save_output(directory + "/index.txt", options.on_warning,
                     [&](output& out) { return table_writer<>(content, out, options).write_files(one_thread); });
}

}  // namespace profcore::inline v1::coverage
