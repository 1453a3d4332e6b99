#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/symbol/dwarf_sites.hpp"
#include "profcore/detail/trace/code_ref.hpp"

namespace profcore::inline v1::trace::detail {

using namespace profcore::detail;

/// Turns a symbolizer's inline stacks into numbers. It takes a short cut with the stock symbolizer.
template <class = void>
class site_reader {
 public:
  explicit site_reader(code_ref code) : code_(code) {
    if (code.stock() != nullptr) stock_.emplace(*code.stock());
  }
  site_reader(code_ref code, dwarf_sites detached) : code_(code), stock_(std::move(detached)) {}

  /// The numbers given so far will not be used again.
  void forget() noexcept {
    path_.clear();
    if (stock_) stock_->forget();
  }

  result<source_site> read(std::uint64_t address, scope_numberer number) {
    if (stock_) return stock_->read(address, number);
    frames_.clear();
    PROFCORE_DETAIL_TRY(code_.frames_at(address, frames_));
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
    const auto& [frame, scope] = path_.back();
    return {scope, frame.line_offset, frame.discriminator, frame.gcc_release};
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

  code_ref code_;
  std::optional<dwarf_sites> stock_;
  std::vector<source_frame> frames_;
  std::vector<level> path_;  // Of the last instruction.
};

}  // namespace profcore::inline v1::trace::detail
