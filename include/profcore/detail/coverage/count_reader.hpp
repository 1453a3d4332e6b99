#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/coverage/catalog.hpp"
#include "profcore/detail/coverage/run_identity.hpp"
#include "profcore/instr/merger.hpp"
#include "profcore/instr/scan.hpp"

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
      const shape& form = all_.shapes[each.shape];
      if (each.hash != hash || each.is_placeholder || form.counters > counters ||
          (is_single_byte_ && form.subtracts))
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
    for (batch& each : batches) {
      result<void> outcome = read_batch(each);
      if (!outcome && outcome.error().code() == errc::needs_binary && executables_.empty()) {
        executables_ = executables_of(found_, options_);
        outcome = read_batch(each);
      }
      if (!outcome) return outcome;
      done_ += each.files.size();
      if (options_.on_progress) options_.on_progress(done_, total_);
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

  /// A record that names a mapped function. Its kind and writer are known only once the profile has been read.
  struct staged_record {
    std::uint64_t hash;
    std::size_t first_counter, counters, first_byte, bytes;
    std::uint32_t name;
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

  result<void> read_batch(batch& from) {
    staged_.clear();
    counters_.clear();
    bytes_.clear();
    records_ = 0;
    const result<instr::metadata> facts = from.files.size() == 1 ? stage_file(from.files[0].path) : stage_sum(from);
    if (!facts) return facts.error();
    if (records_ == 0) return {};
    is_ir_ = is_ir_ || facts->kind.ir;
    all_.is_single_byte = all_.is_single_byte && facts->kind.single_byte;
    if (!from.run.is_raw) from.owners = owners_.of({false, false, facts->binary_ids, {}});
    matcher_.start(from.owners, facts->kind.single_byte);
    // Functions from headers and libraries count wherever they ran, but no program shares its `main`.
    const bool is_other_program =
        all_.is_united() && has_owned_run_ && from.owners.empty() && !from.run.build_ids.empty();
    bool fits = false;
    for (const staged_record& each : staged_) {
      if (facts->kind.ir || (is_other_program && found_.names[each.name].text == "main")) continue;
      fits = add(each) || fits;
    }
    any_fits_ = any_fits_ || fits;
    for (std::size_t i = 0; !fits && i < from.files.size(); ++i) strays_.add(from.files[i].path);
    return {};
  }

  result<instr::metadata> stage_file(const std::string& path) {
    const auto take = [&](const instr::record& each) { stage(each); };
    const instr::read_options reading{options_.limits, options_.on_warning, executables_};
    if (path == "-") {
      result<file_stream> in = file_stream::open(path);
      return in ? instr::scan(*in, take, reading) : in.error();
    }
    result<mapped_file> in = mapped_file::open(path, options_.limits);
    return in ? instr::scan(*in, take, reading) : in.error();
  }

  result<instr::metadata> stage_sum(const batch& from) {
    instr::merge_options merging;
    merging.limits = options_.limits;
    merging.on_warning = options_.on_warning;
    merging.executables = executables_;
    if (options_.on_progress)
      merging.on_progress = [&](std::size_t done, std::size_t) { options_.on_progress(done_ + done, total_); };
    const result<instr::profile> sum = instr::merge(from.files, merging, threads_);
    if (!sum) return sum.error();
    for (const instr::record& each : sum->records()) stage(each);
    return sum->metadata();
  }

  void stage(const instr::record& each) {
    ++records_;
    const std::uint32_t name = found_.find(each.name_hash);
    if (name == no_index) return;
    // With correlation through debug information, only the profile has the names.
    found_.give_name(found_.names[name], each.name, all_.names);
    if (staged_.empty()) staged_.reserve(found_.names.size());
    staged_.push_back({each.hash, counters_.size(), each.counters.size(), bytes_.size(), each.bitmap.size(), name});
    counters_.insert(counters_.end(), each.counters.begin(), each.counters.end());
    bytes_.put(std::as_bytes(each.bitmap));
  }

  /// Whether the record fits a function.
  bool add(const staged_record& record) {
    function_name& name = found_.names[record.name];
    name.is_in_profile = true;
    const std::vector<std::uint32_t>& chosen = matcher_.match(name, record.hash, record.counters);
    if (chosen.size() > 1 && all_.is_united()) ambiguous_.add(concat({quoted{name.text}}));
    for (const std::uint32_t index : chosen) add_counters(found_.candidates[index], record);
    if (!chosen.empty()) return true;
    // Some compilers give a placeholder a record too.
    const bool is_idle = record.hash == 0 && record.counters != 0 && counters_[record.first_counter] == 0;
    name.has_unmapped_hash = name.has_unmapped_hash || !is_idle;
    for (std::uint32_t at = name.first; at != no_index; at = found_.candidates[at].next) {
      candidate& each = found_.candidates[at];
      each.is_matched = each.is_matched || (each.is_placeholder && is_idle);
      name.has_too_few_counters |= each.hash == record.hash && !each.is_placeholder;
    }
    return false;
  }

  void add_counters(candidate& to, const staged_record& record) {
    const shape& form = all_.shapes[to.shape];
    if (!std::exchange(to.is_matched, true)) {
      to.first_counter = found_.counters.size();
      found_.counters.resize(to.first_counter + form.counters);
    }
    for (std::size_t i = 0; i < form.counters; ++i) {
      std::uint64_t& sum = found_.counters[to.first_counter + i];
      sum = saturating_add(sum, counters_[record.first_counter + i]);
      to.has_counters = to.has_counters || sum != 0;
    }
    if (record.bytes == 0 || form.decisions.empty()) return;
    if (to.bitmap == 0) {
      to.bitmap = static_cast<std::uint32_t>(all_.bitmaps.size());
      all_.bitmaps.emplace_back();
    }
    add_bitmap(all_.bitmaps[to.bitmap], bytes_.bytes().subspan(record.first_byte, record.bytes));
  }

  model<>& all_;
  catalog<>& found_;
  const load_options& options_;
  executor_ref threads_;
  record_matcher<> matcher_;
  run_owners<> owners_;
  std::vector<instr::executable> executables_;
  std::vector<staged_record> staged_;
  std::vector<std::uint64_t> counters_;
  byte_buffer bytes_;
  warning_list<> strays_, ambiguous_;
  std::size_t records_ = 0, done_ = 0, total_ = 0;
  bool has_owned_run_ = false, any_fits_ = false, is_ir_ = false;
};

}  // namespace profcore::inline v1::coverage::detail
