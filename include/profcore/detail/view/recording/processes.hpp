#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "profcore/detail/base/range_map.hpp"
#include "profcore/detail/view/recording/stack_tally.hpp"

namespace profcore::inline v1::view::detail {

struct mapped_code {
  std::uint32_t source = 0, label = no_index;
  std::uint64_t bias = 0;  ///< What turns an address into the number of its site.

  site site_at(std::uint64_t address) const noexcept { return {address + bias, source, label}; }
};

struct address_space {
  range_map<mapped_code> code;
  std::uint64_t version = 0;  ///< Two that have the same map the same.
};

/// Follows the threads of a recording, and what their processes map. The kernel does not record `munmap`, and as in
/// perf an `exec` takes nothing away: samples within it still have the old program's frames.
template <class = void>
class processes {
 public:
  struct thread {
    std::int32_t pid = trace::no_pid;
    std::string name;
    std::uint64_t birth = 0;  // Tells it from a later thread with its id.
  };

  explicit processes(code_sources<>& sources) : sources_(&sources) {}

  const address_space& kernel() const noexcept { return kernel_; }

  /// It stays valid until a thread is named, started or ended.
  const address_space& space_of(std::int32_t pid) { return processes_[pid].space; }
  const thread* find_thread(std::int32_t tid) const {
    const auto found = threads_.find(tid);
    return found != threads_.end() ? &found->second : nullptr;
  }

  mapped_code map(const trace::mapping& mapped, std::uint64_t generation = 0) {
    const std::uint32_t index = sources_->of_mapping(mapped, generation);
    const code_source& source = sources_->all[index];
    const bool has_offsets = source.kind == code_kind::file || source.kind == code_kind::vdso;
    const mapped_code code{index, no_index, has_offsets ? mapped.offset - mapped.address : 0};
    // Old releases of perf map the kernel from 0, and give its true start as the offset.
    const std::uint64_t start = index == sources_->kernel && mapped.address == 0 ? mapped.offset : mapped.address;
    if (start != 0 || index != sources_->kernel) {
      assign(source.is_in_kernel() ? kernel_ : processes_[mapped.pid].space, start,
             saturating_add(mapped.address, mapped.size), code);
    }
    return code;
  }

  /// Code that the kernel has made, such as a BPF program.
  void map_in_kernel(std::uint64_t address, std::uint64_t size, const mapped_code& code) {
    assign(kernel_, address, saturating_add(address, size), code);
  }

  void name_thread(std::int32_t pid, std::int32_t tid, std::string_view name) { enter(pid, tid).name = name; }

  /// A new process has its parent's mappings, unless it was running before the recording began.
  void start_thread(std::int32_t pid, std::int32_t tid, std::int32_t parent_pid, std::int32_t parent_tid,
                    bool inherits) {
    const thread* const parent = find_thread(parent_tid);
    std::string name = parent != nullptr ? parent->name : std::string();
    thread& child = enter(pid, tid);
    child.name = std::move(name);
    child.birth = ++clock_;
    if (pid == parent_pid || !inherits) return;
    address_space& space = processes_[pid].space;
    ranges_ -= space.code.size();
    space = space_of(parent_pid);
    ranges_ += space.code.size();
  }

  /// A thread is still sampled after this record, on its way out. So it is forgotten only after many others.
  void end_thread(std::int32_t tid) {
    constexpr std::size_t remembered = 4096;
    if (const thread* const ending = find_thread(tid)) ended_.push_back({tid, ending->birth});
    if (ended_.size() <= remembered) return;
    const auto oldest = threads_.find(ended_.front().first);
    if (oldest != threads_.end() && oldest->second.birth == ended_.front().second) {
      leave(oldest->second.pid);
      threads_.erase(oldest);
    }
    ended_.pop_front();
  }

  /// About how much memory it takes.
  std::uint64_t bytes() const noexcept { return 80 * ranges_ + 128 * (threads_.size() + processes_.size()); }

 private:
  struct process {
    address_space space;
    std::size_t threads = 0;
  };

  void assign(address_space& space, std::uint64_t begin, std::uint64_t end, const mapped_code& code) {
    ranges_ -= space.code.size();
    space.code.assign(begin, end, code);
    space.version = ++clock_;
    ranges_ += space.code.size();
  }

  thread& enter(std::int32_t pid, std::int32_t tid) {
    const auto [place, is_new] = threads_.try_emplace(tid);
    thread& entered = place->second;
    if (!is_new && entered.pid == pid) return entered;
    if (!is_new) leave(entered.pid);
    ++processes_[pid].threads;
    return entered = {pid, {}, ++clock_};
  }

  void leave(std::int32_t pid) {
    const auto owner = processes_.find(pid);
    if (--owner->second.threads != 0) return;
    ranges_ -= owner->second.space.code.size();
    processes_.erase(owner);
  }

  code_sources<>* sources_;
  address_space kernel_{{}, 1};
  // These lose entries, which a `table` cannot.
  std::unordered_map<std::int32_t, process> processes_;
  std::unordered_map<std::int32_t, thread> threads_;
  std::deque<std::pair<std::int32_t, std::uint64_t>> ended_;  // Each thread's id and birth.
  std::uint64_t clock_ = 1, ranges_ = 0;
};

}  // namespace profcore::inline v1::view::detail
