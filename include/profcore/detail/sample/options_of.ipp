#pragma once

#include "profcore/io/detect_format.hpp"
#include "profcore/io/mapped_file.hpp"
#include "profcore/sample/extensible_reader.hpp"
#include "profcore/sample/options_of.hpp"
#include "profcore/sample/read.hpp"

namespace profcore::inline v1::sample {

PROFCORE_DEFINITION result<write_options> options_of(const std::string& path, const limits& bounds) {
  result<mapped_file> file = mapped_file::open(path, bounds);
  const result<file_format> format = file ? detect_format(file->bytes()) : file.error();
  if (!format) return format.error().in_file(path);
  write_options kept{.format = *format, .refuses_loss = true};
  if (*format == file_format::sample_text) {
    kept.split_layout = as_text(file->bytes()).find("\n !Flat") != std::string_view::npos;
  } else if (*format == file_format::sample_extensible) {
    const result<extensible_reader> reader = extensible_reader::open(file->bytes(), path, {.limits = bounds});
    if (!reader) return reader.error();
    for (const section& each : reader->sections()) {
      kept.compress |= each.has(section_flag::compressed);
      kept.split_layout |= each.has(section_flag::flat);
      kept.use_md5 |= each.type == section_type::names && each.has(section_flag::md5);
      kept.vtables |= each.type == section_type::summary && each.has(section_flag::vtables);
    }
  } else {
    const result<input_info> info = scan(*file, [](const function&) {}, {.limits = bounds});
    if (!info) return info.error();
    if (*format == file_format::sample_gcov) kept.gcov_version = info->version;
  }
  return kept;
}

}  // namespace profcore::inline v1::sample
