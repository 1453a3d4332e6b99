#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/binary_layout.hpp"
#include "profcore/detail/sample/survey.hpp"

namespace profcore::inline v1::sample::detail {

/// Writes the AutoFDO profiles of GCC.
template <class = void>
class gcov_writer {
 public:
  gcov_writer(byte_buffer& out, const profile& samples, const write_options& options)
      : out_(out), profile_(samples), version_(options.gcov_version) {
    indices_.insert({});  // GCC takes index 0 for no name.
    for (const function& each : samples.functions) {
      for_each_name(each, {}, options, [&](const function_name& name, name_role) { indices_.insert(name.text()); });
    }
    for (const auto& each : indices_) names_.push_back(each.key);
    std::sort(names_.begin(), names_.end());
    for (std::uint32_t i = 0; i < names_.size(); ++i) indices_[names_[i]] = i;
  }

  void put_file() {
    out_.put("adcg");
    out_.put_u32(version_ == 407 ? gcov::gcc_407 : version_);
    out_.put_u32(0);
    put_section(gcov::names_tag, names_.size(), [&] {
      for (const std::string_view name : names_) put_string(name);
    });
    put_section(gcov::functions_tag, profile_.functions.size(), [&] {
      for (const function& each : profile_.functions) {
        out_.put_u64(each.head);
        put_body(each);
      }
    });
    put_section(gcov::modules_tag, 0, [] {});
  }

 private:
  /// The unit of every length. GCC 12 changed it from words to bytes.
  std::size_t unit() const noexcept { return version_ == 2 ? 1 : 4; }

  void put_count(std::size_t count) { out_.put_u32(static_cast<std::uint32_t>(count)); }
  void put_location(line_location at) { out_.put_u32(at.offset << 16 | at.discriminator); }

  void put_section(std::uint32_t tag, std::size_t items, function_ref<void()> put_items) {
    out_.put_u32(tag);
    out_.put_u32(0);
    const std::size_t start = out_.size();
    put_count(items);
    put_items();
    store(out_.data() + start - 4, static_cast<std::uint32_t>((out_.size() - start) / unit()));
  }

  void put_string(std::string_view text) {
    const std::size_t length = text.size() / unit() + 1;
    put_count(length);
    out_.put(text);
    out_.put_repeated('\0', length * unit() - text.size());
  }

  void put_body(const function& samples) {
    out_.put_u32(indices_[samples.name.text()]);
    put_count(samples.body.size());
    put_count(samples.inlinees.size());
    for (const body_line& line : samples.body) {
      put_location(line.at);
      put_count(line.targets.size());
      out_.put_u64(line.count);
      for (const call_target* target : hottest_first(line)) {
        out_.put_u32(gcov::call_target_histogram);
        out_.put_u64(indices_[target->name.text()]);
        out_.put_u64(target->count);
      }
    }
    for (const function& inlinee : samples.inlinees) {
      put_location(inlinee.at);
      put_body(inlinee);
    }
  }

  byte_buffer& out_;
  const profile& profile_;
  std::uint32_t version_;
  std::vector<std::string_view> names_;
  table<std::string_view, std::uint32_t> indices_;
};

}  // namespace profcore::inline v1::sample::detail
