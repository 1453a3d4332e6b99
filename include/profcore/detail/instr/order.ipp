#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "profcore/detail/instr/merge/split_paths.hpp"
#include "profcore/instr/order.hpp"

namespace profcore::inline v1::instr {
namespace detail {

/// Each run is cut into stages. A page costs a stage in full if the run has by then called any one of its
/// functions, so that had best be true of all of them or of none. The functions are halved again and again, at the
/// edge of a page. A half is taken to cost each stage the square root of its share of called functions, which also
/// favours all or none, and a few rounds move each function to the half where it adds less. Neighbouring pages are
/// then alike too, so the order stays good when functions are larger or smaller than was assumed.
template <class = void>
class function_clusters {
 public:
  explicit function_clusters(std::span<const temporal_trace> traces) {
    table<std::uint64_t, std::uint64_t> numbers;
    std::vector<std::uint32_t> calls;
    for (const temporal_trace& trace : traces) {
      for (const std::uint64_t function : trace.functions) {
        const auto [number, is_new] = numbers.insert(function);
        if (is_new) {
          number = functions_.size();
          functions_.push_back({function});
        }
        calls.push_back(static_cast<std::uint32_t>(number));
        ++functions_[calls.back()].end;
      }
    }
    std::size_t start = 0;
    for (member& each : functions_) {
      each.begin = start;
      start += std::exchange(each.end, each.begin);
    }
    first_calls_.resize(calls.size());
    auto call = calls.begin();
    for (const temporal_trace& trace : traces) {
      const std::size_t length = trace.functions.size(), first_stage = stages_a_run * stage_costs_.size();
      stage_costs_.push_back(static_cast<double>(trace.weight) * static_cast<double>(length));
      for (std::size_t time = 0; time < length; ++time) {
        member& each = functions_[*call++];
        if (each.end != each.begin && first_calls_[each.end - 1] >= first_stage) continue;
        first_calls_[each.end++] = static_cast<std::uint32_t>(first_stage + time * stages_a_run / length);
        each.urgency += static_cast<double>(trace.weight) * static_cast<double>(length - time);
      }
    }
    for (std::size_t count = 0; count <= functions_.size(); ++count)
      root_steps_.push_back(std::sqrt(static_cast<double>(count + 1)) - std::sqrt(static_cast<double>(count)));
  }

  std::vector<std::uint64_t> order() {
    arrange(functions_);
    std::vector<std::uint64_t> hashes;
    hashes.reserve(functions_.size());
    for (const member& each : functions_) hashes.push_back(each.hash);
    return hashes;
  }

 private:
  static constexpr std::size_t stages_a_run = 8, rounds = 6;

  struct member {
    std::uint64_t hash = 0;
    std::size_t begin = 0, end = 0;  // In `first_calls_`.
    double urgency = 0, score = 0;
  };
  using group = std::span<member>;
  using tally = std::vector<std::uint32_t>;  // For each stage, how many of a group are first called in it.

  std::span<const std::uint32_t> stages_of(const member& each) const noexcept {
    return std::span(first_calls_).subspan(each.begin, each.end - each.begin);
  }

  static bool scores_higher(const member& a, const member& b) noexcept {
    return a.score != b.score ? a.score > b.score : a.hash < b.hash;
  }

  void count(group some, tally& called) const {
    called.assign(stages_a_run * stage_costs_.size(), 0);
    for (const member& each : some) {
      for (const std::uint32_t stage : stages_of(each)) ++called[stage];
    }
  }

  void score(group some, const std::vector<double>& gains) const {
    for (member& each : some) {
      double sum = 0;
      for (const std::uint32_t stage : stages_of(each)) sum += gains[stage];
      each.score = sum;
    }
  }

  /// The first split is by the run that divides the group most evenly. The next such runs break ties.
  void score_by_widest_runs(group all) {
    std::vector<double> spreads(stage_costs_.size());
    for (std::size_t run = 0; run < spreads.size(); ++run) {
      for (std::size_t i = 0, called = 0; i < stages_a_run; ++i) {
        called += in_all_[run * stages_a_run + i];
        spreads[run] += stage_costs_[run] * static_cast<double>(called) * static_cast<double>(all.size() - called);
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
    count(back, in_back_);
    back_gains_.resize(in_all_.size());
    const double to_front = 1 / root_steps_[front.size()], to_back = 1 / root_steps_[back.size()];
    const auto less_one = [](std::size_t called) { return called != 0 ? called - 1 : 0; };
    for (std::size_t run = 0; run < stage_costs_.size(); ++run) {
      const std::size_t first = run * stages_a_run, last = first + stages_a_run - 1;
      for (std::size_t i = first, ahead = 0, behind = 0; i <= last; ++i) {
        ahead += in_all_[i] - in_back_[i];
        behind += in_back_[i];
        front_gains_[i] =
            stage_costs_[run] * (to_back * root_steps_[behind] - to_front * root_steps_[less_one(ahead)]);
        back_gains_[i] =
            stage_costs_[run] * (to_back * root_steps_[less_one(behind)] - to_front * root_steps_[ahead]);
      }
      for (std::size_t i = last; i > first; --i) {
        front_gains_[i - 1] += front_gains_[i];
        back_gains_[i - 1] += back_gains_[i];
      }
    }
    score(front, front_gains_);
    score(back, back_gains_);
  }

  void arrange(group all) {
    if (all.size() <= functions_a_page) {
      for (member& each : all) each.score = each.urgency;
      return std::sort(all.begin(), all.end(), scores_higher);
    }
    const std::size_t pages = (all.size() - 1) / functions_a_page + 1;
    const group front = all.first((pages + 1) / 2 * functions_a_page), back = all.subspan(front.size());
    count(all, in_all_);
    for (std::size_t round = 0; round <= rounds; ++round) {
      round == 0 ? score_by_widest_runs(all) : score_by_halves(front, back);
      std::nth_element(all.begin(), all.begin() + std::ssize(front), all.end(),
                       [](const member& a, const member& b) { return scores_higher(a, b); });
    }
    arrange(front);
    arrange(back);
  }

  std::vector<member> functions_;
  std::vector<std::uint32_t> first_calls_;  // The stage of each function's first call in each run that has one.
  std::vector<double> stage_costs_, root_steps_, front_gains_, back_gains_;
  tally in_all_, in_back_;
};

}  // namespace detail

PROFCORE_DEFINITION std::vector<std::uint64_t> order_functions(std::span<const temporal_trace> traces) {
  return detail::function_clusters<>(traces).order();
}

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
