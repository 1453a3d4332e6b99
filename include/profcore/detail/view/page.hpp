#pragma once

// The page with a flame graph. tools/pages/flame.js draws it from the columns of numbers that are written here.

#include <vector>

#include "profcore/detail/io/json_encoder.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/text/page.hpp"
#include "profcore/detail/text/page_files.hpp"
#include "profcore/detail/view/baseline.hpp"

namespace profcore::inline v1::view::detail {

using namespace profcore::detail;

template <class = void>
class page_writer {
 public:
  page_writer(const profile& viewed, const old_shares& old, const write_options& options, output& out)
      : viewed_(viewed),
        old_(old),
        options_(options),
        out_(out),
        json_(compact_json::in_page(out)),
        number_(viewed.functions.size(), no_index) {}

  void write() {
    // Most functions of a large program never ran, and the page leaves them out.
    for (const frame& each : viewed_.frames) list(each.function);
    for (const call& each : viewed_.calls) list(each.caller), list(each.callee);
    for (std::uint32_t i = 0; i < old_.of_function.size(); ++i) {
      if (old_.of_function[i] != 0) list(i);
    }
    const page_part styles[] = {{page_files::common_css}, {page_files::flame_css}};
    const page_part scripts[] = {{page_files::table_js}, {page_files::flame_tree_js}, {page_files::flame_js}};
    begin_page(out_, options_.title.empty() ? "Profile" : options_.title, styles);
    out_.put(
        "<noscript><p class=notice>This page needs JavaScript.</noscript>"
        "<script type=application/json id=profile>");
    json_.begin_object().key("unit").value(to_string(viewed_.unit));
    put_functions();
    put_frames_and_calls();
    if (options_.baseline != nullptr) put_baseline(*options_.baseline);
    json_.end_object();
    out_.put("</script>\n");
    end_page(out_, scripts);
  }

 private:
  void list(std::uint32_t function) {
    if (number_[function] != no_index) return;
    number_[function] = static_cast<std::uint32_t>(listed_.size());
    listed_.push_back(function);
  }

  template <class Item, class Value>
  void put_column(plain_key name, const std::vector<Item>& items, Value value_of) {
    json_.break_line().key(name).begin_array();
    for (const Item& each : items) {
      if constexpr (std::floating_point<decltype(value_of(each))>) {
        json_.value(value_of(each), 6);
      } else {
        json_.value(value_of(each));
      }
    }
    json_.end_array();
  }

  void put_functions() {
    const std::vector<function>& all = viewed_.functions;
    put_column("name", listed_, [&](std::uint32_t i) { return readable_name(all[i], options_.demangle); });
    put_column("file", listed_, [&](std::uint32_t i) { return all[i].file; });
  }

  void put_frames_and_calls() {
    using number = std::uint64_t;
    // Frames count from 1, so that 0 is the root.
    put_column("parent", viewed_.frames,
               [](const frame& each) { return each.parent == frame::no_parent ? 0 : number{each.parent} + 1; });
    put_column("function", viewed_.frames, [&](const frame& each) { return number{number_[each.function]}; });
    put_column("weight", viewed_.frames, [](const frame& each) { return each.weight; });
    put_column("inlined", viewed_.frames, [](const frame& each) { return number{each.is_inlined}; });
    put_column("caller", viewed_.calls, [&](const call& each) { return number{number_[each.caller]}; });
    put_column("callee", viewed_.calls, [&](const call& each) { return number{number_[each.callee]}; });
    put_column("calls", viewed_.calls, [](const call& each) { return each.count; });
  }

  void put_baseline(const profile& before) {
    const double total = total_weight(before);
    put_column("oldShare", listed_, [&](std::uint32_t i) { return old_.of_function[i]; });
    put_column("oldFrameShare", old_.of_frame, [](double share) { return share; });
    put_column("wentName", old_.went,
               [&](std::uint32_t i) { return readable_name(before.functions[i], options_.demangle); });
    put_column("wentShare", old_.went,
               [&](std::uint32_t i) { return share_of(before.functions[i].weight, total); });
  }

  const profile& viewed_;
  const old_shares& old_;
  const write_options& options_;
  output& out_;
  compact_json json_;
  std::vector<std::uint32_t> listed_;  ///< The functions that the page has.
  std::vector<std::uint32_t> number_;  ///< Each function's place among them.
};

}  // namespace profcore::inline v1::view::detail
