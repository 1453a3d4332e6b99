// Lambdas are named by their place in the source, so one that is added renames those below it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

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
      std::uint64_t& number = numbers.emplace_back();
      for (; at < text.size() && is_digit(text[at]); ++at) number = number * 10 + digit_value(text[at]);
      constexpr std::size_t longest_key = 1024;
      const std::size_t size = std::min(at - starts[starts.size() - (is_braced ? 2 : 1)], longest_key);
      lambdas.push_back(mix(file, text.substr(at - size, size)));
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
    const table<std::uint64_t, std::uint64_t> successors = elect(gather_votes());
    inverted_index<std::uint64_t> by_name;
    for (std::uint32_t i = 0; i < news_.size(); ++i) by_name.add(key_of(news_[i], {}), i);
    for (const numbered_name<>& before : olds_) {
      const index_span found = by_name[key_of(before, successors)];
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

  /// One to one, by the strongest votes.
  static table<std::uint64_t, std::uint64_t> elect(const table<word_pair, double>& votes) {
    std::vector<std::pair<double, word_pair>> ranked;
    for (const auto& each : votes) ranked.emplace_back(each.value, each.key);
    std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
    table<std::uint64_t, std::uint64_t> successors;
    table<std::uint64_t, bool> taken;
    for (const auto& [vote, lambdas] : ranked) {
      if (successors.find(lambdas.first) == nullptr && taken.insert(lambdas.second).is_new)
        successors[lambdas.first] = lambdas.second;
    }
    return successors;
  }

  pairing<>& pairs_;
  name_list olds_, news_;
};

}  // namespace profcore::inline v1::detail::match
