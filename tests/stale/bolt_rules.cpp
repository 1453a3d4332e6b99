// The rules that re-targeting keeps, over generated changes to generated programs.
#include <cstdlib>
#include <set>

#include "stale/bolt_program.hpp"

namespace stale_test {
namespace {

/// PROFCORE_SEEDS tries more.
const char* const wanted_seeds = std::getenv("PROFCORE_SEEDS");
const unsigned seeds =
    wanted_seeds == nullptr ? 25 : static_cast<unsigned>(std::strtoul(wanted_seeds, nullptr, 10));

stale::retargeted carry(const program& before, const program& after, recording kind = recording::branches) {
  return must(stale::retarget(record(before, kind), record(after, recording::description)));
}

/// All of a function's counts, without the ids and hashes that a link changes.
std::vector<std::uint64_t> counts_of(const bolt::profile& in, const std::string& name) {
  const bolt::function* const counted = named(in, name);
  if (counted == nullptr) return {};
  std::vector<std::uint64_t> counts = {counted->executions};
  for (const bolt::block& block : counted->blocks) {
    counts.push_back(block.events);
    for (const bolt::successor& edge : block.successors) counts.push_back(edge.count);
    for (const bolt::call& site : block.calls) counts.push_back(site.count);
  }
  return counts;
}

/// Changes that leave every callee's code where it was.
void edit(routine& changed, program_maker& maker) {
  const std::size_t at = maker.below(changed.body.size());
  switch (maker.below(5)) {
    case 0:
      return maker.insert(changed, maker.any_statement());
    case 1:
      return void(changed.body.erase(changed.body.begin() + static_cast<std::ptrdiff_t>(at)));
    case 2:
      return std::reverse(changed.body.begin(), changed.body.end());
    default:  // It looks all new, and no call shows its target.
      for (statement& each : changed.body) each.look = maker.any_statement().look, each.is_virtual = true;
      maker.insert(changed, maker.any_statement());
  }
}

/// Inlines one direct call, and returns the callee, or 0 if there is none.
std::size_t inline_call(routine& caller) {
  for (statement& each : caller.body) {
    if (each.callee == 0 || each.is_virtual || each.is_inlined) continue;
    each.is_inlined = true;
    return each.callee;
  }
  return 0;
}

void check_account(const stale::retargeted& carried, const bolt::profile& old_profile) {
  const stale::report& report = carried.report;
  CHECK(report.kept.weight + report.moved.weight + report.lost().weight == bolt::summarize(old_profile).weight);
  for (const stale::function_report& each : report.functions) {
    INFO(each.old_name);
    CHECK(each.moved() + each.lost <= each.weight);
    for (const stale::moved_weight& move : each.moves) CHECK(named(carried.profile, move.to) != nullptr);
    if (each.fate == stale::fate::inferred && !each.new_name.empty())
      CHECK(bolt::weight_of(*named(carried.profile, each.new_name)) <= each.kept() + each.gained);
    if (each.fate != stale::fate::exact && each.fate != stale::fate::renamed) continue;
    CHECK(bolt::weight_of(*named(carried.profile, each.new_name)) == each.kept() + each.gained);
    if (each.kept() == each.weight && each.gained == 0)
      CHECK(counts_of(carried.profile, each.new_name) == counts_of(old_profile, each.old_name));
  }
}

TEST_CASE("the report accounts for the output, whatever is edited, renamed, inlined or moved out of line") {
  std::uint64_t moved = 0, gained = 0, lost = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    program before = maker.any_program(), after = before;
    for (int i = 0; i < 2; ++i) {
      inline_call(after.routines[maker.below(8)]);
      inline_call(before.routines[maker.below(8)]);
      edit(after.routines[maker.below(12)], maker);
      after.routines[maker.below(12)].name += "_renamed";
    }
    maker.relink(after);
    const recording kind = seed % 4 == 0 ? recording::samples : recording::branches;
    const stale::retargeted carried = carry(before, after, kind);
    check_account(carried, record(before, kind));
    moved += carried.report.moved.weight;
    gained += carried.report.gained.weight;
    lost += carried.report.unplaced.weight;
  }
  CHECK(std::min({moved, gained, lost}) > 0);
}

TEST_CASE("an unchanged function keeps its counts when its calls cannot be placed, or are gone") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    const program before = maker.any_program();
    program after = before;
    for (std::size_t i = 0; i < 3; ++i) edit(after.routines[i], maker);
    const bolt::profile old_profile = record(before, recording::branches), made = carry(before, after).profile;
    for (std::size_t i = 3; i < before.routines.size(); ++i)
      CHECK(counts_of(made, before.routines[i].name) == counts_of(old_profile, before.routines[i].name));
  }
}

TEST_CASE("a changed function keeps its calls when they become virtual and cannot be placed") {
  // With the first two seeds, a block of a callee looks like one of its caller by chance.
  std::vector<unsigned> all = {212, 803};
  for (unsigned seed = 0; seed < seeds; ++seed) all.push_back(seed);
  for (const unsigned seed : all) {
    INFO(seed);
    program_maker maker(seed);
    const program before = maker.any_program();
    program after = before;
    for (statement& each : after.routines[0].body) each.look = maker.any_statement().look, each.is_virtual = true;
    for (routine& each : after.routines) maker.insert(each, maker.any_statement());
    const bolt::profile old_profile = record(before, recording::branches), made = carry(before, after).profile;
    for (const bolt::function& each : old_profile.functions)
      CHECK(named(made, each.name)->executions == each.executions);
  }
}

TEST_CASE("counts move with code that is inlined or moved out of line, and only the callee gives or takes") {
  double sum = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    const program called = maker.any_program();
    program inlined = called;
    const std::size_t caller = maker.below(4), callee = inline_call(inlined.routines[caller]);
    for (const bool inlines : {true, false}) {
      const program &before = inlines ? called : inlined, &after = inlines ? inlined : called;
      const stale::retargeted carried = carry(before, after);
      const bolt::profile old_profile = record(before, recording::branches);
      const double overlap = must(bolt::overlap(carried.profile, record(after, recording::branches))).edges;
      CHECK(overlap > 0.9);
      sum += overlap;
      for (std::size_t i = 0; i < called.routines.size(); ++i) {
        const std::string& name = called.routines[i].name;
        if (i != caller && i != callee) CHECK(counts_of(carried.profile, name) == counts_of(old_profile, name));
      }
      for (const stale::function_report& each : carried.report.functions) {
        for (const stale::moved_weight& move : each.moves) {
          CHECK(each.old_name == called.routines[inlines ? callee : caller].name);
          CHECK(move.to == called.routines[inlines ? caller : callee].name);
        }
      }
    }
  }
  CHECK(sum / (2 * seeds) > 0.995);
}

TEST_CASE("a callee gains the calls that a changed caller adds, up to as many as it had") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    const auto call_of = [&](std::size_t callee) { return statement{maker.any_statement().look, 4, 1, callee}; };
    program before{
        {{"main", {call_of(1), call_of(2)}}, {"edited", {call_of(3)}}, {"user", {call_of(3)}}, {"leaf", {}}},
        {1, 2, 3, 4}};
    for (routine& each : before.routines) maker.insert(each, maker.any_statement());
    program after = before;
    maker.insert(after.routines[1], maker.any_statement());
    bolt::profile description = record(after, recording::description);
    for (bolt::block& each : description.functions[1].blocks) {
      for (std::uint32_t i = 1; !each.calls.empty() && i <= 2 + seed % 2; ++i) each.calls.push_back({4 + i, 4});
    }
    const bolt::profile old_profile = record(before, recording::branches);
    const stale::retargeted carried = must(stale::retarget(old_profile, description));
    check_account(carried, old_profile);
    CHECK(named(carried.profile, "leaf")->executions == 2 * named(old_profile, "leaf")->executions);
    CHECK(counts_of(carried.profile, "user") == counts_of(old_profile, "user"));
  }
}

TEST_CASE("a new branch goes as those do that look like it in other functions") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    for (const std::uint64_t quarters : {0U, 4U}) {
      INFO(seed << " " << quarters);
      program_maker maker(seed);
      program before = maker.any_program();
      const statement common{maker.any_statement().look, quarters};
      for (std::size_t i = 1; i < before.routines.size(); ++i) maker.insert(before.routines[i], common);
      program after = before;
      after.routines[0].body.insert(after.routines[0].body.begin(), common);
      const bolt::profile made = carry(before, after).profile;
      const bolt::block& test = named(made, "f0")->blocks[0];
      CHECK(test.successors[quarters == 0 ? 0 : 1].count > test.executions / 10 * 9);
    }
  }
}

TEST_CASE("a new check does not lead to a call that never returns, though llvm-bolt gives that an edge") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    program before = maker.any_program();
    before.routines.push_back({"fail", {}});
    before.ids.push_back(13);
    program after = before;
    maker.insert(after.routines[0], {maker.any_statement().look, 0, 1, 12});
    bolt::profile description = record(after, recording::description);
    description.functions[12].blocks[0].calls = {{4, 14}};
    description.functions.push_back({seed % 2 == 0 ? "abort@PLT" : "_ZSt20__throw_length_errorPKc@PLT", 14});
    const bolt::profile made = must(stale::retarget(record(before, recording::branches), description)).profile;
    CHECK(named(made, "fail") == nullptr);
  }
}

TEST_CASE("without branches, an edited function keeps the samples of its blocks, and nothing is made up") {
  double sum = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    const program before = maker.any_program();
    program after = before;
    for (routine& each : after.routines) maker.insert(each, maker.any_statement());
    const bolt::profile made = carry(before, after, recording::samples).profile,
                        fresh = record(after, recording::samples);
    double right = 0;
    for (const bolt::function& each : made.functions) {
      for (const bolt::block& block : each.blocks) {
        CHECK(block.successors.size() + block.calls.size() == 0);
        if (block.events == named(fresh, each.name)->blocks[block.id].events)
          right += static_cast<double>(block.events);
      }
    }
    const std::uint64_t weight = bolt::summarize(record(before, recording::samples)).weight;
    CHECK(bolt::summarize(made).weight <= weight);
    sum += right / static_cast<double>(weight);
  }
  CHECK(sum / seeds > 0.99);
}

TEST_CASE("code that moves within a function takes its counts along") {
  double sum = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    const program before = maker.any_program();
    program after = before;
    for (std::size_t i = 0; i < 4; ++i) std::reverse(after.routines[i].body.begin(), after.routines[i].body.end());
    sum += must(bolt::overlap(carry(before, after).profile, record(after, recording::branches))).edges;
  }
  CHECK(sum / seeds > 0.99);
}

/// Makes the last two routines the same local function of two files, which BOLT numbers in link order.
void add_twins(program& linked) {
  const std::size_t last = linked.routines.size() - 1;
  for (const std::size_t twin : {last - 1, last}) {
    const bool is_first = linked.ids[twin] == std::min(linked.ids[last - 1], linked.ids[last]);
    linked.routines[twin] = {is_first ? "twin/1" : "twin/2", linked.routines[last].body};
  }
  for (routine& caller : linked.routines) {
    for (statement& each : caller.body) each.is_virtual = each.is_virtual && each.callee < last - 1;
  }
}

TEST_CASE("the same code has the same profile after a new link, with branches or without") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    program before = maker.any_program(), after = before;
    maker.relink(after);
    for (const recording kind : {recording::samples, recording::branches}) {
      if (kind == recording::branches) add_twins(before), add_twins(after);
      const stale::retargeted carried = carry(before, after, kind);
      CHECK(carried.profile == record(after, kind));
      CHECK(carried.report.kept.weight == carried.report.total.weight);
    }
  }
}

TEST_CASE("changing one function leaves alone those that are neither its callers nor its callees") {
  for (unsigned seed = 0; seed < 2 * seeds; ++seed) {
    INFO(seed);
    program_maker maker(seed);
    const program before = maker.any_program();
    program after = before;
    const std::size_t changed = maker.below(10);
    edit(after.routines[changed], maker);
    if (seed % 2 == 0) maker.insert(after.routines[changed], {maker.below(1000), 4, 1, changed + 1});
    if (seed % 3 == 0) inline_call(after.routines[changed]);
    std::set<std::size_t> near = {changed};
    for (const program& side : {before, after}) {
      for (const statement& each : side.routines[changed].body) near.insert(each.callee);
    }
    const recording kind = seed % 5 == 0 ? recording::samples : recording::branches;
    const bolt::profile old_profile = record(before, kind), made = carry(before, after, kind).profile;
    for (std::size_t i = 1; i < before.routines.size(); ++i) {
      const std::string& name = before.routines[i].name;
      if (!near.contains(i)) CHECK(counts_of(made, name) == counts_of(old_profile, name));
    }
  }
}

TEST_CASE("the profile of another program writes no weight into a function that shares only its name") {
  unsigned all_lost = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    program other = program_maker(seed + seeds).any_program();
    for (routine& each : other.routines) each.name = each.name == "f0" ? "f0" : "unrelated" + each.name.substr(1);
    const stale::retargeted carried = carry(program_maker(seed).any_program(), other);
    if (carried.report.lost().weight != carried.report.total.weight) continue;
    CHECK(carried.profile.functions.empty());
    ++all_lost;
  }
  CHECK(all_lost > seeds / 2);
}

TEST_CASE("no threshold passes the profile of another program, though a few functions match") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO(seed);
    const program before = program_maker(seed).any_program();
    program other = program_maker(seed + seeds).any_program();
    for (routine& each : other.routines) each.name += each.name == "f0" ? "" : "_other";
    bolt::profile old_profile = record(before, recording::branches),
                  description = record(other, recording::description);
    for (bolt::profile* side : {&old_profile, &description}) side->functions.push_back(simple("_start", 99, 1));
    const stale::report report = must(stale::retarget(old_profile, description)).report;
    CHECK(must_fail(check_staleness(report, 99)).code() == profcore::errc::stale);
    CHECK(check_staleness(carry(before, before).report, 0));
  }
}

}  // namespace
}  // namespace stale_test
