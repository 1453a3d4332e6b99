#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/instr/heap/figures.hpp"
#include "profcore/detail/instr/heap/heap_builder.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/text/yaml_reader.hpp"

namespace profcore::inline v1::instr::detail {

template <class Input = input>
class heap_yaml_reader : yaml_reader<Input> {
 public:
  heap_yaml_reader(Input& in, const profcore::read_options& options)
      : yaml_reader<Input>(in, options), budget_(options.limits) {}

  result<heap_profile> read() {
    this->begin_document();
    // `show --memory` prints its summary as a document of comments.
    this->skip_space();
    if (this->marker_ == '-') this->pass_marker();
    read_keys("profile", optional("HeapProfileRecords", [&] { read_list([&] { read_function(); }); }),
              optional("DataAccessProfiles", [&] { read_data(); }));
    this->end_document();
    if (!this->status()) return this->status().error();
    built_.heap.format = file_format::heap_yaml;
    return std::move(built_.heap);
  }

 private:
  template <class... Fields>
  void read_keys(const char* subject, Fields... fields) {
    const erased_yaml_field erased[] = {{fields.key, Fields::is_required, fields.target}...};
    this->erased_mapping(subject, erased);
  }

  PROFCORE_DETAIL_NOINLINE void read_list(function_ref<void()> read_item) { this->sequence(read_item); }

  PROFCORE_DETAIL_NOINLINE void spend(std::uint64_t bytes) {
    if (!built_.charge(budget_, bytes))
      this->refuse(errc::limit_exceeded, this->line(), {budget_.error({}).message()});
  }

  PROFCORE_DETAIL_NOINLINE std::uint64_t number(std::string_view key, std::uint64_t largest = max_u64) {
    std::uint64_t found = 0;
    this->value(found, key);
    if (found > largest) this->refuse(errc::malformed, this->line(), {found, " is too large for ", quoted{key}});
    return found;
  }
  std::uint32_t number32(std::string_view key) { return static_cast<std::uint32_t>(number(key, 0xffffffff)); }

  /// A name, or its hash in hex. A decimal number could be either.
  std::uint64_t function(std::string_view key) {
    const std::uint64_t where = this->line();
    this->value(text_, key);
    const bool is_hex = equal_ignoring_case(std::string_view(text_).substr(0, 2), "0x");
    std::uint64_t hash = 0;
    if (is_hex ? !parse_number<16>(text_.substr(2), hash)
               : text_.find_first_not_of("0123456789") == std::string::npos) {
      this->refuse(errc::malformed, where,
                   {"expected a function's name or its hash in hex for ", quoted{key}, ", found ", quoted{text_}});
    }
    return is_hex ? hash : name_hash(canonical_name(text_));
  }

  std::string name(std::string_view key) {
    const std::uint64_t where = this->line();
    this->value(text_, key);
    if (!fits_name_list(text_))
      this->refuse(errc::malformed, where,
                   {"expected a name without the byte 0x01 for ", quoted{key}, ", found ", quoted{text_}});
    spend(sizeof(data_access) + text_.size());
    return text_;
  }

  /// The compiler looks a variable up without what follows a dot, other than the suffix that makes it unique.
  std::string symbol(std::string_view key) {
    const std::string whole = name(key);
    const std::size_t unique = whole.find(unique_name_suffix);
    const std::size_t dot = whole.find('.', unique == std::string::npos ? 0 : unique + unique_name_suffix.size());
    return whole.substr(0, dot == 0 ? std::string::npos : dot);
  }

  std::uint32_t read_stack() {
    frames_.clear();
    read_list([&] {
      heap_frame frame;
      read_keys("frame", required("Function", [&] { frame.function = function("Function"); }),
                required("LineOffset", [&] { frame.line_offset = number32("LineOffset"); }),
                required("Column", [&] { frame.column = number32("Column"); }),
                required("IsInlineFrame", [&] { this->value(frame.is_inlined, "IsInlineFrame"); }));
      if (frames_.size() == frames_.capacity()) spend(frames_.size() * sizeof frame);
      frames_.push_back(frame);
    });
    return built_.stack_of(frames_);
  }

  struct figure_reader {
    heap_yaml_reader& reader;
    const figure_field& field;
    heap_figures& figures;

    void operator()() const {
      const std::uint64_t value = reader.number(field.name, largest_value(field));
      if (field.member != nullptr) figures.*field.member = value;
      if (!field.guides_compiler) reader.built_.heap.has_all_figures = true;
    }
  };

  template <std::size_t... Field>
  void read_figures(heap_figures& figures, std::index_sequence<Field...>) {
    read_keys("MemInfoBlock",
              optional(figure_fields[Field].name, figure_reader{*this, figure_fields[Field], figures})...);
  }

  void read_allocation(heap_allocation& each) {
    read_keys(
        "allocation", required("Callstack", [&] { each.stack = read_stack(); }),
        required("MemInfoBlock", [&] { read_figures(each.figures, std::make_index_sequence<figure_count>()); }));
    spend(sizeof each);
  }

  void read_call(heap_call& each) {
    const auto read_callee = [&] {
      each.callees.push_back(function("CalleeGuids"));
      spend(8);
    };
    read_keys("call", required("Frames", [&] { each.stack = read_stack(); }),
              optional("CalleeGuids", [&] { read_list(read_callee); }));
    spend(sizeof each);
  }

  void read_function() {
    heap_function listed;
    read_keys(
        "function", required("GUID", [&] { listed.name_hash = function("GUID"); }),
        optional("AllocSites", [&] { read_list([&] { read_allocation(listed.allocations.emplace_back()); }); }),
        optional("CallSites", [&] { read_list([&] { read_call(listed.calls.emplace_back()); }); }));
    heap_function& whole = built_.function(listed.name_hash);
    for (heap_allocation& each : listed.allocations) whole.allocations.push_back(std::move(each));
    for (heap_call& each : listed.calls) whole.calls.push_back(std::move(each));
    spend(0);
  }

  void read_access(data_access& each) {
    const auto read_place = [&] {
      data_access::place& place = each.places.emplace_back();
      read_keys("location", required("FileName", [&] { place.file = name("FileName"); }),
                optional("Line", [&] { place.line = number32("Line"); }));
    };
    read_keys("record", optional("Symbol", [&] { each.symbol = symbol("Symbol"); }),
              optional("Hash", [&] { each.literal_hash = number("Hash"); }),
              required("AccessCount", [&] { each.count = number("AccessCount"); }),
              optional("Locations", [&] { read_list(read_place); }));
    spend(sizeof each);
  }

  void read_data() {
    heap_profile& heap = built_.heap;
    const auto read_hash = [&] {
      heap.cold_literal_hashes.push_back(number("KnownColdStrHashes"));
      spend(8);
    };
    read_keys(
        "static data",
        optional("SampledRecords", [&] { read_list([&] { read_access(heap.data_accesses.emplace_back()); }); }),
        optional("KnownColdSymbols",
                 [&] { read_list([&] { heap.cold_symbols.push_back(symbol("KnownColdSymbols")); }); }),
        optional("KnownColdStrHashes", [&] { read_list(read_hash); }));
  }

  memory_budget budget_;
  heap_builder<> built_;
  std::vector<heap_frame> frames_;
  std::string text_;
};

}  // namespace profcore::inline v1::instr::detail
