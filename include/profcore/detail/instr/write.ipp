#pragma once

#include "profcore/detail/instr/write/profile_writer.hpp"
#include "profcore/instr/write.hpp"
#include "profcore/io/file_sink.hpp"

namespace profcore::inline v1::instr {
namespace detail {

PROFCORE_DEFINITION result<void> write_profile(const profile& data, sink_ref out, const write_options& options) {
  return profile_writer<>(content_of(data), options, one_thread).write(out);
}

}  // namespace detail

PROFCORE_DEFINITION result<void> save(const profile& data, const std::string& path, const write_options& options) {
  return detail::save_with(
      path, [&](file_sink& out) { return instr::write(data, out, options); }, options.on_warning);
}

PROFCORE_DEFINITION result<std::uint32_t> indexed_version_for_llvm(std::uint64_t release) {
  if (release < detail::release_of(detail::oldest_written_version)) {
    return detail::fail(errc::invalid_argument, {"profiles are written for LLVM 12 and later, not for ", release});
  }
  std::uint32_t version = detail::newest_indexed_version;
  while (detail::release_of(version) > release) --version;
  return version;
}

PROFCORE_DEFINITION std::string to_text(const record& each, const name_table& names) {
  detail::byte_buffer out;
  detail::put_text_record(out, each, names);
  return std::string(out.text());
}

PROFCORE_DEFINITION result<void> check_text_names(const record& each, const name_table& names) {
  PROFCORE_DETAIL_TRY(detail::check_text_name(each.name));
  for (const value_kind kind : {value_kind::call_target, value_kind::vtable}) {
    for (const value_site site : each.sites(kind)) {
      for (const value_count& entry : site) {
        if (!names[entry.value].empty()) PROFCORE_DETAIL_TRY(detail::check_text_name(names[entry.value]));
      }
    }
  }
  return {};
}

}  // namespace profcore::inline v1::instr
