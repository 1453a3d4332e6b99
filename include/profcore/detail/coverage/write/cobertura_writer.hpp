#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/coverage/write/xml_lines.hpp"

namespace profcore::inline v1::coverage::detail {

/// Cobertura's `coverage-04.dtd`: a package for each directory, and a class for each file. The totals come first,
/// so each file is built twice. They count the `line` elements, as readers do.
template <class = void>
class cobertura_writer {
 public:
  cobertura_writer(const project<>& all, output& out, const write_options& options)
      : all_(all), out_(out), options_(options), origin_(origin_for(all, options)) {}

  result<void> write(executor_ref threads) {
    std::vector<entry> entries;
    for (const std::uint32_t index : all_.reported) {
      const std::string_view path = paths_.copy(path_from(origin_, all_, all_.files[index]));
      const std::size_t slash = path.find_last_of("/\\");
      entries.push_back({index, path, slash == std::string_view::npos ? "." : path.substr(0, slash), {}});
    }
    stable_sort_by(entries, [](const entry& a, const entry& b) { return a.directory < b.directory; });
    share_out(threads, entries.size(), [&](std::size_t i) {
      for (const line_with_arms& each : lines_with_arms(build(entries[i].file))) {
        entries[i].figures.lines.count(each.count != 0);
        entries[i].figures.branches += each.arms;
      }
    });
    summary total;
    std::vector<std::uint32_t> files;
    for (const entry& each : entries) {
      total += each.figures;
      files.push_back(each.file);
    }
    out_.put(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<!DOCTYPE coverage SYSTEM \"http://cobertura.sourceforge.net/xml/coverage-04.dtd\">\n<coverage");
    put_rates(out_, total);
    // No time is given, so that equal inputs give equal bytes.
    put_all(out_, {" lines-covered=\"", total.lines.covered, "\" lines-valid=\"", total.lines.total,
                   "\" branches-covered=\"", total.branches.covered, "\" branches-valid=\"", total.branches.total,
                   "\" version=\"profcore ", version, "\" timestamp=\"0\">\n<sources><source>"});
    put_markup_text(out_, origin_.directory);
    out_.put("</source></sources>\n<packages>\n");
    PROFCORE_DETAIL_TRY(write_each_file(all_, files, threads, out_, [&](std::size_t i, output& out) {
      const auto is_beside = [&](std::size_t other) {
        return other < entries.size() && entries[other].directory == entries[i].directory;
      };
      if (!is_beside(i - 1)) {
        summary figures;
        for (std::size_t next = i; is_beside(next); ++next) figures += entries[next].figures;
        out.put("<package");
        put_xml_attribute(out, "name", entries[i].directory);
        put_rates(out, figures);
        out.put("><classes>\n");
      }
      put_class(out, entries[i]);
      if (!is_beside(i + 1)) out.put("</classes></package>\n");
      return result<void>{};
    }));
    out_.put("</packages>\n</coverage>\n");
    return {};
  }

 private:
  struct entry {
    std::uint32_t file;
    std::string_view path, directory;
    summary figures;
  };

  file build(std::uint32_t index) const {
    file whole = build_file(all_, index, {.lines = true, .records = true, .ignores_regions = true});
    if (options_.exports.skip_branches) whole.branches.clear();
    if (options_.exports.skip_functions) whole.functions.clear();
    return whole;
  }

  static void put_rates(byte_buffer& out, const summary& figures) {
    const auto rate = [](const figure& part) {
      return part.total == 0 ? "1" : format_real(part.percent() / 100, std::chars_format::general, 12);
    };
    put_all(out, {" line-rate=\"", rate(figures.lines), "\" branch-rate=\"", rate(figures.branches),
                  "\" complexity=\"0\""});
  }

  static void put_lines(byte_buffer& out, std::span<const line_with_arms> lines) {
    out.put("<lines>\n");
    for (const line_with_arms& each : lines) {
      // Jenkins reads hits as a signed 32-bit number, and takes a larger one for 0.
      put_all(out, {"<line number=\"", each.number, "\" hits=\"", std::min<std::uint64_t>(each.count, INT32_MAX),
                    "\" branch=\""});
      if (each.arms.total == 0) {
        out.put("false\"/>\n");
      } else {
        put_all(out, {"true\" condition-coverage=\"", each.arms.covered * 100 / each.arms.total, "% (",
                      each.arms.covered, "/", each.arms.total, ")\"/>\n"});
      }
    }
    out.put("</lines>");
  }

  void put_class(byte_buffer& out, const entry& one) const {
    const file whole = options_.exports.summary_only ? file{} : build(one.file);
    const std::vector<line_with_arms> lines = lines_with_arms(whole);
    out.put("<class");
    put_xml_attribute(out, "name", base_name(one.path));
    put_xml_attribute(out, "filename", one.path);
    put_rates(out, one.figures);
    out.put("><methods>\n");
    for (const function& each : whole.functions) {
      // A method has only its first line, since some readers go by every `line` that they find.
      const line_with_arms entry_line{{each.range.begin.line, each.count}};
      summary figures;
      figures.lines.count(each.count != 0);
      out.put("<method");
      put_xml_attribute(out, "name", each.name);
      put_xml_attribute(out, "signature", concat({":", entry_line.number}));
      put_rates(out, figures);
      out.put('>');
      const auto same = std::ranges::lower_bound(lines, entry_line.number, {}, &line::number);
      const bool is_listed =
          same != lines.end() && same->number == entry_line.number && (same->count != 0) == (each.count != 0);
      put_lines(out, std::span(&entry_line, is_listed ? 1 : 0));
      out.put("</method>\n");
    }
    out.put("</methods>");
    put_lines(out, lines);
    out.put("</class>\n");
  }

  const project<>& all_;
  output& out_;
  const write_options& options_;
  path_origin<> origin_;
  arena paths_;
};

}  // namespace profcore::inline v1::coverage::detail
