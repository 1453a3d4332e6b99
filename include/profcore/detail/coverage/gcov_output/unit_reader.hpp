#pragma once

// From the name of an input to its functions in a listing.

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/coverage/gcov_output/listing.hpp"
#include "profcore/detail/coverage/gcov_output/names.hpp"
#include "profcore/detail/coverage/source/gcov/loader.hpp"
#include "profcore/detail/coverage/source_paths.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

inline void warn(const gcov_options& options, errc code, const std::string& path, pieces message) {
  if (options.on_warning) options.on_warning(diagnostic(code, concat(message), {}, path));
}

/// A listing to which units can be added.
struct open_listing {
  listing<> all;
  /// By name, and then by place: two directories can each have their `util.c`.
  std::map<std::string, std::map<std::string, std::uint32_t>> sources;
};

/// Reading the next unit reuses its memory.
template <class = void>
class unit_reader {
 public:
  explicit unit_reader(const gcov_options& options) noexcept : options_(options) {}

  result<dialect> read(const std::string& notes_path, const std::string& data_path) {
    notes_path_ = notes_path;
    const result<byte_span> bytes = read_whole(notes_path, options_.limits, notes_bytes_);
    if (!bytes) return bytes.error();
    PROFCORE_DETAIL_TRY(in_file(notes_parser<>(*bytes, notes_).parse(), notes_path));
    const bool has_data = type_at(data_path) != std::filesystem::file_type::not_found;
    data_path_ = has_data ? data_path : "";
    counters_.assign(notes_.functions.size(), {});
    if (has_data) {
      PROFCORE_DETAIL_TRY(in_file(read_data(), data_path));
    } else if (!notes_.functions.empty()) {
      // lcov knows these words.
      warn(options_, errc::assumption, data_path, {"cannot open data file, assuming not executed"});
    }
    return dialect::of(notes_, options_);
  }

  /// Adds the unit that was read last.
  result<void> add_to(open_listing& open, const std::string& input) {
    const dialect style = dialect::of(notes_, options_);
    describe(open.all, input, style);
    std::vector<std::uint32_t> places;
    for (const auto& each : notes_.sources) places.push_back(place_of(each.key, style, open));
    for (std::size_t i = 0; i < notes_.functions.size(); ++i) {
      const function_note& noted = notes_.functions[i];
      if ((noted.is_artificial && !style.is_llvm) ||
          (options_.keeps_function && !options_.keeps_function(noted.name)))
        continue;
      result<graph> made = maker_.make(notes_, noted, counters_[i], style);
      if (!made) return made.error().in_file(notes_path_);
      if (made->had_negative_count) {
        warn(options_, errc::conflict, data_path_,
             {quoted{noted.name},
              " has negative counts, which are shown as 0; if threads run it, compile with "
              "-fprofile-update=atomic"});
      }
      made->source = places[made->source];
      for (counted_line& line : made->lines) line.source = places[line.source];
      open.all.functions.emplace_back(*std::move(made));
    }
    return {};
  }

 private:
  result<void> read_data() {
    const result<byte_span> bytes = read_whole(data_path_, options_.limits, data_bytes_);
    if (!bytes) return bytes.error();
    PROFCORE_DETAIL_TRY(data_parser<>(*bytes, data_).parse());
    return join(notes_, data_, counters_);
  }

  /// Units of several releases are shown as the latest does.
  void describe(listing<>& all, const std::string& input, const dialect& style) const {
    if (all.units++ == 0 || style.major > all.style.major) all.style = style;
    all.input = input, all.notes_path = notes_path_, all.data_path = data_path_;
    all.directory = compile_directory();
    if (data_path_.empty()) return;
    all.runs += data_.runs;
    for (const summary_record& each : data_.summaries) all.programs += each.tag == tag::program_summary ? 1 : 0;
  }

  bool has_directory() const noexcept { return !notes_.directory.empty() && !notes_.is_clang; }

  /// Where the notes don't say, it is the nearest above them that has a source, or else the current one.
  std::string compile_directory() const {
    if (has_directory()) return std::string(notes_.directory);
    for (const auto& each : notes_.sources) {
      if (to_path(each.key).is_absolute()) continue;
      for (auto place = to_path(joined(current_directory(), notes_path_)); place.has_relative_path();) {
        place = place.parent_path();
        if (is_file(from_path(place / to_path(each.key)))) return from_path(place);
      }
    }
    return current_directory();
  }

  std::uint32_t place_of(std::string_view spelling, const dialect& style, open_listing& open) const {
    std::vector<shown_source>& sources = open.all.sources;
    std::string path = tidy_path(spelling, style);
    auto& namesakes = open.sources[path];
    // A unit that does not say where it was compiled is taken to mean the known file.
    if (!has_directory() && !namesakes.empty()) return namesakes.begin()->second;
    if (namesakes.contains("")) return namesakes[""];
    const auto [entry, is_new] =
        namesakes.try_emplace(has_directory() ? resolved(source_path(spelling, std::string(notes_.directory))) : "",
                              static_cast<std::uint32_t>(sources.size()));
    if (!is_new) return entry->second;
    shown_source& added = sources.emplace_back();
    added.notes_path = notes_path_;
    if (has_directory() || !is_file(path)) added.place = source_path(spelling, open.all.directory);
    for (const auto& [place, index] : namesakes) {
      sources[index].path = namesakes.size() > 1 ? place : path;
      sources[index].name = without_prefix(sources[index].path, options_.source_prefix);
    }
    return entry->second;
  }

  const gcov_options& options_;
  std::string notes_path_, data_path_;
  byte_buffer notes_bytes_, data_bytes_;
  notes notes_;
  data data_;
  std::vector<function_counters> counters_;
  graph_maker<> maker_;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
