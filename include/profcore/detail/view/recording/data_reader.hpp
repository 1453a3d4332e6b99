#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/io/relay.hpp"
#include "profcore/detail/trace/read/scan.hpp"
#include "profcore/detail/view/recording/address_tally.hpp"
#include "profcore/detail/view/recording/selection.hpp"

namespace profcore::inline v1::view::detail {

/// Adds the samples of a perf.data to a tally.
template <class = void>
class data_reader {
  using cpu_mode = trace::detail::cpu_mode;
  using data_record = trace::detail::data_record;
  using known_event = trace::detail::known_event;
  using record_type = trace::detail::record_type;
  using stored_sample = trace::detail::stored_sample;

 public:
  static constexpr bool splits_groups = true;

  /// A free thread may call `expect_kernel`, once a sample is in the kernel.
  data_reader(stack_tally<>& tally, selection<>& chosen, const trace::scan_options& options,
              function_ref<void(const code_source&)> expect_kernel)
      : expect_kernel_(expect_kernel),
        tally_(&tally),
        chosen_(&chosen),
        options_(&options),
        processes_(tally.sources),
        stacks_(tally, processes_.kernel()) {}

  /// Its errors name the file.
  result<void> read(input& in, trace::detail::data_extras extras, executor_ref threads) {
    trace::detail::data_parser parser(*this, *options_);
    result<void> parsed;
    relay_.run(threads, [&] { parsed = parser.parse(in, extras.whole, extras.threads); });
    PROFCORE_DETAIL_TRY(std::move(parsed));
    catch_up();
    PROFCORE_DETAIL_TRY(in_file(check_size(), in.name()));
    parser.warn_of_losses();
    const auto& events = parser.decoder().events;
    for (const known_event& each : events.all()) {
      tallied_event& tallied = tally_->event(each.index);
      tallied.name = events.name_of(each);
      tallied.default_name = each.default_name();
      tallied.has_copied_stacks = each.has_copied_stacks();
    }
    tally_->lost = parser.decoder().lost();
    tally_->sources.os_release = parser.os_release();
    tally_->sources.apply_identities();
    return {};
  }

  static result<bool> admits(const trace::detail::event_table<>&, const known_event&) { return true; }

  result<void> take(const stored_sample& taken, const known_event& event) {
    if (running_.space == nullptr || taken.tid != running_.tid || taken.pid != running_.pid) switch_to(taken);
    tallied_event& tallied = tally_->event(event.index);
    if (!running_.is_selected) {
      ++tallied.not_selected;
      return check_size();
    }
    const bool has_period = event.has(known_event::period) || taken.period != 0;
    tallied.has_periods |= has_period;
    const stack_tally<>::sums added{has_period ? taken.period : 1, 1};
    ++tallied.samples;
    if (is_of_guest(taken.mode) || taken.mode == cpu_mode::hypervisor) {
      catch_up();
      const char* const name = is_of_guest(taken.mode) ? "[guest]" : "[hypervisor]";
      const std::uint32_t outside[] = {tally_->number({0, tally_->sources.number(code_kind::other, name)})};
      tally_->add(tally_->path_of(event.index, outside), added);
    } else {
      batch_.add(stack_of(taken, event), processes_.kernel(), added);
    }
    if (taken.mode == cpu_mode::kernel && !std::exchange(has_kernel_, true))
      relay_.offer([this, kernel = tally_->sources.all[code_sources<>::kernel]] { expect_kernel_(kernel); });
    if (batch_.is_full()) {
      relay_.settle();
      tally_bytes_ = tally_->bytes();
      const std::size_t sample_count = batch_.samples.size(), key_bytes = batch_.keys.size();
      relay_.pass(batch_);
      batch_.reclaim(sample_count, key_bytes);
    }
    return check_size();
  }

  result<void> take(data_record& record) {
    if (is_of_guest(record.mode())) return {};
    catch_up();
    running_ = {};
    std::string id_text;
    if (record.type == record_type::map || record.type == record_type::map2) {
      const std::uint64_t generation = file_generation_in(record);
      const result<trace::mapping> mapped = mapping_in(record, id_text);
      if (!mapped) return mapped.error();
      if (mapped->is_executable) processes_.map(*mapped, generation);
    } else if (record.type == record_type::build_id) {
      const result<trace::file_identity> identity = identity_in(record, id_text);
      if (!identity) return identity.error();
      tally_->sources.identify(*identity, record.mode() == cpu_mode::kernel);
    } else if (record.type == record_type::kernel_symbol) {
      take_kernel_symbol(record.body);
    } else if (record.type == record_type::command || record.type == record_type::fork ||
               record.type == record_type::exit) {
      take_thread(record);
    }
    PROFCORE_DETAIL_TRY(record.body.status());
    return check_size();
  }

 private:
  /// The thread of the last sample.
  struct running_thread {
    std::int32_t pid = 0, tid = 0;
    const address_space* space = nullptr;
    bool is_selected = false;
  };

  static bool is_of_guest(cpu_mode mode) noexcept {
    return mode == cpu_mode::guest_kernel || mode == cpu_mode::guest_user;
  }

  /// The tally's sites and stacks, and the address spaces, are the other thread's until this is called.
  void catch_up() {
    relay_.settle();
    stacks_.work_on(batch_);
    tally_bytes_ = tally_->bytes();
  }

  result<void> check_size() const {
    memory_budget budget(options_->limits);
    if (budget.spend(tally_bytes_ + processes_.bytes())) [[likely]]
      return {};
    return budget.error({});
  }

  void switch_to(const stored_sample& taken) {
    const auto* const thread = processes_.find_thread(taken.tid);
    const std::string_view name = thread != nullptr ? thread->name
                                  : taken.tid == 0  ? "swapper"
                                                    : std::string_view();
    running_ = {taken.pid, taken.tid, &processes_.space_of(taken.pid), chosen_->admits(taken.pid, name)};
  }

  void take_thread(data_record& record) {
    using trace::detail::pid_in;
    cursor& in = record.body;
    const std::int32_t pid = pid_in(in);
    if (record.type == record_type::command) {
      const std::int32_t tid = pid_in(in);
      return processes_.name_thread(pid, tid, trace::detail::name_in(in).substr(0, 15));
    }
    const std::int32_t parent_pid = pid_in(in), tid = pid_in(in), parent_tid = pid_in(in);
    if (record.type == record_type::exit) return processes_.end_thread(tid);
    // This flag marks a fork that perf made up for a running process.
    processes_.start_thread(pid, tid, parent_pid, parent_tid, !record.has_flag(13));
  }

  void take_kernel_symbol(cursor& in) {
    constexpr std::uint16_t bpf = 1, removed = 1;
    const std::uint64_t address = in.u64("symbol address"), size = in.u32("symbol size");
    const std::uint16_t type = in.u16("symbol type"), flags = in.u16("symbol flags");
    if (!in || (flags & removed) != 0) return;
    const std::uint32_t source = tally_->sources.number(code_kind::other, type == bpf ? "[bpf]" : "[trampolines]");
    processes_.map_in_kernel(address, size, {source, tally_->label(trace::detail::name_in(in))});
  }

  /// The first frame on either side of the kernel's border is where that side was interrupted. The sample's own
  /// address is more precise.
  address_stack stack_of(const stored_sample& taken, const known_event& event) {
    const bool has_ip = event.has(known_event::ip) || taken.frames.empty();
    const bool is_in_kernel =
        !has_ip ? taken.kernel_frames != 0
                : taken.mode == cpu_mode::kernel || (taken.mode != cpu_mode::user && taken.ip >> 63 != 0);
    const std::size_t kernel_frames = taken.kernel_frames, user_frames = taken.frames.size() - kernel_frames;
    const std::size_t first_caller = is_in_kernel ? std::min<std::size_t>(kernel_frames, 1)
                                                  : kernel_frames + std::min<std::size_t>(user_frames, 1);
    address_stack stack{event.index, running_.space, has_ip ? taken.ip : taken.frames[0], is_in_kernel,
                        taken.frames.subspan(first_caller)};
    if (is_in_kernel) {
      stack.kernel_callers = kernel_frames - first_caller;
      stack.exact_callers = std::min<std::size_t>(user_frames, 1);
    }
    if (event.records_calls_only()) take_calls(taken, stack);
    return stack;
  }

  /// Under `--call-graph lbr` the user's callers are the sources of branches.
  void take_calls(const stored_sample& taken, address_stack& stack) {
    const auto kept = stack.callers.first(stack.kernel_callers + stack.exact_callers);
    calls_.assign(kept.begin(), kept.end());
    for (std::size_t i = 0; i < taken.branch_count(); ++i) calls_.push_back(taken.branch_word(i, 0));
    stack.callers = calls_;
    stack.exact_callers += taken.branch_count();
  }

  function_ref<void(const code_source&)> expect_kernel_;
  bool has_kernel_ = false;
  stack_tally<>* tally_;
  selection<>* chosen_;
  const trace::scan_options* options_;
  processes<> processes_;
  running_thread running_;
  address_tally<> stacks_;
  relay<address_batch<>, address_tally<>> relay_{stacks_};
  address_batch<> batch_;
  std::uint64_t tally_bytes_ = 0;
  std::vector<std::uint64_t> calls_;
};

}  // namespace profcore::inline v1::view::detail
