#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "profcore/detail/symbol/symbol_lists.hpp"
#include "profcore/detail/trace/code_ref.hpp"
#include "profcore/detail/trace/count/unwinder.hpp"
#include "profcore/detail/trace/source_map.hpp"

namespace profcore::inline v1::trace::detail {

/// Turns an unwinder's steps into ranges and branches, each under its context.
template <class = void>
class step_counter {
 public:
  step_counter(code_ref code, const unwinder<>& walked, context_form form, const context_options& options,
               const limits& bounds)
      : code_(code),
        walked_(&walked),
        form_(form),
        options_(options),
        deepest_(bounds.max_nesting),
        codec_{code.layout().has_flow_sensitive_discriminators},
        sources_(code, names_),
        builder_(bounds),
        paths_(walked.stacks().size(), no_index) {}

  result<counters> run(counting_rule rule, const table<code_offset, std::uint64_t>& ips,
                       const warning_handler& on_warning, executor_ref threads) && {
    if (form_ == context_form::none) builder_.block_of(call_sites_);
    if (form_ == context_form::frames) PROFCORE_DETAIL_TRY(split_ranges(threads));
    for (std::size_t i = 0; i < walked_->steps().size(); ++i) {
      const auto& [key, effect] = walked_->steps().begin()[i];
      if (i + 16 < pieces_of_steps_.size()) expect_blocks(i);
      if (effect.has_range) PROFCORE_DETAIL_TRY(add_range(i, key, effect.count));
      if (!effect.to_is_code && (rule == counting_rule::instructions || !effect.from_is_code)) continue;
      const branch_count taken{effect.from_is_code ? walked_->address_of(key.from()) : external_address,
                               effect.to_is_code ? walked_->address_of(key.to()) : external_address, effect.count,
                               form_ == context_form::none && key.stack() != 0 ? effect.count : 0};
      const result<std::uint32_t> block =
          effect.from_is_code ? block_at(effect.stack_before, taken.from) : block_of(call_tree::root, no_index);
      if (!block) return block.error();
      builder_.add(*block, taken);
      PROFCORE_DETAIL_TRY(builder_.check_size());
    }
    if (rule == counting_rule::addresses) add_entered_ranges();
    for (const auto& [offset, count] : ips) {
      const std::uint64_t ip = walked_->address_of(offset);
      if (rule == counting_rule::addresses || code_.instruction_at(ip) != nullptr) builder_.add({ip, count});
    }
    return std::move(builder_).finish(code_.layout(), form_, names_.pool(), on_warning, threads);
  }

 private:
  /// In place of the path of a context that has recursion, too many frames, or a frame without a line.
  static constexpr std::uint32_t irregular = no_index - 1;

  /// Part of a range whose instructions are of one function, inlined through the same calls.
  struct piece_of_range {
    std::uint64_t first, last;
    std::uint32_t scope;
  };

  struct known_step {
    std::uint32_t from = no_index;
    context_frame frame = {};
    std::uint32_t to = no_index;
  };

  /// Without a symbol table, only what came from another binary is known.
  void add_entered_ranges() {
    std::vector<named_span> functions;
    if (code_.stock() != nullptr && !walked_->steps().empty()) {
      if (result<std::vector<named_span>> listed = bolt_symbols(*code_.stock())) functions = *std::move(listed);
    }
    for (const auto& [key, effect] : walked_->steps()) {
      if (!effect.has_range) continue;
      const std::uint64_t first = walked_->address_of(key.to());
      if (!effect.from_is_code ||
          span_holding(functions, walked_->address_of(key.from())) != span_holding(functions, first))
        builder_.add_entered({first, walked_->address_of(key.end()), effect.count});
    }
  }

  /// In order of address, which is that of the debug information.
  result<void> split_ranges(executor_ref threads) {
    std::vector<range_count> ranges;  // In place of a count, each has the index of its step.
    for (const auto& each : walked_->steps()) {
      const auto index = static_cast<std::size_t>(&each - walked_->steps().begin());
      if (each.value.has_range)
        ranges.push_back({walked_->address_of(each.key.to()), walked_->address_of(each.key.end()), index});
    }
    for (const auto end : {&range_count::last, &range_count::first}) binary::detail::sort_by(ranges, end);
    if (code_.stock() != nullptr) PROFCORE_DETAIL_TRY(dwarf_sites::survey(*code_.stock(), ranges, threads, true));
    pieces_of_steps_.resize(walked_->steps().size());
    word_pair done{max_u64, 0}, known;
    for (const range_count& range : ranges) {
      if (std::exchange(done, {range.first, range.last}) != word_pair{range.first, range.last}) {
        PROFCORE_DETAIL_TRY(split(range.first, range.last));
        known = {known.second, pieces_.size()};
      }
      pieces_of_steps_[to_size(range.count)] = known;
    }
    blocks_.reserve(walked_->steps().size());
    return {};
  }

  std::span<const piece_of_range> pieces_of(std::size_t index) const noexcept {
    const auto [first, end] = pieces_of_steps_[index];
    return std::span(pieces_).subspan(to_size(first), to_size(end - first));
  }

  /// Asks for the memory that the steps after this one will need.
  PROFCORE_DETAIL_ALWAYS_INLINE void expect_blocks(std::size_t index) const noexcept {
    prefetch(pieces_of(index + 16).data());
    const std::uint32_t stack = walked_->steps().begin()[index + 8].key.stack();
    for (const piece_of_range& piece : pieces_of(index + 8)) blocks_.expect(join_halves(stack, piece.scope));
  }

  result<void> add_range(std::size_t index, const step& key, std::uint64_t count) {
    const auto add = [&](const piece_of_range& piece) -> result<void> {
      const result<std::uint32_t> block = block_of(key.stack(), piece.scope);
      if (!block) return block.error();
      builder_.add(*block, range_count{piece.first, piece.last, count});
      return {};
    };
    if (form_ != context_form::frames)
      return add({walked_->address_of(key.to()), walked_->address_of(key.end()), no_index});
    for (const piece_of_range& piece : pieces_of(index)) PROFCORE_DETAIL_TRY(add(piece));
    return {};
  }

  result<void> split(std::uint64_t first, std::uint64_t last) {
    std::uint32_t previous = no_index;
    return for_each_instruction(code_, first, last, [&](const instruction& each) -> result<void> {
      // The last is the source of a branch, and will be asked about again.
      const result<source_site> site = each.address == last ? sources_.site_at(last) : sources_.read(each.address);
      if (!site) return site.error();
      if (previous == no_index || site->scope != previous) pieces_.push_back({each.address, 0, site->scope});
      pieces_.back().last = each.address;
      previous = site->scope;
      return {};
    });
  }

  result<std::uint32_t> block_at(std::uint32_t stack, std::uint64_t address) {
    if (form_ != context_form::frames) return block_of(stack, no_index);
    const result<source_site> site = sources_.site_at(address);
    if (!site) return site.error();
    return block_of(stack, site->scope);
  }

  result<std::uint32_t> block_of(std::uint32_t stack, std::uint32_t scope) {
    if (form_ == context_form::none) return 0;
    if (const std::uint32_t* const known = blocks_.find(join_halves(stack, scope))) return *known;
    result<std::uint32_t> block = find_block(stack, scope);
    if (block) blocks_[join_halves(stack, scope)] = *block;
    return block;
  }

  /// Most contexts need no shortening, and so are their caller's and a few frames more. Others are spelled out.
  result<std::uint32_t> find_block(std::uint32_t stack, std::uint32_t scope) {
    const bool has_frames = form_ == context_form::frames;
    if (has_frames && scope == no_index) return builder_.block_at(context_paths::empty);
    const result<std::uint32_t> callers = path_of(stack);
    if (!callers) return callers.error();
    if (!has_frames) return *callers != irregular ? builder_.block_at(*callers) : spell_call_sites(stack);
    const source_site call = sources_.call_of(scope);
    const std::uint32_t path = extend(*callers, call);
    if (path != irregular)
      return builder_.block_at(builder_.paths.extend(path, {sources_.function_of(scope)}), call.scope != no_index);
    find_call_sites(stack);
    PROFCORE_DETAIL_TRY(find_frames(scope));
    return builder_.block_of(frames_, !frames_.empty() && call.scope != no_index);
  }

  result<std::uint32_t> path_of(std::uint32_t stack) {
    const call_tree& stacks = walked_->stacks();
    unknown_stacks_.clear();
    for (; paths_[stack] == no_index && stacks.last(stack) < no_offset; stack = stacks.parent(stack))
      unknown_stacks_.push_back(stack);
    std::uint32_t path = stacks.last(stack) < no_offset ? paths_[stack] : context_paths::empty;
    for (; !unknown_stacks_.empty(); unknown_stacks_.pop_back()) {
      const std::uint64_t call = walked_->address_of(stacks.last(unknown_stacks_.back()));
      if (form_ == context_form::call_sites) {
        path = extend_by(path, as_frame(call));
      } else if (path != irregular) {
        const result<source_site> site = sources_.site_at(call);
        if (!site) return site.error();
        path = site->scope != no_index ? extend(path, *site) : irregular;
      }
      paths_[unknown_stacks_.back()] = path;
    }
    return path;
  }

  /// Adds a call, and those through which it is inlined.
  std::uint32_t extend(std::uint32_t path, const source_site& call) {
    frames_.clear();
    add_frames(call);
    if (frames_.size() >= deepest_) return irregular;
    if (last_steps_.size() < frames_.size()) last_steps_.resize(frames_.size());
    known_step* known = last_steps_.data();
    for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame, ++known) {
      if (known->from != path || known->frame != *frame) *known = {path, *frame, extend_by(path, *frame)};
      path = known->to;
    }
    return path;
  }

  std::uint32_t extend_by(std::uint32_t path, const context_frame& frame) {
    context_paths& paths = builder_.paths;
    if (path == irregular || paths.depth(path) >= std::min(most_callers(), deepest_)) return irregular;
    path = paths.extend(path, frame);
    if (path >= is_regular_.size()) is_regular_.resize(std::size_t{path} + 1024);
    if (is_regular_[path] == 0 && paths.ends_in_repeat(path, options_.max_recursion_length)) return irregular;
    is_regular_[path] = 1;
    return path;
  }

  std::uint32_t most_callers() const noexcept {
    return form_ == context_form::call_sites ? std::min(options_.max_depth, options_.max_call_sites)
                                             : options_.max_depth;
  }

  std::uint32_t spell_call_sites(std::uint32_t stack) {
    find_call_sites(stack);
    std::reverse(call_sites_.begin(), call_sites_.end());
    shorten_context(call_sites_, options_.max_recursion_length, most_callers());
    return builder_.block_of(call_sites_);
  }

  /// Innermost first. What called into the binary from outside is unknown to the compiler, so the context ends
  /// there.
  void find_call_sites(std::uint32_t stack) {
    call_sites_.clear();
    const call_tree& stacks = walked_->stacks();
    for (; stacks.last(stack) < no_offset && call_sites_.size() < deepest_; stack = stacks.parent(stack))
      call_sites_.push_back(walked_->address_of(stacks.last(stack)));
  }

  /// A context with a frame that has no line is empty.
  result<void> find_frames(std::uint32_t leaf) {
    frames_.clear();
    add_frames(sources_.call_of(leaf));
    for (const std::uint64_t call : call_sites_) {
      const result<source_site> site = sources_.site_at(call);
      if (!site) return site.error();
      if (site->scope == no_index) return frames_.clear(), result<void>{};
      add_frames(*site);
    }
    std::reverse(frames_.begin(), frames_.end());
    shorten_context(frames_, options_.max_recursion_length, options_.max_depth);
    frames_.push_back({sources_.function_of(leaf)});
    return {};
  }

  void add_frames(source_site site) {
    for (; site.scope != no_index && frames_.size() < deepest_; site = sources_.call_of(site.scope))
      frames_.push_back({sources_.function_of(site.scope), site.line_offset, codec_.base(site)});
  }

  code_ref code_;
  const unwinder<>* walked_;
  context_form form_;
  context_options options_;
  std::uint32_t deepest_;
  discriminator_codec codec_;
  name_numbers<> names_;
  source_map<> sources_;
  counter_builder<> builder_;
  std::vector<std::uint32_t> paths_, unknown_stacks_;  // The first has the path of each stack, once it is known.
  std::vector<std::uint8_t> is_regular_;               // Of each path, if it is known to be.
  std::vector<word_pair> pieces_of_steps_;             // The span of `pieces_` that each step's range falls into.
  std::vector<piece_of_range> pieces_;
  table<std::uint64_t, std::uint32_t> blocks_;
  std::vector<std::uint64_t> call_sites_;
  std::vector<context_frame> frames_;
  std::vector<known_step> last_steps_;  // At each depth of inlining. The pieces of a range share most.
};

}  // namespace profcore::inline v1::trace::detail
