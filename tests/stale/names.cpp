#include <algorithm>
#include <numeric>
#include <random>

#include "stale/support.hpp"

namespace stale_test {
namespace {

std::size_t plain_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char c : a) {
    for (std::size_t j = 0, diagonal = row[0]++; j < b.size(); ++j) {
      diagonal = std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + (c == b[j] ? 0 : 1)}));
    }
  }
  return row.back();
}

std::string edited(std::string text, std::size_t edits, std::minstd_rand& random) {
  while (edits-- > 0) text.replace(random() % (text.size() + 1), random() % 2, random() % 2, "abcd"[random() % 4]);
  return text;
}

TEST_CASE("the bounded edit distance agrees with the plain table") {
  std::minstd_rand random(1);
  profcore::detail::match::edit_measure<> measure;
  for (int round = 0; round < 300; ++round) {
    std::string a(random() % 200, ' ');
    for (char& c : a) c = "abcd"[random() % 4];
    const std::string b = edited(a, random() % 90, random);
    const std::size_t wanted = plain_distance(a, b);
    for (const std::size_t bound : {wanted, wanted + 1, SIZE_MAX}) CHECK(measure(a, b, bound) == wanted);
    for (const std::size_t bound : {wanted - 1, wanted / 2}) CHECK((wanted == 0 || measure(a, b, bound) > bound));
  }
}

TEST_CASE("the name index finds what a search of every name finds") {
  std::minstd_rand random(2);
  for (const std::size_t bound : {std::size_t{1}, std::size_t{4}, SIZE_MAX}) {
    profcore::detail::match::name_index<> index;
    std::vector<std::string> names;
    for (int i = 0; i < 40; ++i) index.add(0, names.emplace_back(edited("abcdabddcbaacbdbcca", 9, random)));
    std::vector<bool> is_claimed(names.size());
    for (int i = 0; i < 45; ++i) {
      const std::string query = edited(names[random() % names.size()], random() % 6, random);
      std::uint32_t wanted = UINT32_MAX;
      std::size_t least = std::min<std::size_t>(bound, 1000) + 1;
      for (std::uint32_t j = 0; j < names.size(); ++j) {
        if (!is_claimed[j] && plain_distance(query, names[j]) < least)
          least = plain_distance(query, names[wanted = j]);
      }
      CHECK(index.claim(0, query, bound).item == wanted);
      if (wanted != UINT32_MAX) is_claimed[wanted] = true;
    }
  }
}

TEST_CASE("namespaces are derived for templates, operators, lambdas and anonymous namespaces") {
  for (const auto& [name, scope] : std::initializer_list<std::pair<const char*, const char*>>{
           {"main", ""},
           {"f(a::b)", ""},
           {"a::b::f(c::d) const", "a::b"},
           {"std::pair<a::b, int> a::c<x::y>::f<z::w>(int)", "a::c<x::y>"},
           {"unsigned long const* f<a::b>()", ""},
           {"a::operator<(a::b, a::b)", "a"},
           {"bool a::b<int>::operator< <c::d>(c::d) const", "a::b<int>"},
           {"a::b::operator>>=(int)", "a::b"},
           {"a::b::operator->() const", "a::b"},
           {"a::b::operator()(c::d)", "a::b"},
           {"a::b::operator c::d<e::f> const&() const", "a::b"},
           {"a::operator new[](unsigned long)", "a"},
           {"a::operators::f()", "a::operators"},
           {"(anonymous namespace)::f()", "(anonymous namespace)"},
           {"void a::(anonymous namespace)::b::f<int>(int)", "a::(anonymous namespace)::b"},
           {"a::f(b::c) const::{lambda(d::e)#1}::operator()(d::e) const", "a::f(b::c) const::{lambda(d::e)#1}"},
           {"void a::g<a::f()::{lambda()#1}>(a::f()::{lambda()#1})", "a"},
           {"std::enable_if<((3)>(2))&&((3)<(4)), void>::type a::f<3>()", "a"},
           {"std::enable_if<(3)<(4), void>::type a::f<void (int)>(b::c)", "a"},
           {"decltype ({parm#1}->x) a::f<b>(b)", "a"},
           {"void a::f<&b::operator<(b)>()", "a"},
           {"void (*a::f<int>(int))(char)", "a"},
           {"a::f[abi:cxx11](int)", "a"},
           {"non-virtual thunk to a::b::~b()", "a::b"}}) {
    CHECK_MESSAGE(profcore::detail::match::namespace_of(name) == scope, std::string(name));
  }
}

TEST_CASE("a symbol that would grow out of proportion is not demangled") {
  const auto part = [](int number) {
    return std::string{'S', "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number], '_'};
  };
  std::string by_substitution = "_Z1f1AIiE", by_parameter = "i", by_pack = "T_";
  for (int i = 0; i < 35; ++i) {
    by_substitution += "S_I" + part(i) + part(i) + "E";
    by_parameter.insert(0, "Z1gI").append("EvT_T_E1x");
    by_pack.insert(0, "Dp1AIT_").append("E");
    if (i == 1) CHECK(profcore::runtime_demangle(by_substitution).starts_with("f(A<int>, A<A<int>, A<int>"));
  }
  for (const std::string& symbol : {by_substitution, "_Z1f" + by_parameter, "_Z1fIJiiiEEv" + by_pack}) {
    REQUIRE_FALSE(profcore::detail::match::is_safe_to_demangle(symbol));
    CHECK(profcore::runtime_demangle(symbol).empty());
  }
  for (const char* usual :
       {"_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_EEDpOT_",
        "_ZZN1a1fEiENKUlT_E_clIiEEDaS0_", "_ZThn8_N1a1bD1Ev", "_ZN1acvPKcEv", "_Z1fB5cxx11v.cold",
        "_Z1fIiENSt9enable_ifIXsrSt7is_sameIT_iE5valueEvE4typeES2_"}) {
    CHECK_MESSAGE(profcore::detail::match::is_safe_to_demangle(usual), std::string(usual));
  }
}

/// `old>new:stage` for each pair, in order.
std::string pairs_of(const std::vector<bolt::function>& olds, const std::vector<bolt::function>& news,
                     const stale::match_options& options = {}) {
  std::string text;
  for (const stale::function_match& match :
       stale::match_functions(profile_of(olds), profile_of(news), options).matches) {
    text += (text.empty() ? "" : " ") + olds[match.old_index].name + ">" + news[match.new_index].name + ":" +
            std::string(to_string(match.stage));
  }
  return text;
}

TEST_CASE("each stage finds its own kind of pair, and reports its count") {
  std::vector<bolt::function> olds = {simple("same(*2)", 1, 1, {6}), simple("edited", 2, 2, {6}),
                                      simple("clone.llvm.12", 3, 3), simple("twin", 4, 4),
                                      simple("probed", 5, 5),        simple("qqq", 6, 6, {4})};
  std::vector<bolt::function> news = {
      simple("same", 1, 1, {6}), simple("edited", 2, 12, {6}), simple("clone.isra.0/1", 3, 13),
      simple("other", 4, 4),     simple("xyz", 5, 15),         simple("www", 6, 16, {4})};
  olds[4].guid = news[4].guid = 77;
  CHECK(pairs_of(olds, news) ==
        "same(*2)>same:exact edited>edited:same-name clone.llvm.12>clone.isra.0/1:suffix twin>other:hash "
        "probed>xyz:probes qqq>www:call-graph");
  for (const stale::stage_count& count : stale::match_functions(profile_of(olds), profile_of(news)).stages) {
    CHECK(count.matched == (count.stage == stale::stage::similarity ? 0 : 1));
  }
  const stale::stage only_hash[] = {stale::stage::hash};
  CHECK(pairs_of(olds, news, {only_hash}) == "same(*2)>same:hash twin>other:hash");
}

TEST_CASE("locals that swapped numbers follow their bodies, and a cold part is not its function") {
  CHECK(pairs_of({simple("f/1", 1, 1)}, {simple("f/1", 1, 2), simple("f/2", 2, 1)}) == "f/1>f/2:suffix");
  const stale::stage only_suffix[] = {stale::stage::suffix};
  CHECK(pairs_of({simple("f.cold/1", 1, 1)}, {simple("f", 1, 2)}, {only_suffix}).empty());
}

TEST_CASE("a lambda that is added renumbers those below it, and what is instantiated with them follows") {
  const auto lambda = [](int number) { return "_ZZ4mainENK3$_" + std::to_string(number) + "clEi"; };
  const auto user = [](int number) { return "_Z3runIZ4mainE3$_" + std::to_string(number) + "EvT_"; };
  const std::string found =
      pairs_of({simple(lambda(0), 1, 1), simple(lambda(1), 2, 2), simple(user(0), 3, 8), simple(user(1), 4, 8)},
               {simple(lambda(0), 1, 3), simple(lambda(1), 2, 1), simple(lambda(2), 3, 2), simple(user(0), 4, 9),
                simple(user(1), 5, 9), simple(user(2), 6, 9)});
  for (const int number : {0, 1}) {
    CHECK(found.find(lambda(number) + ">" + lambda(number + 1)) != std::string::npos);
    CHECK(found.find(user(number) + ">" + user(number + 1)) != std::string::npos);
  }
}

TEST_CASE("of two instantiations with one body, the one whose name is more alike is taken") {
  const std::string tail = "EEvRKN7library7contextERKNS0_6layoutERKNS0_7optionsERNS0_6outputERNS0_6errorsE";
  const std::string before = "_Z5printI6Offset" + tail, heir = "_Z5printI6Offsetj" + tail;
  CHECK(pairs_of({simple(before, 1, 1)}, {simple("_Z5printI8Offset64j" + tail, 1, 1), simple(heir, 2, 1)}) ==
        before + ">" + heir + ":similarity");
}

TEST_CASE("the edit-distance rule keeps to its namespace and its threshold, and claims nothing twice") {
  const stale::stage rule[] = {stale::stage::edit_distance};
  const auto as_it_is = [](std::string_view) { return std::string(); };
  const std::vector<bolt::function> olds = {simple("a::load(int)", 1, 1), simple("a::loan(int)", 2, 2),
                                            simple("b::save(int)", 3, 3)};
  const std::vector<bolt::function> news = {simple("a::load22(int)", 1, 4), simple("a::load2(int)", 2, 5),
                                            simple("c::save(int)", 3, 6)};
  CHECK(pairs_of(olds, news, {rule, 0, as_it_is}).empty());
  CHECK(pairs_of(olds, news, {rule, 2, as_it_is}) == "a::load(int)>a::load2(int):edit-distance");
  CHECK(pairs_of(olds, news, {rule, 3, as_it_is}) ==
        "a::load(int)>a::load2(int):edit-distance a::loan(int)>a::load22(int):edit-distance");
  CHECK(pairs_of({simple("_ZN1a3fooEi", 1, 1)}, {simple("_ZN1a4foozEi/1", 1, 2)}, {rule, 1}) ==
        "_ZN1a3fooEi>_ZN1a4foozEi/1:edit-distance");
}

TEST_CASE("the default survives a renamed namespace, and leaves doubtful functions unmatched") {
  CHECK(pairs_of({simple("_ZN1a2v11fEi", 1, 1), simple("_ZN1a2v11fEl", 2, 2)},
                 {simple("_ZN1a2v21fEl", 1, 3), simple("_ZN1a2v21fEi", 2, 4)}) ==
        "_ZN1a2v11fEi>_ZN1a2v21fEi:similarity _ZN1a2v11fEl>_ZN1a2v21fEl:similarity");
  CHECK(pairs_of({simple("_ZN1a5parseEi", 1, 1)}, {simple("_ZN1a5parseEl", 1, 2)}) ==
        "_ZN1a5parseEi>_ZN1a5parseEl:similarity");
  CHECK(pairs_of({simple("_ZN1a5parseEi", 1, 1)}, {simple("_ZN1a5parseEl", 1, 2), simple("_ZN1a5parseEs", 2, 3)})
            .empty());
  CHECK(pairs_of({simple("main", 1, 1, {2}), simple("compress", 2, 2)},
                 {simple("main", 1, 1, {2}), simple("login", 2, 3)}) == "main>main:exact");
}

}  // namespace
}  // namespace stale_test
