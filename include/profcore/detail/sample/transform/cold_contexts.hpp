#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/sample/transform/context_forest.hpp"
#include "profcore/detail/sample/transform/normalizer.hpp"
#include "profcore/sample/layout.hpp"

namespace profcore::inline v1::sample::detail {

/// Merges or drops cold contexts. There are many of them and few sums, so lines are joined by hash as they come,
/// and only the sums are sorted.
template <class = void>
class cold_context_reducer {
 public:
  cold_context_reducer(context_forest<>& contexts, const cold_context_options& options, normalizer<>& lists)
      : contexts_(contexts), options_(options), lists_(lists) {}

  void run() && {
    for (std::size_t i = 0; i < contexts_.homes.size(); ++i) {
      const std::uint32_t home = contexts_.homes[i];
      if (home == no_index || contexts_.samples[i].total >= options_.threshold) continue;
      function cold = contexts_.take_samples(home);
      if (options_.merge) add(home, cold);
    }
    lists_.order(sums_);
    for (function& sum : sums_) put_back(sum);
  }

 private:
  void add(std::uint32_t home, function& cold) {
    path_.assign(1, home);
    while (path_.size() < options_.kept_frames && contexts_.nodes[path_.back()].caller != no_index)
      path_.push_back(contexts_.nodes[path_.back()].caller);
    std::uint32_t shortened = no_index;
    for (std::size_t i = path_.size(); i-- > 0;)
      shortened =
          contexts_.find_or_add(shortened, contexts_.nodes[path_[i]].at, contexts_.nodes[path_[i]].function);
    const auto [place, is_new] = places_.insert({shortened, cold.checksum});
    if (is_new) {
      place = sums_.size();
      function& made = sums_.emplace_back(function{.name = cold.name, .checksum = cold.checksum});
      for (std::size_t i = path_.size(); i-- > 1;)
        made.context.push_back(
            {contexts_.functions[contexts_.nodes[path_[i]].function].name, contexts_.nodes[path_[i - 1]].at});
    }
    function& sum = sums_[place];
    for (body_line& line : std::exchange(cold.body, {})) {
      const auto [index, is_first] = lines_.insert({place, location_word(line.at)});
      if (is_first) {
        index = sum.body.size();
        sum.body.push_back({line.at});
      }
      lists_.sums.add(sum.body[index].count, line.count, sum.name);
      move_to_end(sum.body[index].targets, line.targets);
    }
    lists_.absorb(sum, cold, nullptr);
  }

  void put_back(function& sum) {
    const std::uint32_t id = contexts_.node_of(sum);
    if (contexts_.nodes[id].samples != no_index) {
      std::vector<function> both(2);
      both[0] = contexts_.take_samples(id);
      both[0].context = sum.context;
      both[1] = std::move(sum);
      lists_.order(both);
      sum = std::move(both[0]);
    } else if (options_.trim && sum.total < options_.threshold) {
      return;
    }
    sum.context.clear();
    contexts_.samples_at(id) = std::move(sum);
  }

  context_forest<>& contexts_;
  cold_context_options options_;
  normalizer<>& lists_;
  std::vector<function> sums_;
  table<word_pair, std::size_t> places_, lines_;  // In `sums_` by node and checksum, and in the body of one.
  std::vector<std::uint32_t> path_;
};

}  // namespace profcore::inline v1::sample::detail
