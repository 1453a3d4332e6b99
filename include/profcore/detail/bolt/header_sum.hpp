#pragma once

#include <cstddef>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "profcore/detail/bolt/parse.hpp"

namespace profcore::inline v1::bolt::detail {

/// The header of a merge, which does not depend on the order of its inputs.
template <class = void>
class header_sum {
 public:
  file_format format() const noexcept { return format_; }

  result<void> check(file_format format, const header& added) const {
    if (format_ == file_format::empty) return {};
    const auto refuse = [&](std::string_view ours, std::string_view theirs) {
      return fail(errc::incompatible, {"this profile has ", ours, ", and cannot be merged with ",
                                       file_.empty() ? "an earlier input" : file_, ", which has ", theirs});
    };
    if (format != format_) return refuse(to_string(format), to_string(format_));
    if (kind_of(added) != kind_of(first_)) return refuse(kind_of(added), kind_of(first_));
    if (format == file_format::bolt_fdata) return {};
    const auto order = [](const header& of) { return of.dfs_order ? "dfs-order: true" : "dfs-order: false"; };
    const auto hashes = [](const header& of) { return of.hashes == hash_function::xxh3 ? "xxh3" : "std-hash"; };
    if (added.dfs_order != first_.dfs_order) return refuse(order(added), order(first_));
    if (added.hashes != first_.hashes) return refuse(hashes(added), hashes(first_));
    return {};
  }

  result<void> check(const header_sum& other) const {
    return other.format_ == file_format::empty ? result<void>{}
                                               : in_file(check(other.format_, other.first_), other.file_);
  }

  void add(file_format format, const header& added, std::string_view file) {
    add_flags(format, added, file);
    note(texts_[names], added.binary_name, '\0');
    note(texts_[build_ids], added.build_id, '\0');
    note(texts_[origins], added.origin, ';');
    note(texts_[events], added.events, format == file_format::bolt_yaml ? ',' : ' ');
  }

  void add(const header_sum& other) {
    if (other.format_ == file_format::empty) return;
    add_flags(other.format_, other.first_, other.file_);
    for (int kind = names; kind <= events; ++kind)
      texts_[kind].insert(other.texts_[kind].begin(), other.texts_[kind].end());
  }

  header finish(const warning_handler& on_warning) const {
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

  file_format format_ = file_format::empty;
  header first_;
  std::string file_;
  text_set texts_[events + 1];
};

}  // namespace profcore::inline v1::bolt::detail
