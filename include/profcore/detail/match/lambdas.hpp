// Lambdas are named by their place in the source, so one that is added renames those below it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "profcore/detail/match/alignment.hpp"
#include "profcore/detail/match/name.hpp"
#include "profcore/detail/match/pairing.hpp"

namespace profcore::inline v1::detail::match {

/// The name of a lambda's function, or of one that is instantiated with lambdas.
template <class = void>
struct numbered_name {
  numbered_name(const function_view& of, std::uint32_t index, const demangler& demangle) : function(index) {
    const std::string_view symbol = of.bare_name();
    if (symbol.find("$_") == std::string_view::npos && symbol.find("Ul") == std::string_view::npos) return;
    const std::string_view unique = symbol.substr(std::min(symbol.find(unique_name_suffix), symbol.size()));
    const std::uint64_t file = mix(mix(0, of.name.substr(0, of.name.find(symbol))), unique);
    read(readable_name(stem_of(symbol), demangle), file);
  }

  std::uint32_t function;
  std::uint64_t pattern = 0;  ///< Of the name without the numbers.
  std::vector<std::uint64_t> numbers;
  std::vector<std::uint64_t> lambdas;  ///< For each number, a key of that lambda's file and qualified name.
  std::uint64_t series = 0;            ///< The last of those keys, without its number.

 private:
  /// The numbers are in `$_0` and `{lambda(int)#1}`.
  void read(std::string_view text, std::uint64_t file) {
    std::vector<std::size_t> starts{0};  // Of the qualified name at hand, in each open bracket.
    for (std::size_t at = 0; at < text.size();) {
      const char c = text[at++];
      pattern = mix(pattern, std::uint64_t{static_cast<unsigned char>(c)});
      if (c == '<' || c == '(' || c == '{') starts.push_back(at);
      if ((c == '>' || c == ')' || c == '}') && starts.size() > 1) starts.pop_back();
      if (c == ' ' && !text.substr(at).starts_with("const::")) starts.back() = at;
      const bool is_braced = c == '#' && starts.size() > 1;
      if (!is_braced && !text.substr(0, at).ends_with("$_")) continue;
      const std::size_t start = starts[starts.size() - (is_braced ? 2 : 1)];
      constexpr std::size_t longest_key = 1024;
      series = mix(file, text.substr(0, at).substr(std::max(start, at - std::min(at, longest_key))));
      std::uint64_t& number = numbers.emplace_back();
      for (; at < text.size() && is_digit(text[at]); ++at) number = number * 10 + digit_value(text[at]);
      lambdas.push_back(mix(series, number));
    }
  }
};

/// Finds each lambda's new number by the bodies of the functions that name it, and pairs all those functions.
template <class = void>
class lambda_matcher {
 public:
  lambda_matcher(pairing<>& pairs, const demangler& demangle)
      : pairs_(pairs), olds_(names_of(pairs.before, demangle)) {
    if (!olds_.empty()) news_ = names_of(pairs.after, demangle);
  }

  void run() {
    elect(gather_votes());
    if (pairs_.before.parts_of && pairs_.after.parts_of) elect(align_edited());
    inverted_index<std::uint64_t> by_name;
    for (std::uint32_t i = 0; i < news_.size(); ++i) by_name.add(key_of(news_[i], {}), i);
    for (const numbered_name<>& before : olds_) {
      const index_span found = by_name[key_of(before, successors_)];
      if (found.size() != 1) continue;
      const numbered_name<>& after = news_[found[0]];
      if (before.numbers != after.numbers && pairs_.are_free(before.function, after.function))
        pairs_.pair(before.function, after.function, stage::hash, "the body of its lambda has another number");
    }
  }

 private:
  using name_list = std::vector<numbered_name<>>;

  /// In the order of their numbers.
  static name_list names_of(const build<>& side, const demangler& demangle) {
    name_list names;
    for (const std::uint32_t i : side.free_functions()) {
      if (names.emplace_back(side[i], i, demangle).numbers.empty()) names.pop_back();
    }
    std::ranges::stable_sort(names, [](const numbered_name<>& a, const numbered_name<>& b) {
      return std::tie(a.numbers, a.lambdas) < std::tie(b.numbers, b.lambdas);
    });
    return names;
  }

  static std::uint64_t key_of(const numbered_name<>& name, const table<std::uint64_t, std::uint64_t>& successors) {
    std::uint64_t key = name.pattern;
    for (const std::uint64_t lambda : name.lambdas) {
      const std::uint64_t* const successor = successors.find(lambda);
      key = mix(key, successor != nullptr ? *successor : lambda);
    }
    return key;
  }

  static inverted_index<std::uint64_t> by_body(const name_list& names, const build<>& side) {
    inverted_index<std::uint64_t> groups;
    for (std::uint32_t i = 0; i < names.size(); ++i) {
      if (const std::uint64_t body = side[names[i].function].body; body != 0)
        groups.add(mix(names[i].pattern, body), i);
    }
    return groups;
  }

  /// By old and new lambda. Functions that differ only in their numbers are taken in order, and prove less.
  table<word_pair, double> gather_votes() const {
    table<word_pair, double> votes;
    const inverted_index<std::uint64_t> olds = by_body(olds_, pairs_.before), news = by_body(news_, pairs_.after);
    for (const auto& group : olds) {
      const index_span others = news[group.key];
      for (std::size_t i = 0; others.size() == group.value.size() && i < others.size(); ++i) {
        const numbered_name<>&before = olds_[group.value[i]], &after = news_[others[i]];
        for (std::size_t j = 0; j < std::min(before.lambdas.size(), after.lambdas.size()); ++j) {
          double& vote = votes[{before.lambdas[j], after.lambdas[j]}];
          vote = std::max(vote, (before.numbers[j] == after.numbers[j] ? 1.1 : 1) / size_of(others));
        }
      }
    }
    return votes;
  }

  /// By old and new lambda, among those that are left. Two are as alike as the least alike of the functions that
  /// name them, since many templates have the same code for any lambda.
  table<word_pair, double> likenesses() const {
    constexpr double of_unknown_body = 0.5;
    constexpr std::size_t most_pairs = 1024;  // For one pattern, which keeps the work linear.
    inverted_index<std::uint64_t> olds, news;
    for (std::uint32_t i = 0; i < olds_.size(); ++i) {
      if (successors_.find(olds_[i].lambdas.back()) == nullptr) olds.add(olds_[i].pattern, i);
    }
    for (std::uint32_t i = 0; i < news_.size(); ++i) {
      if (taken_.find(news_[i].lambdas.back()) == nullptr) news.add(news_[i].pattern, i);
    }
    const auto parts_of = [](const build<>& side, const numbered_name<>& name) {
      key_set parts = side.parts_of(name.function);
      make_set(parts);
      return parts;
    };
    table<word_pair, double> found;
    for (const auto& [pattern, group] : olds) {
      if (group.size() * news[pattern].size() > most_pairs) continue;
      std::vector<key_set> others;
      for (const std::uint32_t j : news[pattern]) others.push_back(parts_of(pairs_.after, news_[j]));
      for (const std::uint32_t i : group) {
        const key_set parts = parts_of(pairs_.before, olds_[i]);
        for (std::size_t j = 0; j < others.size(); ++j) {
          double likeness = 0;
          for_each_shared(parts, others[j], [&](auto) { likeness += 2.0 / (size_of(parts) + size_of(others[j])); });
          if (pairs_.before[olds_[i].function].body == 0) likeness = of_unknown_body;
          const auto [least, is_new] =
              found.insert({olds_[i].lambdas.back(), news_[news[pattern][j]].lambdas.back()});
          least = is_new ? likeness : std::min(least, likeness);
        }
      }
    }
    return found;
  }

  /// Edited lambdas are aligned as lines are: by their likeness, in order, and moving with their neighbours.
  table<word_pair, double> align_edited() const {
    constexpr double least_likeness = 0.3, move_cost = 0.15, already_paired = 2;
    const auto by_series = [](const name_list& names) {
      table<std::uint64_t, std::vector<std::int64_t>> numbers;
      for (const numbered_name<>& each : names)
        numbers[each.series].push_back(static_cast<std::int32_t>(each.numbers.back()));
      for (auto& each : numbers) make_set(each.value);
      return numbers;
    };
    const table<word_pair, double> alike = likenesses();
    auto news = by_series(news_);
    table<word_pair, double> votes;
    for (const auto& olds : by_series(olds_)) {
      const std::vector<std::int64_t>& others = news[olds.key];
      const auto lambdas_at = [&](std::uint32_t i, std::uint32_t j) {
        return word_pair{mix(olds.key, static_cast<std::uint64_t>(olds.value[i])),
                         mix(olds.key, static_cast<std::uint64_t>(others[j]))};
      };
      const auto score = [&](std::uint32_t i, std::uint32_t j) {
        const word_pair lambdas = lambdas_at(i, j);
        if (const std::uint64_t* const known = successors_.find(lambdas.first))
          return *known == lambdas.second ? already_paired : 0;
        const double* const likeness = alike.find(lambdas);
        if (likeness != nullptr && *likeness >= least_likeness) return *likeness;
        return likeness != nullptr && lambdas.first == lambdas.second ? least_likeness : 0;
      };
      for (const aligned_pair& each : align(olds.value, others, score, move_cost))
        votes[lambdas_at(each.old_index, each.new_index)] = each.score;
    }
    return votes;
  }

  /// One to one, by the strongest votes.
  void elect(const table<word_pair, double>& votes) {
    std::vector<std::pair<double, word_pair>> ranked;
    for (const auto& each : votes) ranked.emplace_back(each.value, each.key);
    std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
    for (const auto& [vote, lambdas] : ranked) {
      if (successors_.find(lambdas.first) == nullptr && taken_.insert(lambdas.second).is_new)
        successors_[lambdas.first] = lambdas.second;
    }
  }

  pairing<>& pairs_;
  name_list olds_, news_;
  table<std::uint64_t, std::uint64_t> successors_;  // By old lambda.
  table<std::uint64_t, bool> taken_;                // The new lambdas among those.
};

}  // namespace profcore::inline v1::detail::match
