#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "profcore/detail/instr/merge/split_paths.hpp"
#include "profcore/detail/io/share_out.hpp"
#include "profcore/instr/order.hpp"

namespace profcore::inline v1::instr {
namespace detail {

inline constexpr std::size_t stages_a_run = 8;

struct staged_function {
  std::uint64_t hash = 0;
  std::size_t begin = 0, end = 0;  // In `staged_runs::first_calls`.
  double urgency = 0, score = 0;
  bool is_in_back = false;
};

/// The traces, cut into stages and listed by function.
template <class = void>
struct staged_runs {
  explicit staged_runs(std::span<const temporal_trace> traces) {
    table<std::uint64_t, std::uint64_t> numbers;
    std::vector<std::uint32_t> calls;
    for (const temporal_trace& trace : traces) {
      for (const std::uint64_t function : trace.functions) {
        const auto [number, is_new] = numbers.insert(function);
        if (is_new) {
          number = functions.size();
          functions.push_back({function});
        }
        calls.push_back(static_cast<std::uint32_t>(number));
        ++functions[calls.back()].end;
      }
    }
    std::size_t start = 0;
    for (staged_function& each : functions) {
      each.begin = start;
      start += std::exchange(each.end, each.begin);
    }
    first_calls.resize(calls.size());
    auto call = calls.begin();
    for (const temporal_trace& trace : traces) {
      const std::size_t length = trace.functions.size(), first_stage = stages_a_run * stage_costs.size();
      stage_costs.push_back(static_cast<double>(trace.weight) * static_cast<double>(length));
      for (std::size_t time = 0; time < length; ++time) {
        staged_function& each = functions[*call++];
        if (each.end != each.begin && first_calls[each.end - 1] >= first_stage) continue;
        first_calls[each.end++] = static_cast<std::uint32_t>(first_stage + time * stages_a_run / length);
        each.urgency += static_cast<double>(trace.weight) * static_cast<double>(length - time);
      }
    }
    for (std::size_t count = 0; count <= functions.size(); ++count)
      root_steps.push_back(std::sqrt(static_cast<double>(count + 1)) - std::sqrt(static_cast<double>(count)));
  }

  std::vector<staged_function> functions;
  std::vector<std::uint32_t> first_calls;  // The stage of each function's first call in each run that has one.
  std::vector<double> stage_costs, root_steps;
};

/// A page costs a stage in full if the run has by then called any one of its
/// functions, so that had best be true of all of them or of none. The functions are halved again and again, at the
/// edge of a page. A half is taken to cost each stage the square root of its share of called functions, which also
/// favours all or none, and a few rounds move each function to the half where it adds less. Neighbouring pages are
/// then alike too, so the order stays good when functions are larger or smaller than was assumed.
template <class = void>
class function_halver {
 public:
  using group = std::span<staged_function>;

  explicit function_halver(const staged_runs<>& runs) : runs_(runs) {}

  static std::size_t size_of_front(group all) noexcept {
    const std::size_t pages = (all.size() - 1) / functions_a_page + 1;
    return (pages + 1) / 2 * functions_a_page;
  }

  /// Halves a group of several pages, and sorts that of one.
  void arrange(group all) {
    if (all.size() <= functions_a_page) {
      for (staged_function& each : all) each.score = each.urgency;
      return std::sort(all.begin(), all.end(), scores_higher);
    }
    const group front = all.first(size_of_front(all)), back = all.subspan(front.size());
    in_all_.assign(stages_a_run * runs_.stage_costs.size(), 0);
    in_back_ = in_all_;
    for (staged_function& each : all) {
      each.is_in_back = false;
      for (const std::uint32_t stage : stages_of(each)) ++in_all_[stage];
    }
    for (std::size_t round = 0;; ++round) {
      round == 0 ? score_by_widest_runs(all) : score_by_halves(front, back);
      std::nth_element(all.begin(), all.begin() + std::ssize(front), all.end(),
                       [](const staged_function& a, const staged_function& b) { return scores_higher(a, b); });
      // Halves that stay as they are would score the same again.
      if (round == rounds || !count_moves(front, back)) return;
    }
  }

 private:
  static constexpr std::size_t rounds = 6;

  std::span<const std::uint32_t> stages_of(const staged_function& each) const noexcept {
    return std::span(runs_.first_calls).subspan(each.begin, each.end - each.begin);
  }

  static bool scores_higher(const staged_function& a, const staged_function& b) noexcept {
    return a.score != b.score ? a.score > b.score : a.hash < b.hash;
  }

  /// Brings `in_back_` up to date, and returns whether any function has changed sides.
  bool count_moves(group front, group back) {
    bool has_moved = false;
    for (staged_function& each : front) {
      if (!std::exchange(each.is_in_back, false)) continue;
      for (const std::uint32_t stage : stages_of(each)) --in_back_[stage];
    }
    for (staged_function& each : back) {
      if (std::exchange(each.is_in_back, true)) continue;
      for (const std::uint32_t stage : stages_of(each)) ++in_back_[stage];
      has_moved = true;
    }
    return has_moved;
  }

  void score(group some, const std::vector<double>& gains) const {
    for (staged_function& each : some) {
      double sum = 0;
      for (const std::uint32_t stage : stages_of(each)) sum += gains[stage];
      each.score = sum;
    }
  }

  /// The first split is by the run that divides the group most evenly. The next such runs break ties.
  void score_by_widest_runs(group all) {
    std::vector<double> spreads(runs_.stage_costs.size());
    for (std::size_t run = 0; run < spreads.size(); ++run) {
      for (std::size_t i = 0, called = 0; i < stages_a_run; ++i) {
        called += in_all_[run * stages_a_run + i];
        spreads[run] +=
            runs_.stage_costs[run] * static_cast<double>(called) * static_cast<double>(all.size() - called);
      }
    }
    front_gains_.assign(in_all_.size(), 0);
    for (const std::size_t unit : {4096U, 256U, 16U, 1U}) {
      const auto widest = std::max_element(spreads.begin(), spreads.end());
      const auto first = static_cast<std::size_t>(widest - spreads.begin()) * stages_a_run;
      for (std::size_t i = 0; i < stages_a_run; ++i)
        front_gains_[first + i] += static_cast<double>(unit * (stages_a_run - i));
      *widest = -1;
    }
    score(all, front_gains_);
  }

  /// A function scores by how much less it adds to the front than to the back, in its first stage of each run and
  /// the later ones. It is taken out of its own half first, or it would always look at home there.
  void score_by_halves(group front, group back) {
    back_gains_.resize(in_all_.size());
    const double to_front = 1 / runs_.root_steps[front.size()], to_back = 1 / runs_.root_steps[back.size()];
    const auto less_one = [](std::size_t called) { return called != 0 ? called - 1 : 0; };
    for (std::size_t run = 0; run < runs_.stage_costs.size(); ++run) {
      const std::size_t first = run * stages_a_run, last = first + stages_a_run - 1;
      for (std::size_t i = first, ahead = 0, behind = 0; i <= last; ++i) {
        ahead += in_all_[i] - in_back_[i];
        behind += in_back_[i];
        front_gains_[i] = runs_.stage_costs[run] *
                          (to_back * runs_.root_steps[behind] - to_front * runs_.root_steps[less_one(ahead)]);
        back_gains_[i] = runs_.stage_costs[run] *
                         (to_back * runs_.root_steps[less_one(behind)] - to_front * runs_.root_steps[ahead]);
      }
      for (std::size_t i = last; i > first; --i) {
        front_gains_[i - 1] += front_gains_[i];
        back_gains_[i - 1] += back_gains_[i];
      }
    }
    score(front, front_gains_);
    score(back, back_gains_);
  }

  const staged_runs<>& runs_;
  std::vector<double> front_gains_, back_gains_;
  std::vector<std::uint32_t> in_all_, in_back_;  // For each stage, how many functions are first called in it.
};

PROFCORE_DEFINITION std::vector<std::uint64_t> order_on(std::span<const temporal_trace> traces,
                                                        executor_ref threads) {
  using group = function_halver<>::group;
  staged_runs<> runs(traces);
  for (std::vector<group> level = {runs.functions}, next; !level.empty(); level = std::exchange(next, {})) {
    share_out(threads, level.size(), [&](std::size_t i) { function_halver<>(runs).arrange(level[i]); });
    for (const group all : level) {
      if (all.size() <= functions_a_page) continue;
      const std::size_t front = function_halver<>::size_of_front(all);
      next.insert(next.end(), {all.first(front), all.subspan(front)});
    }
  }
  std::vector<std::uint64_t> hashes;
  for (const staged_function& each : runs.functions) hashes.push_back(each.hash);
  return hashes;
}

}  // namespace detail

PROFCORE_DEFINITION std::uint64_t page_fault_area(std::span<const std::uint64_t> order,
                                                  std::span<const temporal_trace> traces) {
  detail::table<std::uint64_t, std::uint64_t> page_of;
  for (std::size_t i = 0; i < order.size(); ++i) page_of[order[i]] = i / functions_a_page;
  std::vector<const temporal_trace*> last_user(order.size() / functions_a_page + 1);
  std::uint64_t area = 0;
  for (const temporal_trace& trace : traces) {
    std::uint64_t touched = 0;
    for (const std::uint64_t function : trace.functions) {
      const std::uint64_t* const page = page_of.find(function);
      if (page == nullptr) continue;
      if (std::exchange(last_user[detail::to_size(*page)], &trace) != &trace) ++touched;
      area += touched;
    }
  }
  return area;
}

PROFCORE_DEFINITION result<std::string> to_order_file(std::span<const std::uint64_t> order,
                                                      const name_table& names) {
  std::string lines;
  for (const std::uint64_t function : order) {
    std::string_view name = names[function];
    if (name.empty()) {
      return detail::fail(errc::data_loss, {"a trace has a function without a record, ", detail::hex{function},
                                            "; merge the profile again without leaving functions out"});
    }
    if (name.find_first_of("\r\n") != std::string_view::npos)
      return detail::fail(errc::data_loss, {"an order file cannot hold the name ", detail::quoted{name}});
    if (const std::string_view file = detail::source_file_of(name); !file.empty()) {
      lines += detail::concat({"# ", file, "\n"});
      name.remove_prefix(file.size() + 1);
    }
    lines.append(name).append("\n");
  }
  return lines;
}

}  // namespace profcore::inline v1::instr
