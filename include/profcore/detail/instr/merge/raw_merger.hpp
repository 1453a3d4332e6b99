#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/counter_kernels.hpp"
#include "profcore/detail/instr/merge/record_table.hpp"
#include "profcore/detail/instr/raw/reader.hpp"

namespace profcore::inline v1::instr::detail {

/// Recognises another run of the same binary, from all the bytes that its layout was decoded from. A build
/// id would be no proof: it may be absent, fixed by hand, or the file may be damaged.
template <class = void>
class layout_signature {
 public:
  layout_signature(const raw_module& module, const executable* binary) : head_(module), binary_(binary) {
    records_.put(module.record_section.rest());
    names_.put(module.name_section.rest());
    vtable_names_.put(module.vtable_name_section.rest());
    // The mask covers the fewest records that make whole vectors. Run-time addresses are left out.
    const record_format& format = module.format;
    mask_.put_repeated('\xff', format.size * (format.size % 32 == 0 ? 1 : format.size % 16 == 0 ? 2 : 4));
    for (std::size_t start = 0; start < mask_.size(); start += format.size) {
      const auto ignore = [&](std::size_t field) {
        if (field != 0) std::memset(mask_.data() + start + field, 0, module.pointer_size);
      };
      ignore(format.function_pointer);
      ignore(format.values_pointer);
      if (!module.relative_pointers) ignore(record_format::counter_pointer);
      if (module.bitmap_bytes == 0) ignore(format.bitmap_pointer);
      if (module.uniform_counters == 0) ignore(format.uniform_pointer);
    }
  }

  template <address_width IntPtrT>
  bool matches(const raw_module& module, const executable* binary, const counter_kernels& kernels) const {
    const byte_span records = module.record_section.rest();
    return binary == binary_ && same_header(module) && same_bytes(module.name_section.rest(), names_.bytes()) &&
           same_bytes(module.vtable_name_section.rest(), vtable_names_.bytes()) &&
           kernels.equal_under_mask(records, records_.bytes().data(), mask_.bytes()) &&
           (module.relative_pointers || same_counter_offsets<IntPtrT>(module));
  }

 private:
  bool same_header(const raw_header& other) const noexcept {
    return other.records == head_.records && other.counters == head_.counters && other.version == head_.version &&
           other.kind == head_.kind && other.order == head_.order && other.pointer_size == head_.pointer_size &&
           other.bitmap_bytes == head_.bitmap_bytes && other.uniform_counters == head_.uniform_counters &&
           other.relative_pointers == head_.relative_pointers &&
           (!other.relative_pointers || other.counters_delta == head_.counters_delta) &&
           (other.bitmap_bytes == 0 || other.bitmap_delta == head_.bitmap_delta) &&
           (other.uniform_counters == 0 || other.uniform_delta == head_.uniform_delta);
  }

  template <address_width IntPtrT>
  bool same_counter_offsets(const raw_module& module) const noexcept {
    const auto shift = static_cast<IntPtrT>(module.counters_delta - head_.counters_delta);
    for (std::size_t at = record_format::counter_pointer; at < records_.size(); at += head_.format.size) {
      const auto ours = load<IntPtrT>(&records_.bytes()[at], head_.order);
      if (load<IntPtrT>(&module.record_section.rest()[at], head_.order) - ours != shift) return false;
    }
    return true;
  }

  raw_header head_;
  const executable* binary_;
  byte_buffer records_, names_, vtable_names_, mask_;
};

/// The runs of one binary. Their counter sections are summed as plain vectors, and are handed out to the
/// functions only at `flush`.
template <class = void>
class binary_runs {
 public:
  binary_runs(const raw_module& module, const executable* binary, raw_layout decoded)
      : signature(module, binary), layout(std::move(decoded)), width_(module.counter_width()) {
    // Windows can put all counters at the same odd offset.
    if (!layout.functions.empty()) phase_ = layout.functions.front().counter_offset % width_;
    is_vector_ = module.uniform_counters == 0;
    for (const raw_function& function : layout.functions)
      is_vector_ = is_vector_ && function.counter_offset % width_ == phase_;
    if (is_vector_) counters_.resize((module.counter_section.size() - phase_) / width_);
  }

  layout_signature<> signature;
  raw_layout layout;
  address_map<> addresses;

  /// Adds the counter section, times `factor`, and lets the sums wrap, so that the negative factor takes it back.
  /// Returns a bound on the counts.
  template <counter_policy Counter>
  std::uint64_t add_vector(const raw_module& module, std::uint64_t factor,
                           const counter_kernels& kernels) noexcept {
    if (!is_vector_) return max_u64;
    const std::byte* const counters = module.counter_section.data() + phase_;
    if (std::same_as<Counter, counter64> && factor == 1 && module.order == std::endian::native)
      return kernels.add_words(counters_.data(), counters, counters_.size());
    if (std::same_as<Counter, byte_coverage> && factor == 1) {
      kernels.count_zeros(counters_.data(), counters, counters_.size());
      return 1;
    }
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < counters_.size(); ++i) {
      const std::uint64_t count = Counter::load(counters + i * Counter::width, module.order);
      counters_[i] += count * factor;
      bits |= count;
    }
    return bits;
  }

  /// Whether the vector cannot have wrapped by a run with counts up to `largest`, which is then counted in.
  bool has_room_for(std::uint64_t largest, std::uint64_t weight) noexcept {
    std::uint64_t bound = bound_;
    if (!is_vector_ || add_weighted(bound, largest, weight)) return false;
    bound_ = bound;
    return true;
  }

  /// Adds what a run has besides counters and values.
  void add_run(const raw_module& module, std::uint64_t weight, record_table<>& into) {
    if (sums_.size() != layout.functions.size()) bind(module, into);
    runs_.add(history::of_one(weight));
    for (std::size_t i = 0; i < bitmaps_.size(); ++i)
      bitmaps_[i] |= static_cast<std::uint8_t>(module.bitmap_section[i]);
  }

  /// In place of `add_vector`, and after `add_run`.
  template <counter_policy Counter>
  void add_by_function(const raw_module& module, std::uint64_t weight) const {
    record_builder<> built;
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      load_counters<Counter>(module, layout.functions[i], built);
      sums_[i]->add_counters(built.counters.data(), weight);
      sums_[i]->add_uniformity(built.uniformity.data());
    }
  }

  /// Where the values of a site of this binary are summed. It has such a place after the first `add_run`.
  value_site& site(std::uint32_t number) const noexcept { return *sites_[number]; }

  /// Ends the use of this object.
  void flush() const noexcept {
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const raw_function& function = layout.functions[i];
      function_sum& sum = in_turn(sums_, i);
      sum.added.add(runs_);
      if (sum.has_extras) sum.add_bitmap(bitmaps_.data() + function.bitmap_offset);
      if (is_vector_) sum.add_counters(counters_.data() + (function.counter_offset >> std::countr_zero(width_)), 1);
    }
  }

 private:
  void bind(const raw_module& module, record_table<>& into) {
    const auto identity_of = [&](std::size_t i) -> record_table<>::identity {
      const raw_function& function = layout.functions[i];
      const std::uint32_t uniformity =
          function.uniform_offset == raw_function::no_uniform ? 0 : (function.counters - 1) / 8 + 1;
      return {function.name,
              function.name_hash,
              function.hash,
              {function.counters,
               function.bitmap_bytes,
               uniformity,
               {function.sites[0], function.sites[1], function.sites[2]}}};
    };
    const std::size_t known = into.sums.size();
    std::size_t borrowed = 0;
    sums_.reserve(layout.functions.size());
    into.find_all(layout.functions.size(), identity_of, [&](std::size_t, function_sum& sum, bool is_new) {
      sums_.push_back(&sum);
      for (value_site& each : sum.sites()) sites_.push_back(&each);
      if (is_new) borrowed += sum.name.size();
    });
    // The table takes the text of the names if it needs most of it, and copies of the new ones otherwise.
    if (!layout.name_text.empty() && borrowed > layout.name_text.size() / 4 * 3) {
      into.memory.adopt(std::move(layout.name_text));
    } else {
      for (function_sum* const sum : std::span(into.sums).subspan(known)) sum->name = into.memory.copy(sum->name);
      for (std::size_t i = 0; i < sums_.size(); ++i) layout.functions[i].name = sums_[i]->name;
      layout.name_text = {};
    }
    bitmaps_.resize(module.bitmap_section.size());
  }

  std::size_t width_, phase_ = 0;
  bool is_vector_ = true;
  sum_list sums_;
  std::vector<value_site*> sites_;
  std::vector<std::uint64_t> counters_;
  std::vector<std::uint8_t> bitmaps_;
  std::uint64_t bound_ = 0;
  history runs_;
};

/// Adds raw files to a table in two steps, so that a bad one adds nothing: `check`, then `commit`.
template <class = void>
class raw_merger {
 public:
  template <class Widths>
  result<metadata> check(byte_span file, const read_options& options, const record_table<>& sums) {
    if (binaries_.size() >= most_binaries ||
        remembered_bytes_ > least_allowance + 1024 * std::uint64_t{sums.sums.size()})
      flush();
    pending_.clear();
    run_.clear();
    raw_metadata_builder<> facts;
    memory_budget budget(options.limits);
    const auto check_module = [&]<class IntPtrT, class Counter>(const raw_module& module, const executable* binary,
                                                                cursor& rest) -> result<void> {
      const result<std::size_t> index = recognise<IntPtrT>(module, binary, options.limits);
      if (!index) return index.error();
      binary_runs<>& runs = binaries_[*index];
      if (!budget.spend(runs.layout.result_bytes)) return budget.error(module.start);
      PROFCORE_DETAIL_TRY(
          read_run_values<IntPtrT>(rest, module, runs.layout, runs.addresses, run_, options.on_warning));
      pending_.push_back({module, *index, run_.sites.size(), &binary_runs<>::template add_vector<Counter>,
                          &binary_runs<>::template add_by_function<Counter>,
                          &address_map<>::template follow<IntPtrT>});
      return facts.add(module, runs.layout, options.on_warning);
    };
    PROFCORE_DETAIL_TRY(for_each_module<Widths>(file, options, check_module));
    if (pending_.size() > 1 && !run_.foreign.empty()) name_foreign_addresses();
    return facts.finish();
  }

  std::uint64_t pending_records() const noexcept {
    std::uint64_t records = 0;
    for (const pending_module& each : pending_) records += binaries_[each.binary].layout.functions.size();
    return records;
  }

  bool has_pending_bitmaps() const noexcept {
    return std::any_of(pending_.begin(), pending_.end(),
                       [](const pending_module& each) { return each.module.bitmap_bytes != 0; });
  }

  /// Adds the file that was checked last, unless it has an impossible count or `admit` fails. It moves vtable names
  /// that are new to `facts`.
  result<void> commit(std::uint64_t weight, record_table<>& sums, metadata& facts,
                      function_ref<result<void>()> admit) {
    PROFCORE_DETAIL_TRY(add_vectors(weight, admit));
    const value_count* values = run_.values.data();
    std::size_t next_site = 0;
    for (const pending_module& each : pending_) {
      binary_runs<>& runs = binaries_[each.binary];
      runs.add_run(each.module, weight, sums);
      if (!each.is_in_vector) (runs.*each.add_by_function)(each.module, weight);
      for (; next_site < each.end_of_sites; ++next_site) {
        const auto [number, length] = run_.sites[next_site];
        sums.add_site(runs.site(number), {std::exchange(values, values + length), length}, weight);
      }
      for (std::string& name : std::exchange(runs.layout.vtable_names, {}))
        facts.vtable_names.push_back(std::move(name));
    }
    return {};
  }

  /// Hands all sums to the table, and forgets the binaries.
  void flush() noexcept {
    for (const binary_runs<>& runs : binaries_) runs.flush();
    binaries_.clear();
    remembered_bytes_ = 0;
  }

 private:
  static constexpr std::size_t most_binaries = 1024;
  static constexpr std::uint64_t least_allowance = std::uint64_t{16} << 20;

  struct pending_module {
    raw_module module;
    std::size_t binary, end_of_sites;
    std::uint64_t (binary_runs<>::*add_vector)(const raw_module&, std::uint64_t, const counter_kernels&);
    void (binary_runs<>::*add_by_function)(const raw_module&, std::uint64_t) const;
    void (address_map<>::*follow)(const raw_module&);
    std::uint64_t largest = 0;
    bool is_in_vector = false;
  };

  void name_foreign_addresses() {
    for (const pending_module& each : pending_) {
      address_map<>& addresses = binaries_[each.binary].addresses;
      (addresses.*each.follow)(each.module);
      run_.foreign.look_in(addresses);
    }
    run_.foreign.fill_in(run_.values);
  }

  /// Adding is the one pass over the counters, and finds a bound on them. What should not have been added is taken
  /// back.
  result<void> add_vectors(std::uint64_t weight, function_ref<result<void>()> admit) {
    result<void> verdict;
    for (pending_module& each : pending_) {
      binary_runs<>& runs = binaries_[each.binary];
      each.largest = (runs.*each.add_vector)(each.module, weight, kernels_);
      if (each.largest <= largest_count_of_a_run || each.module.counter_width() != 8) continue;
      const cursor section(each.module.counter_section, each.module.order, each.module.counters_start);
      if (verdict) verdict = check_counters(section, runs.layout.functions);
    }
    if (verdict) verdict = admit();
    for (pending_module& each : pending_) {
      binary_runs<>& runs = binaries_[each.binary];
      each.is_in_vector = verdict && runs.has_room_for(each.largest, weight);
      if (!each.is_in_vector) (runs.*each.add_vector)(each.module, 0 - weight, kernels_);
    }
    return verdict;
  }

  template <address_width IntPtrT>
  result<std::size_t> recognise(const raw_module& module, const executable* binary, const limits& bounds) {
    for (std::size_t age = 0; age < binaries_.size() && age < most_binaries; ++age) {
      const std::size_t i = binaries_.size() - 1 - age;
      if (binaries_[i].signature.template matches<IntPtrT>(module, binary, kernels_)) return i;
    }
    // Binaries mostly come one after another, so earlier ones make room. Each that returns is allowed to stay.
    const std::uint64_t size =
        3 * (std::uint64_t{module.record_section.remaining()} + module.counter_section.size()) + module.names_size;
    if (!decoded_.insert(hash_words(module.records, module.counters, module.names_size)).is_new) allowance_ += size;
    if (pending_.empty() && remembered_bytes_ + size > allowance_) flush();
    result<raw_layout> layout = layout_decoder<>::decode(module, binary, read_raw_function<IntPtrT>, bounds);
    if (!layout) return layout.error();
    binaries_.emplace_back(module, binary, std::move(*layout));
    remembered_bytes_ += size + (binary != nullptr ? binary->functions.size() * sizeof(raw_function) : 0);
    return binaries_.size() - 1;
  }

  counter_kernels kernels_;
  std::vector<binary_runs<>> binaries_;
  std::vector<pending_module> pending_;
  run_values run_;
  table<std::uint64_t, bool> decoded_;
  std::uint64_t remembered_bytes_ = 0, allowance_ = least_allowance;
};

}  // namespace profcore::inline v1::instr::detail
