#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/trace/script/fields.hpp"
#include "profcore/trace/compactor.hpp"

namespace profcore::inline v1::trace::detail {

template <class = void>
class script_writer {
 public:
  script_writer(sink_ref to, std::size_t memory_bytes) : out_(to), room_(memory_bytes) {}

  template <address_width IntPtrT>
  result<void> operator()(const branch_sample<IntPtrT>& taken) {
    key_.clear();
    key_.put_u32(static_cast<std::uint32_t>(taken.pid));
    key_.put_uleb(taken.frames.size());
    key_.put(static_cast<char>(!taken.frames.empty() && !taken.frames_may_be_offsets));
    key_.put_uleb(taken.leaf_file.size());
    key_.put(taken.leaf_file);
    for (const IntPtrT frame : taken.frames) key_.put_u64(frame);
    if (taken.frames.empty()) key_.put_u64(taken.ip);
    for (const branch<IntPtrT>& each : taken.branches) {
      key_.put_u64(each.from);
      key_.put_u64(each.to);
      key_.put(each.mispredicted ? 'M' : 'P');
    }
    const std::uint32_t id = samples_.intern(key_.text());
    if (id == weights_.size()) {
      weights_.push_back(0);
      held_ += key_.size() + 64;
    }
    weights_[id] = saturating_add(weights_[id], taken.weight);
    return held_ > room_ ? put_samples() : result<void>{};
  }

  result<void> operator()(const mapping& mapped) {
    if (!mapped.is_executable) return {};
    PROFCORE_DETAIL_TRY(put_samples());
    const std::string* const listed = build_ids_.find(std::string(mapped.path));
    const std::string_view id = mapped.build_id.empty() && listed != nullptr ? *listed : mapped.build_id;
    out_.put(concat({"PERF_RECORD_MMAP2 ", mapped.pid, "/", mapped.pid != no_pid ? mapped.pid : 0, ": [",
                     hex{mapped.address}, "(", hex{mapped.size}, ") @ ", hex{mapped.offset}, " "}));
    const bool has_id = !id.empty() && id.find_first_not_of("0123456789abcdef") == id.npos;
    out_.put(has_id ? concat({"<", id, ">"}) : "00:00 0 0");
    out_.put("]: r-xp ");
    for (const char c : mapped.path) out_.put(static_cast<unsigned char>(c) < ' ' ? '?' : c);
    out_.put(mapped.path.ends_with(' ') ? "?\n" : "\n");
    return out_.spill();
  }

  result<void> operator()(const process_start& started) {
    PROFCORE_DETAIL_TRY(put_samples());
    const auto [pid, parent] = started;
    out_.put(parent == no_pid ? concat({"PERF_RECORD_COMM exec: :", pid, "/", pid, "\n"})
                              : concat({"PERF_RECORD_FORK(", pid, ":", pid, "):(", parent, ":", parent, ")\n"}));
    return out_.spill();
  }

  void operator()(const file_identity& identity) { build_ids_[std::string(identity.path)] = identity.build_id; }

  /// Writes what is still held.
  result<void> finish() {
    PROFCORE_DETAIL_TRY(put_samples());
    return out_.flush();
  }

 private:
  result<void> put_samples() {
    if (weights_.empty()) return {};
    for (std::uint32_t id = 0; id < samples_.size(); ++id) {
      out_.put_decimal(weights_[id]);
      out_.put('\n');
      put_sample(cursor(as_bytes(samples_[id])));
      PROFCORE_DETAIL_TRY(out_.spill());
    }
    samples_ = {};
    weights_.clear();
    held_ = 0;
    return {};
  }

  void put_padded(char indent, std::uint64_t address) {
    out_.put(indent);
    out_.put_repeated(' ', static_cast<std::size_t>(std::countl_zero(address | 1) / 4));
    out_.put_hex(address);
  }

  /// llvm-profgen cannot read a process id before the branches, but passes over any flags after them.
  void put_sample(cursor key) {
    const auto pid = static_cast<std::int32_t>(key.u32("process"));
    const std::uint64_t frames = key.uleb("frame count");
    const bool are_absolute = key.u8("form of the frames") != 0;
    const std::string_view leaf_file = key.text(key.uleb("file"), "file");
    const bool has_branches = key.remaining() > 8 * (frames != 0 ? frames : 1);
    if (pid >= 0 && !has_branches) out_.put(concat({" ", pid, "/", pid, frames != 0 ? "\n" : ""}));
    if (frames == 0) put_padded(' ', key.u64("ip"));
    for (std::uint64_t i = 0; i < frames; ++i) {
      put_padded('\t', key.u64("frame"));
      if (i == 0 && !leaf_file.empty()) out_.put(concat({" (", leaf_file, ")"}));
      out_.put('\n');
    }
    while (!key.at_end()) {
      out_.put(" 0x");
      out_.put_hex(key.u64("source"));
      out_.put("/0x");
      out_.put_hex(key.u64("target"));
      out_.put('/');
      out_.put(key.text(1, "prediction"));
    }
    if (are_absolute && has_branches) out_.put(absolute_flag);
    if (pid >= 0 && has_branches) out_.put(concat({pid_flag, pid}));
    out_.put('\n');
  }

  output out_;
  byte_buffer key_;
  string_pool samples_;
  std::vector<std::uint64_t> weights_;
  table<std::string, std::string> build_ids_;
  std::size_t room_, held_ = 0;
};

struct compaction::state : script_writer<> {
  using script_writer::script_writer;
};

PROFCORE_DEFINITION compaction::compaction(sink_ref to, std::size_t memory_bytes)
    : state_(make_owned<state>(to, memory_bytes)) {}
PROFCORE_DEFINITION result<void> compaction::take(const branch_sample<std::uint32_t>& taken) {
  return (*state_)(taken);
}
PROFCORE_DEFINITION result<void> compaction::take(const branch_sample<std::uint64_t>& taken) {
  return (*state_)(taken);
}
PROFCORE_DEFINITION event_sink_ref compaction::events() { return event_sink_ref(state_.get()); }
PROFCORE_DEFINITION result<void> compaction::finish() { return state_->finish(); }

}  // namespace profcore::inline v1::trace::detail
