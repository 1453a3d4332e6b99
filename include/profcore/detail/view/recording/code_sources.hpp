#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/trace/records.hpp"

namespace profcore::inline v1::view::detail {

using namespace profcore::detail;

enum class code_kind : std::uint8_t {
  file,
  vdso,
  jit,
  kernel,
  module,
  other,  ///< It has no names but those that the recording gives.
};

inline std::string_view file_name_of(std::string_view path) noexcept { return path.substr(path.rfind('/') + 1); }

/// Where some of a recording's code comes from.
struct code_source {
  static constexpr std::string_view deleted_mark = " (deleted)";

  code_kind kind = code_kind::other;
  std::string path, name, build_id = {};
  /// The offsets that were mapped. For a module, its addresses.
  std::uint64_t begin = max_u64, end = 0;
  std::uint64_t generation = 0;  ///< Tells the files of one path apart, or is 0.
  bool was_replaced = false;     ///< Its path was another file's later, or in another mount namespace.

  bool was_deleted() const noexcept { return path.ends_with(deleted_mark); }
  bool has_mapped(std::uint64_t offset) const noexcept { return begin <= offset && offset < end; }
  bool is_in_kernel() const noexcept { return kind == code_kind::kernel || kind == code_kind::module; }
};

/// Numbers the sources of a recording's code.
template <class = void>
class code_sources {
 public:
  static constexpr std::string_view kernel_name = "[kernel.kallsyms]";
  /// `unnamed` has a script's addresses until it is known which file they are in.
  static constexpr std::uint32_t unknown = 0, unnamed = 1, kernel = 2;

  /// Where a symbol of the kernel was, which tells how far the kernel had been moved.
  struct kernel_anchor {
    std::string symbol;
    std::uint64_t address = 0;
  };

  std::vector<code_source> all = {{code_kind::other, "[unknown]", "[unknown]"},
                                  {code_kind::other, "[unknown]", "[unknown]"},
                                  {code_kind::kernel, std::string(kernel_name), std::string(kernel_name)}};
  kernel_anchor anchor;
  std::string os_release;

  std::uint64_t bytes() const noexcept { return bytes_; }

  std::uint32_t number(code_kind kind, std::string_view path, std::string_view build_id = {}) {
    const std::uint32_t id = paths_.intern(path);
    if (id == latest_.size()) latest_.push_back(no_index);
    if (latest_[id] != no_index && (build_id.empty() || all[latest_[id]].build_id == build_id)) return latest_[id];
    const auto [index, is_new] = builds_.insert(concat({build_id, ":", path}));
    if (is_new) index = add(kind, path, build_id);
    return latest_[id] = index;
  }

  /// The source that a script prints beside an address, or that a mapping names.
  std::uint32_t of_path(std::string_view path, bool is_in_kernel, std::string_view build_id = {}) {
    if (path == all[unknown].path) return unknown;
    if (path.starts_with(kernel_name) || (is_in_kernel && !is_module(path))) return kernel;
    const code_kind kind = is_in_kernel                ? code_kind::module
                           : path.starts_with("[vdso") ? code_kind::vdso
                           : is_jit_map(path)          ? code_kind::jit
                           : path.starts_with('[')     ? code_kind::other
                                                       : code_kind::file;
    return number(kind, path, build_id);
  }

  std::uint32_t of_mapping(const trace::mapping& mapped, std::uint64_t generation) {
    const bool is_in_kernel = mapped.pid == trace::no_pid && (mapped.address >> 63 != 0 || is_module(mapped.path));
    if (!is_in_kernel && mapped.build_id.empty() && is_anonymous(mapped.path))
      return number(code_kind::jit, concat({"/tmp/perf-", mapped.pid, ".map"}));
    // A 64-bit kernel has another vdso for 32-bit programs, under the same name.
    const bool is_vdso32 = mapped.path == "[vdso]" && mapped.address >> 32 == 0;
    std::uint32_t index = of_path(is_vdso32 ? "[vdso32]" : mapped.path, is_in_kernel, mapped.build_id);
    if (all[index].kind == code_kind::file && generation != 0) index = of_generation(index, generation);
    code_source& source = all[index];
    if (index == kernel) {
      if (!mapped.build_id.empty()) source.build_id = mapped.build_id;
      if (mapped.path.starts_with(kernel_name) && mapped.path != kernel_name)
        anchor = {std::string(mapped.path.substr(kernel_name.size())), mapped.offset};
      return index;
    }
    const std::uint64_t first = is_in_kernel ? mapped.address : mapped.offset;
    source.begin = std::min(source.begin, first);
    source.end = std::max(source.end, saturating_add(first, mapped.size));
    return index;
  }

  /// An entry of perf.data's list of build ids, which may come before or after the mappings.
  void identify(const trace::file_identity& identity, bool is_in_kernel) {
    if (identity.build_id.find_first_not_of('0') == std::string_view::npos) return;
    if (!is_in_kernel || is_module(identity.path)) {
      const auto [listed, is_new] = listed_ids_.insert(std::string(identity.path));
      listed = is_new || listed == identity.build_id ? identity.build_id : std::string_view();
      bytes_ += 200 + identity.path.size();
      return;
    }
    all[kernel].build_id = identity.build_id;
    if (identity.path.starts_with('/')) all[kernel].path = identity.path;
  }

  /// Call it after the last record.
  void apply_identities() {
    for (code_source& each : all) {
      // perf reads the ids when the recording ends.
      if (each.was_replaced) continue;
      const std::string* listed = listed_ids_.find(each.path);
      if (listed == nullptr && each.path == "[vdso32]" && paths_.find("[vdso]") == no_index)
        listed = listed_ids_.find("[vdso]");
      if (listed == nullptr || !each.build_id.empty()) continue;
      each.build_id = *listed;
      each.was_replaced = listed->empty() && each.kind == code_kind::file;
    }
  }

  static bool is_jit_map(std::string_view path) noexcept {
    return file_name_of(path).starts_with("perf-") && path.ends_with(".map");
  }

 private:
  /// `latest` is the newest source of the path that is mapped.
  std::uint32_t of_generation(std::uint32_t latest, std::uint64_t generation) {
    if (all[latest].generation == 0) all[latest].generation = generation;
    if (all[latest].generation == generation) return latest;
    const std::string path = all[latest].path;
    const std::uint32_t id = paths_.intern(path);
    generations_[{id, all[latest].generation}] = latest;
    const auto [index, is_new] = generations_.insert({id, generation});
    if (is_new) all[index = add(code_kind::file, path, {})].generation = generation;
    all[latest].was_replaced = true;
    all[index].was_replaced = false;
    return latest_[id] = index;
  }

  std::uint32_t add(code_kind kind, std::string_view path, std::string_view build_id) {
    all.push_back({kind, std::string(path), name_of(kind, path), std::string(build_id)});
    bytes_ += 400 + 4 * path.size();
    return static_cast<std::uint32_t>(all.size() - 1);
  }

  static bool is_module(std::string_view path) noexcept {
    return path.starts_with('[') ? !path.starts_with("[kernel")
                                 : path.ends_with(".ko") || file_name_of(path).find(".ko.") != path.npos;
  }

  static bool is_anonymous(std::string_view path) noexcept {
    for (const char* const start :
         {"//anon", "/anon_hugepage", "[anon", "/dev/zero", "/SYSV", "/memfd:", "[heap]", "[stack"}) {
      if (path.starts_with(start)) return true;
    }
    return false;
  }

  /// A module is called as in `/proc/kallsyms`.
  static std::string name_of(code_kind kind, std::string_view path) {
    if (path.ends_with(code_source::deleted_mark)) path.remove_suffix(code_source::deleted_mark.size());
    const std::string_view name = file_name_of(path);
    if (kind != code_kind::module || name.starts_with('[')) return std::string(name);
    std::string module = concat({"[", name.substr(0, name.rfind(".ko")), "]"});
    std::replace(module.begin(), module.end(), '-', '_');
    return module;
  }

  string_pool paths_;
  std::vector<std::uint32_t> latest_;  // Of each path. A program may be rebuilt while it is recorded.
  table<std::string, std::uint32_t> builds_;
  table<word_pair, std::uint32_t> generations_;  // By path and generation.
  table<std::string, std::string> listed_ids_;   // By path. Empty if a path has several.
  std::uint64_t bytes_ = 0;
};

}  // namespace profcore::inline v1::view::detail
