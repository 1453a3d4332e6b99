#pragma once

// The page with a flame graph. tools/pages/flame.js draws it from the columns of numbers that are written here.

#include <vector>

#include "profcore/detail/io/json_encoder.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/text/page.hpp"
#include "profcore/detail/text/page_files.hpp"
#include "profcore/detail/view/baseline.hpp"
#include "profcore/detail/view/names.hpp"
#include "profcore/view/write.hpp"

namespace profcore::inline v1::view::detail {

template <class = void>
class page_writer {
 public:
  /// `pairs` is empty without a baseline.
  page_writer(const profile& viewed, const std::vector<function_pair>& pairs, const write_options& options,
              output& out)
      : viewed_(viewed),
        pairs_(pairs),
        options_(options),
        out_(out),
        json_(compact_json::in_page(out)),
        number_(std::max(viewed.functions.size(), pairs.size()), no_index) {}

  void write() {
    const joint_frames joint = pairs_.empty() ? joint_frames{} : join_frames(*options_.baseline, viewed_, pairs_);
    const std::vector<frame>& frames = pairs_.empty() ? viewed_.frames : joint.frames;
    // Most functions of a large program never ran, and the page leaves them out.
    for (const frame& each : frames) list(each.function);
    for (const call& each : viewed_.calls) list(each.caller), list(each.callee);
    const page_part styles[] = {{page_files::common_css}, {page_files::flame_css}};
    const page_part scripts[] = {{page_files::table_js},
                                 {page_files::flame_tree_js},
                                 {page_files::flame_names_js},
                                 {page_files::flame_graph_js},
                                 {page_files::flame_js}};
    begin_page(out_, options_.title.empty() ? "Profile" : options_.title, styles);
    out_.put(
        "<noscript><p class=notice>This page needs JavaScript.</noscript>"
        "<script type=application/json id=profile>");
    json_.begin_object().key("weightIs").value(describe_weight(viewed_));
    json_.key("stacks").value(to_string(stacks_of(viewed_)));
    if (viewed_.recording) put_account(*viewed_.recording);
    put_functions();
    put_frames_and_calls(frames);
    if (!pairs_.empty()) put_baseline(joint.old_weights);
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
    for (const Item& each : items) json_.value(value_of(each));
    json_.end_array();
  }

  void put_account(const recording_account& account) {
    json_.key("recording").begin_object().key("summary").value(to_string(account)).key("binaries").begin_array();
    for (const sampled_binary& each : account.binaries) {
      json_.begin_object().key("name").value(each.name).key("path").value(each.path);
      json_.key("samples").value(each.samples).key("weight").value(each.weight);
      json_.key("unnamed").value(each.samples_without_symbol).key("problem").value(each.problem).end_object();
    }
    json_.end_array().end_object();
  }

  void put_functions() {
    std::vector<const function*> functions;
    for (const std::uint32_t i : listed_)
      functions.push_back(pairs_.empty() ? &viewed_.functions[i] : &pairs_[i].latest());
    const std::vector<shown_name> names = shown_names(functions, options_.demangle);
    put_column("name", names, [](const shown_name& each) { return std::string_view(each.name); });
    put_column("qualifier", names, [](const shown_name& each) { return std::string_view(each.qualifier); });
    put_column("file", functions, [](const function* each) { return each->file; });
    if (viewed_.recording) put_column("binary", functions, [](const function* each) { return each->binary; });
  }

  void put_frames_and_calls(const std::vector<frame>& frames) {
    using number = std::uint64_t;
    // Frames count from 1, so that 0 is the root.
    put_column("parent", frames,
               [](const frame& each) { return each.parent == frame::no_parent ? 0 : number{each.parent} + 1; });
    put_column("function", frames, [&](const frame& each) { return number{number_[each.function]}; });
    put_column("weight", frames, [](const frame& each) { return each.weight; });
    put_column("inlined", frames, [](const frame& each) { return number{each.is_inlined}; });
    put_column("caller", viewed_.calls, [&](const call& each) { return number{number_[each.caller]}; });
    put_column("callee", viewed_.calls, [&](const call& each) { return number{number_[each.callee]}; });
    put_column("calls", viewed_.calls, [](const call& each) { return each.count; });
  }

  /// Weights and not shares, so that the page divides both sides alike and equal shares stay equal.
  void put_baseline(const std::vector<std::uint64_t>& old_weights) {
    put_column("oldWeight", old_weights, [](std::uint64_t weight) { return weight; });
    put_column("fate", listed_,
               [&](std::uint32_t i) { return std::uint64_t{static_cast<std::uint8_t>(pairs_[i].fate)}; });
    put_column("oldName", listed_, [&](std::uint32_t i) {
      return pairs_[i].fate == fate::renamed ? old_name_of(pairs_[i], options_.demangle) : std::string();
    });
  }

  const profile& viewed_;
  const std::vector<function_pair>& pairs_;
  const write_options& options_;
  output& out_;
  compact_json json_;
  std::vector<std::uint32_t> listed_;  ///< The functions, or with a baseline the pairs, that the page has.
  std::vector<std::uint32_t> number_;  ///< Each one's place among them.
};

}  // namespace profcore::inline v1::view::detail
