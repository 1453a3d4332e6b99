#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>

#include "profcore/sample/name.hpp"

namespace profcore::inline v1::sample::detail {

/// Makes names whose texts share blocks of memory. That spares an allocation for each, and the one count of a
/// block's owners stays in the cache while its names are copied.
class name_store {
 public:
  function_name make(std::string_view text) {
    if (text.empty() || text.size() > largest_block / 8) return text;
    if (text.size() > size_ - used_) {
      size_ = std::clamp(2 * size_, text.size(), largest_block);
      block_ = std::make_shared<char[]>(size_);
      used_ = 0;
    }
    function_name name;
    name.text_ = {block_, block_.get() + used_};
    name.value_ = text.size();
    used_ += text.copy(name.text_.get(), text.size());
    return name;
  }

 private:
  static constexpr std::size_t largest_block = std::size_t{16} << 10;

  std::shared_ptr<char[]> block_;
  std::size_t size_ = 0, used_ = 0;
};

}  // namespace profcore::inline v1::sample::detail
