#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/dwarf/debug_file.hpp"
#include "profcore/detail/io/files/file_times.hpp"
#include "profcore/detail/view/recording/code_sources.hpp"
#include "profcore/detail/view/recording/this_machine.hpp"
#include "profcore/view/read.hpp"

namespace profcore::inline v1::view::detail {

using binary::detail::elf_file;

/// perf pads a short id with zeros, and cuts a long one.
inline bool is_same_build(std::string_view recorded, std::string_view id_bytes) {
  const std::string own = hex_string(id_bytes.substr(0, 20));
  recorded = recorded.substr(0, 40);
  return !own.empty() && recorded.starts_with(own) && recorded.find_first_not_of('0', own.size()) == recorded.npos;
}

/// The files of one build. One may play several parts, and any part may be missing.
struct build_files {
  std::shared_ptr<elf_file> program, with_symbols, with_dwarf;
  std::string problem = "not found";  ///< Why there is none.
  bool has_other_build = false;       ///< A file is there, but it is not the one that ran.

  /// The one to ask for symbols and segments.
  elf_file* any() const noexcept { return with_symbols ? with_symbols.get() : program.get(); }
};

/// Finds the files that a recording's code came from. Several threads may use it.
template <class = void>
class file_search {
 public:
  /// One of `recording_options::binaries`.
  struct given_file {
    std::string path, build_id;  // The id's bytes.
    std::string name, target_name;

    bool is_called(std::string_view wanted) const noexcept { return wanted == name || wanted == target_name; }
    bool fits(const code_source& source) const {
      if (!source.build_id.empty()) return is_same_build(source.build_id, build_id);
      return source.kind == code_kind::kernel ? name.starts_with("vmlinux") : is_called(source.name);
    }
  };

  /// `recording` is its path, or empty if it has none.
  static result<file_search> open(const options& chosen, const std::string& recording,
                                  const std::string& os_release) {
    file_search search;
    search.options_ = &chosen;
    search.recording_ = recording;
    search.cache_ = chosen.recording.perf_cache.empty() ? default_perf_cache() : chosen.recording.perf_cache;
    if (!recording.empty()) search.recorded_at_ = written_at(recording);
    if (!os_release.empty())
      (os_release == running_os_release() ? search.is_this_system_ : search.is_other_system_) = true;
    std::vector<std::string> paths = chosen.recording.binaries;
    if (!chosen.binary.empty()) paths.push_back(chosen.binary);
    for (const std::string& path : paths) {
      given_file& given = search.given_.emplace_back(
          given_file{path, {}, std::string(file_name_of(path)), std::string(file_name_of(resolved(path)))});
      if (code_sources<>::is_jit_map(path) && os::status(path).is_regular) continue;
      const result<elf_file> file = elf_file::open(path, chosen.limits);
      if (!file) return file.error();
      given.build_id = file->build_id();
    }
    return search;
  }

  const std::vector<given_file>& given() const noexcept { return given_; }

  build_files find(const code_source& source) const {
    build_files found;
    std::string id = source.build_id;
    if (id.empty()) {
      find_without_id(source, found);
      if (const elf_file* const first = found.any()) id = hex_string(first->build_id());
    }
    if (!id.empty()) find_by_id(source, id, found);
    if (found.program && !is_complete(found)) {
      if (auto linked = binary::detail::find_debug_file(*found.program, options_->limits))
        adopt(*std::move(linked), found);
    }
    return found;
  }

  /// Empty if there is none.
  std::string find_jit_map(const code_source& source) const {
    for (const given_file& each : given_) {
      if (each.is_called(source.name)) return each.path;
    }
    std::string beside = binary::detail::directory_of(recording_) + source.name;
    if (!recording_.empty() && binary::detail::has_content(beside)) return beside;
    return !is_other_system_ && binary::detail::has_content(source.path) ? source.path : std::string();
  }

  /// The list of symbols of the kernel that was recorded, or nothing.
  std::string find_kallsyms(const code_source& kernel) const {
    if (!options_->recording.kallsyms.empty()) return options_->recording.kallsyms;
    std::string kept = recording_ + "/kcore_dir/kallsyms", cached = in_cache(kernel.build_id) + "/kallsyms";
    if (!recording_.empty() && binary::detail::has_content(kept)) return kept;
    if (!kernel.build_id.empty() && binary::detail::has_content(cached)) return cached;
    const bool is_running =
        kernel.build_id.empty() ? is_this_system_ : is_same_build(kernel.build_id, running_kernel_id());
    return is_running ? "/proc/kallsyms" : "";
  }

  bool wants_dwarf() const noexcept {
    return options_->recording.with_inlined || options_->with_files || options_->with_places;
  }

 private:
  file_search() = default;

  static std::string by_id(std::string_view root, std::string_view id) {
    return concat({root, "/.build-id/", id.substr(0, 2), "/", id.substr(std::min<std::size_t>(id.size(), 2))});
  }
  std::string in_cache(std::string_view id) const { return by_id(cache_, id); }

  bool is_complete(const build_files& found) const noexcept {
    return found.program && found.with_symbols && (found.with_dwarf || !wants_dwarf());
  }

  static void adopt(elf_file opened, build_files& found) {
    using binary::detail::section_type;
    const auto file = std::make_shared<elf_file>(std::move(opened));
    const auto has = [&](auto is_wanted) {
      return std::any_of(file->sections().begin(), file->sections().end(), is_wanted);
    };
    const bool lacks_code =
        has([](const auto& each) { return each.is_code() && each.type == section_type::no_bits; });
    if (!found.program && !lacks_code) found.program = file;
    if (!found.with_symbols && has([](const auto& each) { return each.type == section_type::symbols; }))
      found.with_symbols = file;
    if (!found.with_dwarf && binary::detail::dwarf_file<>::is_in(*file)) found.with_dwarf = file;
  }

  /// Takes the file at `path` if it has the build id `id`, or in any case if that is empty.
  void consider(const std::string& path, std::string_view id, build_files& found) const {
    if (is_complete(found) || !binary::detail::has_content(path)) return;
    result<elf_file> file = elf_file::open(path, options_->limits);
    if (!file) {
      if (!found.has_other_build) found.problem = file.error().text();
    } else if (id.empty() || is_same_build(id, file->build_id())) {
      adopt(*std::move(file), found);
    } else if (!std::exchange(found.has_other_build, true)) {
      found.problem = concat({"the recording has build id ", id, ", and ", path, " has ",
                              file->build_id().empty() ? "none" : hex_string(file->build_id())});
    }
  }

  void consider_own_vdso(std::string_view id, build_files& found) const {
    result<elf_file> own = elf_file::parse(own_vdso(), {}, options_->limits);
    if (own && (id.empty() || is_same_build(id, own->build_id()))) adopt(*std::move(own), found);
  }

  /// Nothing proves that a file is the one that ran, so one that is not given must be above suspicion.
  void find_without_id(const code_source& source, build_files& found) const {
    const auto given =
        std::find_if(given_.begin(), given_.end(), [&](const given_file& each) { return each.fits(source); });
    if (given != given_.end()) return consider(given->path, {}, found);
    if (source.path == "[vdso]" && is_this_system_) consider_own_vdso({}, found);
    if (source.was_replaced) {
      found.has_other_build = true;
      found.problem = "another file had its path during the recording";
      return;
    }
    if (source.kind != code_kind::file || !binary::detail::has_content(source.path)) return;
    if (!is_other_system_ && !(recorded_at_ && written_at(source.path) > recorded_at_))
      return consider(source.path, {}, found);
    found.has_other_build = true;
    found.problem = concat({"the recording has no build id for it, and ",
                            is_other_system_ ? "was made under another kernel" : "is older than the file"});
  }

  void find_by_id(const code_source& source, const std::string& id, build_files& found) const {
    for (const given_file& each : given_) {
      if (is_same_build(id, each.build_id) || each.is_called(source.name)) consider(each.path, id, found);
    }
    // The file at the recorded path comes first, since its debug link and its split DWARF are relative to it.
    if (!source.path.starts_with('[')) {
      consider(source.path.substr(0, source.path.size() - (source.was_deleted() ? source.deleted_mark.size() : 0)),
               id, found);
    }
    for (const char* const entry : {"/elf", "/debug", "/vdso", ""}) consider(in_cache(id) + entry, id, found);
    if (source.kind == code_kind::vdso && !found.program) consider_own_vdso(id, found);
    std::vector<std::string> roots = options_->recording.debug_directories;
    roots.emplace_back(binary::detail::system_debug_directory);
    // An id of 8 or 16 bytes may have been padded.
    for (const std::size_t digits : {id.size(), std::size_t{32}, std::size_t{16}}) {
      if (digits > id.size() || id.find_first_not_of('0', digits) != id.npos) continue;
      for (const std::string& root : roots) {
        for (const char* const suffix : {".debug", ""})
          consider(by_id(root, id.substr(0, digits)) + suffix, id, found);
      }
    }
  }

  const options* options_ = nullptr;
  std::vector<given_file> given_;
  std::string recording_, cache_;
  file_time recorded_at_;
  bool is_this_system_ = false, is_other_system_ = false;  // Neither, if the recording does not say.
};

}  // namespace profcore::inline v1::view::detail
