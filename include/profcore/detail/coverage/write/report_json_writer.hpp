#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/demangle.hpp"
#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/percent.hpp"
#include "profcore/detail/coverage/pipeline.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
class report_json_writer {
 public:
  std::string text(const project<>& all, const write_options& options, executor_ref threads) {
    json_.begin_object().field("version", 1).field("combine", all.follows_llvm() ? "llvm" : "union");
    json_.field("patch", all.has_patch);
    json_.key("files").begin_array();
    summary total;
    for (std::size_t first = 0; first < all.reported.size();) {
      std::vector<file> files(std::min(8 * threads.concurrency(), all.reported.size() - first));
      share_out(threads, files.size(), [&](std::size_t i) {
        files[i] = build_file(all, all.reported[first + i], {.summary = true, .lines = true, .records = true});
      });
      for (const file& whole : files) {
        put_file(whole, options.demangle);
        total += whole.summary;
      }
      first += files.size();
    }
    json_.end_array();
    put_summary("totals", total);
    json_.field("passed", options.shortfalls.empty()).key("shortfalls").begin_array();
    for (const shortfall& each : options.shortfalls) {
      json_.begin_object().field("metric", to_string(each.threshold.metric));
      json_.field("threshold", each.threshold.percent);
      if (!each.path.empty()) json_.field("path", each.path);
      if (!each.doubt.empty()) json_.field("doubt", each.doubt);
      put_figure("found", each.found);
      json_.field("needed", each.needed).end_object();
    }
    json_.end_array();
    if (options.changes != nullptr) put_changes(*options.changes);
    return json_.end_object().text();
  }

 private:
  void put_figure(std::string_view name, const figure& part) {
    json_.key(name).begin_object().field("total", part.total).field("covered", part.covered).key("percent");
    (part.total == 0 ? json_.null() : json_.value(part.percent())).end_object();
  }

  void put_summary(std::string_view name, const summary& figures) {
    json_.key(name).begin_object();
    for (std::size_t i = 0; i < std::size(metric_figures); ++i)
      put_figure(to_string(static_cast<metric>(i)), figures.*metric_figures[i]);
    put_figure("instantiations", figures.instantiations);
    json_.end_object();
  }

  void put_ranges(std::string_view name, const std::vector<line_range>& ranges) {
    json_.key(name).begin_array();
    for (const line_range& each : ranges)
      json_.begin_object().field("first", each.first).field("last", each.last).end_object();
    json_.end_array();
  }

  /// The text of a macro may be in another file than its use.
  template <class Record>
  json_writer& begin_place(const file& whole, std::uint32_t line, const Record& each) {
    json_.begin_object().field("line", line);
    if (each.path != whole.path) json_.field("path", each.path);
    json_.key("range").begin_array();
    for (const position& at : {each.range.begin, each.range.end}) json_.value(at.line).value(at.column);
    return json_.end_array();
  }

  void put_file(const file& whole, const demangler& demangle) {
    json_.begin_object().field("path", whole.path);
    put_summary("summary", whole.summary);
    put_ranges("missed_lines", missed_lines(whole));
    json_.key("missed_functions").begin_array();
    for (const function& each : whole.functions) {
      if (each.count != 0) continue;
      json_.begin_object().field("line", each.range.begin.line).field("name", each.name);
      if (const std::string readable = demangle ? demangle(each.name) : ""; !readable.empty())
        json_.field("demangled", readable);
      json_.end_object();
    }
    json_.end_array().key("missed_regions").begin_array();
    for (const region& each : whole.regions) {
      if (each.count == 0) begin_place(whole, each.line, each).end_object();
    }
    json_.end_array().key("missed_conditions").begin_array();
    for (const decision& outer : whole.decisions) {
      for (const condition& each : outer.conditions) {
        if (!each.is_folded && !each.is_covered()) begin_place(whole, outer.line, each).end_object();
      }
    }
    json_.end_array().key("missed_branches").begin_array();
    for (const branch& each : whole.branches) {
      if (figure_of(each).missed() == 0) continue;
      begin_place(whole, each.line, each).key("true");
      (each.is_true_folded ? json_.null() : json_.value(each.true_count)).key("false");
      each.is_false_folded ? json_.null() : json_.value(each.false_count);
      if (!each.more_arms.empty()) {
        json_.key("more_arms").begin_array();
        for (const std::uint64_t count : each.more_arms) json_.value(count);
        json_.end_array();
      }
      json_.end_object();
    }
    json_.end_array().end_object();
  }

  PROFCORE_DETAIL_COLD void put_changes(const comparison& changes) {
    json_.key("baseline").begin_object();
    put_figure("before", changes.before);
    put_figure("after", changes.after);
    json_.field("gained", changes.gained).field("lost", changes.lost).key("files").begin_array();
    for (const file_change& each : changes.files) {
      json_.begin_object().field("path", each.path);
      put_figure("before", each.before);
      put_figure("after", each.after);
      put_ranges("gained", each.gained);
      put_ranges("lost", each.lost);
      json_.end_object();
    }
    json_.end_array().end_object();
  }

  json_writer json_;
};

}  // namespace profcore::inline v1::coverage::detail
