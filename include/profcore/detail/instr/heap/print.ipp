#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/instr/heap/figures.hpp"
#include "profcore/detail/instr/heap/heap_sum.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/text/yaml_writer.hpp"
#include "profcore/instr/heap.hpp"
#include "profcore/io/json.hpp"

namespace profcore::inline v1::instr {
namespace detail {

template <class = void>
std::string summary_comment(const heap_profile& heap) {
  const heap_summary all = summarize(heap);
  std::string text = concat(
      {"---\n# MemProfSummary:\n#   Total contexts: ", all.contexts, "\n#   Total cold contexts: ",
       all.cold_contexts, "\n#   Total hot contexts: 0\n#   Maximum cold context total size: ", all.max_cold_size,
       "\n#   Maximum warm context total size: ", all.max_other_size, "\n#   Maximum hot context total size: 0\n"});
  if (heap.data_accesses.empty() && heap.cold_symbols.empty() && heap.cold_literal_hashes.empty()) return text;
  return concat({text, "#   Num hot symbols and string literals: ", heap.data_accesses.size(),
                 "\n#   Num known cold symbols: ", heap.cold_symbols.size(),
                 "\n#   Num known cold string literals: ", heap.cold_literal_hashes.size(), "\n"});
}

template <class = void>
class heap_yaml_writer {
 public:
  heap_yaml_writer(const heap_profile& heap, sink_ref sink) : heap_(heap), out_(sink), yaml_(out_) {}

  result<void> write() {
    out_.put(summary_comment(heap_) + "---");
    if (!heap_.functions.empty()) yaml_.section(0, "HeapProfileRecords");
    for (const heap_function& function : heap_.functions) {
      yaml_.key(4, "GUID", true).word(concat({hex{function.name_hash}}));
      if (!function.allocations.empty()) yaml_.section(4, "AllocSites");
      for (const heap_allocation& each : function.allocations) {
        put_allocation(each);
        PROFCORE_DETAIL_TRY(out_.spill());
      }
      if (!function.calls.empty()) yaml_.section(4, "CallSites");
      for (const heap_call& each : function.calls) {
        put_call(each);
        PROFCORE_DETAIL_TRY(out_.spill());
      }
    }
    put_data();
    out_.put("\n...\n");
    return out_.flush();
  }

 private:
  void put_stack(std::string_view key, std::uint32_t stack) {
    stack == no_frame ? yaml_.key(8, key, true).word("[]") : yaml_.section(8, key, true);
    for (; stack != no_frame; stack = heap_.frames[stack].caller) {
      const heap_frame& frame = heap_.frames[stack];
      out_.put(concat({"\n          - { Function: ", hex{frame.function}, ", LineOffset: ", frame.line_offset,
                       ", Column: ", frame.column, ", IsInlineFrame: ", frame.is_inlined ? "true }" : "false }"}));
    }
  }

  void put_allocation(const heap_allocation& each) {
    put_stack("Callstack", each.stack);
    yaml_.section(8, "MemInfoBlock");
    for (const figure_field& field : figure_fields) {
      if (heap_.has_all_figures || field.guides_compiler)
        yaml_.key(10, field.name).decimal(value_of(each.figures, field));
    }
  }

  void put_call(const heap_call& each) {
    put_stack("Frames", each.stack);
    if (each.callees.empty()) return;
    yaml_.key(8, "CalleeGuids").open('[');
    for (const std::uint64_t callee : each.callees) yaml_.item().word(concat({hex{callee}}));
    yaml_.close(']');
  }

  void put_data() {
    if (heap_.data_accesses.empty() && heap_.cold_symbols.empty() && heap_.cold_literal_hashes.empty()) return;
    yaml_.section(0, "DataAccessProfiles");
    std::vector<word_pair> hottest;
    for (const data_access& each : heap_.data_accesses) hottest.push_back({~each.count, hottest.size()});
    std::sort(hottest.begin(), hottest.end());
    if (!hottest.empty()) yaml_.section(2, "SampledRecords");
    for (const word_pair& next : hottest) {
      const data_access& each = heap_.data_accesses[to_size(next.second)];
      each.symbol.empty() ? yaml_.key(6, "Hash", true).decimal(each.literal_hash)
                          : yaml_.key(6, "Symbol", true).text(each.symbol);
      yaml_.key(6, "AccessCount").decimal(each.count);
      if (!each.places.empty()) yaml_.section(6, "Locations");
      for (const data_access::place& place : each.places) {
        yaml_.key(10, "FileName", true).text(place.file);
        yaml_.key(10, "Line").decimal(place.line);
      }
    }
    if (!heap_.cold_symbols.empty()) yaml_.section(2, "KnownColdSymbols");
    for (const std::string& symbol : std::set<std::string>(heap_.cold_symbols.begin(), heap_.cold_symbols.end())) {
      out_.put("\n    - ");
      yaml_.text(symbol);
    }
    if (heap_.cold_literal_hashes.empty()) return;
    yaml_.key(2, "KnownColdStrHashes").open('[');
    for (const std::uint64_t hash :
         std::set<std::uint64_t>(heap_.cold_literal_hashes.begin(), heap_.cold_literal_hashes.end()))
      yaml_.item().decimal(hash);
    yaml_.close(']');
  }

  const heap_profile& heap_;
  output out_;
  yaml_writer yaml_;
};

PROFCORE_DEFINITION result<void> write_heap_yaml(const heap_profile& heap, sink_ref out) {
  PROFCORE_DETAIL_TRY(check_heap(heap));
  return heap_yaml_writer<>(heap, out).write();
}

template <class = void>
name_table names_in(const heap_profile& heap) {
  name_table names;
  for (const std::string& name : heap.function_names) names.add(name_hash(name), name);
  return names;
}

template <class = void>
void put_raw_header(byte_buffer& out, const heap_profile& heap) {
  std::uint64_t allocations = 0, allocators = 0;
  for (const heap_function& function : heap.functions) {
    allocations += function.allocations.size();
    allocators += function.allocations.empty() ? 0U : 1U;
  }
  out.put(concat({summary_comment(heap), "MemprofProfile:\n  Summary:\n    Version: ", heap.version,
                  "\n    NumSegments: ", heap.segments.size(), "\n    NumMibInfo: ", allocations,
                  "\n    NumAllocFunctions: ", allocators, "\n    NumStackOffsets: ", heap.raw_stacks,
                  "\n  Segments:\n"}));
  for (const code_segment& segment : heap.segments) {
    out.put(concat({"  -\n    BuildId: ", segment.build_id.empty() ? "<None>" : hex_string(segment.build_id)}));
    for (const auto& [key, address] :
         {std::pair("Start", segment.start), {"End", segment.end}, {"Offset", segment.load_offset}}) {
      out.put(concat({"\n    ", key, ": 0x"}));
      out.put_hex(address, true);
    }
    out.put('\n');
  }
  out.put("  Records:\n");
}

}  // namespace detail

PROFCORE_DEFINITION bool is_cold(const heap_figures& figures) noexcept {
  // In single precision, as clang works it out.
  const auto average = [&](std::uint64_t total) {
    return static_cast<float>(total) / static_cast<float>(figures.blocks);
  };
  return figures.blocks != 0 && average(figures.total_lifetime_density) / 100 < 0.05F &&
         average(figures.total_lifetime) >= 200'000;
}

PROFCORE_DEFINITION heap_summary summarize(const heap_profile& heap) {
  heap_summary all;
  detail::table<std::uint64_t, std::uint64_t> seen;
  for (const heap_function& function : heap.functions) {
    for (const heap_allocation& each : function.allocations) {
      if (!seen.insert(each.stack).is_new) continue;
      const bool cold = is_cold(each.figures);
      ++all.contexts;
      all.cold_contexts += cold ? 1U : 0U;
      std::uint64_t& largest = cold ? all.max_cold_size : all.max_other_size;
      largest = std::max(largest, each.figures.total_size);
    }
  }
  return all;
}

PROFCORE_DEFINITION result<std::string> describe_raw(const heap_profile& heap) {
  using detail::concat;
  PROFCORE_DETAIL_TRY(detail::check_heap(heap));
  const name_table names = detail::names_in(heap);
  detail::byte_buffer out;
  const auto put_stack = [&](std::uint32_t stack, std::string_view before_each) {
    for (; stack != no_frame; stack = heap.frames[stack].caller) {
      const heap_frame& frame = heap.frames[stack];
      out.put(concat({before_each, "      -\n        Function: ", frame.function,
                      "\n        SymbolName: ", names[frame.function].empty() ? "<None>" : names[frame.function],
                      "\n        LineOffset: ", frame.line_offset, "\n        Column: ", frame.column,
                      "\n        Inline: ", frame.is_inlined ? "1\n" : "0\n"}));
    }
  };
  detail::put_raw_header(out, heap);
  for (const heap_function& function : heap.functions) {
    out.put(concat({"  -\n    FunctionGUID: ", function.name_hash,
                    function.allocations.empty() ? "\n" : "\n    AllocSites:\n"}));
    for (const heap_allocation& each : function.allocations) {
      out.put("    -\n      Callstack:\n");
      put_stack(each.stack, "");
      out.put("      MemInfoBlock:\n");
      for (const detail::figure_field& field : detail::figure_fields)
        out.put(concat({"        ", field.name, ": ", value_of(each.figures, field), "\n"}));
      if (each.histogram.empty()) continue;
      out.put("        AccessHistogramValues:");
      for (const std::uint64_t accesses : each.histogram) out.put(concat({" ", accesses}));
      out.put('\n');
    }
    if (!function.calls.empty()) out.put("    CallSites:\n");
    for (const heap_call& each : function.calls) put_stack(each.stack, "    -\n");
  }
  return std::string(out.text());
}

PROFCORE_DEFINITION result<std::string> to_json(const heap_profile& heap) {
  PROFCORE_DETAIL_TRY(detail::check_heap(heap));
  const name_table names = detail::names_in(heap);
  const heap_summary all = summarize(heap);
  json_writer json;
  json.begin_object()
      .field("format", to_string(heap.format))
      .field("version", heap.version)
      .key("summary")
      .begin_object();
  json.field("contexts", all.contexts)
      .field("cold_contexts", all.cold_contexts)
      .field("max_cold_size", all.max_cold_size);
  json.field("max_other_size", all.max_other_size).end_object().key("functions").begin_array();
  const auto begin_function = [&](std::uint64_t hash) -> json_writer& {
    return json.begin_object().field("name", names[hash]).field("name_hash", detail::concat({hash}));
  };
  for (const heap_function& function : heap.functions) {
    if (function.allocations.empty()) continue;
    begin_function(function.name_hash).key("allocations").begin_array();
    for (const heap_allocation& each : function.allocations) {
      json.begin_object().field("cold", is_cold(each.figures));
      for (const detail::figure_field& field : detail::figure_fields) {
        if (field.guides_compiler || (heap.has_all_figures && field.member != nullptr))
          json.field(field.name, each.figures.*field.member);
      }
      json.key("stack").begin_array();
      for (std::uint32_t stack = each.stack; stack != no_frame; stack = heap.frames[stack].caller) {
        const heap_frame& frame = heap.frames[stack];
        begin_function(frame.function).field("line_offset", frame.line_offset).field("column", frame.column);
        json.field("inlined", frame.is_inlined).end_object();
      }
      json.end_array().end_object();
    }
    json.end_array().end_object();
  }
  return json.end_array().end_object().text();
}

}  // namespace profcore::inline v1::instr
