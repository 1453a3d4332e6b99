#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/trace/symbolizer.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// Where an instruction comes from. Discriminators are still packed.
struct source_site {
  std::uint32_t scope = no_index;  // `no_index` if it has no line.
  std::uint32_t line_offset = 0, discriminator = 0;
};

/// Numbers the copy of `function` that is inlined at `call`, or its body if `call` has no scope. It may be asked
/// about equal scopes more than once.
using scope_numberer = function_ref<std::uint32_t(const source_site& call, std::string_view function)>;

/// Turns a symbolizer's inline stacks into numbers. `elf_symbolizer` has a quicker one of its own.
template <class Code>
class site_reader {
 public:
  explicit site_reader(Code& code) noexcept : code_(&code) {}

  /// The numbers given so far will not be used again.
  void forget() noexcept { path_.clear(); }

  result<source_site> read(std::uint64_t address, scope_numberer number) {
    frames_.clear();
    PROFCORE_DETAIL_TRY(code_->frames_at(address, frames_));
    if (frames_.empty()) return source_site{};
    path_.resize(shared_depth());
    if (!path_.empty()) path_.back().frame = frames_[path_.size() - 1];
    for (std::size_t i = path_.size(); i < frames_.size(); ++i)
      path_.push_back({frames_[i], number(innermost(), frames_[i].function)});
    return innermost();
  }

 private:
  struct level {
    source_frame frame;
    std::uint32_t scope;
  };

  source_site innermost() const noexcept {
    if (path_.empty()) return {};
    return {path_.back().scope, path_.back().frame.line_offset, path_.back().frame.discriminator};
  }

  /// Neighbouring instructions share most of their scopes.
  std::size_t shared_depth() const noexcept {
    std::size_t depth = 0;
    for (; depth < frames_.size() && depth < path_.size(); ++depth) {
      const source_frame &now = frames_[depth], &last = path_[depth].frame;
      if (now.function.data() != last.function.data() || now.function.size() != last.function.size()) break;
      if (now.line_offset != last.line_offset || now.discriminator != last.discriminator) return depth + 1;
    }
    return depth;
  }

  Code* code_;
  std::vector<source_frame> frames_;
  std::vector<level> path_;  // Of the last instruction.
};

}  // namespace profcore::inline v1::trace::detail
