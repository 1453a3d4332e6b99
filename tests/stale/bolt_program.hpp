// Generated programs, with the BOLT profile and the description that each build of one would have.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "profcore/detail/bolt/model.hpp"
#include "stale/support.hpp"

namespace stale_test {

/// Two blocks: a test, and a body that it skips, runs once or repeats.
struct statement {
  std::uint64_t look = 0;
  std::uint64_t quarters = 4;  ///< How often the body is entered, out of 4.
  std::uint64_t trips = 1;
  std::size_t callee = 0;  ///< A later routine, or 0 for no call.
  bool is_virtual = false, is_inlined = false;
};

struct routine {
  std::string name;
  std::vector<statement> body;
};

/// The first routine is the one that is started.
struct program {
  std::vector<routine> routines;
  std::vector<std::uint32_t> ids;  ///< The order in which they were linked.
  std::uint64_t data_address = 0;  ///< The strict hash of a block depends on it.
};

class program_maker {
 public:
  explicit program_maker(unsigned seed) : random_(seed * 7919 + 1) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }

  statement any_statement() { return {random_(), 1 + below(4), below(3) == 0 ? 2 + below(9) : 1}; }

  /// Every routine has a caller.
  program any_program() {
    program made;
    for (std::size_t i = 0; i < 12; ++i) {
      routine next{"f" + std::to_string(i), std::vector<statement>(2 + below(3))};
      for (statement& each : next.body) each = any_statement();
      for (std::size_t calls = i == 0 ? 0 : 1 + below(2); calls > 0; --calls)
        insert(made.routines[below(i)], {random_(), 1 + below(4), 1, i, below(5) == 0});
      made.routines.push_back(next);
      made.ids.push_back(static_cast<std::uint32_t>(i + 1));
    }
    return made;
  }

  void insert(routine& into, const statement& added) {
    into.body.insert(into.body.begin() + static_cast<std::ptrdiff_t>(below(into.body.size() + 1)), added);
  }

  void relink(program& linked) {
    for (std::size_t i = 1; i < linked.ids.size(); ++i) std::swap(linked.ids[i], linked.ids[below(i + 1)]);
    linked.data_address = random_();
  }

 private:
  std::minstd_rand random_;
};

enum class recording { branches, samples, description };

class program_runner {
 public:
  program_runner(const program& source, recording kind) : source_(source), entries_(source.routines.size()) {
    entries_[0] = kind == recording::description ? 0 : 1 << 24;
    for (std::size_t i = 0; i < source.routines.size(); ++i) {
      bolt::function made{source.routines[i].name, source.ids[i], 0, entries_[i]};
      emit(source.routines[i], entries_[i], made);
      add_block(made, 0);
      made.blocks[0].executions = made.executions;
      made.block_count = static_cast<std::uint32_t>(made.blocks.size());
      if (kind == recording::samples) keep_only_samples(made);
      if (kind == recording::description || entries_[i] != 0) profile.functions.push_back(made);
    }
    std::ranges::sort(profile.functions, {}, &bolt::function::id);
    profile.header.has_samples = kind == recording::samples;
    profile.header.has_branches = !profile.header.has_samples;
  }

  bolt::profile profile;

 private:
  std::uint32_t add_block(bolt::function& to, std::uint64_t look) const {
    using profcore::detail::match::mix;
    const auto id = static_cast<std::uint32_t>(to.blocks.size());
    const std::uint64_t strict = mix(look, look % 3 == 0 ? source_.data_address : 0) & 0xffff;
    to.blocks.push_back(
        {id, static_cast<std::uint32_t>(2 + look % 9), strict << 32 | (look & 0xffff) << 16 | id * 16});
    to.hash = mix(to.hash, look);
    return id;
  }

  void emit(const routine& from, std::uint64_t count, bolt::function& to) {
    for (const statement& each : from.body) {
      const std::uint64_t entered = count * each.quarters / 4;
      const std::uint32_t test = add_block(to, each.look), body = add_block(to, each.look / 7);
      if (each.trips > 1) to.blocks[body].successors.push_back({body, entered * (each.trips - 1)});
      to.blocks[body].successors.push_back({body + 1, entered});
      if (each.is_inlined) {
        emit(source_.routines[each.callee], entered, to);
      } else if (each.callee != 0) {
        const bool is_known = !each.is_virtual || entries_[0] != 0;
        to.blocks[body].calls.push_back({4, is_known ? source_.ids[each.callee] : 0, entered});
        entries_[each.callee] += entered;
      }
      to.blocks[test].successors = {{static_cast<std::uint32_t>(to.blocks.size()), count - entered},
                                    {body, entered}};
    }
  }

  static void keep_only_samples(bolt::function& counted) {
    const auto counts = bolt::detail::block_counts(counted);
    for (bolt::block& each : counted.blocks)
      each = {each.id, each.instructions, each.hash, 0, counts.find(each.id)->saturated()};
  }

  const program& source_;
  std::vector<std::uint64_t> entries_;
};

inline bolt::profile record(const program& source, recording kind) { return program_runner(source, kind).profile; }

}  // namespace stale_test
