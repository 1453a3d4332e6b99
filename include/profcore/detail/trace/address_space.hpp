#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "profcore/detail/base/sort.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/trace/script_fields.hpp"
#include "profcore/trace/symbolizer.hpp"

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
  std::uint64_t start = 0;  // The run-time address of the span's base.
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

  void operator()(const mapping& mapped) {
    if (!mapped.is_executable) return;
    std::string_view path = mapped.path;
    if (path.ends_with(" (deleted)")) path.remove_suffix(10);
    const bool is_kernel_image = path.starts_with(kernel_name);
    const std::string_view name = is_kernel_image ? kernel_name : path.substr(path.rfind('/') + 1);
    file& known = files_[std::string(is_kernel_image ? kernel_name : path)];
    known.is_mapped = true;
    known.is_program =
        path.starts_with('/') && !path.starts_with("//") && name.find(".so") == name.npos && !name.ends_with(".ko");
    const bool is_ours = recognize(known, name, mapped.build_id);
    if (is_kernel_) {
      if (is_ours && is_kernel_image) remember(kernel_start(mapped, path.substr(kernel_name.size())));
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
      if (!is_kernel_) return {known->has_binary ? placement::mapped : placement::absent, known->start};
    }
    if (!newest_) return {is_kernel_ || !other_build_.empty() ? placement::absent : placement::assumed, span_.base};
    if (has_several_) {
      for (const branch<IntPtrT>& each : taken.branches) {
        if (const std::optional<std::uint64_t> start = copy_holding(each.to)) return {placement::mapped, *start};
        if (const std::optional<std::uint64_t> start = copy_holding(each.from)) return {placement::mapped, *start};
      }
    }
    return {placement::mapped, has_several_ ? copy_holding(taken.ip).value_or(*newest_) : *newest_};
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
    std::string list;
    std::size_t count = 0;
    for (const bool programs : {true, false}) {
      for (const std::uint32_t i : sorted_order(
               files_.size(), [&](auto a, auto b) { return files_.begin()[a].key < files_.begin()[b].key; })) {
        const auto& [path, known] = files_.begin()[i];
        if (!known.is_mapped || known.is_program != programs || ++count > most) continue;
        list += count == 1 ? "the trace maps " : ", ";
        append_printable(list, path);
      }
    }
    if (count == 0) return "the trace has no mappings: print it with 'perf script --show-mmap-events'";
    return count > most ? concat({list, " and ", count - most, " more"}) : list;
  }

 private:
  static constexpr std::string_view kernel_name = "[kernel.kallsyms]";

  struct file {
    std::string build_id;
    bool is_mapped = false, is_program = false, was_taken_by_name = false;
  };
  struct process {
    std::uint64_t start = 0;
    bool has_binary = false;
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

  bool recognize(file& known, std::string_view name, std::string_view build_id) {
    const bool has_our_name = name == (is_kernel_ ? kernel_name : layout_->name);
    if (build_id.empty()) build_id = known.build_id;
    if (build_id.empty() || layout_->build_id.empty()) return known.was_taken_by_name = has_our_name;
    if (has_our_name && !is_our_build(build_id)) other_build_ = build_id;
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
      const std::uint64_t first = mapped.offset > segment.offset ? mapped.offset : segment.offset;
      const std::uint64_t last = end < segment_end ? end : segment_end;
      if (last <= first || last - first <= most) continue;
      most = last - first;
      start = mapped.address - mapped.offset + segment.offset - segment.address + span_.base;
    }
    return start;
  }

  /// A process that is seen to load only libraries may have got the binary through a fork that the trace omits.
  void map_in_process(const mapping& mapped, std::optional<std::uint64_t> start, bool is_program) {
    process* const known = start || is_program ? &processes_[mapped.pid] : processes_.find(mapped.pid);
    if (start) {
      *known = {*start, true};
      if (!only_pid_ || *only_pid_ == mapped.pid) remember(*start);
    } else if (known != nullptr && known->has_binary) {
      const std::uint64_t code = known->start + (layout_->segments[0].address - span_.base);
      known->has_binary = code - mapped.address >= mapped.size;
    }
  }

  void remember(std::uint64_t start) {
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
  bool has_several_ = false;
  std::string other_build_;
  bool took_other_build_ = false;
};

}  // namespace profcore::inline v1::trace::detail
