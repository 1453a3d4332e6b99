#pragma once

#include <string>

#include "profcore/bolt/write.hpp"
#include "profcore/detail/bolt/fdata.hpp"
#include "profcore/detail/bolt/yaml.hpp"
#include "profcore/io/file_sink.hpp"

namespace profcore::inline v1::bolt {

namespace detail {

PROFCORE_DEFINITION result<void> write_sink(const profile& written, sink_ref out, const write_options& options) {
  const file_format format = options.format.value_or(written.format);
  PROFCORE_DETAIL_TRY(check_format(written, format));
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
