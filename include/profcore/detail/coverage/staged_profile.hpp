#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/catalog.hpp"
#include "profcore/instr/merger.hpp"
#include "profcore/instr/scan.hpp"

namespace profcore::inline v1::coverage::detail {

/// A profile's record that names a mapped function.
struct staged_record {
  std::uint64_t name_hash, hash;
  std::string_view text;  // Empty if the catalog has the name.
  std::size_t first_counter, counters, first_byte, bytes;
  std::uint32_t name;
};

/// One profile, or the sum of a binary's runs. Its kind and writer are known only once it has been read, so its
/// records wait here. The catalog is left as it is, and several can be read at once.
template <class = void>
class staged_profile {
 public:
  result<instr::metadata> facts = instr::metadata();
  std::vector<diagnostic> warnings;
  std::vector<staged_record> records;
  text_arena names;
  bool is_empty = true;

  void read(const std::vector<merge_input>& files, const catalog<>& found, instr::merge_options options,
            executor_ref threads) {
    found_ = &found;
    options.on_warning = [&](const diagnostic& warning) { warnings.push_back(warning); };
    facts = files.size() == 1 ? read_file(files[0].path, options) : read_sum(files, options, threads);
    look_up();
  }

  count_span counters_of(const staged_record& record) const noexcept {
    return count_span(counters_).subspan(record.first_counter, record.counters);
  }
  byte_span bitmap_of(const staged_record& record) const noexcept {
    return bytes_.bytes().subspan(record.first_byte, record.bytes);
  }

 private:
  result<instr::metadata> read_file(const std::string& path, const instr::merge_options& options) {
    result<file_stream> in = file_stream::open(path);
    if (!in) return std::move(in).error();
    return instr::scan(*in, [&](const instr::record& each) { take(each); },
                       {options.limits, options.on_warning, options.executables});
  }

  result<instr::metadata> read_sum(const std::vector<merge_input>& files, const instr::merge_options& options,
                                   executor_ref threads) {
    const result<instr::profile> sum = instr::merge(files, options, threads);
    if (!sum) return sum.error();
    records.reserve(sum->records().size());
    for (const instr::record& each : sum->records()) take(each);
    return sum->metadata();
  }

  /// A profile's order is not the binary's, so each lookup misses the cache. They are made in groups.
  void take(const instr::record& each) {
    constexpr std::size_t group_size = 32;
    is_empty = false;
    found_->expect(each.name_hash);
    waiting_names_.put(each.name);
    name_ends_.push_back(waiting_names_.size());
    records.push_back({each.name_hash,
                       each.hash,
                       {},
                       counters_.size(),
                       each.counters.size(),
                       bytes_.size(),
                       each.bitmap.size(),
                       no_index});
    counters_.insert(counters_.end(), each.counters.begin(), each.counters.end());
    bytes_.put(std::as_bytes(each.bitmap));
    if (name_ends_.size() == group_size) look_up();
  }

  void look_up() {
    const std::size_t first = records.size() - name_ends_.size();
    for (std::size_t i = first; i < records.size(); ++i) found_->expect_name(records[i].name_hash);
    std::size_t kept = first, start = 0;
    for (std::size_t i = first; i < records.size(); ++i) {
      const std::string_view text = waiting_names_.text().substr(0, name_ends_[i - first]).substr(start);
      start += text.size();
      staged_record& each = records[kept] = records[i];
      each.name = found_->find(each.name_hash);
      if (each.name == no_index) continue;
      if (found_->names[each.name].text.empty()) each.text = names.copy(text);
      ++kept;
    }
    records.resize(kept);
    waiting_names_.clear();
    name_ends_.clear();
  }

  const catalog<>* found_ = nullptr;
  std::vector<std::uint64_t> counters_;
  byte_buffer bytes_, waiting_names_;
  std::vector<std::size_t> name_ends_;
};

}  // namespace profcore::inline v1::coverage::detail
