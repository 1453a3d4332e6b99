#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/count/address_space.hpp"
#include "profcore/detail/trace/count/counter_builder.hpp"
#include "profcore/detail/trace/count/misfits.hpp"
#include "profcore/detail/trace/count/sparse_tree.hpp"
#include "profcore/detail/trace/count/step_tally.hpp"

namespace profcore::inline v1::trace::detail {

/// An address as its distance from the base of the code, or one of two markers.
using code_offset = std::uint32_t;
inline constexpr code_offset outside = ~code_offset{0}, no_offset = outside - 1;

/// Call stacks without their leaves. A step is the place of a call.
struct call_tree : sparse_tree<code_offset> {
  /// `lost` is the root of a sample whose branches proved inconsistent, and has no callees.
  static constexpr std::uint32_t root = 0, lost = 1;

  call_tree() : sparse_tree(no_offset) { extend(root, no_offset); }
};

/// One branch of a sample, with all else that decides what it means.
class step {
 public:
  step(code_offset from, code_offset to, code_offset end, std::uint32_t stack) noexcept
      : words_{join_halves(to, from), join_halves(stack, end)} {}

  code_offset from() const noexcept { return static_cast<code_offset>(words_.first); }
  code_offset to() const noexcept { return static_cast<code_offset>(words_.first >> 32); }
  /// Where the straight run after it stopped: the source of the next newer branch.
  code_offset end() const noexcept { return static_cast<code_offset>(words_.second); }
  /// The callers during that run. Under `counting_rule::addresses`, whether it was mispredicted.
  std::uint32_t stack() const noexcept { return static_cast<std::uint32_t>(words_.second >> 32); }

  std::uint64_t hash(std::uint64_t seed) const noexcept { return fold_words(seed, words_.first, words_.second); }
  friend bool operator==(const step&, const step&) = default;

 private:
  word_pair words_;
};

enum class walk_mode : std::uint8_t { flat, with_stacks, by_address };

struct step_effect {
  std::uint64_t count = 0;
  std::uint32_t stack_before = 0;     // The callers before the branch was taken.
  std::uint32_t follower = no_index;  // The step that came next when it was last counted.
  bool is_skipped = false;            // Neither end is code, so the run goes on through it.
  misfit fault = misfit::none;
  bool from_is_code : 1 = false, to_is_code : 1 = false;
  bool has_range : 1 = false;  // From `to` to `end`.
  bool is_jump : 1 = false;
};

enum class stack_fate : std::uint8_t { whole, cut_short, in_prologue };

/// Walks samples back in time and counts their steps. Few are distinct, so the code is asked about each only
/// once, and unwinding a call or a return is the same single look-up as counting a branch.
template <class = void>
class unwinder {
 public:
  /// `guard` is held around every use of `code` that threads cannot share, if there is one.
  unwinder(code_ref code, std::mutex* guard) : code_(code), guard_(guard), span_(code_span::of(code.layout())) {}

  code_offset offset_of(std::uint64_t address, std::uint64_t start) const noexcept {
    return clamp(address - start, span_.size);
  }
  std::uint64_t address_of(code_offset offset) const noexcept { return span_.base + offset; }
  const table<step, step_effect>& steps() const noexcept { return steps_; }
  const call_tree& stacks() const noexcept { return stacks_; }

  /// Completes the counts of `steps`.
  void settle() {
    for (const step_tally::slot& each : recent_.take()) {
      if (each.count == 0) continue;
      std::uint64_t& total =
          steps_[{static_cast<code_offset>(each.branch), static_cast<code_offset>(each.branch >> 32), each.end, 0}]
              .count;
      total = saturating_add(total, each.count);
    }
  }

  /// About how much memory it takes.
  std::uint64_t bytes() const noexcept { return 64 * (std::uint64_t{steps_.size()} + stacks_.size()); }

  void tally_misfits(misfit_tally<>& tally) const {
    for (const auto& [key, effect] : steps_) {
      if (effect.is_skipped && effect.fault == misfit::none) continue;
      if (effect.is_jump) tally.add_jump();
      const bool is_range = effect.fault == misfit::broken_range;
      const auto shown = [&](code_offset offset) {
        return offset != outside ? address_of(offset) : external_address;
      };
      tally.add(effect.fault, shown(is_range ? key.to() : key.from()), shown(is_range ? key.end() : key.to()),
                effect.count);
    }
  }

  /// Returns whether any branch touched the code, which is loaded at `start`.
  template <walk_mode Mode, class IntPtrT>
  PROFCORE_DETAIL_NOINLINE bool count(std::span<const branch<IntPtrT>> branches, std::uint64_t start,
                                      std::uint64_t weight, std::uint32_t stack) {
    code_offset end = no_offset;
    std::uint32_t previous = no_index, index = no_index;
    const std::span<const placed_branch> placed = place<Mode>(branches, start);
    if constexpr (Mode == walk_mode::flat) return count_flat(placed, weight);
    for (std::size_t i = 0; i < placed.size(); ++i) {
      const auto [from, to] = placed[i];
      if (Mode == walk_mode::by_address && (from & to) == outside) {
        if (end != no_offset) end = outside;
        continue;
      }
      const step key(
          from, to, end,
          Mode == walk_mode::with_stacks ? stack : Mode == walk_mode::by_address && branches[i].mispredicted);
      // With stacks, the steps outgrow the cache and each waits for the last. But a program mostly takes the path
      // that it took before, and the steps of a path lie side by side.
      if (Mode != walk_mode::with_stacks || index == no_index || steps_.begin()[index].key != key) {
        index = steps_.index_of(key);
        if (index == no_index) [[unlikely]]
          index = learn(key, Mode);
        if (Mode == walk_mode::with_stacks && previous != no_index) steps_.begin()[previous].value.follower = index;
      }
      if (Mode == walk_mode::with_stacks && index + 8 < steps_.size()) prefetch(steps_.begin() + index + 8);
      step_effect& effect = steps_.begin()[index].value;
      previous = std::exchange(index, effect.follower);
      effect.count = saturating_add(effect.count, weight);
      if (effect.is_skipped) [[unlikely]] {
        skip(from, to);
        continue;
      }
      end = from;
      stack = effect.stack_before;
    }
    return end != no_offset;
  }

  /// Finds the callers of a call stack, whose leaf comes first. It stops at a frame that follows no call.
  result<stack_fate> enter(std::span<const code_offset> frames, std::uint32_t& stack) {
    code_offset call = outside;
    if (frames[0] != outside) {
      const leaf_place* known = leaves_.find(frames[0]);
      if (known == nullptr) {
        const result<leaf_place> found = guarded([&] { return place_leaf(address_of(frames[0])); }, true);
        if (!found) return found.error();
        known = &(leaves_[frames[0]] = *found);
      }
      if (*known == leaf_place::prologue) return stack_fate::in_prologue;
      if (*known == leaf_place::body) call = 0;
    }
    calls_.clear();
    for (const code_offset frame : frames.subspan(1)) {
      const code_offset inner = std::exchange(call, frame != outside ? call_before(frame) : outside);
      if (call == no_offset) break;
      if (call != outside || inner != outside) calls_.push_back(call);
    }
    stack = call_tree::root;
    last_stack_.resize(std::max(last_stack_.size(), calls_.size()));
    for (std::size_t depth = 0; depth < calls_.size(); ++depth) {
      std::uint32_t& known = last_stack_[depth];
      const code_offset next = calls_[calls_.size() - 1 - depth];
      if (stacks_.parent(known) != stack || stacks_.last(known) != next) known = stacks_.extend(stack, next);
      stack = known;
    }
    return call == no_offset ? stack_fate::cut_short : stack_fate::whole;
  }

  /// `has_stacks` says how both were counted.
  void absorb(unwinder&& other, bool has_stacks) {
    other.settle();
    if (steps_.empty() && stacks_.size() == 2) {
      steps_ = std::move(other.steps_);
      stacks_ = std::move(other.stacks_);
      return;
    }
    std::vector<std::uint32_t> ids{call_tree::root, call_tree::lost};
    for (std::uint32_t id = 2; id < other.stacks_.size(); ++id) {
      ids.push_back(stacks_.extend(ids[other.stacks_.parent(id)], other.stacks_.last(id)));
    }
    const auto own_key = [&](std::size_t i) {
      const step& key = other.steps_.begin()[std::min(i, other.steps_.size() - 1)].key;
      return step(key.from(), key.to(), key.end(), has_stacks ? ids[key.stack()] : key.stack());
    };
    for (std::size_t i = 0; i < other.steps_.size(); ++i) {
      steps_.expect(own_key(i + 16));
      steps_.expect_entry(own_key(i + 8));
      step_effect &sum = steps_[own_key(i)], effect = other.steps_.begin()[i].value;
      effect.stack_before = ids[effect.stack_before];
      effect.follower = sum.follower;
      effect.count = saturating_add(effect.count, sum.count);
      sum = effect;
    }
  }

 private:
  enum class leaf_place : std::uint8_t { no_code, prologue, body };

  struct placed_branch {
    code_offset from = outside, to = outside;
  };

  /// What the code says of a step, whatever the call stack.
  struct code_facts {
    enum change_t : std::uint8_t { keeps, calls, returns, loses };

    step_effect effect;
    change_t change = keeps;     // To the stack.
    code_offset call = outside;  // That it makes, or returns from.
  };

  static code_offset clamp(std::uint64_t offset, std::uint64_t size) noexcept {
    return static_cast<code_offset>(offset < size ? offset : outside);
  }

  /// Drops the branches that lie wholly outside the code, unless they count by address. They come at random, so a
  /// jump over each would often be mispredicted. A cheap first pass finds nearly all of them.
  template <walk_mode Mode, class IntPtrT>
  std::span<const placed_branch> place(std::span<const branch<IntPtrT>> branches, std::uint64_t start) {
    if (placed_.size() < branches.size()) placed_.resize(branches.size());
    const std::uint64_t size = span_.size;
    const code_offset stubs = stubs_, stubs_size = stubs_size_;
    const auto offset = [=](std::uint64_t address) {
      const auto within = static_cast<code_offset>(address - start);
      return within | (0U - static_cast<code_offset>((address - start >= size) | (within - stubs < stubs_size)));
    };
    placed_branch* kept = placed_.data();
    for (std::size_t first = 0; first < branches.size(); first += 64) {
      std::uint64_t wanted = 0;
      for (std::size_t i = std::min(first + 64, branches.size()); i-- > first;) {
        const bool is_near = std::min<std::uint64_t>(branches[i].from - start, branches[i].to - start) < size;
        wanted = 2 * wanted + (Mode == walk_mode::by_address || is_near);
      }
      for (; wanted != 0; wanted &= wanted - 1) {
        const branch<IntPtrT>& each = branches[first + static_cast<unsigned>(std::countr_zero(wanted))];
        const code_offset from = offset(each.from), to = offset(each.to);
        *kept = {from, to};
        kept += Mode == walk_mode::by_address || (from & to) != outside;
      }
    }
    return {placed_.data(), kept};
  }

  bool count_flat(std::span<const placed_branch> placed, std::uint64_t weight) {
    code_offset end = no_offset;
    for (const auto [from, to] : placed) recent_.expect(join_halves(to, from), std::exchange(end, from));
    end = no_offset;
    const std::uint64_t room = UINT32_MAX - std::min<std::uint64_t>(weight, UINT32_MAX);
    for (const auto [from, to] : placed) {
      step_tally::slot& known = recent_.find(join_halves(to, from), end);
      if (std::uint64_t{known.count} - 1 < room) [[likely]] {
        known.count += static_cast<std::uint32_t>(weight);
      } else if (!count_slowly({from, to, end, 0}, weight, known.count == 0)) {
        continue;
      }
      end = from;
    }
    return end != no_offset;
  }

  /// For a step that is new or skipped, or whose count has no room. Returns whether it is not skipped.
  PROFCORE_DETAIL_NOINLINE bool count_slowly(step key, std::uint64_t weight, bool is_missing) {
    const std::uint32_t known = steps_.index_of(key),
                        index = known != no_index ? known : learn(key, walk_mode::flat);
    step_effect& effect = steps_.begin()[index].value;
    if (is_missing && !effect.is_skipped && weight != 0) {
      recent_.insert({join_halves(key.to(), key.from()), key.end(), 1});
      --weight;
    }
    effect.count = saturating_add(effect.count, weight);
    if (effect.is_skipped) skip(key.from(), key.to());
    return !effect.is_skipped;
  }

  /// Nearly all steps that are skipped are jumps from `.plt`. It has no instructions, so from now on it is taken as
  /// outside. The call also keeps the compiler from making each step wait for the last one's look-up.
  PROFCORE_DETAIL_NOINLINE void skip(code_offset from, code_offset to) {
    if (from == outside || to != outside || std::exchange(has_sought_stubs_, true)) return;
    guarded([&] {
      const instruction *const before = code_.instruction_before(address_of(from)), *const after =
                                                                                        code_.instruction_from(
                                                                                            address_of(from));
      const std::uint64_t begin = std::max(before != nullptr ? before->address + before->size : 0, span_.base);
      const std::uint64_t end = std::min(after != nullptr ? after->address : max_u64, span_.base + span_.size);
      if (begin > address_of(from)) return;
      stubs_ = static_cast<code_offset>(begin - span_.base);
      stubs_size_ = static_cast<code_offset>(end - begin);
    });
  }

  /// The stock symbolizer serves several threads at a time, as long as they ask only about instructions.
  template <class Ask>
  auto guarded(Ask ask, bool asks_of_functions = false) {
    if (guard_ == nullptr || (code_.stock() != nullptr && !asks_of_functions)) return ask();
    const std::scoped_lock held(*guard_);
    return ask();
  }

  const instruction* decode(code_offset offset) {
    return offset < no_offset ? code_.instruction_at(address_of(offset)) : nullptr;
  }

  /// The call that returns to `frame`, `outside` if that is no instruction, or else `no_offset`.
  code_offset call_before(code_offset frame) {
    // The steps push `returns_` out of the cache.
    placed_branch& recent = recent_returns_[frame % recent_returns_.size()];
    if (recent.to != frame) {
      const auto [call, is_new] = returns_.insert(frame);
      if (is_new) call = guarded([&] { return find_call_before(frame); });
      recent = {call, frame};
    }
    return recent.from;
  }

  code_offset find_call_before(code_offset frame) {
    if (decode(frame) == nullptr) return outside;
    const instruction* const before = code_.instruction_before(address_of(frame));
    return before != nullptr && before->kind == instruction_kind::call ? offset_of(before->address, span_.base)
                                                                       : no_offset;
  }

  /// The frame pointer is not in place in a function's first two instructions, nor in the last two.
  result<leaf_place> place_leaf(std::uint64_t address) {
    const instruction* const here = code_.instruction_at(address);
    if (here == nullptr) return leaf_place::no_code;
    const instruction* const after = code_.instruction_from(address + 1);
    if (here->kind == instruction_kind::ret || (after != nullptr && after->kind == instruction_kind::ret))
      return leaf_place::prologue;
    for (const instruction* const each : {here, code_.instruction_before(address)}) {
      if (each == nullptr) continue;
      const result<function_range> function = code_.function_at(each->address);
      if (!function) return function.error();
      if (!function->name.empty() && function->begin == each->address) return leaf_place::prologue;
    }
    return leaf_place::body;
  }

  misfit judge(const step& key, const instruction* from, const instruction* to, bool is_broken) const {
    const auto is_inside = [&](code_offset offset, const instruction* found) {
      return offset != outside && found == nullptr && is_inside_instruction(code_, address_of(offset));
    };
    if (is_inside(key.from(), from) || is_inside(key.to(), to)) return misfit::inside_instruction;
    const misfit fault = from != nullptr && to != nullptr ? judge_branch(code_, *from, *to) : misfit::none;
    return fault == misfit::none && is_broken ? misfit::broken_range : fault;
  }

  /// Adds a step, and returns its index.
  PROFCORE_DETAIL_NOINLINE std::uint32_t learn(step key, walk_mode mode) {
    constexpr code_offset longest_range = 1 << 20;
    if (mode == walk_mode::by_address) {
      const bool has_range =
          key.to() <= key.end() && key.end() < no_offset && key.end() - key.to() <= longest_range;
      steps_[key] = {
          .from_is_code = key.from() != outside, .to_is_code = key.to() != outside, .has_range = has_range};
    } else if (mode == walk_mode::flat) {
      steps_[key] = guarded([&] { return examine(key); }).effect;
    } else {
      const auto [facts, is_new] = facts_.insert({key.from(), key.to(), key.end(), 0});
      if (is_new) facts = guarded([&] { return examine(key, true); });
      step_effect effect = facts.effect;
      effect.stack_before = effect.is_skipped ? 0 : unwind(key.stack(), facts);
      steps_[key] = effect;
    }
    return static_cast<std::uint32_t>(steps_.size() - 1);
  }

  code_facts examine(const step& key, bool has_stack = false) {
    const instruction *const from = decode(key.from()), *const to = decode(key.to()),
                             *const end = decode(key.end());
    const bool has_ends = to != nullptr && end != nullptr, has_range = has_ends && falls_through(code_, *to, *end);
    const step_effect effect{
        .is_skipped = from == nullptr && to == nullptr,
        .fault = judge(key, from, to, has_ends && !has_range),
        .from_is_code = from != nullptr,
        .to_is_code = to != nullptr,
        .has_range = has_range,
        .is_jump = from != nullptr && from->kind != instruction_kind::call && from->kind != instruction_kind::ret};
    if (!has_stack || effect.is_skipped) return {effect};
    if (key.end() != no_offset && !has_range && (to != nullptr || end != nullptr))
      return {effect, code_facts::loses};
    // A branch from outside is a return if it lands after a call, and a call otherwise.
    const bool may_return = from == nullptr || from->kind == instruction_kind::ret;
    const code_offset call = may_return ? find_call_before(key.to()) : no_offset;
    if (from != nullptr ? from->kind == instruction_kind::call : call == no_offset)
      return {effect, code_facts::calls, from != nullptr ? key.from() : outside};
    return {effect, may_return ? code_facts::returns : code_facts::keeps, call != no_offset ? call : outside};
  }

  /// Undoes a branch.
  std::uint32_t unwind(std::uint32_t stack, const code_facts& facts) {
    if (facts.change == code_facts::loses || stack == call_tree::lost) return call_tree::lost;
    if (facts.change == code_facts::returns) return stacks_.extend(stack, facts.call);
    return facts.change == code_facts::calls && stacks_.last(stack) == facts.call ? stacks_.parent(stack) : stack;
  }

  code_ref code_;
  std::mutex* guard_;
  code_span span_;
  code_offset stubs_ = 0, stubs_size_ = 0;
  bool has_sought_stubs_ = false;
  table<step, step_effect> steps_;
  step_tally recent_;  // Counts that `steps_` lacks until `settle`.
  call_tree stacks_;
  table<code_offset, leaf_place> leaves_;
  table<code_offset, code_offset> returns_;
  std::array<placed_branch, 1024> recent_returns_;  // From a call to where it returns.
  table<step, code_facts> facts_;
  std::vector<code_offset> calls_;
  std::vector<std::uint32_t> last_stack_;  // The node that was last found at each depth.
  std::vector<placed_branch> placed_;
};

}  // namespace profcore::inline v1::trace::detail
