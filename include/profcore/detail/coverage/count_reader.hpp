#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/coverage/catalog.hpp"
#include "profcore/detail/coverage/run_identity.hpp"
#include "profcore/detail/coverage/staged_profile.hpp"

namespace profcore::inline v1::coverage::detail {

/// Chooses the candidates that a profile's record is for.
template <class = void>
class record_matcher {
 public:
  record_matcher(const model<>& all, const catalog<>& found)
      : all_(all), found_(found), is_owned_(found.candidates.size()) {}

  /// The records that follow were written by these binaries.
  void start(const std::vector<std::uint32_t>& owners, bool is_single_byte) {
    is_single_byte_ = is_single_byte;
    if (!found_.is_contested || !all_.is_united() || owners == owners_) return;
    mark(false);
    owners_ = owners;
    mark(true);
  }

  /// The mappings of one-byte counters never subtract, so one that does is of another build.
  const std::vector<std::uint32_t>& match(const function_name& name, std::uint64_t hash, std::size_t counters) {
    chosen_.clear();
    bool any_is_owned = false;
    for (std::uint32_t at = name.first; at != no_index; at = found_.candidates[at].next) {
      const candidate& each = found_.candidates[at];
      if (each.hash != hash || each.is_placeholder || each.counters > counters ||
          (is_single_byte_ && each.subtracts))
        continue;
      if (is_owned_[at] && !std::exchange(any_is_owned, true)) chosen_.clear();
      if (is_owned_[at] || !any_is_owned) chosen_.push_back(at);
    }
    return chosen_;
  }

 private:
  void mark(bool is_owned) {
    for (const std::uint32_t owner : owners_) {
      for (const std::uint32_t each : found_.binaries[owner].candidates) is_owned_[each] = is_owned;
    }
  }

  const model<>& all_;
  const catalog<>& found_;
  std::vector<bool> is_owned_;
  std::vector<std::uint32_t> owners_, chosen_;
  bool is_single_byte_ = false;
};

template <class = void>
diagnostic fits_no_binary(const std::vector<std::string>& profiles, bool is_ir) {
  const bool is_one = profiles.size() == 1;
  return fail(errc::wrong_binary,
              {is_one ? "the profile fits" : concat({"the ", profiles.size(), " profiles fit"}),
               " no function of any binary; ",
               is_ir
                   ? "it is from -fprofile-generate, and coverage needs -fprofile-instr-generate -fcoverage-mapping"
                   : "name the binaries that ran, as they were built then"})
      .in_file(is_one ? profiles.front() : "");
}

template <class = void>
void report_strays(warning_list<>& profiles, const warning_handler& on_warning) {
  profiles.report(on_warning, errc::wrong_binary, "profile", "left out for fitting no binary",
                  "name the binaries that wrote them, as they were built then");
}

/// Adds the counters of profiles to the candidates. The raw files of one binary are merged first, as plain vectors.
template <class = void>
class count_reader {
 public:
  count_reader(model<>& all, catalog<>& found, const load_options& options, executor_ref threads)
      : all_(all),
        found_(found),
        options_(options),
        threads_(threads),
        matcher_(all, found),
        owners_(found, options.limits) {}

  result<void> read(const std::vector<std::string>& profiles) {
    if (profiles.empty()) return {};
    total_ = profiles.size();
    all_.is_single_byte = true;
    std::vector<batch> batches = make_batches(profiles);
    for (const batch& each : batches) has_owned_run_ = has_owned_run_ || !each.owners.empty();
    // A few programs get the threads for their runs. Many share them out.
    const std::size_t at_once = batches.size() >= 2 * threads_.concurrency() ? threads_.concurrency() : 1;
    for (std::size_t first = 0; first < batches.size(); first += at_once) {
      std::vector<staged_profile<>> staged(std::min(at_once, batches.size() - first));
      threads_.run(staged.size(), [&](std::size_t i) { stage(batches[first + i], staged[i], staged.size() == 1); });
      for (std::size_t i = 0; i < staged.size(); ++i) PROFCORE_DETAIL_TRY(add_batch(batches[first + i], staged[i]));
    }
    if (!any_fits_) return fits_no_binary(profiles, is_ir_);
    report_strays(strays_, options_.on_warning);
    ambiguous_.report(options_.on_warning, errc::assumption, "function",
                      "with one name and hash but several bodies, each of which gets the counts of all",
                      "raw profiles in place of a merged one tell programs apart");
    return {};
  }

 private:
  struct batch {
    run_identity run;
    std::vector<merge_input> files;
    std::vector<std::uint32_t> owners;
  };

  std::vector<batch> make_batches(const std::vector<std::string>& profiles) {
    std::vector<batch> batches;
    table<std::string, std::size_t> raw_batches;
    for (const std::string& path : profiles) {
      run_identity run;
      if (os::status(path).is_regular) {
        const result<mapped_file> file = mapped_file::open(path, options_.limits);
        if (file) run = identify_run(file->bytes(), all_.is_united() && found_.is_contested);
      }
      std::size_t index = batches.size();
      if (run.is_raw) {
        const auto known = raw_batches.insert(run.key());
        index = known.is_new ? known.value = index : known.value;
      }
      if (index == batches.size()) batches.push_back({run, {}, owners_.of(run)});
      batches[index].files.push_back({path});
    }
    return batches;
  }

  void stage(const batch& from, staged_profile<>& to, bool is_alone) const {
    instr::merge_options merging;
    merging.limits = options_.limits;
    merging.executables = executables_;
    if (is_alone && options_.on_progress)
      merging.on_progress = [&](std::size_t done, std::size_t) { options_.on_progress(done_ + done, total_); };
    inline_executor one_thread;
    to.read(from.files, found_, std::move(merging), is_alone ? threads_ : executor_ref(one_thread));
  }

  result<void> add_batch(batch& from, staged_profile<>& staged) {
    if (!staged.facts && staged.facts.error().code() == errc::needs_binary) {
      if (executables_.empty()) executables_ = executables_of(found_, options_);
      stage(from, staged = {}, true);
    }
    for (const diagnostic& each : staged.warnings) warn(options_.on_warning, each);
    const result<instr::metadata>& facts = staged.facts;
    if (!facts) return facts.error();
    done_ += from.files.size();
    if (options_.on_progress) options_.on_progress(done_, total_);
    if (staged.is_empty) return {};
    all_.names.absorb(std::move(staged.names));
    is_ir_ = is_ir_ || facts->kind.ir;
    all_.is_single_byte = all_.is_single_byte && facts->kind.single_byte;
    if (!from.run.is_raw) from.owners = owners_.of({false, false, facts->binary_ids, {}});
    matcher_.start(from.owners, facts->kind.single_byte);
    // Functions from headers and libraries count wherever they ran, but no program shares its `main`.
    const bool is_other_program =
        all_.is_united() && has_owned_run_ && from.owners.empty() && !from.run.build_ids.empty();
    bool fits = false;
    const std::vector<staged_record>& records = staged.records;
    for (std::size_t i = 0; i < records.size(); ++i) {
      if (i + 16 < records.size()) prefetch(&found_.names[records[i + 16].name], sizeof(function_name));
      if (i + 8 < records.size())
        prefetch(&found_.candidates[found_.names[records[i + 8].name].first], sizeof(candidate));
      function_name& name = found_.names[records[i].name];
      found_.give_name(name, records[i].text);
      if (facts->kind.ir || (is_other_program && name.text == "main")) continue;
      fits = add(records[i], staged) || fits;
    }
    any_fits_ = any_fits_ || fits;
    for (std::size_t i = 0; !fits && i < from.files.size(); ++i) strays_.add(from.files[i].path);
    return {};
  }

  /// Whether the record fits a function.
  bool add(const staged_record& record, const staged_profile<>& from) {
    const count_span counters = from.counters_of(record);
    function_name& name = found_.names[record.name];
    name.is_in_profile = true;
    const std::vector<std::uint32_t>& chosen = matcher_.match(name, record.hash, record.counters);
    if (chosen.size() > 1 && all_.is_united()) ambiguous_.add(concat({quoted{name.text}}));
    for (const std::uint32_t index : chosen)
      add_counters(found_.candidates[index], counters, from.bitmap_of(record));
    if (!chosen.empty()) return true;
    // Some compilers give a placeholder a record too.
    const bool is_idle = record.hash == 0 && record.counters != 0 && counters[0] == 0;
    name.has_unmapped_hash = name.has_unmapped_hash || !is_idle;
    for (std::uint32_t at = name.first; at != no_index; at = found_.candidates[at].next) {
      candidate& each = found_.candidates[at];
      each.is_matched = each.is_matched || (each.is_placeholder && is_idle);
      name.has_too_few_counters |= each.hash == record.hash && !each.is_placeholder;
    }
    return false;
  }

  void add_counters(candidate& to, count_span counters, byte_span bitmap) {
    to.is_matched = true;
    counters = counters.first(to.counters);
    if (to.has_counters) {
      for (std::size_t i = 0; i < counters.size(); ++i)
        found_.counters[to.first_counter + i] = saturating_add(found_.counters[to.first_counter + i], counters[i]);
    } else if (std::any_of(counters.begin(), counters.end(), [](std::uint64_t count) { return count != 0; })) {
      to.has_counters = true;
      to.first_counter = found_.counters.size();
      found_.counters.insert(found_.counters.end(), counters.begin(), counters.end());
    }
    if (bitmap.empty() || all_.shapes[to.shape].decisions.empty()) return;
    if (to.bitmap == 0) to.bitmap = all_.new_bitmap();
    add_bitmap(all_.bitmaps[to.bitmap], bitmap);
  }

  model<>& all_;
  catalog<>& found_;
  const load_options& options_;
  executor_ref threads_;
  record_matcher<> matcher_;
  run_owners<> owners_;
  std::vector<instr::executable> executables_;
  warning_list<> strays_, ambiguous_;
  std::size_t done_ = 0, total_ = 0;
  bool has_owned_run_ = false, any_fits_ = false, is_ir_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
