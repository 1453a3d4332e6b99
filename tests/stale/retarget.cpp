#include <map>
#include <random>

#include "stale/bolt_program.hpp"

namespace stale_test {
namespace {

/// What arrives at a block leaves it, unless it is an exit.
void check_conserves_flow(const bolt::function& counted) {
  INFO(counted.name);
  std::map<std::uint32_t, std::uint64_t> arriving = {{0, counted.executions}};
  for (const bolt::block& block : counted.blocks) {
    for (const bolt::successor& edge : block.successors) arriving[edge.block] += edge.count;
  }
  for (const bolt::block& block : counted.blocks) {
    std::uint64_t leaving = 0;
    for (const bolt::successor& edge : block.successors) leaving += edge.count;
    if (!block.successors.empty()) CHECK(leaving == arriving[block.id]);
  }
}

TEST_CASE("the flow is balanced however soon its search stops, and else no cycle of changes has a negative cost") {
  std::minstd_rand random(4);
  for (unsigned round = 0; round < 200; ++round) {
    constexpr std::uint32_t nodes = 8;
    struct arc {
      std::uint32_t from, to;
      std::int64_t wanted, above, below;
    };
    profcore::detail::match::min_cost_flow<> network(nodes);
    std::vector<arc> arcs;
    const auto below = [&](std::uint32_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    for (int i = 0; i < 18; ++i) {
      const arc made = arcs.emplace_back(arc{below(nodes), below(nodes), below(50), below(9), below(9)});
      network.add_arc(made.from, made.to, made.wanted, made.above, made.below);
    }
    const bool stops_early = round >= 60;
    stops_early ? network.solve(round - 60) : network.solve();
    std::int64_t balance[nodes] = {}, distance[nodes] = {};
    bool improves = false;
    for (std::uint32_t pass = 0; pass <= nodes; ++pass) {
      improves = false;
      const auto relax = [&](std::uint32_t from, std::uint32_t to, std::int64_t cost) {
        if (distance[from] + cost < distance[to]) distance[to] = distance[from] + cost, improves = true;
      };
      for (std::uint32_t i = 0; i < arcs.size(); ++i) {
        const arc& each = arcs[i];
        const std::int64_t flow = network.flow(i);
        relax(each.from, each.to, flow < each.wanted ? -each.below : each.above);
        if (flow > 0) relax(each.to, each.from, flow > each.wanted ? -each.above : each.below);
        if (pass == 0) balance[each.from] -= flow, balance[each.to] += flow;
        REQUIRE(flow >= 0);
      }
    }
    if (!stops_early) CHECK_FALSE(improves);
    for (const std::int64_t each : balance) CHECK(each == 0);
  }
}

TEST_CASE("an edited program's profile is carried over valid, conserved and close to a fresh one") {
  for (const auto& [name, least] : {std::pair<std::string, double>{"machine", 0.9}, {"shelf", 0.8}}) {
    const bolt::profile before = load(name + "-old.yaml"), description = load(name + "-description.yaml");
    const stale::retargeted carried = must(stale::retarget(before, description));
    const stale::report& report = carried.report;
    CHECK(must(bolt::overlap(carried.profile, load(name + "-new.yaml"))).edges > least);
    CHECK(report.exact.weight + report.renamed.weight + report.inferred.weight + report.invalid.weight +
              report.unmatched.weight ==
          bolt::summarize(before).weight);
    CHECK(report.llvm_bolt.stale().functions > 0);
    CHECK(must(stale::retarget(carried.profile, description)).report.llvm_bolt.stale().functions == 0);
    for (const stale::function_report& each : report.functions) {
      if (each.fate == stale::fate::inferred && !each.new_name.empty())
        check_conserves_flow(*named(carried.profile, each.new_name));
    }
  }
}

TEST_CASE("counts follow code into and out of line, and indirect calls keep their targets") {
  const stale::retargeted carried =
      must(stale::retarget(load("machine-old.yaml"), load("machine-description.yaml")));
  const bolt::profile fresh = load("machine-new.yaml");
  REQUIRE(named(carried.profile, "read_word/1") != nullptr);
  CHECK(named(carried.profile, "read_word/1")->executions == named(fresh, "read_word/1")->executions);
  for (const stale::function_report& each : carried.report.functions) {
    if (each.old_name == "common_divisor/1") CHECK(each.evidence == "its blocks are in execute/1");
    if (each.old_name == "find_slot/1") CHECK(each.fate == stale::fate::renamed);
    if (each.old_name == "parse_sum/1") CHECK(each.new_name == "parse_additive/1");
  }
  const auto calls_in = [](const bolt::function* caller) {
    std::map<std::uint32_t, std::uint64_t> counts;
    for (const bolt::block& block : caller->blocks) {
      for (const bolt::call& site : block.calls) counts[site.callee] += site.count;
    }
    return counts;
  };
  auto made = calls_in(named(carried.profile, "execute/1"));
  for (const auto& [callee, count] : calls_in(named(fresh, "execute/1"))) {
    CHECK(static_cast<double>(made[callee]) == doctest::Approx(static_cast<double>(count)).epsilon(0.1));
  }
}

TEST_CASE("re-targeting a profile to its own binary changes nothing") {
  for (const std::string name : {"machine", "shelf"}) {
    const bolt::profile own = load(name + "-new.yaml");
    const stale::retargeted carried = must(stale::retarget(own, load(name + "-description.yaml")));
    CHECK(carried.profile == own);
    CHECK(carried.report.exact == carried.report.total);
  }
}

/// An entry that branches to two blocks, which meet in a fourth. The blocks have no hashes.
bolt::function diamond(std::uint64_t hash, std::uint64_t left, std::uint64_t right) {
  return {"f",
          1,
          hash,
          left + right,
          0,
          4,
          {{0, 3, 0, 0, 0, {}, {{2, right}, {1, left}}},
           {1, 5, 0, 0, 0, {}, {{3, left}}},
           {2, 5, 0, 0, 0, {}, {{3, right}}},
           {3, 1}}};
}

TEST_CASE("cold edges stay cold, entry counts are kept, and the largest counts do not overflow") {
  bolt::function after = diamond(2, 0, 0);
  after.blocks[0].instructions = 4;
  for (const std::uint64_t count : {std::uint64_t{100}, std::uint64_t{1} << 63}) {
    bolt::function before = diamond(1, 0, count);
    before.blocks.erase(before.blocks.begin() + 1);
    const bolt::function made =
        must(stale::retarget(profile_of({before}), profile_of({after}))).profile.functions.at(0);
    CHECK(made.blocks.at(0).successors == std::vector<bolt::successor>{{2, count}, {1, 0}});
  }
  bolt::function only_entered = simple("f", 1, 1);
  only_entered.executions = 40;
  const bolt::function made =
      must(stale::retarget(profile_of({only_entered}), profile_of({after}))).profile.functions.at(0);
  CHECK(made.executions == 40);
  check_conserves_flow(made);
}

TEST_CASE("probes tell blocks apart that look alike") {
  bolt::function before = diamond(1, 90, 10), after = diamond(2, 0, 0);
  after.blocks[0].instructions = 4;
  before.blocks[1].flat_probes = after.blocks[2].flat_probes = {{7, 1}};
  before.blocks[2].flat_probes = after.blocks[1].flat_probes = {{7, 2}};
  const bolt::function made =
      must(stale::retarget(profile_of({before}), profile_of({after}))).profile.functions.at(0);
  CHECK(made.blocks.at(0).successors == std::vector<bolt::successor>{{2, 90}, {1, 10}});
}

TEST_CASE("stale is invalid plus inferred, and an edge that the binary lacks is stale") {
  bolt::function wrong_edge = diamond(1, 9, 1);
  wrong_edge.blocks[1].successors[0].block = 2;
  const bolt::profile before = profile_of({wrong_edge}), description = profile_of({diamond(1, 0, 0)});
  const stale::report plain = must(stale::retarget(before, description, {.max_inferred_blocks = 0})).report;
  const stale::report inferring =
      must(stale::retarget(before, description, {.llvm_bolt = {.infer_stale_profile = true}})).report;
  CHECK(plain.llvm_bolt.invalid == stale::tally{1, 20});
  CHECK(plain.invalid == stale::tally{1, 20});
  CHECK(inferring.llvm_bolt.inferred == stale::tally{1, 20});
  CHECK(inferring.llvm_bolt.stale() == plain.llvm_bolt.stale());
}

TEST_CASE("too much changed code is refused, and unchanged code does not count") {
  const bolt::profile before = profile_of({diamond(1, 9, 1)});
  const stale::retarget_options tight{.max_changed_size = 15};
  const profcore::diagnostic refusal = must_fail(stale::retarget(before, profile_of({diamond(2, 0, 0)}), tight));
  CHECK(refusal.code() == profcore::errc::limit_exceeded);
  support::check_mentions(refusal, "max_changed_size");
  CHECK(stale::retarget(before, profile_of({diamond(2, 0, 0)}), {.max_changed_size = 16}));
  CHECK(stale::retarget(before, profile_of({diamond(1, 0, 0)}), tight));
}

TEST_CASE("a function that is too large to replay has its blocks paired by their looks") {
  const auto build = [](std::size_t added, recording kind) {
    program_maker maker(1);
    program large{{{"main", std::vector<statement>(2100)}}, {1}};
    for (statement& each : large.routines[0].body) each = maker.any_statement();
    for (std::size_t i = 0; i < added; ++i) maker.insert(large.routines[0], maker.any_statement());
    return record(large, kind);
  };
  const bolt::profile made =
      must(stale::retarget(build(0, recording::branches), build(20, recording::description))).profile;
  CHECK(must(bolt::overlap(made, build(20, recording::branches))).edges > 0.98);
  check_conserves_flow(made.functions.at(0));
}

TEST_CASE("runs that scatter over a function with random edges and counts still conserve flow") {
  const auto tangle = [](unsigned seed) {
    constexpr std::uint32_t size = 150;
    std::mt19937_64 random(seed);
    bolt::function made{"f", 1, random(), 1000, 0, size};
    for (std::uint32_t id = 0; id < size; ++id) {
      bolt::block& block = made.blocks.emplace_back(bolt::block{id, 3});
      const auto far = static_cast<std::uint32_t>(random() % size);
      if (id + 1 < size) block.successors = {{far, random() % 100000}, {id + 1, random() % 100000}};
    }
    return profile_of({made});
  };
  const bolt::function made = must(stale::retarget(tangle(1), tangle(2))).profile.functions.at(0);
  CHECK(bolt::weight_of(made) > 0);
  check_conserves_flow(made);
}

/// The account of `f`, when `main` calls it and its blocks come to look all new.
stale::function_report rewrite(bool keeps_call) {
  program_maker maker(1);
  const auto call_of = [&](std::size_t callee) { return statement{maker.any_statement().look, 4, 1, callee}; };
  const program before{{{"main", {call_of(1)}}, {"f", {maker.any_statement(), call_of(2)}}, {"leaf", {}}},
                       {1, 2, 3}};
  program after = before;
  after.routines[1].body = {maker.any_statement(), maker.any_statement(), call_of(keeps_call ? 2 : 0)};
  const stale::report report =
      must(stale::retarget(record(before, recording::branches), record(after, recording::description))).report;
  return *std::ranges::find(report.functions, "f", &stale::function_report::old_name);
}

TEST_CASE("a function whose blocks all look new has lost its weight, unless it makes the same calls") {
  CHECK(rewrite(true).kept() > rewrite(true).weight / 2);
  CHECK(rewrite(false).fate == stale::fate::inferred);
  CHECK(rewrite(false).kept() == 0);
}

TEST_CASE("a small callee that is gone has moved if its caller runs more in its place, and else is lost") {
  bolt::function callee = diamond(1, 90, 10), caller = simple("caller", 2, 2, {1});
  caller.executions = caller.blocks[0].calls[0].count = 100;
  for (const std::uint32_t added : {0U, 7U}) {
    bolt::function after = simple("caller", 2, 3);
    after.blocks[0].instructions += added - 1;
    const stale::report report = must(stale::retarget(profile_of({callee, caller}), profile_of({after}))).report;
    CHECK(report.moved.weight == (added == 0 ? 0 : 200));
    CHECK(report.lost().weight == (added == 0 ? 200 : 0));
  }
}

TEST_CASE("samples move with their blocks") {
  bolt::profile before = load("machine-old.yaml");
  before.header.has_samples = true;
  for (bolt::function& each : before.functions) {
    for (bolt::block& block : each.blocks) block = {block.id, block.instructions, block.hash, 0, 10};
  }
  const bolt::profile made = must(stale::retarget(before, load("machine-description.yaml"))).profile;
  CHECK(made.header.has_samples);
  REQUIRE(named(made, "digit_sum/1") != nullptr);
  CHECK(bolt::weight_of(*named(made, "digit_sum/1")) > 0);
  CHECK(bolt::summarize(made).weight > bolt::summarize(before).weight / 2);
}

TEST_CASE("fdata keeps what its offsets fit, and is told how to keep more") {
  support::warning_log warnings;
  const stale::retargeted carried = must(stale::retarget(
      load("machine-old.fdata"), load("machine-description.yaml"), {.on_warning = warnings.handler()}));
  support::check_mentions(warnings.all.at(0), "llvm-bolt OLD_BINARY -data OLD.fdata -w OLD.yaml");
  const bolt::profile fresh = load("machine-new.yaml");
  REQUIRE(named(carried.profile, "steps_to_one/1") != nullptr);
  CHECK(*named(carried.profile, "steps_to_one/1") == *named(fresh, "steps_to_one/1"));
  CHECK(named(carried.profile, "execute/1") == nullptr);
  CHECK(carried.report.invalid.weight > 0);
}

TEST_CASE("an empty or all-zero profile divides nothing by zero, and bad descriptions are named") {
  const bolt::profile description = load("machine-description.yaml");
  for (const bolt::profile& nothing : {bolt::profile{}, load("shelf-description.yaml")}) {
    const stale::report report = must(stale::retarget(nothing, description)).report;
    CHECK(report.exact.weight == 0);
  }
  CHECK(must_fail(stale::retarget(description, load("machine-old.fdata"))).code() ==
        profcore::errc::invalid_argument);
  support::warning_log warnings;
  must(stale::retarget(description, load("machine-new.yaml"), {.on_warning = warnings.handler()}));
  CHECK(warnings.has(profcore::errc::assumption));
}

TEST_CASE("hashes that cannot be compared, and samples that cannot be checked, get a warning") {
  const bolt::profile description = profile_of({simple("f", 1, 1)});
  bolt::profile other = description;
  other.header.dfs_order = true;
  other.header.hashes = description.header.hashes == bolt::hash_function::xxh3 ? bolt::hash_function::std_hash
                                                                               : bolt::hash_function::xxh3;
  support::warning_log warnings;
  for (const bolt::profile& old_profile : {other, load("small/samples.fdata")}) {
    support::check_mentions(support::must_fail(stale::retarget(old_profile, description)), "allow_loss");
    must(stale::retarget(old_profile, description, {.on_warning = warnings.handler(), .allow_loss = true}));
  }
  support::check_mentions(warnings.all.at(0), "different hash functions");
  support::check_mentions(warnings.all.at(1), "with --profile-use-dfs");
  support::check_mentions(warnings.all.at(2), "whichever blocks");
}

}  // namespace
}  // namespace stale_test
