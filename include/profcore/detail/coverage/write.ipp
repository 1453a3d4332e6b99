#pragma once

#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/write/cobertura_writer.hpp"
#include "profcore/detail/coverage/write/html_writer.hpp"
#include "profcore/detail/coverage/write/lcov_writer.hpp"
#include "profcore/detail/coverage/write/llvm_json_export.hpp"
#include "profcore/detail/coverage/write/overview_writer.hpp"
#include "profcore/detail/coverage/write/report_json_writer.hpp"
#include "profcore/detail/coverage/write/report_writers.hpp"
#include "profcore/detail/coverage/write/service_writers.hpp"
#include "profcore/detail/coverage/write/source_writer.hpp"
#include "profcore/detail/coverage/write/table_writer.hpp"

namespace profcore::inline v1::coverage {
namespace detail {

/// It is an error if none can be read. Loading has already warned of them if it looked for markers.
template <class = void>
result<void> expect_sources(const project<>& all, const write_options& options) {
  const std::optional<diagnostic> missing = missing_sources(all);
  if (!missing) return {};
  if (std::ranges::none_of(all.reported, [&](std::uint32_t index) { return all.files[index].has_source; }))
    return *missing;
  if (!all.has_named_missing) warn(options.on_warning, *missing);
  return {};
}

template <class = void>
result<void> write_format(const project<>& all, output& out, const write_options& options, executor_ref threads) {
  switch (options.format) {
    case output_format::lcov:
      return write_lcov(all, out, options.exports, threads);
    case output_format::llvm_json:
      return llvm_json_export<>(all, out, options.exports, threads).write();
    case output_format::cobertura:
      return cobertura_writer<>(all, out, options).write(threads);
    case output_format::table:
      return table_writer<>(all, out, options).write_files(threads);
    case output_format::overview:
      return overview_writer<>(all, out, options).write(threads);
    case output_format::sonarqube:
      return write_sonarqube(all, out, options, threads);
    case output_format::annotations:
      return write_annotations(all, out, options, threads);
    case output_format::function_table:
      return table_writer<>(all, out, options).write_functions();
    case output_format::missed:
      return write_missed(all, out, threads);
    case output_format::markdown:
      return markdown_writer<>(all, out, options).write(threads);
    case output_format::report_json:
      out.put(report_json_writer<>().text(all, options, threads));
      return {};
    case output_format::html:
    case output_format::source:
      break;
  }
  PROFCORE_DETAIL_TRY(expect_sources(all, options));
  if (options.format == output_format::html) return html_writer<>(all, options).write_one_page(out, threads);
  return write_each_file(all, all.reported, threads, out, [&](std::size_t i, output& to) {
    return source_writer<>(all, to, options).write_file(all.reported[i], all.selected.size() != 1);
  });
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

PROFCORE_DEFINITION result<void> save_annotated(const results& all, const std::string& directory,
                                                const write_options& options, executor_ref threads) {
  const project<>& content = results_access::of(all);
  PROFCORE_DETAIL_TRY(expect_sources(content, options));
  std::vector<std::uint32_t> files = content.reported;
  std::erase_if(files, [&](std::uint32_t index) { return !content.files[index].has_source; });
  std::vector<std::string> names;
  for (const std::uint32_t index : files) {
    // From a root, no `..` can lead out of the directory.
    std::string inner(content.files[index].path);
    std::ranges::replace_if(inner, [](char c) { return c == '\\' || c == ':'; }, '/');
    names.push_back(concat({"coverage", without_dots("/" + inner), ".txt"}));
  }
  names.emplace_back("index.txt");
  report_directory<> folder(directory);
  PROFCORE_DETAIL_TRY(folder.prepare(names, source_places(content)));
  PROFCORE_DETAIL_TRY(try_share_out(threads, files.size(), [&](std::size_t, std::size_t i) {
    return save_output(folder.path_of(names[i]), {}, [&](output& out) {
      put_all(out, {options.title, options.title.empty() ? "" : "\n", "Coverage Report\n"});
      return source_writer<>(content, out, options).write_file(files[i], true);
    });
  }));
  return save_output(folder.path_of(names.back()), options.on_warning,
                     [&](output& out) { return table_writer<>(content, out, options).write_files(threads); });
}

}  // namespace detail
}  // namespace profcore::inline v1::coverage
