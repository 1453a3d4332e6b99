#pragma once

#include <queue>

#include "profcore/detail/instr/read/list_builder.hpp"
#include "profcore/detail/instr/write/summary_builder.hpp"
#include "profcore/instr/survey.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::instr {
namespace detail {

template <class = void>
class surveyor {
 public:
  surveyor(const stream_ref& in, const survey_options& options, executor_ref threads)
      : options_(options), list_(in, options.reading.limits, threads), tallies_(list_.extras.threads.size()) {}

  result<profile_survey> scan(stream_ref in) {
    const auto choose = [&](const record& each, scan_place place) -> result<void> {
      if (is_looked_at(each)) {
        tally& own = tallies_[place.lane];
        const std::uint64_t largest = own.figures.add(each.counters);
        const bool is_picked = options_.keep && options_.keep(each);
        if (is_among_hottest(each, largest, own) || is_picked) return list_.keep(each, place);
      }
      return options_.keep_names ? list_.keep_name(each.name_hash, each.name, place) : result<void>{};
    };
    result<record_list> kept = list_.finish(scan_any(std::move(in), choose, options_.reading, list_.extras));
    if (!kept) return std::move(kept).error();
    for (; tallies_.size() > 1; tallies_.pop_back()) tallies_[0].figures.absorb(tallies_.back().figures);
    return profile_survey{tallies_[0].figures.finish(options_.cutoffs), std::move(*kept)};
  }

  result<profile_survey> look_up(indexed_parser<>& file, std::string_view name) {
    list_.extras.is_ir = file.facts.kind.ir;
    PROFCORE_DETAIL_TRY(file.scan_name(
        name, [&](const record& each) { return is_looked_at(each) ? list_.keep(each, {}) : result<void>{}; }));
    result<record_list> kept = list_.finish(file.facts);
    if (!kept) return std::move(kept).error();
    return profile_survey{file.stored_summary(list_.extras.is_ir && options_.context_sensitive), std::move(*kept)};
  }

 private:
  struct tally {
    summary_builder<> figures;
    std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> largest;
  };

  bool is_looked_at(const record& each) const noexcept {
    return !list_.extras.is_ir || each.is_context_sensitive() == options_.context_sensitive;
  }

  bool is_among_hottest(const record& each, std::uint64_t count, tally& own) const {
    if (options_.keep_hottest == 0 || each.has_pseudo_counts()) return options_.keep_hottest != 0;
    if (own.largest.size() == options_.keep_hottest) {
      if (count <= own.largest.top()) return false;
      own.largest.pop();
    }
    own.largest.push(count);
    return true;
  }

  const survey_options& options_;
  list_builder<> list_;
  std::vector<per_lane<tally>> tallies_;
};

PROFCORE_DEFINITION result<profile_survey> survey_profile(stream_ref in, const survey_options& options,
                                                          executor_ref threads) {
  surveyor<> pass(in, options, threads);
  return pass.scan(std::move(in));
}

}  // namespace detail

PROFCORE_DEFINITION result<profile_survey> survey_function(const std::string& path, std::string_view name,
                                                           bool context_sensitive, const read_options& options) {
  const auto is_named = [&](const record& each) { return each.name == name; };
  const survey_options wanted{.reading = options, .context_sensitive = context_sensitive, .keep = is_named};
  result<mapped_file> file = mapped_file::open(path, options.limits);
  if (!file) return std::move(file).error();
  detail::surveyor<> pass(*file, wanted, detail::one_thread);
  // Whatever else the file is, or is wrong with it, the scan finds out.
  detail::indexed_parser<> parser(file->name());
  const bool has_index =
      parser.open(file->bytes(), options.limits) && parser.facts.version >= detail::indexed_since::summary;
  return has_index ? pass.look_up(parser, name) : pass.scan(*file);
}

}  // namespace profcore::inline v1::instr
