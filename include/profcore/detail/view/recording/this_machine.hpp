#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#if defined(__linux__)
#include <sys/auxv.h>
#endif

#include "profcore/detail/base/cursor.hpp"
#include "profcore/io/file_stream.hpp"

// What the running kernel says of itself. Each answer is empty on another system.

namespace profcore::inline v1::view::detail {

using namespace profcore::detail;

template <class = void>
std::string small_file(const std::string& path) {
  result<file_stream> file = file_stream::open(path);
  const result<byte_span> start = file ? file->peek(4096) : file.error();
  return start ? std::string(as_text(*start)) : std::string();
}

template <class = void>
std::string running_os_release() {
  const std::string line = small_file("/proc/sys/kernel/osrelease");
  return line.substr(0, line.find('\n'));
}

/// The bytes of its build id.
template <class = void>
std::string running_kernel_id() {
  const std::string notes = small_file("/sys/kernel/notes");
  for (cursor in(as_bytes(notes), std::endian::native); !in.at_end();) {
    const std::uint32_t name_size = in.u32("note"), content_size = in.u32("note"), type = in.u32("note");
    const std::string_view owner = in.text(name_size, "note");
    in.align(4, "note");
    const std::string_view content = in.text(content_size, "note");
    in.align(4, "note");
    if (type == 3 && owner == std::string_view("GNU\0", 4)) return std::string(content);
  }
  return {};
}

/// The ELF image that the kernel has mapped into this process. It ends with its table of sections.
inline byte_span own_vdso() noexcept {
#if defined(__linux__)
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* const start = reinterpret_cast<const std::byte*>(::getauxval(AT_SYSINFO_EHDR));
  if (start == nullptr) return {};
  const auto field = [&]<class T>(std::size_t offset, T) {
    return to_size(profcore::detail::load<T>(start + offset, std::endian::native));
  };
  const bool is_wide = start[4] == std::byte{2};
  const std::size_t table = is_wide ? field(40, std::uint64_t{}) : field(32, std::uint32_t{}),
                    sizes = is_wide ? 58 : 46;
  return {start, table + field(sizes, std::uint16_t{}) * field(sizes + 2, std::uint16_t{})};
#else
  return {};
#endif
}

inline std::string default_perf_cache() {
  if (const char* const named = std::getenv("PERF_BUILDID_DIR")) return named;
  const char* const home = std::getenv("HOME");
  return home != nullptr ? concat({home, "/.debug"}) : std::string();
}

}  // namespace profcore::inline v1::view::detail
