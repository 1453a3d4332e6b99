#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/trace/script/fields.hpp"
#include "profcore/symbol/symbolizer.hpp"

namespace profcore::inline v1::trace::detail {

/// The link-time addresses from the first code segment's page to the last one's end.
struct code_span {
  std::uint64_t base = 0, size = 0;

  static code_span of(const code_layout& layout) noexcept {
    if (layout.segments.empty()) return {};
    return {layout.base_address(),
            layout.segments.back().address + layout.segments.back().size - layout.base_address()};
  }
};

/// Where a sample's process has the binary.
struct placement {
  enum source_t : std::uint8_t { mapped, assumed, absent, other_process };

  source_t source = absent;
  std::uint64_t start = 0;                     // The run-time address of the span's base.
  std::span<const std::uint64_t> copies = {};  // Those of all its copies, if the process has several.
};

/// Follows a trace's mappings, process by process.
template <class = void>
class address_space {
 public:
  address_space(const code_layout& layout, std::optional<std::int32_t> only_pid, bool is_kernel)
      : layout_(&layout),
        span_(code_span::of(layout)),
        only_pid_(only_pid),
        is_kernel_(is_kernel),
        granule_bits_(64 - std::countl_zero(span_.size >> 1 | 0xfff)) {}

  /// Those of the binary, with their paths, if `keeps_mappings`.
  std::vector<std::pair<mapping, std::string>> mappings;
  bool keeps_mappings = false;

  void operator()(const mapping& mapped) {
    if (!mapped.is_executable) return;
    if (holds_no_file(mapped)) return;
    std::string_view path = mapped.path;
    if (path.ends_with(deleted_mark)) path.remove_suffix(deleted_mark.size());
    const bool is_kernel_image = path.starts_with(kernel_name);
    const std::string_view name = is_kernel_image ? kernel_name : path.substr(path.rfind('/') + 1);
    file& known = files_[std::string(is_kernel_image ? kernel_name : path)];
    known.is_mapped = true;
    known.is_program = path.starts_with('/') && name.find(".so") == name.npos && !name.ends_with(".ko");
    const bool is_ours = known.is_ours = recognize(known, name, mapped.build_id);
    if (is_ours && keeps_mappings)
      mappings.push_back({{mapped.pid, mapped.address, mapped.size, mapped.offset}, std::string(path)});
    if (is_kernel_) {
      if (is_ours && is_kernel_image) remember(kernel_start(mapped, path.substr(kernel_name.size())), no_pid);
    } else if (mapped.pid != no_pid || is_ours) {
      map_in_process(mapped, is_ours ? user_start(mapped) : std::nullopt, known.is_program);
    }
  }

  void operator()(const process_start& started) {
    const process* const parent = processes_.find(started.parent);
    if (parent == nullptr && started.parent != no_pid) return;
    const process inherited = parent != nullptr && started.parent != no_pid ? *parent : process{};
    processes_[started.pid] = inherited;
  }

  void operator()(const file_identity& identity) {
    if (layout_->build_id.empty()) return;
    file& known = files_[std::string(identity.path)];
    known.build_id = identity.build_id;
    if (known.was_taken_by_name && !is_our_build(identity.build_id)) {
      other_build_ = identity.build_id;
      took_other_build_ = true;
    }
  }

  template <class IntPtrT>
  placement locate(const branch_sample<IntPtrT>& taken) const {
    if (const process* const known = taken.pid != no_pid ? processes_.find(taken.pid) : nullptr) {
      if (only_pid_ && *only_pid_ != taken.pid) return {placement::other_process};
      if (!is_kernel_) return known->copies.empty() ? placement{} : placed(known->copies.back(), *known);
    }
    if (!newest_) return {is_kernel_ || !other_build_.empty() ? placement::absent : placement::assumed, span_.base};
    if (!has_several_) return {placement::mapped, *newest_};
    std::optional<std::uint64_t> start;
    for (const branch<IntPtrT>& each : taken.branches) {
      start = copy_holding(each.to);
      if (!start) start = copy_holding(each.from);
      if (start) break;
    }
    return placed(start ? *start : copy_holding(taken.ip).value_or(*newest_));
  }

  /// Whether `path`, as a script prints it beside a frame, is the binary.
  bool is_binary(std::string_view path) const {
    if (path.ends_with(deleted_mark)) path.remove_suffix(deleted_mark.size());
    const file* const known = files_.find(std::string(path));
    return known != nullptr && known->is_mapped ? known->is_ours : has_our_name(path.substr(path.rfind('/') + 1));
  }

  /// About how much memory it takes.
  std::uint64_t bytes() const noexcept {
    return 256 * (std::uint64_t{files_.size()} + mappings.size()) +
           96 * (std::uint64_t{processes_.size()} + granules_.size() + owners_.size());
  }

  /// Fails if the trace is of another build of the binary.
  result<void> check_build() const {
    if (other_build_.empty() || (newest_ && !took_other_build_)) return {};
    return fail(errc::wrong_binary, {"the recording is of ", quoted{layout_->name}, " with build id ", other_build_,
                                     ", but the binary has ", layout_->build_id,
                                     "; pass the binary that was recorded ('perf buildid-list' shows the ids)"});
  }

  void add_files_of(const address_space& other) {
    for (const auto& [path, known] : other.files_) {
      if (known.is_mapped) files_[path] = known;
    }
  }

  /// Ends a message about the binary with the files that the trace maps, programs first.
  std::string describe_files() const {
    constexpr std::size_t most = 12;
    std::vector<std::pair<bool, std::string_view>> paths;
    for (const auto& [path, known] : files_) {
      if (known.is_mapped) paths.emplace_back(!known.is_program, path);
    }
    std::sort(paths.begin(), paths.end());
    const std::size_t count = paths.size();
    std::string list;
    for (std::size_t i = 0; i < std::min(count, most); ++i)
      append_printable(list += i == 0 ? "the trace maps " : ", ", paths[i].second);
    if (count == 0) return "the trace has no mappings: print it with 'perf script --show-mmap-events'";
    return count > most ? concat({list, " and ", count - most, " more"}) : list;
  }

 private:
  static constexpr std::string_view kernel_name = "[kernel.kallsyms]", deleted_mark = " (deleted)";
  static constexpr std::size_t most_copies = 16;  // As many as `dlmopen` can make.

  struct file {
    std::string build_id;
    bool is_mapped = false, is_program = false, is_ours = false, was_taken_by_name = false;
  };
  struct process {
    std::vector<std::uint64_t> copies;  // Where each starts, oldest first.
  };
  /// The latest copies that overlap one stretch of addresses as large as the binary, newest first.
  struct granule {
    std::uint64_t starts[4] = {};
    std::size_t size = 0;
  };

  /// perf pads a short id with zeros, and cuts a long one.
  bool is_our_build(std::string_view recorded) const noexcept {
    const std::string_view ours = std::string_view(layout_->build_id).substr(0, 40);
    return take_prefix(recorded, ours) && recorded.find_first_not_of('0') == recorded.npos;
  }

  bool has_our_name(std::string_view name) const noexcept {
    return is_kernel_ ? name == kernel_name
                      : name == layout_->name || (!name.empty() && name == layout_->target_name);
  }

  /// Programs copy their code to huge pages, and put those where it was. So such memory displaces nothing.
  static bool holds_no_file(const mapping& mapped) noexcept {
    for (const char* const start : {"//anon", "/anon_hugepage", "[anon", "/dev/zero", "/dev/hugepages/", "/SYSV"}) {
      if (mapped.path.starts_with(start)) return true;
    }
    return false;
  }

  /// The same for a nameless file in memory, such as libhugetlbfs and `memfd_create` make.
  static bool may_be_huge_pages(const mapping& mapped) noexcept {
    constexpr std::uint64_t huge_page = 2 << 20;
    return mapped.path.ends_with(deleted_mark) && (mapped.address | mapped.size) % huge_page == 0;
  }

  static placement placed(std::uint64_t start, const process& owner) noexcept {
    return {placement::mapped, start,
            std::span(owner.copies).first(owner.copies.size() > 1 ? owner.copies.size() : 0)};
  }

  /// For a sample that names no process.
  placement placed(std::uint64_t start) const {
    const std::int32_t* const pid = has_twins_ ? owners_.find(start) : nullptr;
    const process* const owner = pid != nullptr ? processes_.find(*pid) : nullptr;
    return owner != nullptr ? placed(start, *owner) : placement{placement::mapped, start};
  }

  bool recognize(file& known, std::string_view name, std::string_view build_id) {
    if (build_id.empty()) build_id = known.build_id;
    if (build_id.empty() || layout_->build_id.empty()) return known.was_taken_by_name = has_our_name(name);
    if (has_our_name(name) && !is_our_build(build_id)) other_build_ = build_id;
    return is_our_build(build_id);
  }

  /// The kernel's mapping names a symbol, and gives its run-time address in place of an offset.
  std::uint64_t kernel_start(const mapping& mapped, std::string_view symbol) const noexcept {
    const std::uint64_t linked = symbol == "_stext"  ? layout_->kernel_stext
                                 : symbol == "_text" ? layout_->kernel_text
                                                     : 0;
    if (linked == 0) return mapped.address != 0 ? mapped.address : mapped.offset;
    return (mapped.offset != 0 ? mapped.offset : mapped.address) - linked + span_.base;
  }

  /// Segments can share a page of the file, so the one that has the most of the mapping is meant.
  std::optional<std::uint64_t> user_start(const mapping& mapped) const noexcept {
    std::optional<std::uint64_t> start;
    std::uint64_t most = 0;
    for (const code_segment& segment : layout_->segments) {
      const std::uint64_t end = saturating_add(mapped.offset, mapped.size),
                          segment_end = segment.offset + segment.size;
      const std::uint64_t first = std::max(mapped.offset, segment.offset);
      const std::uint64_t last = std::min(end, segment_end);
      if (last <= first || last - first <= most) continue;
      most = last - first;
      start = mapped.address - mapped.offset + segment.offset - segment.address + span_.base;
    }
    return start;
  }

  /// A process that is seen to load only libraries may have got the binary through a fork that the trace omits.
  void map_in_process(const mapping& mapped, std::optional<std::uint64_t> start, bool is_program) {
    if (!start && may_be_huge_pages(mapped)) return;
    process* const known = start || is_program ? &processes_[mapped.pid] : processes_.find(mapped.pid);
    if (known == nullptr) return;
    std::erase_if(known->copies, [&](std::uint64_t copy) { return start == copy || overlaps_code(mapped, copy); });
    if (!start) return;
    if (known->copies.size() == most_copies) known->copies.erase(known->copies.begin());
    known->copies.push_back(*start);
    has_twins_ = has_twins_ || known->copies.size() > 1;
    if (!only_pid_ || *only_pid_ == mapped.pid) remember(*start, mapped.pid);
  }

  bool overlaps_code(const mapping& mapped, std::uint64_t copy) const noexcept {
    return std::any_of(layout_->segments.begin(), layout_->segments.end(), [&](const code_segment& segment) {
      const std::uint64_t code = copy + (segment.address - span_.base);
      return code - mapped.address < mapped.size || mapped.address - code < segment.size;
    });
  }

  void remember(std::uint64_t start, std::int32_t pid) {
    owners_[start] = pid;
    has_several_ = has_several_ || (newest_ && *newest_ != start);
    newest_ = start;
    for (std::uint64_t i = 0; i < 3; ++i) {
      granule& near = granules_[(start >> granule_bits_) + i];
      std::size_t hole = 0;
      while (hole < near.size && hole < 3 && near.starts[hole] != start) ++hole;
      if (hole == near.size) ++near.size;
      for (; hole > 0; --hole) near.starts[hole] = near.starts[hole - 1];
      near.starts[0] = start;
    }
  }

  std::optional<std::uint64_t> copy_holding(std::uint64_t address) const {
    const granule* const near = granules_.find(address >> granule_bits_);
    for (std::size_t i = 0; near != nullptr && i < near->size; ++i) {
      if (address - near->starts[i] < span_.size) return near->starts[i];
    }
    return std::nullopt;
  }

  const code_layout* layout_;
  code_span span_;
  std::optional<std::int32_t> only_pid_;
  bool is_kernel_;
  int granule_bits_;
  table<std::string, file> files_;
  table<std::int32_t, process> processes_;
  // For samples that name no process.
  table<std::uint64_t, granule> granules_;
  std::optional<std::uint64_t> newest_;
  table<std::uint64_t, std::int32_t> owners_;     // Of each copy.
  bool has_several_ = false, has_twins_ = false;  // Copies in all, and in one process.
  std::string other_build_;
  bool took_other_build_ = false;
};

}  // namespace profcore::inline v1::trace::detail
