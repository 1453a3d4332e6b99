#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/coverage/write.hpp"
#include "profcore/detail/coverage/file_builder.hpp"
#include "profcore/detail/coverage/source_paths.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/text/escape.hpp"

namespace profcore::inline v1::coverage::detail {

/// Cobertura's `coverage-04.dtd`: a package for each directory, and a class for each file. The totals come first,
/// so each file is built twice. They count the `line` elements, as readers do.
template <class = void>
class cobertura_writer {
 public:
  cobertura_writer(const model<>& all, output& out, const write_options& options)
      : all_(all), out_(out), options_(options), root_(joined(current_directory(), options.source_root)) {}

  result<void> write() {
    std::vector<entry> entries;
    summary total;
    for (const std::uint32_t index : all_.reported) {
      const std::string_view path = relative_path(all_.files[index].path);
      const std::size_t slash = path.find_last_of("/\\");
      entries.push_back({index, path, slash == std::string_view::npos ? "." : path.substr(0, slash), {}});
      for (const counted_line& each : lines_of(build(index))) {
        entries.back().figures.lines.count(each.count != 0);
        entries.back().figures.branches += each.arms;
      }
      total += entries.back().figures;
    }
    stable_sort_by(entries, [](const entry& a, const entry& b) { return a.directory < b.directory; });
    out_.put(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<!DOCTYPE coverage SYSTEM \"http://cobertura.sourceforge.net/xml/coverage-04.dtd\">\n<coverage");
    put_rates(total);
    // No time is given, so that equal inputs give equal bytes.
    put_all(out_, {" lines-covered=\"", total.lines.covered, "\" lines-valid=\"", total.lines.total,
                   "\" branches-covered=\"", total.branches.covered, "\" branches-valid=\"", total.branches.total,
                   "\" version=\"profcore ", version, "\" timestamp=\"0\">\n<sources><source>"});
    put_markup_text(out_, root_);
    out_.put("</source></sources>\n<packages>\n");
    for (std::size_t first = 0, end = 0; first < entries.size(); first = end) {
      summary figures;
      for (; end < entries.size() && entries[end].directory == entries[first].directory; ++end)
        figures += entries[end].figures;
      out_.put("<package");
      put_attribute("name", entries[first].directory);
      put_rates(figures);
      out_.put("><classes>\n");
      for (std::size_t i = first; i < end; ++i) PROFCORE_DETAIL_TRY(put_class(entries[i]));
      out_.put("</classes></package>\n");
    }
    out_.put("</packages>\n</coverage>\n");
    return {};
  }

 private:
  struct entry {
    std::uint32_t file;
    std::string_view path, directory;
    summary figures;
  };
  struct counted_line : line {
    figure arms = {};
  };

  /// A compiler records the directory as the shell spelled it, perhaps through a symbolic link.
  std::string_view relative_path(std::string_view path) {
    if (const auto rest = path_within(root_, path); rest || !is_absolute(path)) return rest.value_or(path);
    std::error_code ignored;
    const auto resolved = [&](std::string_view text) {
      return from_path(std::filesystem::weakly_canonical(to_path(std::string(text)), ignored));
    };
    return path_within(resolved(root_), resolved_.copy(resolved(path))).value_or(path);
  }

  file build(std::uint32_t index) const {
    file whole = build_file(all_, index, {.lines = true, .records = true});
    if (options_.exports.skip_branches) whole.branches.clear();
    if (options_.exports.skip_functions) whole.functions.clear();
    return whole;
  }

  static std::vector<counted_line> lines_of(const file& whole) {
    std::vector<counted_line> lines;
    auto next = whole.branches.begin();
    for (const line& each : whole.lines) {
      lines.push_back({each});
      for (; next != whole.branches.end() && next->line <= each.number; ++next)
        lines.back().arms += figure_of(*next);
    }
    return lines;
  }

  void put_attribute(std::string_view name, std::string_view value) {
    put_all(out_, {" ", name, "=\""});
    put_markup_text(out_, value);
    out_.put('"');
  }

  void put_rates(const summary& figures) {
    const auto rate = [](const figure& part) {
      return part.total == 0 ? "1" : format_real(part.percent() / 100, std::chars_format::general, 12);
    };
    put_all(out_, {" line-rate=\"", rate(figures.lines), "\" branch-rate=\"", rate(figures.branches),
                   "\" complexity=\"0\""});
  }

  void put_lines(std::span<const counted_line> lines) {
    out_.put("<lines>\n");
    for (const counted_line& each : lines) {
      put_all(out_, {"<line number=\"", each.number, "\" hits=\"", each.count, "\" branch=\""});
      if (each.arms.total == 0) {
        out_.put("false\"/>\n");
      } else {
        put_all(out_, {"true\" condition-coverage=\"", each.arms.covered * 100 / each.arms.total, "% (",
                       each.arms.covered, "/", each.arms.total, ")\"/>\n"});
      }
    }
    out_.put("</lines>");
  }

  result<void> put_class(const entry& one) {
    const file whole = options_.exports.summary_only ? file{} : build(one.file);
    const std::vector<counted_line> lines = lines_of(whole);
    out_.put("<class");
    put_attribute("name", base_name(one.path));
    put_attribute("filename", one.path);
    put_rates(one.figures);
    out_.put("><methods>\n");
    for (const function& each : whole.functions) {
      // A method has only its first line, since some readers go by every `line` that they find.
      const counted_line entry_line{{each.range.begin.line, each.count}};
      summary figures;
      figures.lines.count(each.count != 0);
      out_.put("<method");
      put_attribute("name", each.name);
      put_attribute("signature", concat({":", entry_line.number}));
      put_rates(figures);
      out_.put('>');
      const auto same = std::partition_point(lines.begin(), lines.end(),
                                             [&](const line& other) { return other.number < entry_line.number; });
      const bool is_listed =
          same != lines.end() && same->number == entry_line.number && (same->count != 0) == (each.count != 0);
      put_lines(std::span(&entry_line, is_listed ? 1 : 0));
      out_.put("</method>\n");
    }
    out_.put("</methods>");
    put_lines(lines);
    out_.put("</class>\n");
    return out_.spill();
  }

  const model<>& all_;
  output& out_;
  const write_options& options_;
  std::string root_;
  text_arena resolved_;
};

}  // namespace profcore::inline v1::coverage::detail
