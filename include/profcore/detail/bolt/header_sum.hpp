#pragma once

#include <cstddef>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "profcore/detail/base/loss.hpp"
#include "profcore/detail/bolt/formats.hpp"

namespace profcore::inline v1::bolt::detail {

/// The header of a merge, which does not depend on the order of its inputs.
template <class = void>
class header_sum {
 public:
  explicit header_sum(bool allows_mixing) noexcept : allows_mixing_(allows_mixing) {}

  file_format format() const noexcept { return format_; }

  result<void> check(file_format format, const header& added) const {
    if (format_ == file_format::empty) return {};
    const auto refuse = [&](std::string_view ours, std::string_view theirs) {
      return fail(errc::incompatible, {"this profile has ", ours, ", and cannot be merged with ",
                                       file_.empty() ? "an earlier input" : file_, ", which has ", theirs});
    };
    if (format != format_) return refuse(to_string(format), to_string(format_));
    if (kind_of(added) != kind_of(first_)) return refuse(kind_of(added), kind_of(first_));
    PROFCORE_DETAIL_TRY(check_same("build id", build_id_, build_id_of(added)));
    // Samples are counted in units of their event. A branch is one run, whatever event recorded it.
    if (added.has_samples) PROFCORE_DETAIL_TRY(check_same("event", events_, events_of(added)));
    if (format == file_format::bolt_fdata) return {};
    const auto order = [](const header& of) { return of.dfs_order ? "dfs-order: true" : "dfs-order: false"; };
    const auto hashes = [](const header& of) { return of.hashes == hash_function::xxh3 ? "xxh3" : "std-hash"; };
    if (added.dfs_order != first_.dfs_order) return refuse(order(added), order(first_));
    if (added.hashes != first_.hashes) return refuse(hashes(added), hashes(first_));
    return {};
  }

  result<void> check(const header_sum& other) const {
    if (other.format_ == file_format::empty) return {};
    PROFCORE_DETAIL_TRY(in_file(check(other.format_, other.first_), other.file_));
    PROFCORE_DETAIL_TRY(in_file(check_same("build id", build_id_, other.build_id_.text), other.build_id_.file));
    return in_file(check_same("event", events_, other.events_.text), other.events_.file);
  }

  void add(file_format format, const header& added, std::string_view file) {
    add_flags(format, added, file);
    build_id_.offer(build_id_of(added), file);
    if (added.has_samples) events_.offer(events_of(added), file);
    note(texts_[names], added.binary_name, '\0');
    note(texts_[build_ids], added.build_id, '\0');
    note(texts_[origins], added.origin, ';');
    note(texts_[events], added.events, format == file_format::bolt_yaml ? ',' : ' ');
  }

  void add(const header_sum& other) {
    if (other.format_ == file_format::empty) return;
    add_flags(other.format_, other.first_, other.file_);
    build_id_.offer(other.build_id_.text, other.build_id_.file);
    events_.offer(other.events_.text, other.events_.file);
    for (int kind = names; kind <= events; ++kind)
      texts_[kind].insert(other.texts_[kind].begin(), other.texts_[kind].end());
  }

  PROFCORE_DETAIL_COLD header finish(const warning_handler& on_warning) const {
    const auto one_of = [&](const text_set& texts, const char* what) {
      if (texts.size() > 1) {
        warn(on_warning, fail(errc::conflict,
                              {"the inputs have ", texts.size(), " different ", what, ", such as ",
                               quoted{*std::next(texts.begin())}, "; the result has ", quoted{*texts.begin()}}));
      }
      return texts.empty() ? std::string() : *texts.begin();
    };
    header out = first_;
    out.binary_name = one_of(texts_[names], "binary names");
    out.build_id = one_of(texts_[build_ids], "build ids");
    out.origin = joined(texts_[origins], "; ");
    // llvm-bolt refuses YAML that names several events.
    out.events = format_ == file_format::bolt_yaml ? one_of(texts_[events], "events") : joined(texts_[events], " ");
    return out;
  }

 private:
  using text_set = std::set<std::string>;
  enum text_kind { names, build_ids, origins, events };

  /// The first input that said something, and what.
  struct witness {
    std::string text, file;

    void offer(std::string_view said, std::string_view by) {
      if (text.empty()) *this = {std::string(said), std::string(by)};
    }
  };

  static std::string_view build_id_of(const header& of) noexcept {
    return of.build_id == "<unknown>" ? std::string_view() : of.build_id;
  }

  /// Without modifiers, and without the colon that perf2bolt leaves: `cycles` of `cycles:u:`.
  static std::string events_of(const header& of) {
    text_set words, bare;
    note(words, of.events, ' ');
    for (std::string_view word : words) {
      if (word.ends_with(':')) word.remove_suffix(1);
      const std::size_t colon = word.find_last_not_of("ukhIGHpPSDWeb");
      if (colon != std::string_view::npos && word[colon] == ':') word = word.substr(0, colon);
      if (!word.empty() && word != "unknown") bare.emplace(word);
    }
    return joined(bare, " ");
  }

  result<void> check_same(const char* what, const witness& known, std::string_view added) const {
    if (allows_mixing_ || known.text.empty() || added.empty() || known.text == added) return {};
    return tolerate(
        fail(errc::incompatible, {"this profile has the ", what, " ", quoted{added}, ", and ",
                                  known.file.empty() ? "an earlier input" : known.file, " has ", quoted{known.text},
                                  "; the counts of different ", what, "s do not add up"}),
        false, {});
  }

  void add_flags(file_format format, const header& added, std::string_view file) {
    if (std::exchange(format_, format) == file_format::empty) {
      first_ = added;
      file_ = file;
    }
    first_.has_branches |= added.has_branches;
    first_.has_memory_events |= added.has_memory_events;
  }

  static void note(text_set& texts, std::string_view list, char separator) {
    while (!list.empty()) {
      const std::string_view item = separator == '\0' ? std::exchange(list, {}) : trim(take_until(list, separator));
      if (!item.empty()) texts.emplace(item);
    }
  }

  static std::string joined(const text_set& texts, std::string_view separator) {
    std::string out;
    for (const std::string& text : texts) out.append(out.empty() ? "" : separator).append(text);
    return out;
  }

  bool allows_mixing_;
  witness build_id_, events_;
  file_format format_ = file_format::empty;
  header first_;
  std::string file_;
  text_set texts_[events + 1];
};

}  // namespace profcore::inline v1::bolt::detail
