#pragma once

// One call of gcov: which units are shown together, and what is handed out for them.

#include <chrono>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/compress/deflate.hpp"
#include "profcore/detail/coverage/gcov_output/intermediate_writer.hpp"
#include "profcore/detail/coverage/gcov_output/json_writer.hpp"
#include "profcore/detail/coverage/gcov_output/summary.hpp"
#include "profcore/detail/coverage/gcov_output/text_writer.hpp"
#include "profcore/detail/coverage/gcov_output/unit_reader.hpp"
#include "profcore/detail/io/files/file_times.hpp"

namespace profcore::inline v1::coverage::detail::gcov {

template <class = void>
class job {
 public:
  job(const gcov_options& options, const gcov_receiver& receive) noexcept
      : options_(options), receive_(receive), reader_(options) {}

  result<void> run(std::span<const std::string> inputs) {
    if (inputs.empty()) return fail(errc::invalid_argument, {"no input is given"});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (options_.progress)
        PROFCORE_DETAIL_TRY(print(concat({"Processing file ", i + 1, " out of ", inputs.size(), "\n"})));
      PROFCORE_DETAIL_TRY(add(inputs[i]));
    }
    if (together_.all.units != 0) PROFCORE_DETAIL_TRY(write(together_.all));
    const bool has_total = latest_.is_gcc_from(11) || (latest_.is_gcc_before(8) && together_.all.units > 1);
    return has_total ? summarize(lines_text(total_, latest_)) : result<void>();
  }

 private:
  using source_list = std::span<const shown_source* const>;

  result<void> add(const std::string& input) {
    const std::string stem = stem_of(input, options_.object_path);
    const std::string notes_path = options_.notes_path.empty() ? stem + ".gcno" : options_.notes_path;
    const std::string data_path = options_.data_path.empty() ? stem + ".gcda" : options_.data_path;
    read_.insert(resolved(notes_path));
    if (!read_.insert(resolved(data_path)).second)
      return warn(options_, errc::duplicate, input, {"its unit was already read"}), result<void>();
    const result<dialect> style = reader_.read(notes_path, data_path);
    // Before GCC 12, precompiling a header and linking with -flto leave empty notes.
    if (!style && style.error().code() == errc::empty && !os::status(data_path).exists)
      return warn(options_, errc::empty, notes_path, {"the notes are empty, and so have no functions"}),
             result<void>();
    if (!style) return style.error();
    if (!style->is_llvm && style->major > latest_.major) latest_ = *style;
    if (!style->is_llvm && style->has_file_for_each_source()) return reader_.add_to(together_, input);
    open_listing alone;
    PROFCORE_DETAIL_TRY(reader_.add_to(alone, input));
    return write(alone.all);
  }

  result<void> write(listing<>& all) {
    const dialect& style = all.style;
    all.arrange();
    std::vector<const shown_source*> sources;
    for (const shown_source& each : all.sources) {
      if (!options_.relative_only || !to_path(each.name).is_absolute()) sources.push_back(&each);
    }
    if (style.is_early_llvm())
      stable_sort_by(sources, [](const shown_source* a, const shown_source* b) { return a->path < b->path; });
    if (!style.is_llvm) {
      all.input = as_source_name(tidy_path(all.input, style), all);
      for (const shown_source* each : sources)
        total_.part += each->totals.lines.part, total_.whole += each->totals.lines.whole;
    }
    if (options_.function_summaries && !(style.is_llvm && options_.prints_files))
      PROFCORE_DETAIL_TRY(print(function_summaries(all)));
    return style.has_file_for_each_source() ? write_texts(all, sources) : write_unit(all, sources);
  }

  /// An input that is one of the sources loses the prefix too.
  static std::string as_source_name(const std::string& input, const listing<>& all) {
    for (const shown_source& each : all.sources) {
      if (each.path == input) return each.name;
    }
    return input;
  }

  static std::string function_summaries(const listing<>& all) {
    std::string text;
    if (!all.style.is_early_llvm()) {
      for (const shown_function& each : all.functions) text += function_summary(each, all.style);
      return text;
    }
    // LLVM 9 lists them as it meets their lines.
    const auto first_line = [&](const graph* function) {
      std::pair<std::string_view, std::uint32_t> first("", no_index);
      for (const counted_line& each : function->lines) {
        const decltype(first) place(all.sources[each.source].path, each.number);
        if (first.second == no_index || place < first) first = place;
      }
      return first;
    };
    std::vector<const shown_function*> functions;
    for (const shown_function& each : all.functions) {
      if (!each.lines.empty()) functions.push_back(&each);
    }
    stable_sort_by(functions, [&](const graph* a, const graph* b) { return first_line(a) < first_line(b); });
    for (const shown_function* each : functions) text += function_summary(*each, all.style);
    return text;
  }

  result<void> write_texts(const listing<>& all, source_list sources) {
    for (const shown_source* each : sources) read_.insert({resolved(each->path), resolved(each->place)});
    for (const shown_source* each : sources) {
      PROFCORE_DETAIL_TRY(summarize(source_summary(*each, all.style)));
      if (!options_.summary_only) PROFCORE_DETAIL_TRY(write_text(all, *each));
      if (!options_.summary_only || all.style.is_llvm) PROFCORE_DETAIL_TRY(summarize("\n"));
    }
    return {};
  }

  result<void> write_text(const listing<>& all, const shown_source& source) {
    const dialect& style = all.style;
    // gcov 7 has no input to name the files after, if it has several.
    const bool has_input = !style.is_gcc_before(8) || all.units == 1;
    const std::string& own = style.is_llvm ? source.path : source.name;
    const std::string name = text_file_name(own, has_input ? all.input : own, style);
    if (source.totals.lines.whole == 0 && !style.is_llvm) {
      if (options_.prints_files) return {};
      PROFCORE_DETAIL_TRY(print(concat({"Removing '", printable(name), "'\n"})));
      return written_.contains(name) ? result<void>() : hand_out({gcov_output::kind::obsolete, name});
    }
    out_.clear();
    if (style.kind() == dialect::file_kind::text) {
      annotate(all, source);
    } else {
      write_intermediate(source, style, out_);
    }
    if (options_.prints_files) return print(out_.text());
    PROFCORE_DETAIL_TRY(create(name, out_));
    return print(concat(
        {style.is_early_llvm() ? printable(source.name) + ":creating '" : "Creating '", printable(name), "'\n"}));
  }

  /// gcov looks for a source only in the current directory, where that name may be nothing or another file.
  void annotate(const listing<>& all, const shown_source& source) {
    const result<byte_span> here = read_source(source.path, here_);
    const result<byte_span> there =
        resolved(source.place) == resolved(source.path) ? here : read_source(source.place, there_);
    // In a copy of a tree, it is the original that may have been edited since.
    const bool is_elsewhere =
        there &&
        (!here || (as_text(*here) != as_text(*there) && written_at(source.place) <= written_at(source.notes_path)));
    const std::string& path = is_elsewhere ? source.place : source.path;
    const result<byte_span>& text = is_elsewhere ? there : here;
    // gcovr tries another directory when it reads the first four words.
    if (!text) warn(options_, errc::io, {}, {"cannot open source file ", path, ": ", text.error().message()});
    const file_time edited = written_at(path), compiled = written_at(source.notes_path);
    if (edited && compiled && *edited > *compiled + std::chrono::seconds(1))
      warn(options_, errc::stale, path,
           {"it is newer than ", source.notes_path, ", so the counts may be beside other lines"});
    text_writer<>(all, source, out_).write(is_elsewhere ? path : source.name, text ? as_text(*text) : "");
  }

  result<byte_span> read_source(const std::string& path, byte_buffer& buffer) const {
    return is_file(path) ? read_whole(path, options_.limits, buffer) : fail(errc::io, {"there is no such file"});
  }

  result<void> write_unit(const listing<>& all, source_list sources) {
    const dialect& style = all.style;
    const bool is_json = style.kind() == dialect::file_kind::json;
    const bool has_gaps = style.is_llvm || (!options_.summary_only && (style.major < 9 || style.major >= 11));
    for (const shown_source* each : sources)
      PROFCORE_DETAIL_TRY(summarize(source_summary(*each, style) + (has_gaps ? "\n" : "")));
    if (options_.summary_only) return {};
    out_.clear();
    if (is_json) {
      json_writer<>(all, out_).write(sources);
    } else {
      for (const shown_source* each : sources) write_intermediate(*each, style, out_);
    }
    if (options_.prints_files) return out_.put(is_json ? "\n" : ""), print(out_.text());
    const std::string name = unit_file_name(all.input, style);
    if (!is_json) return create(name, out_);
    byte_buffer packed;
    deflate_gzip(out_.bytes(), packed);
    PROFCORE_DETAIL_TRY(create(name, packed));
    return print(concat({"Creating '", printable(name), "'\n"}));
  }

  result<void> create(const std::string& name, const byte_buffer& content) {
    if (!written_.insert(name).second)
      warn(options_, errc::data_loss, name, {"it is written twice, and only the second is kept"});
    return hand_out({gcov_output::kind::file, name, content.text()});
  }

  result<void> hand_out(const gcov_output& file) const {
    if (!read_.contains(resolved(file.name))) return receive_(file);
    return fail(errc::invalid_argument,
                {"the output ", quoted{file.name}, " would replace a file that this job reads"});
  }

  result<void> print(std::string_view text) const { return receive_({.content = text}); }
  result<void> summarize(std::string_view text) const {
    return options_.prints_files ? result<void>() : print(text);
  }

  const gcov_options& options_;
  const gcov_receiver& receive_;
  unit_reader<> reader_;
  open_listing together_;
  dialect latest_;  // Of GCC's units.
  figures::share total_;
  std::set<std::string> read_, written_;
  byte_buffer out_, here_, there_;
};

}  // namespace profcore::inline v1::coverage::detail::gcov
