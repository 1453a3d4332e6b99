#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/coverage/pipeline.hpp"
#include "profcore/detail/coverage/source/llvm/catalog.hpp"

namespace profcore::inline v1::coverage::detail {

/// Enters the function records of the catalog's last binary. They go in batches, so that lookups can ask for their
/// memory ahead, and threads can check the new mappings.
template <class = void>
class function_indexer {
 public:
  function_indexer(const project<>& all, catalog<>& found, memory_budget& budget, executor_ref threads)
      : all_(all), found_(found), budget_(budget), threads_(threads) {}

  void expect_section(std::size_t size) {
    constexpr std::size_t usual_record_size = 64;
    if (!found_.names.empty()) return;
    found_.reserve(size / usual_record_size);
    index_.reserve(size / usual_record_size / 2);
  }

  /// The bytes of `in` must last until `flush`. A mapping is known by its files, which each unit numbers in its own
  /// way, and by the rest of its bytes.
  PROFCORE_DETAIL_FLATTEN result<void> add(std::uint64_t name, std::uint64_t hash,
                                           const std::vector<std::uint32_t>& unit, cursor in) {
    constexpr std::size_t batch_size = 8192;
    const std::size_t start = keys_.size(), files = in.count(in.uleb("number of files"), 1, "list of files");
    keys_.put_uleb(files);
    for (std::size_t i = 0; i < files; ++i) {
      const std::uint64_t index = in.uleb("list of files");
      if (index >= unit.size()) return fail(errc::malformed, in.where(), {"file ", index, " does not exist"});
      keys_.put_uleb(unit[to_size(index)]);
    }
    if (!in) return in.error();
    keys_.put(in.rest());
    records_.push_back(
        {name, hash, hash_text(index_.seed(), keys_.text().substr(start)), in.offset(), start, keys_.size()});
    return records_.size() < batch_size ? result<void>{} : flush();
  }

  PROFCORE_DETAIL_NOINLINE result<void> flush() {
    const std::size_t first_new = found_.mappings.size();
    PROFCORE_DETAIL_TRY(find_mappings());
    PROFCORE_DETAIL_TRY(check_mappings(first_new));
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (i + 16 < records_.size()) found_.expect(records_[i + 16].name);
      if (i + 8 < records_.size()) found_.expect_name(records_[i + 8].name);
      if (found_.mappings[records_[i].mapping].has_code) PROFCORE_DETAIL_TRY(enter(records_[i]));
    }
    records_.clear();
    keys_.clear();
    return {};
  }

 private:
  struct function_record {
    std::uint64_t name, hash, key_hash, offset;
    std::size_t key_start, key_end;
    std::uint32_t mapping = 0;
  };
  struct new_mapping {
    std::uint64_t offset = 0;
    std::uint64_t lines = 0;  // Of all views together.
    std::uint32_t last_line = 0;
  };
  /// What the object that is being read has shown of a name.
  struct sighting {
    std::uint32_t object = no_index, order = 0;
    bool is_real = false;
  };

  result<void> find_mappings() {
    constexpr std::uint64_t growth = 32;  // At most, from a byte of a mapping to its decoded form.
    new_.clear();
    for (std::size_t i = 0; i < records_.size(); ++i) {
      if (i + 8 < records_.size()) index_.expect(records_[i + 8].key_hash);
      function_record& each = records_[i];
      const std::string_view key = keys_.text().substr(each.key_start, each.key_end - each.key_start);
      each.mapping =
          index_.find(each.key_hash, [&](std::uint32_t at) { return found_.mappings[at].bytes() == key; });
      if (each.mapping != no_index) continue;
      if (key.size() > stored_mapping::largest_size)
        return fail(errc::limit_exceeded, at_offset(each.offset), {"one function's mapping takes 32 MiB or more"});
      if (!budget_.spend(sizeof(stored_mapping) + key.size()) || growth * key.size() > all_.bounds.max_result_bytes)
        return budget_.error(at_offset(each.offset));
      index_.insert(each.key_hash, each.mapping = static_cast<std::uint32_t>(found_.mappings.size()));
      stored_mapping& added = found_.mappings.emplace_back(stored_mapping());
      added.start = found_.text.copy(key).data();
      added.size = key.size() & stored_mapping::largest_size;
      stored_bytes_ += key.size();
      new_.push_back({each.offset});
    }
    return {};
  }

  /// A small project's mappings are kept decoded. Those of a large one are decoded again when a file needs them.
  result<void> check_mappings(std::size_t first) {
    constexpr std::uint64_t most_kept = 4 << 20;
    const bool keeps = stored_bytes_ <= most_kept;
    if (!keeps) found_.forget_decoded();
    const std::size_t parts = keeps ? 1 : std::min(threads_.concurrency(), new_.size() / 1024 + 1);
    const auto check = [&](std::size_t, std::size_t part) -> result<void> {
      shape_decoder<> decoder(all_.bounds);
      std::vector<std::uint32_t> files;
      for (std::size_t i = new_.size() * part / parts; i < new_.size() * (part + 1) / parts; ++i) {
        stored_mapping& stored = found_.mappings[first + i];
        const byte_span rest = stored.read_files(files).rest();
        PROFCORE_DETAIL_TRY(decoder.decode(cursor(rest, std::endian::little, new_[i].offset), files));
        describe(decoder, stored, new_[i]);
        if (keeps) found_.decoded.push_back(decoder.keep(found_.store));
      }
      return {};
    };
    PROFCORE_DETAIL_TRY(try_share_out(threads_, parts, check));
    // A few bytes of mapping can claim millions of lines.
    last_lines_.resize(all_.files.size());
    for (std::size_t i = 0; i < new_.size(); ++i) {
      std::uint64_t bytes = 8 * new_[i].lines;
      found_.mappings[first + i].read_files(files_);
      for (const std::uint32_t file : files_) {
        if (new_[i].last_line > last_lines_[file])
          bytes += 64ULL * (new_[i].last_line - std::exchange(last_lines_[file], new_[i].last_line));
      }
      if (!budget_.spend(bytes)) return budget_.error(at_offset(new_[i].offset));
    }
    return {};
  }

  static void describe(const shape_decoder<>& decoder, stored_mapping& stored, new_mapping& extent) noexcept {
    const auto [form, rule] = decoder.current();
    stored.has_code = form.entry_region != no_index;
    if (!stored.has_code) return;
    stored.range = form.range;
    stored.main_file = form.main_file();
    stored.counters = rule.counters;
    stored.subtracts = rule.subtracts;
    stored.is_all_zero = form.is_all_zero;
    stored.has_branches = rule.counts.size() != form.regions.size();
    stored.has_decisions = !form.decisions.empty();
    stored.has_broken_decisions = decoder.has_broken_decisions();
    for (const mapped_view& view : form.views) {
      if (view.first_region == view.end_region) continue;
      std::uint32_t last = 0;
      for (const mapped_region& each : form.regions_of(view)) last = std::max(last, each.range.end.line);
      extent.lines += last - form.regions[view.first_region].range.begin.line;
      extent.last_line = std::max(extent.last_line, last);
    }
  }

  result<void> enter(const function_record& record) {
    constexpr std::size_t most_bodies = 20000;
    const auto binary = static_cast<std::uint32_t>(found_.binaries.size() - 1);
    candidate added{.hash = record.hash,
                    .order = ++entered_,
                    .name = found_.find_or_add(record.name),
                    .mapping = record.mapping,
                    .binary = binary};
    added.is_placeholder = record.hash == 0 && found_.mappings[record.mapping].is_all_zero;
    if (all_.follows_llvm() && !is_taken_by_llvm(added)) return {};
    function_name& name = found_.names[added.name];
    std::uint32_t at = name.first;
    for (std::size_t bodies = 0; at != no_index; at = found_.candidates[at].next) {
      const candidate& other = found_.candidates[at];
      if (other.hash == added.hash && other.mapping == added.mapping) break;
      found_.is_contested |= other.hash == added.hash && !other.is_placeholder && !added.is_placeholder;
      if (++bodies == most_bodies)
        return fail(errc::limit_exceeded, at_offset(record.offset),
                    {"one name has more than ", most_bodies, " bodies"});
    }
    if (!budget_.spend(sizeof at + (at == no_index ? sizeof(candidate) + sizeof(function_name) : 0)))
      return budget_.error(at_offset(record.offset));
    if (at == no_index) {
      at = static_cast<std::uint32_t>(found_.candidates.size());
      added.next = std::exchange(name.first, at);
      found_.candidates.push_back(added);
    }
    found_.candidates[at].is_in_several |= found_.candidates[at].binary != binary;
    found_.binaries.back().candidates.push_back(at);
    return {};
  }

  /// LLVM keeps an object's first record of a name. A real one replaces a placeholder, and takes its place.
  bool is_taken_by_llvm(candidate& added) {
    sightings_.resize(found_.names.size());
    sighting& seen = sightings_[added.name];
    if (std::exchange(seen.object, added.binary) != added.binary) {
      seen.order = added.order;
    } else if (seen.is_real || added.is_placeholder) {
      return false;
    }
    added.order = seen.order;
    seen.is_real = !added.is_placeholder;
    return true;
  }

  const project<>& all_;
  catalog<>& found_;
  memory_budget& budget_;
  executor_ref threads_;
  hash_index index_;  // Of the mappings.
  std::vector<function_record> records_;
  byte_buffer keys_;
  std::vector<new_mapping> new_;
  std::vector<sighting> sightings_;
  std::vector<std::uint32_t> files_, last_lines_;
  std::uint32_t entered_ = 0;
  std::uint64_t stored_bytes_ = 0;
};

}  // namespace profcore::inline v1::coverage::detail
