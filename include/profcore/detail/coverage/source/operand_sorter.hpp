#pragma once

// Telling operands apart by their content.

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "profcore/detail/coverage/source/gcov/data_places.hpp"
#include "profcore/detail/coverage/source_syntax.hpp"
#include "profcore/detail/io/rolling/journal.hpp"
#include "profcore/detail/object/object_file.hpp"
#include "profcore/instr/scan.hpp"
#include "profcore/io/detect_format.hpp"
#include "profcore/io/input_list.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
class operand_sorter {
 public:
  explicit operand_sorter(const read_options& options) : options_(options), directory_(current_directory()) {}

  inputs found;

  result<void> add(const std::string& path, bool is_named) {
    const file_status status = os::status(path);
    if (is_named && (path == "-" || (status.exists && !status.is_regular))) {
      found.profiles.push_back(path);
      pipes_.insert(path);
      return {};
    }
    const std::size_t before = useful_count();
    if (is_named || status.exists) PROFCORE_DETAIL_TRY(add_file(path, is_named));
    if (useful_count() != before) useful_.insert(identify(path, status));
    return {};
  }

  /// A directory that leads to no binary or profile is one of sources. So is one where an in-tree build has left
  /// only objects and archives among the sources, if a program is given as well.
  result<void> judge_directory(const std::string& directory, const input_list& listed) {
    const std::string prefix = directory.ends_with('/') ? directory : directory + "/";
    const auto is_under = [&](const std::string& path) { return path.starts_with(prefix); };
    const auto holds = [&](auto test) {
      const auto is_one = [&](const auto& each) { return is_under(each.path) && test(each.path); };
      return std::ranges::any_of(listed.inputs, is_one) || std::ranges::any_of(listed.passed_over, is_one);
    };
    const auto is_useful = [&](const std::string& path) {
      return is_of_rolling_merge(path) || useful_.contains(identify(path, os::status(path)));
    };
    const auto is_program_elsewhere = [&](const binary_input& each) {
      return !is_under(each.path) && !is_object(each.path);
    };
    // A directory of sources narrows the results of other operands, so there must be some.
    const bool may_narrow = useful_count() != 0 || !std::ranges::all_of(found.tracefiles, is_under);
    const auto is_source = [&](const std::string& path) {
      return is_translation_unit(path) || (is_header(path) && useful_count() != 0) || path.ends_with(".rs");
    };
    const bool gives_tracefiles =
        judge_tracefiles(directory, prefix, holds(is_useful), may_narrow && holds(is_source));
    if ((!gives_tracefiles && !holds(is_useful)) ||
        (holds([](const std::string& path) { return is_translation_unit(path) || path.ends_with(".rs"); }) &&
         !holds([&](const std::string& path) { return is_useful(path) && !is_object(path); }) &&
         std::ranges::any_of(found.binaries, is_program_elsewhere))) {
      found.sources.push_back(directory);
      std::erase_if(found.binaries,
                    [&](const binary_input& each) { return each.is_optional && is_under(each.path); });
    }
    const auto merged = std::ranges::find_if(merged_, is_under);
    if (merged == merged_.end() || std::ranges::none_of(raw_, is_under)) return {};
    return fail(errc::duplicate,
                {"raw profiles lie beside this merged one, and would count twice if it was made of them; "
                 "name the profiles that you mean"})
        .in_file(*merged);
  }

  /// Notes that were named bring the data beside them, and data its notes.
  void add_partners() {
    for (const auto& [path, list] : partners_) {
      const file_status status = os::status(path);
      if (status.is_regular && useful_.insert(identify(path, status)).second) (found.*list).push_back(path);
    }
  }

  /// A pipe can be read only once, so it is known by its company: a profile needs a binary, and notes explain the
  /// binaries that a directory has.
  void judge_pipes() {
    const auto may_have_mapping = [&](const binary_input& each) {
      return !each.is_optional || found.notes.empty();
    };
    if (std::ranges::any_of(found.binaries, may_have_mapping)) return;
    const auto is_pipe = [&](const std::string& path) { return pipes_.contains(path); };
    std::ranges::copy_if(found.profiles, std::back_inserter(found.tracefiles), is_pipe);
    std::erase_if(found.profiles, is_pipe);
  }

 private:
  /// Tracefiles that lie among the files of a build were probably made of them, and those among sources are
  /// left-overs. Returns whether the directory gives any.
  bool judge_tracefiles(const std::string& directory, const std::string& prefix, bool has_build, bool has_sources) {
    const auto is_under = [&](const std::string& path) { return path.starts_with(prefix); };
    const auto first = std::ranges::find_if(unnamed_tracefiles_, is_under);
    if (first == unnamed_tracefiles_.end()) return std::ranges::any_of(found.tracefiles, is_under) && !has_sources;
    const bool has_raw = has_build && (!found.profiles.empty() || !found.notes.empty() || !found.data.empty());
    if (!has_raw && !has_sources) return true;
    if (has_raw) {
      warn(options_.on_warning,
           fail(errc::duplicate, {"tracefiles under ", directory,
                                  " such as this are passed over, since they may "
                                  "be made of the raw files there; name those that are to count"})
               .in_file(*first));
    }
    const std::set<std::string> unnamed(first, unnamed_tracefiles_.end());
    std::erase_if(found.tracefiles,
                  [&](const std::string& path) { return is_under(path) && unnamed.contains(path); });
    std::erase_if(unnamed_tracefiles_, is_under);
    return false;
  }

  /// A job that was killed leaves an empty or damaged file, which only its name tells. Texinfo has that name too.
  bool add_tracefile(const std::string& path, std::string_view head, const result<file_format>& format,
                     bool is_named) {
    std::string_view name = path;
    if (has_extension(name, {".gz", ".zst", ".xz", ".bz2"})) name = name.substr(0, name.rfind('.'));
    const bool is_texinfo = !is_named && head.find("produced by makeinfo") != std::string_view::npos;
    const bool is_damaged = has_extension(name, {".info", ".lcov"}) && !is_texinfo &&
                            (!format || family_of(*format) != profile_family::instr);
    if (!is_damaged && (!format || *format != file_format::lcov)) return false;
    found.tracefiles.push_back(path);
    if (!is_named) unnamed_tracefiles_.push_back(path);
    return true;
  }

  std::size_t useful_count() const noexcept {
    return found.binaries.size() + found.profiles.size() + found.notes.size() + found.data.size();
  }

  /// A compiler or a run that was killed leaves an empty or damaged file, which only its name tells.
  bool add_gcov_file(const std::string& path, file_format format, bool is_named) {
    const bool is_notes =
        format == file_format::gcov_notes || (format != file_format::gcov_data && path.ends_with(".gcno"));
    if (!is_notes && format != file_format::gcov_data && !path.ends_with(".gcda")) return false;
    (is_notes ? found.notes : found.data).push_back(path);
    if (is_named) {
      partners_.emplace_back(concat({gcov::unit_of(path), is_notes ? ".gcda" : ".gcno"}),
                             is_notes ? &inputs::data : &inputs::notes);
    }
    return true;
  }

  /// Whether it is for a linker.
  PROFCORE_DETAIL_COLD bool is_object(const std::string& path) const {
    const result<mapped_file> file = mapped_file::open(path, options_.limits);
    const container format = file ? container_of(file->bytes()) : container::none;
    if (format == container::archive || format == container::bitcode) return true;
    const result<object_file> object = parse_object(file ? file->bytes() : byte_span(), path);
    return object && !object->is_linked;
  }

  /// Text has no magic, so a project's own files can start like a profile. One that is only found must be one
  /// throughout, or have LLVM's comments.
  PROFCORE_DETAIL_COLD bool is_text_profile(const std::string& path, std::string_view head) const {
    if (path.ends_with(".proftext") || head.find("# Func Hash:") != std::string_view::npos) return true;
    result<file_stream> in = file_stream::open(path);
    bool has_records = false;
    return in && instr::scan(*in, [&](const instr::record&) { has_records = true; }, {options_.limits}) &&
           has_records;
  }

  result<void> add_file(const std::string& path, bool is_named) {
    // A little is enough for a binary or a raw profile, of which there can be thousands.
    std::byte start[512];
    const descriptor file(os::open(path, O_RDONLY));
    const std::int64_t size = file ? file.read_some(start, sizeof start) : -1;
    if (size < 0) return system_failure(file ? "read" : "open", path);
    const byte_span head(start, static_cast<std::size_t>(size));
    if (container_of(head) != container::none) {
      if (is_new(path)) found.binaries.push_back({path, {}, !is_named});
      return {};
    }
    result<file_format> format = detect_format(head);
    if (add_gcov_file(path, format ? *format : file_format::unknown, is_named)) return {};
    if (!format || (*format != file_format::instr_raw && *format != file_format::instr_indexed)) {
      result<file_stream> whole = file_stream::open(path);
      format = whole ? detect_format(*whole) : whole.error();
    }
    if (add_tracefile(path, as_text(head), format, is_named)) return {};
    const profile_family family = format ? family_of(*format) : profile_family::none;
    const bool is_binary = format && (*format == file_format::instr_raw || *format == file_format::instr_indexed);
    const bool is_profile =
        family == profile_family::instr &&
        (is_named || is_binary || (*format == file_format::instr_text && is_text_profile(path, as_text(head))));
    // A run that was killed leaves an empty or damaged file, which must not pass in silence.
    if (is_profile || path.ends_with(".profraw") || path.ends_with(".profdata")) {
      if (is_binary && !is_named) (*format == file_format::instr_raw ? raw_ : merged_).push_back(path);
      found.profiles.push_back(path);
      return {};
    }
    if (!is_named) return {};
    if (!format) return format.error().in_file(path);
    const bool is_text = as_text(head).find('\0') == std::string_view::npos;
    if (family != profile_family::none && (!is_text || *format == file_format::sample_text))
      return fail(errc::wrong_family, {"coverage needs instrumentation profiles, and this is ", to_string(*format)})
          .in_file(path);
    if (!is_text) return fail(errc::not_a_profile, {"not a binary, a profile or a source file"}).in_file(path);
    found.sources.push_back(path);
    return {};
  }

  bool is_new(const std::string& path) { return seen_.insert(joined(directory_, path)).is_new; }

  const read_options& options_;
  std::string directory_;
  std::vector<std::string> raw_, merged_, unnamed_tracefiles_;
  std::set<std::string> pipes_;
  std::vector<std::pair<std::string, std::vector<std::string> inputs::*>> partners_;
  table<std::string, bool> seen_;
  std::set<file_identity> useful_;
};

}  // namespace profcore::inline v1::coverage::detail
