#pragma once

#include <algorithm>
#include <queue>
#include <vector>

#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/bolt/model.hpp"
#include "profcore/detail/view/builder.hpp"

namespace profcore::inline v1::view::detail {

// What each family's profile adds to a view.

/// Takes records one by one. Only a file's end tells whether some are context-sensitive, so each is noted first.
template <class = void>
class instr_viewer {
 public:
  /// `heaviest_only` needs the records of each name together, as an indexed profile has them.
  explicit instr_viewer(builder<>& out, std::size_t heaviest_only = 0) noexcept
      : out_(&out), heaviest_only_(heaviest_only) {}

  void operator()(const instr::record& each) {
    if (heaviest_only_ == 0 || each.name_hash != name_.hash) end_name();
    const bool is_real = !each.has_pseudo_counts();
    has_plain_record_ = has_plain_record_ || !each.is_context_sensitive();
    noted record{0, static_cast<std::uint32_t>(each.counters.size()), each.hash, each.name_hash};
    for (const std::uint64_t count : each.counters) out_->add(record.weight, is_real ? count : 0);
    if (out_->wants_places() && is_real)
      counters_.insert(counters_.end(), each.counters.begin(), each.counters.end());
    for (const instr::value_site site : each.sites(instr::value_kind::call_target))
      targets_.insert(targets_.end(), site.begin(), site.end());
    record.counters_end = counters_.size();
    record.targets_end = targets_.size();
    record.is_context_sensitive = each.is_context_sensitive();
    records_.push_back(record);
    name_.hash = each.name_hash;
    name_.weight = saturating_add(name_.weight, record.weight);
    if (!record.is_context_sensitive) name_.plain_weight = saturating_add(name_.plain_weight, record.weight);
    if (name_.function == no_index &&
        (heaviest_.size() < heaviest_only_ || heaviest_.empty() || name_.weight >= heaviest_.top()))
      name_.function = out_->function_named(each.name);
  }

  void finish(const instr::profile_kind& kind) {
    const bool has_both = kind.context_sensitive && has_plain_record_;
    end_name();
    out_->leave_out(has_both ? plain_rest_ : rest_);
    table<std::uint64_t, std::uint32_t> by_hash;
    for (std::size_t i = 0; i < records_.size() && !targets_.empty(); ++i)
      by_hash[records_[i].name_hash] = records_[i].function;
    for (function& each : out_->functions()) split_local_name(each);
    noted last;
    for (const noted& each : records_) {
      const noted before = std::exchange(last, each);
      if (has_both && each.is_context_sensitive) continue;
      function& summed = out_->functions()[each.function];
      if (each.weight >= summed.weight) summed.hash = each.hash, summed.size = each.size;
      out_->add_to_function(each.function, each.weight);
      for (std::size_t i = before.counters_end; i < each.counters_end; ++i)
        out_->add_place({each.function, 0, i - before.counters_end, counters_[i]});
      for (std::size_t i = before.targets_end; i < each.targets_end; ++i) {
        if (const std::uint32_t* callee = by_hash.find(targets_[i].value))
          out_->add_call(each.function, *callee, targets_[i].count);
      }
    }
  }

 private:
  struct noted {
    std::uint32_t function = 0, size = 0;
    std::uint64_t hash = 0, name_hash = 0, weight = 0;
    std::size_t counters_end = 0, targets_end = 0;
    bool is_context_sensitive = false;
  };

  /// The name whose records are arriving. It has a function once it may be among the heaviest.
  struct open_name {
    std::size_t first_record = 0;
    std::uint64_t hash = 0, weight = 0, plain_weight = 0;
    std::uint32_t function = no_index;
  };

  void end_name() {
    if (name_.function != no_index) {
      for (std::size_t i = name_.first_record; i < records_.size(); ++i) records_[i].function = name_.function;
      if (heaviest_only_ != 0) heaviest_.push(name_.plain_weight);
      if (heaviest_.size() > heaviest_only_) heaviest_.pop();
    } else if (records_.size() != name_.first_record) {
      records_.resize(name_.first_record);
      counters_.resize(records_.empty() ? 0 : records_.back().counters_end);
      targets_.resize(records_.empty() ? 0 : records_.back().targets_end);
      add_to(rest_, name_.weight);
      add_to(plain_rest_, name_.plain_weight);
    }
    name_ = {records_.size()};
  }

  static void add_to(remainder& rest, std::uint64_t weight) noexcept {
    ++rest.functions;
    rest.functions_with_weight += weight != 0 ? 1 : 0;
    rest.weight += static_cast<double>(weight);
  }

  static void split_local_name(function& named) noexcept {
    if (const auto [file, symbol] = local_name::split_either(named.name); !file.empty()) {
      named.file = file;
      named.symbol = symbol;
    }
  }

  builder<>* out_;
  std::vector<noted> records_;
  std::vector<std::uint64_t> counters_;
  std::vector<instr::value_count> targets_;
  bool has_plain_record_ = false;
  open_name name_;
  std::size_t heaviest_only_;
  // The weights of the heaviest names without their context-sensitive records, which may not count in the end.
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> heaviest_;
  remainder rest_, plain_rest_;
};

template <class = void>
std::uint32_t function_of(builder<>& out, const sample::function_name& name) {
  return name.is_hashed() ? out.function_named(to_string(name)) : out.function_named(name.text());
}

template <class = void>
void add_samples(builder<>& out, const sample::function& samples, std::uint32_t frame, std::uint32_t id) {
  function& summed = out.functions()[id];
  summed.hash = std::max(summed.hash, samples.checksum);
  summed.size = std::max(summed.size, static_cast<std::uint32_t>(samples.body.size()));
  // The lines need not add up to the total: generators give a line the count of its hottest instruction.
  std::uint64_t own = samples.total;
  for (const sample::function& inlinee : samples.inlinees) own -= std::min(own, inlinee.total);
  out.add_to_frame(frame, own);
  for (const sample::body_line& line : samples.body) {
    out.add_place({id, line.at.discriminator, line.at.offset, line.count});
    for (const sample::call_target& target : line.targets)
      out.add_call(id, function_of(out, target.name), target.count);
  }
  for (const sample::function& inlinee : samples.inlinees) {
    // Such a copy also stands at the top level, and LLVM's summary too counts it only there.
    if ((inlinee.attributes & sample::attribute::duplicated_into_base) != 0) continue;
    const std::uint32_t callee = function_of(out, inlinee.name);
    out.add_call(id, callee, estimate_entry_count(inlinee));
    add_samples(out, inlinee, out.frame_in(frame, callee, true), callee);
  }
}

template <class = void>
void add_samples(builder<>& out, const sample::profile& samples) {
  for (const sample::function& each : samples.functions) {
    std::uint32_t caller = frame::no_parent;
    for (const sample::frame& outer : each.context)
      caller = out.frame_in(caller, function_of(out, outer.name), false);
    const std::uint32_t id = function_of(out, each.name);
    add_samples(out, each, out.frame_in(caller, id, false), id);
  }
  table<std::string_view, std::string_view> files;
  for (const sample::function_source& each : samples.sources) {
    if (!each.name.is_hashed()) files[each.name.text()] = each.file;
  }
  for (function& each : out.functions()) {
    const local_name parts = local_name::split(each.name);
    const std::string_view* const file = files.find(each.name);
    each.symbol = parts.name;
    each.file = file != nullptr && parts.file.empty() ? out.keep(*file) : parts.file;
  }
}

/// BOLT calls a static function `NAME/FILE/N` or `NAME/N`, and in YAML adds `(*N)` to one with several names.
inline void split_bolt_name(function& named) noexcept {
  std::string_view rest = named.name;
  if (rest.ends_with(')')) rest = rest.substr(0, rest.rfind("(*"));
  named.symbol = take_until(rest, '/');
  if (named.symbol.empty()) named.symbol = named.name;
  if (rest.find('/') != rest.npos) named.file = rest.substr(0, rest.rfind('/'));
}

template <class = void>
void add_bolt_functions(builder<>& out, const bolt::profile& counted) {
  table<std::uint64_t, std::uint32_t> by_id;
  for (const bolt::function& each : counted.functions) by_id[each.id] = out.function_named(each.name);
  for (const bolt::function& each : counted.functions) {
    const std::uint32_t id = out.function_named(each.name);
    out.functions()[id].hash = each.hash;
    out.functions()[id].size = each.block_count;
    for (const bolt::block& block : each.blocks) {
      std::uint64_t weight = block.events;
      for (const bolt::successor& edge : block.successors) out.add(weight, edge.count);
      out.add_to_function(id, weight);
      out.add_place({id, 0, block.id, weight});
      for (const bolt::call& site : block.calls) {
        if (const std::uint32_t* callee = by_id.find(site.callee); callee != nullptr && site.callee != 0)
          out.add_call(id, *callee, site.count);
      }
    }
  }
}

template <class = void>
void add_bolt_records(builder<>& out, const bolt::profile& counted) {
  std::vector<std::uint32_t> ids(counted.symbols.size(), no_index);
  const auto function_at = [&](const bolt::basic_site<std::uint32_t>& site) {
    if (site.kind == bolt::site_kind::no_symbol || site.symbol >= ids.size()) return no_index;
    if (ids[site.symbol] == no_index) ids[site.symbol] = out.function_named(counted.symbols[site.symbol]);
    return ids[site.symbol];
  };
  for (const bolt::record& each : counted.records) {
    const std::uint32_t from = each.type == bolt::record_type::memory ? no_index : function_at(each.from);
    if (from == no_index) continue;
    ++out.functions()[from].size;
    if (each.type == bolt::record_type::sample || !bolt::detail::is_call(each)) {
      out.add_to_function(from, each.count);
      out.add_place({from, 0, each.from.offset, each.count});
    } else if (const std::uint32_t to = function_at(each.to); to != no_index && each.to.offset == 0) {
      out.add_call(from, to, each.count);
    }
  }
}

}  // namespace profcore::inline v1::view::detail
