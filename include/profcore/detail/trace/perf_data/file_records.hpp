#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/detail/trace/perf_data/data_records.hpp"
#include "profcore/trace/records.hpp"

// The records of perf.data that name files. Each keeps its build id in `id_text`.

namespace profcore::inline v1::trace::detail {

inline std::int32_t pid_in(cursor& in) noexcept {
  const auto pid = static_cast<std::int32_t>(in.u32("process id"));
  return pid < 0 ? no_pid : pid;
}

inline std::string_view name_in(const cursor& in) noexcept {
  std::string_view rest = as_text(in.rest());
  return take_until(rest, '\0');
}

template <class = void>
result<mapping> mapping_in(data_record& record, std::string& id_text) {
  constexpr unsigned data_flag = 13, build_id_flag = 14, executable = 4;
  cursor& in = record.body;
  mapping mapped{pid_in(in)};
  in.skip(4, "thread id");
  mapped.address = in.u64("mapping address");
  mapped.size = in.u64("mapping size");
  mapped.offset = in.u64("mapping offset");
  mapped.is_executable = !record.has_flag(data_flag);
  if (record.type == record_type::map2) {
    const std::string_view source = in.text(24, "mapped device or build id");
    if (in && record.has_flag(build_id_flag))
      mapped.build_id = id_text = hex_string(source.substr(4, static_cast<unsigned char>(source[0])));
    const std::uint32_t protection = in.u32("mapping protection");
    if (protection != 0) mapped.is_executable = (protection & executable) != 0;
    in.skip(4, "mapping flags");
  }
  if (!in) return in.error();
  mapped.path = name_in(in);
  return mapped;
}

/// A number that changes when a mapping's file is deleted and made again, or 0. The records that perf makes up for
/// running processes have no generation, and their inodes need not be the kernel's.
inline std::uint64_t file_generation_in(data_record record) noexcept {
  constexpr unsigned build_id_flag = 14;
  if (record.type != record_type::map2 || record.has_flag(build_id_flag)) return 0;
  record.body.skip(40, "mapping");
  const std::uint64_t inode = record.body.u64("inode"), generation = record.body.u64("inode generation");
  return generation != 0 ? generation << 32 ^ inode : 0;
}

template <class = void>
result<file_identity> identity_in(data_record& record, std::string& id_text) {
  cursor& in = record.body;
  in.skip(4, "process id");
  const std::string_view field = in.text(24, "build id");
  if (!in) return in.error();
  const std::size_t size = record.has_flag(15) ? static_cast<unsigned char>(field[20]) : 20;
  id_text = hex_string(field.substr(0, 20).substr(0, size));
  return file_identity{name_in(in), id_text};
}

}  // namespace profcore::inline v1::trace::detail
