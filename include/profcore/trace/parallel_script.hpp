#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profcore/io/executor.hpp"
#include "profcore/io/system.hpp"
#include "profcore/trace/sample_counter.hpp"
#include "profcore/trace/script_parser.hpp"

namespace profcore::inline v1::trace::detail {

/// A stretch of a regular file, as a stream with a descriptor of its own.
class file_part {
 public:
  file_part(const std::string& path, std::uint64_t begin, std::uint64_t end)
      : path_(&path), position_(begin), end_(end) {}

  result<byte_span> next() {
    constexpr std::size_t chunk_size = std::size_t{120} << 10;
    if (position_ == end_) return byte_span{};
    if (!file_) {
      file_ = descriptor(os::open(*path_, O_RDONLY));
      if (!file_ || os::seek(file_.get(), static_cast<std::int64_t>(position_), SEEK_SET) < 0)
        return system_failure("open", *path_);
    }
    buffer_.resize(end_ - position_ < chunk_size ? to_size(end_ - position_) : chunk_size);
    const std::int64_t got = file_.read_some(buffer_.data(), buffer_.size());
    if (got < 0) return system_failure("read", *path_);
    if (got == 0) return fail(errc::truncated, at_offset(position_), {"the file shrank while it was being read"});
    position_ += static_cast<std::uint64_t>(got);
    return buffer_.bytes().first(static_cast<std::size_t>(got));
  }

 private:
  const std::string* path_;
  std::uint64_t position_, end_;
  descriptor file_;
  byte_buffer buffer_;
};

/// Tells `on_chunk` the size of each chunk that passes, and ends early if that returns false.
template <class Stream>
struct metered_stream {
  Stream* in;
  function_ref<bool(std::size_t)> on_chunk;

  result<byte_span> next() {
    result<byte_span> chunk = in->next();
    if (chunk && !on_chunk(chunk->size())) return byte_span{};
    return chunk;
  }
  std::string name() const { return name_of(*in); }
};

/// Counts a script file on several threads, a part each. A part's samples depend on the mappings before it.
///
/// Where one process has the binary, the threads bet that its mapping stays, and a part is given up if one before
/// it proves them wrong. Otherwise they first search the text for events, which is several times as fast as
/// parsing it, in rounds small enough for the text to stay in the page cache between the two passes.
template <symbolizer Code>
class parallel_script {
 public:
  static constexpr std::uint64_t smallest_part = std::uint64_t{1} << 20, largest_part = std::uint64_t{256} << 20;

  parallel_script(Code& code, const std::string& path, std::uint64_t size, bool has_prefixes,
                  const aggregate_options& options)
      : code_(&code), path_(&path), size_(size), has_prefixes_(has_prefixes), options_(&options) {}

  result<script_findings<>> count(sample_counter<Code>& sum, std::size_t threads, job_runner run) {
    while (workers_.size() < threads) workers_.push_back(new_worker());
    // One thread reads on until it knows whether the trace is hybrid, and a little beyond, where mappings settle.
    for (std::uint64_t size = smallest_part / 2; done_ < size_ && !workers_[0].is_hybrid; size *= 2) {
      PROFCORE_DETAIL_TRY(count_parts({done_, end_after(size)}, {}, run));
    }
    if (done_ < size_ && workers_[0].space.has_one_copy()) {
      is_betting_ = true;
      PROFCORE_DETAIL_TRY(count_parts(divide(done_, size_, threads), {}, run));
      is_betting_ = false;
    }
    while (done_ < size_) {
      const std::vector<std::uint64_t> cuts = divide(done_, end_after(largest_part * threads), threads);
      const std::vector<std::uint64_t> slices = divide(done_, cuts[cuts.size() - 2], threads);
      event_lists events(slices.size() - 1);
      run(events.size(), [&](std::size_t i) { events[i] = find_events(slices[i], slices[i + 1]); });
      PROFCORE_DETAIL_TRY(count_parts(cuts, events, run));
    }
    sum.space = workers_[0].space;
    for (sample_counter<Code>& worker : workers_) PROFCORE_DETAIL_TRY(sum.absorb(std::move(worker)));
    return std::move(found_);
  }

 private:
  struct event_line {
    std::uint64_t offset;
    std::string text;
  };

  using event_lists = std::vector<std::vector<event_line>>;

  sample_counter<Code> new_worker() { return {*code_, *options_, &code_guard_}; }

  std::uint64_t end_after(std::uint64_t size) const {
    return size_ - done_ > size + smallest_part ? boundary(done_ + size, size_) : size_;
  }

  /// The end of the first branch line that starts after `offset`, or `limit` if none is near.
  std::uint64_t boundary(std::uint64_t offset, std::uint64_t limit) const {
    file_part ahead(*path_, offset, limit);
    const result<byte_span> chunk = ahead.next();
    const std::string_view text = chunk ? as_text(*chunk) : "";
    for (std::size_t at = text.find('\n'); (at = text.find("0x", at)) != text.npos; at += 2) {
      const std::size_t after = text.find_first_not_of("0123456789abcdef", at + 2), end = text.find('\n', at);
      if (end == text.npos) break;
      if (text[after] == '/' && after > at + 2 && (text[at - 1] == ' ' || text[at - 1] == ':'))
        return offset + end + 1;
    }
    return limit;
  }

  std::vector<std::uint64_t> divide(std::uint64_t begin, std::uint64_t end, std::size_t parts) const {
    std::vector<std::uint64_t> cuts{begin};
    for (std::size_t i = 1; i < parts; ++i) {
      const std::uint64_t wanted = begin + (end - begin) / parts * i;
      const std::uint64_t cut = wanted > cuts.back() ? boundary(wanted, end) : end;
      if (cut < end) cuts.push_back(cut);
    }
    cuts.push_back(end);
    return cuts;
  }

  /// Faults are left for the parser, which reads the same text and knows its line numbers.
  std::vector<event_line> find_events(std::uint64_t begin, std::uint64_t end) const {
    std::vector<event_line> events;
    file_part part(*path_, begin, end);
    line_reader lines(part, options_->scan.limits);
    constexpr std::string_view marker = "_RECORD_";  // Samples seldom hold its first character.
    for (std::string_view block; lines.next_block(block); begin += block.size()) {
      for (std::size_t at = 0; (at = block.find(marker, at)) != block.npos;) {
        const std::size_t start = block.rfind('\n', at) + 1;
        at = block.find('\n', at);
        events.push_back({begin + start, std::string(block.substr(start, at - start))});
      }
    }
    return events;
  }

  result<void> count_parts(const std::vector<std::uint64_t>& cuts, const event_lists& events, job_runner run) {
    const std::size_t parts = cuts.size() - 1;
    for (std::size_t i = 1; i < parts; ++i) {
      workers_[i].space = workers_[0].space;
      workers_[i].is_hybrid = workers_[0].is_hybrid;
    }
    last_sound_ = parts - 1;
    std::vector<result<script_findings<>>> outcomes(parts, script_findings<>{});
    run(parts, [&](std::size_t i) { outcomes[i] = count_part(i, events, cuts[i], cuts[i + 1]); });
    for (std::size_t i = 0; i <= last_sound_; ++i) {
      if (!outcomes[i]) return found_.following(outcomes[i].error());
      found_.append(*outcomes[i]);
      if (i < last_sound_) workers_[last_sound_].space.add_files_of(workers_[i].space);
    }
    for (std::size_t i = last_sound_ + 1; i < parts; ++i) workers_[i] = new_worker();
    if (last_sound_ > 0) workers_[0].space = workers_[last_sound_].space;
    bytes_read_ = done_ = cuts[last_sound_ + 1];
    return {};
  }

  static void replay(const event_lists& events, std::uint64_t end, address_space<>& space) {
    for (const std::vector<event_line>& slice : events) {
      for (const event_line& line : slice) {
        if (line.offset < end) static_cast<void>(parse_event(trim(line.text), space));
      }
    }
  }

  result<script_findings<>> count_part(std::size_t index, const event_lists& events, std::uint64_t begin,
                                       std::uint64_t end) {
    sample_counter<Code> worker = std::move(workers_[index]);  // Neighbours in one array would share cache lines.
    replay(events, begin, worker.space);
    const std::uint64_t changes = worker.space.changes();
    const auto goes_on = [&](std::size_t bytes) {
      const scoped_lock held(progress_guard_);
      if (is_betting_ && worker.space.changes() != changes && index < last_sound_) last_sound_ = index;
      if (options_->on_progress && bytes != 0) options_->on_progress(bytes_read_ += bytes, size_);
      return index <= last_sound_;
    };
    file_part part(*path_, begin, end);
    metered_stream<file_part> metered{&part, goes_on};
    result<script_findings<>> found =
        script_parser(worker, options_->scan, has_prefixes_).parse(metered, worker.is_hybrid.has_value());
    workers_[index] = std::move(worker);
    return found;
  }

  Code* code_;
  const std::string* path_;
  std::uint64_t size_, done_ = 0, bytes_read_ = 0;
  bool has_prefixes_, is_betting_ = false;
  const aggregate_options* options_;
  mutex code_guard_, progress_guard_;
  std::vector<sample_counter<Code>> workers_;
  std::size_t last_sound_ = 0;  // The parts after this one began with the wrong mappings.
  script_findings<> found_;
};

}  // namespace profcore::inline v1::trace::detail
