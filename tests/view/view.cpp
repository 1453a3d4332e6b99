#include "profcore/view.hpp"

#include "support/policies.hpp"
#include "support/test.hpp"

namespace view_test {
using namespace profcore;
using namespace support;

view::profile sampled(std::string_view text) {
  return must(view::of(must(sample::read(memory_stream(text))), {.with_places = true}));
}

std::string written(const view::profile& viewed, view::export_format format) {
  memory_sink out;
  must(view::write(viewed, out, {.format = format}));
  return out.text();
}

/// `NAME=WEIGHT` of each row.
std::string rows_of(const view::profile& viewed, view::grouping by) {
  std::string text;
  for (const view::ranked& row : top(viewed, {.by = by}).rows)
    text += row.name + "=" + std::to_string(row.weight) + " ";
  return text;
}

TEST_CASE("an inlined copy weighs for its own function, under its caller's frame") {
  const view::profile viewed =
      sampled("main:40:1\n 1: 10 leaf:7\n 2: leaf:30\n  1: 30\n 3: idle:0\n  1: 0\nleaf:10:7\n 1: 4\n 2.1: 6\n");
  CHECK(rows_of(viewed, view::grouping::function) == "leaf=40 main=10 ");
  CHECK(written(viewed, view::export_format::folded) == "leaf 10\nmain 10\nmain;leaf 30\n");
  const view::inspection found = inspect(viewed, [](std::string_view name) { return name == "leaf"; });
  REQUIRE(found.functions.size() == 1);
  const view::function_details& leaf = found.functions[0];
  CHECK((leaf.function.share == 0.8 && leaf.callees.empty() && leaf.callers.at(0).name == "main" &&
         leaf.callers[0].calls == 37));
  CHECK((leaf.places.at(0).weight == 34 && to_string(leaf.places.at(1), found.place_kind) == "line +2.1"));
}

TEST_CASE("a sample profile's function weighs its total, less those of its inlinees") {
  const view::profile viewed =
      sampled("main:100:1\n 1: 3\n 65534: 2\n 2: leaf:60\n  1: 7\nshort:5:1\n 1: leaf:9\n  1: 9\n");
  CHECK(rows_of(viewed, view::grouping::function) == "leaf=69 main=40 ");
  const view::inspection found = inspect(viewed, [](std::string_view name) { return name == "main"; });
  CHECK((found.stacks == view::stack_kind::inlining && found.functions.at(0).function.total_weight == 100));
  CHECK(to_string(found.functions[0].places.at(1), found.place_kind) == "line -2");
}

TEST_CASE("a stack counts once for a function, a group and a caller, however often it holds them") {
  const view::profile viewed = sampled(
      "[main:1 @ _ZN1a3fibEv]:10:0\n 1: 1\n[main:1 @ _ZN1a3fibEv:1 @ _ZN1a3fibEv:2 @ _ZN1a3fibEv]:80:0\n 1: 1\n"
      "[main:1 @ _ZN1a3fibEv:3 @ _ZN1a3addEv]:4:0\n 1: 1\n[main]:6:0\n 1: 1\n");
  const view::inspection found = inspect(viewed, [](std::string_view name) { return name == "a::fib()"; });
  const view::function_details& fib = found.functions.at(0);
  CHECK((found.stacks == view::stack_kind::calls && fib.function.weight == 90 && fib.function.total_weight == 94));
  CHECK((fib.callers.at(0).name == "main" && fib.callers[0].weight == 94 && fib.callers.at(1).weight == 80));
  CHECK((fib.callees.at(0).weight == 80 && fib.callees.at(1).share == 0.04));
  const view::ranking scopes = top(viewed, {.by = view::grouping::scope, .sorts_by_total = true});
  CHECK((scopes.rows.at(0).total_share == 1 && scopes.rows.at(1).name == "a" && scopes.rows[1].total_weight == 94));
}

TEST_CASE("functions that read the same get what tells them apart") {
  const view::profile viewed = sampled(
      "x/a.c;_ZL1fv:1:0\n 1: 1\ny/a.c;_ZL1fv:2:0\n 1: 1\nx/a.c;g:3:0\n 1: 1\nx/b.c;g:4:0\n 1: 1\ng:5:0\n 1: 1\n"
      "_ZN1aD0Ev:6:0\n 1: 1\n_ZN1aD2Ev:7:0\n 1: 1\nx/a.c;alone:8:0\n 1: 1\n");
  CHECK(written(viewed, view::export_format::folded) ==
        "a::~a() [D0] 6\na::~a() [D2] 7\ng 5\nf() [x/a.c] 1\nalone 8\ng [a.c] 3\ng [b.c] 4\nf() [y/a.c] 2\n");
  CHECK(top(viewed, {.limit = 5}).rows.at(4).qualifier == "b.c");
}

TEST_CASE("a function that only called others before has not appeared") {
  const view::profile before = sampled("[main:1 @ work]:10:0\n 1: 10\n");
  const view::difference found = must(diff(before, sampled("[main:1 @ work]:9:0\n 1: 9\n[main]:1:0\n 1: 1\n")));
  CHECK((found.appeared == 0 && found.kept == 2));
}

TEST_CASE("a view is read from any stream") {
  const auto rows = [](auto&& in) { return rows_of(must(view::read(in)), view::grouping::function); };
  const std::string_view text = "main:10:1\n 1: 10\n";
  const std::string_view gzipped(
      "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xcb\x4d\xcc\xcc\xb3\x32\x34\xb0\x32\xe4\x52\x30\xb4\x52\x30\x34\xe0"
      "\x02\x00\x83\x43\x0e\x50\x11\x00\x00\x00",
      37);
  for (const std::string_view bytes : {text, gzipped}) {
    CHECK(rows(memory_stream(bytes)) == "main=10 ");
    CHECK(rows(chopped_stream(bytes)) == "main=10 ");
  }
  // The second function lies beyond the bytes that show the format.
  std::string longer(text);
  while (longer.size() < 300'000) longer += "#" + std::string(999, 'x') + "\n";
  longer += "last:4:1\n 1: 4\n";
  CHECK(rows(chopped_stream(longer, 4096)) == "main=10 last=4 ");
  CHECK(rows(chopped_stream(":ir\nf\n1\n1\n3\n")) == "f=3 ");
  CHECK(must_fail(view::read(chopped_stream(""))).code() == errc::empty);
}

TEST_CASE("a family without stacks gets none, and context-sensitive records are not counted twice") {
  const auto counted = [](std::string_view text) { return must(view::of(must(instr::read(memory_stream(text))))); };
  const view::profile viewed = counted(
      ":csir\nlib/a.c;f\n1\n2\n3\n4\nlib/a.c;f\n1152921504606846977\n1\n100\nb.c:g\n2\n1\n2\n-[A b:]\n3\n1\n1\n");
  CHECK(written(viewed, view::export_format::folded) == "-[A b:] 1\ng 2\nf 7\n");
  CHECK(rows_of(viewed, view::grouping::file) == "lib/a.c=7 b.c=2 (unknown file)=1 ");
  CHECK(total_weight(counted(":csir\nf\n1152921504606846977\n1\n100\n")) == 100);
}

TEST_CASE("functions group by scope and by template, in C++ and Rust") {
  const view::profile viewed = sampled(
      "_ZN2ns3boxIiE3getEv:64:1\n 1: 64\n_ZN2ns3boxIS0_IlEE3getEv:32:1\n 1: 32\n_ZN2ns3maxIiEET_S1_:16:1\n 1: 16\n"
      "_ZN2nslsEii:8:1\n 1: 8\n_RINvNtC3app4sort5quicklEB4_:4:1\n 1: 4\n_RINvNtC3app4sort5quickhEB4_:2:1\n 1: 2\n"
      "_ZN55_$LT$app..Key$LT$T$GT$$u20$as$u20$core..hash..Hash$GT$_4hash17h0123456789abcdefE:1:1\n 1: 1\n");
  CHECK(rows_of(viewed, view::grouping::template_name)
            .starts_with(
                "ns::box<>::get=96 ns::max<>=16 ns::operator<<(int, int)=8 app::sort::quick<>=6 app::Key<>"));
  CHECK(rows_of(viewed, view::grouping::scope).starts_with("ns::box<>=96 ns=24 app::sort=6 app::Key<>"));
}

TEST_CASE("Rust's names are demangled, and bad ones are left as they are") {
  const auto readable = [](std::string_view symbol) {
    return readable_name({symbol, symbol}, view::default_demangler());
  };
  CHECK(readable("_RNCNvCs1234_3app4main0B3_.llvm.7") == "app::main::{closure#0}.llvm.7");
  CHECK(readable("_RINvC3app1fRShTlEFG_RL0_eEuKj2a_E") == "app::f::<&[u8], (i32,), for<'a> fn(&'a str), 42>");
  CHECK(readable("_RNvC3appu9bcher_kva") ==
        "app::b\xc3\xbc"
        "cher");
  CHECK(readable("_ZN3app14a$LT$.$GT$b..c17h0123456789abcdefE.cold") == "app::a<.>b::c.cold");
  for (const std::string_view bad : {"_R", "_RB_", "_RNvC3app9short", "_RINvC1a1fTB7_B7_EE", "Rust"})
    CHECK(readable(bad) == bad);
}

TEST_CASE("the names of C++20 are demangled, and those that would grow too much lose their arguments") {
  const view::default_demangler readable;
  CHECK(readable("_ZNKSt6ranges4lessclIRiS2_Q20totally_ordered_withIT_T0_EEEbOS3_OS4_") ==
        "bool std::ranges::less::operator()<int&, int&>(int&, int&) const");
  // The last parameter shares its `T_` with `f`, but is the lambda's own.
  CHECK(readable("_ZZ1fIiEvRT_ENKUlS1_E_clIcEEDaS1_") ==
        "auto f<int>(int&)::{lambda(auto:1&)#1}::operator()<char>(char&) const");
  CHECK(readable("_Z1fIJicEJEEPFvRA2_KcEDpOT_DpT0_M1AKFivE") ==
        "void (*f<int, char>(int&&, char&&, int (A::*)() const))(char const (&) [2])");
  CHECK(readable("_ZNW3geoWP4flat5shape4areaB2v2Ev") == "shape@geo:flat::area[abi:v2]()");
  std::string doubling = "_ZN2ns4growI1AIiE";
  for (const char last : std::string_view("23456789ABCDEFGHIJKLMNOPQRSTU"))
    doubling += {'S', '1', '_', 'I', 'S', last, '_', 'S', last, '_', 'E'};
  CHECK(readable(doubling + "EEvv") == "ns::grow<...>()");
  for (const std::string_view bad : {"_Z", "_Z1fS_", "_ZN1aIQE"}) CHECK(readable(bad).empty());
  // Each of these opens another rule of the grammar within itself.
  for (const std::string_view level : {"P", "1aI", "N1aI", "Z", "Fv", "IJ", "IXcl", "ITt", "NUl", "Ncv", "DTrqX"}) {
    std::string deep = "_Z1f";
    while (deep.size() < 60000) deep += level;
    CHECK(readable(deep).empty());
  }
}

TEST_CASE("a diff compares shares, and follows renames") {
  const view::profile before =
      sampled("main:10:1\n 1: 10 _ZN2v15parseEv:1\n_ZN2v15parseEv:60:1\n 1: 60\nold:30:1\n 1: 30\n");
  const view::profile after =
      sampled("main:40:1\n 1: 40 _ZN2v25parseEv:1\n_ZN2v25parseEv:120:1\n 1: 120\nfresh:40:1\n 1: 40\n");
  const view::difference found = must(diff(before, after));
  CHECK(found.moved == doctest::Approx(0.3));
  std::string text;
  for (const view::change& each : found.changes)
    text += each.name + " " + std::string(to_string(each.fate)) + " " + each.old_name + ",";
  CHECK(text == "old went ,fresh appeared ,main kept ,v2::parse() renamed v1::parse(),");
  CHECK(must(diff(after, after)).moved == 0);
  CHECK(must_fail(diff(after, must(view::load(fixture("bolt/machine-old.yaml"))))).code() == errc::incompatible);
  CHECK(must_fail(diff(after, sampled("main:0:0\n 1: 0\n"))).code() == errc::empty);
}

TEST_CASE("shares hold when the total passes 2^64") {
  const view::profile viewed = sampled(
      "a:9223372036854775808:1\n 1: 9223372036854775808\nb:9223372036854775808:1\n 1: "
      "9223372036854775808\nc:9223372036854775808:1\n 1: 9223372036854775808\n");
  const view::ranking rows = top(viewed);
  CHECK((rows.rows.at(2).running_share == 1 && rows.rows[0].share == doctest::Approx(1.0 / 3)));
  CHECK(must_fail(view::write(viewed, memory_sink())).code() == errc::overflow);
}

TEST_CASE("a name stays one frame of folded text, and a view that was edited is checked") {
  view::profile viewed{.functions = {{"n", "a;b\nc 12", "", 5}}, .frames = {{.weight = 5}}};
  CHECK(written(viewed, view::export_format::folded) == "a:b\\x0ac_12 5\n");
  viewed.frames[0].parent = 0;
  CHECK(must_fail(view::write(viewed, memory_sink())).code() == errc::invalid_argument);
}

}  // namespace view_test
