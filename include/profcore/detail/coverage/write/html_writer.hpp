#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "profcore/core/name_hash.hpp"
#include "profcore/detail/coverage/write/pages/account_panel.hpp"
#include "profcore/detail/coverage/write/pages/file_page.hpp"
#include "profcore/detail/coverage/write/report_directory.hpp"
#include "profcore/detail/text/page.hpp"
#include "profcore/detail/text/page_files.hpp"
#include "profcore/io/file_sink.hpp"

namespace profcore::inline v1::coverage::detail {

template <class = void>
std::vector<std::string> source_places(const project<>& all) {
  std::vector<std::string> places;
  for (std::uint32_t i = 0; i < all.files.size(); ++i) places.push_back(all.files[i].local_path);
  return places;
}

template <class = void>
result<void> save_output(const std::string& path, const warning_handler& on_warning,
                         function_ref<result<void>(output&)> fill) {
  const auto write_all = [&](file_sink& sink) -> result<void> {
    output out(sink);
    PROFCORE_DETAIL_TRY(fill(out));
    return out.flush();
  };
  return save_with(path, write_all, on_warning);
}

/// The index, and a page or a section for each file.
template <class = void>
class html_writer {
 public:
  html_writer(const project<>& all, const write_options& options)
      : all_(all),
        options_(options),
        title_(options.title.empty() ? "Coverage" : options.title),
        edits_(all),
        files_(all.reported) {
    // A patch can cost coverage in files that it leaves alone.
    for (std::size_t i = 0; all.has_patch && options.changes != nullptr && i < options.changes->files.size(); ++i) {
      const std::uint32_t index = all.files.find(options.changes->files[i].path);
      if (index != no_index && all.files[index].is_wanted && !all.files[index].items.empty() &&
          all.files[index].added.empty())
        files_.push_back(index);
    }
    common_ = common_directory(all, files_).size();
    figures_.resize(files_.size());
    signs_.resize(files_.size());
    last_lines_.resize(files_.size());
    for (std::size_t i = 0; i < files_.size(); ++i) ++namesakes_[shown_path(i)];
  }

  result<void> write_one_page(output& out, executor_ref threads) {
    const page_part styles[] = {{page_files::common_css}, {page_files::coverage_css}};
    const std::string script = script_text();
    const page_part scripts[] = {{script}};
    // The index comes first, and needs what the files' sections would find.
    share_out(threads, files_.size(), [&](std::size_t i) {
      source_cache<> sources(all_);
      open_file(i, sources, {});
    });
    begin_page(out, title_, styles);
    put_index(out, true);
    PROFCORE_DETAIL_TRY(write_each_file(all_, files_, threads, out, [&](std::size_t i, output& to) {
      source_cache<> sources(all_);
      put_file(to, i, sources, true);
      return result<void>{};
    }));
    end_page(out, scripts);
    return {};
  }

  /// The index comes last, so that it never links to a page that is not there.
  PROFCORE_DETAIL_COLD result<void> save(const std::string& directory, executor_ref threads) {
    std::vector<std::string> names = {"index.html", "style.css", "script.js"};
    for (std::size_t i = 0; i < files_.size(); ++i) names.push_back(address_of(i));
    PROFCORE_DETAIL_TRY(report_directory<>(directory).prepare(names, source_places(all_)));
    std::deque<source_cache<>> sources;
    while (sources.size() < std::min(threads.concurrency(), files_.size())) sources.emplace_back(all_);
    PROFCORE_DETAIL_TRY(try_share_out(threads, files_.size(), [&](std::size_t lane, std::size_t i) {
      return save_page(directory + "/" + address_of(i), concat({base_name(path_of(i)), " - ", title_}), "../",
                       [&](byte_buffer& out) { put_file(out, i, sources[lane], false); });
    }));
    const auto save_text = [&](const char* name, const std::string& text) {
      return save_output(directory + name, options_.on_warning,
                         [&](output& out) { return out.put(text), result<void>{}; });
    };
    PROFCORE_DETAIL_TRY(save_text("/style.css", concat({page_files::common_css, page_files::coverage_css})));
    PROFCORE_DETAIL_TRY(save_text("/script.js", script_text()));
    return save_page(directory + "/index.html", title_, "", [&](byte_buffer& out) { put_index(out, false); });
  }

 private:
  std::string_view shown_path(std::size_t i) const noexcept { return all_.files[files_[i]].shown_path; }
  std::string_view path_of(std::size_t i) const noexcept { return all_.files[files_[i]].path; }

  static std::string script_text() {
    return concat({page_files::table_js, page_files::coverage_index_js, page_files::coverage_syntax_js,
                   page_files::coverage_conditions_js, page_files::coverage_details_js, page_files::coverage_js});
  }

  /// Whatever a path holds, it has a plain name of its own, whichever other files there are and wherever the
  /// project lies.
  std::string name_of(std::size_t i, std::size_t letters, std::size_t digits) const {
    std::string name(base_name(path_of(i)).substr(0, letters));
    for (char& c : name) {
      if (!is_alphanumeric(c) && c != '-') c = '_';
    }
    // Where a source is missing, its relative and its absolute path are two files that are shown alike.
    const std::string_view key = *namesakes_.find(shown_path(i)) > 1 ? path_of(i) : shown_path(i);
    return concat({name, "-", concat({hex{name_hash(key)}}).substr(2, digits)});
  }

  std::string address_of(std::size_t i) const { return concat({"files/", name_of(i, 60, 16), ".html"}); }
  /// In one page each line repeats it twice, so it is shorter.
  std::string section_of(std::size_t i) const { return name_of(i, 20, 10); }

  /// From the index. Line 0, or one that the page lacks, is the top.
  std::string link_to(std::size_t i, std::uint32_t line, bool has_sections) const {
    const std::string file = has_sections ? "#" + section_of(i) : address_of(i);
    return line == 0 || line > last_lines_[i] ? file : concat({file, has_sections ? "-L" : "#L", line});
  }

  static result<void> save_page(const std::string& path, std::string_view title, const std::string& up,
                                function_ref<void(byte_buffer&)> put_body) {
    const std::string style = up + "style.css", script = up + "script.js";
    const page_part styles[] = {{{}, style}}, scripts[] = {{{}, script}};
    return save_output(path, {}, [&](output& out) {
      begin_page(out, title, styles);
      put_body(out);
      end_page(out, scripts);
      return result<void>{};
    });
  }

  PROFCORE_DETAIL_COLD void put_figures(byte_buffer& out, const summary& figures) const {
    constexpr const char* labels[] = {"Lines", "Functions", "Regions", "Branches", "MC/DC"};
    out.put("<dl class=figures>");
    for (std::size_t i = 0; i < std::size(labels); ++i) {
      const figure& part = figures.*metric_figures[i];
      if (part.total == 0 && i != 0) continue;
      put_all(out, {"<div><dt>", i == 0 && all_.has_patch ? "Changed lines" : labels[i], "<dd><b>",
                    percent_text(part), "</b> ", part.covered, " of ", part.total,
                    "<span class=bar style=\"--share:", hundredths(hundredths_of(part)), "%\"></span></div>"});
    }
    out.put("</dl>");
  }

  /// Also notes what the index says of it.
  file_page<> open_file(std::size_t i, source_cache<>& sources, std::string anchor) {
    file_page<> page(all_, files_[i], options_, sources, edits_, std::move(anchor));
    figures_[i] = page.figures();
    signs_[i] = page.edit();
    last_lines_[i] = page.last_line();
    return page;
  }

  void put_file(byte_buffer& out, std::size_t i, source_cache<>& sources, bool is_section) {
    file_page<> page = open_file(i, sources, is_section ? section_of(i) + "-L" : "L");
    put_all(out, {"<section class=\"file", all_.has_patch ? " patched" : "", "\" id=", section_of(i),
                  "><header><h1><a href=\"", is_section ? "#" : "../index.html", "\">"});
    put_markup_text(out, title_);
    out.put("</a> / <span>");
    put_markup_text(out, shown_path(i).substr(common_));
    out.put("</span></h1>");
    put_figures(out, figures_[i]);
    out.put("</header>\n");
    page.write(out);
    out.put("</section>");
    sources.forget(files_[i]);
  }

  /// With the edits that only the pages have found, of which it also warns.
  PROFCORE_DETAIL_COLD void put_account(byte_buffer& out, bool has_sections) const {
    account inputs = all_.account;
    table<std::string_view, bool> known;  // Loading has warned of these.
    for (const source_report& each : all_.account.sources) {
      if (each.fate == source_fate::changed) known[each.path] = true;
    }
    warning_list<> changed;
    std::vector<std::string_view> newer;
    table<std::string_view, std::size_t> pages;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const source_file& source = all_.files[files_[i]];
      pages[source.path] = i;
      if (signs_[i] == edit_sign::newer) newer.push_back(source.path);
      if (signs_[i] != edit_sign::changed || known.find(source.path) != nullptr) continue;
      inputs.sources.push_back({std::string(source.path), source_fate::changed});
      changed.add(std::string(source.path));
    }
    changed.report(options_.on_warning, errc::stale, known.empty() ? "source" : "more source",
                   "changed since the build", {rebuild_advice});
    const auto put_path = [&](byte_buffer& to, std::string_view path, std::uint32_t line) {
      const std::size_t* const page = pages.find(path);
      if (page != nullptr) put_all(to, {"<a href=\"", link_to(*page, line, has_sections), "\">"});
      put_markup_text(to, page != nullptr ? shown_path(*page).substr(common_) : all_.shown_path(path));
      if (line != 0) put_all(to, {":", line});
      if (page != nullptr) to.put("</a>");
    };
    account_panel<>(out, put_path).write(inputs, newer);
  }

  PROFCORE_DETAIL_COLD void put_index(byte_buffer& out, bool has_sections) const {
    out.put("<section class=index><header><h1>");
    put_markup_text(out, title_);
    out.put(" <small>");
    if (!files_.empty()) put_markup_text(out, shown_path(0).substr(0, common_));
    out.put("</small></h1>");
    put_figures(out, sum_of(figures_));
    for (const shortfall& each : options_.shortfalls) {
      out.put("<p class=failed>Failed: ");
      put_markup_text(out, to_string(each));
      out.put("</p>");
    }
    if (options_.changes != nullptr)
      put_all(out, {"<p>Against the baseline, ", change_text(*options_.changes), ".</p>"});
    put_account(out, has_sections);
    const auto link = [&](std::size_t i) { return link_to(i, 0, has_sections); };
    out.put("</header>\n<noscript><ul>");
    for (std::size_t i = 0; i < files_.size(); ++i) {
      put_all(out, {"<li><a href=\"", link(i), "\">"});
      put_markup_text(out, shown_path(i).substr(common_));
      put_all(out, {"</a> ", percent_text(figures_[i].lines), "\n"});
    }
    out.put("</ul></noscript><script type=application/json>");
    compact_json json = compact_json::in_page(out);
    json.begin_object().key("baseline").value(options_.changes != nullptr).key("files").begin_array();
    table<std::string_view, const file_change*> changes;
    for (std::size_t i = 0; options_.changes != nullptr && i < options_.changes->files.size(); ++i)
      changes[options_.changes->files[i].path] = &options_.changes->files[i];
    for (std::size_t i = 0; i < files_.size(); ++i) {
      json.break_line().begin_array().value(shown_path(i).substr(common_)).value(link(i));
      json.value(static_cast<unsigned>(signs_[i]));
      for (figure summary::* const which : metric_figures)
        json.value((figures_[i].*which).covered).value((figures_[i].*which).total);
      const file_change* const change = changes[path_of(i)];
      json.value(change != nullptr ? change->gained_lines : 0).value(change != nullptr ? change->lost_lines : 0);
      json.end_array();
    }
    json.end_array().end_object();
    out.put("</script></section>\n");
  }

  const project<>& all_;
  const write_options& options_;
  std::string title_;
  edit_judge<> edits_;
  std::vector<std::uint32_t> files_;
  std::vector<summary> figures_;
  std::vector<edit_sign> signs_;
  std::vector<std::uint32_t> last_lines_;
  table<std::string_view, std::uint32_t> namesakes_;  // How many files have each shown path.
  std::size_t common_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail
