#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/trace/perf_data/branch_output.hpp"
#include "profcore/detail/trace/read/trace_format.hpp"
#include "profcore/detail/trace/script/parser.hpp"
#include "profcore/io/mapped_file.hpp"

namespace profcore::inline v1::trace::detail {

/// The error for a trace in which no sample has branches.
PROFCORE_DETAIL_COLD inline diagnostic refuse_branchless(const trace_info& info) {
  const bool is_text = info.format == file_format::perf_script;
  return fail(
      info.samples == 0 && info.bad_lines != 0 && info.mappings == 0 ? errc::not_a_profile : errc::empty,
      {"no sample has a branch stack: found ", counted(info.samples, "sample"), " (", info.samples_with_frames,
       " with a call stack), ", counted(info.mappings, "mapping"),
       is_text ? " and " + counted(info.bad_lines, "unrecognized line") : "",
       "; record with 'perf record -b' (add -g for contexts)",
       is_text ? ", and print with 'perf script --show-mmap-events -F ip,brstack'"
               : ", or turn an instruction trace into samples with 'perf inject --itrace=i1000il --strip'"});
}

/// What else is at hand of a perf.data.
struct data_extras {
  byte_span whole = {};                                  ///< All of it, if it is in memory.
  std::span<const std::unique_ptr<input>> threads = {};  ///< The files of `perf record --threads`.
};

/// Its errors name the file.
template <address_width IntPtrT>
result<trace_info> scan_input(input& in, sample_sink_ref<IntPtrT> take, const scan_options& options,
                              data_extras extras = {}) {
  const result<byte_span> head = in.peek(sniff_size);
  const result<file_format> format = head ? trace_format(*head) : head.error();
  if (!format) return format.error().in_file(in.name());
  if (*format == file_format::perf_script) return parse_script(in, *head, take, options);
  return parse_perf_data(in, take, options, extras.whole.empty() && in.is_whole() ? *head : extras.whole,
                         extras.threads);
}

/// The one file of a trace, or those of the directory that `perf record --threads` or `--kcore` writes.
template <class = void>
class trace_files {
 public:
  static result<trace_files> open(const std::string& path) {
    trace_files files;
    const bool is_directory = path != "-" && os::status(path).is_directory;
    if (is_directory && !os::status(path + "/data").exists) {
      return fail(errc::not_a_profile,
                  {"this directory is no recording of 'perf record --threads': it has no file 'data'"})
          .in_file(path);
    }
    PROFCORE_DETAIL_TRY(files.add(is_directory ? path + "/data" : path));
    files.is_path_ = path != "-";
    // perf numbers them from 0. Looking a little further finds a file that went missing.
    constexpr std::uint64_t look_further = 64;
    for (std::uint64_t i = 0; is_directory && i + 1 < files.streams_.size() + look_further; ++i) {
      if (!os::status(concat({path, "/data.", i})).exists) continue;
      PROFCORE_DETAIL_TRY(files.add(concat({path, "/data.", files.streams_.size() - 1})));
    }
    return files;
  }

  file_stream& main() noexcept { return streams_[0]; }

  template <address_width IntPtrT>
  result<trace_info> scan(sample_sink_ref<IntPtrT> take, const scan_options& options,
                          const progress_handler& on_progress) {
    return read<trace_info>(options.limits, on_progress,
                            [&](input& in, data_extras extras) { return scan_input(in, take, options, extras); });
  }

  template <class Answer>
  result<Answer> read(const limits& bounds, const progress_handler& on_progress,
                      function_ref<result<Answer>(input&, data_extras)> parse) {
    const result<byte_span> head = main().peek(8);
    if (!head) return head.error();
    const bool can_map = is_path_ && main().size() && sniff_magic(as_text(*head)) == file_format::perf_data;
    // The limit stops a file that cannot be mapped from being read into memory.
    const result<mapped_file> whole =
        can_map ? mapped_file::open(std::string(main().name()), {.max_file_bytes = 0}) : fail(errc::io, {});
    progress shown{&on_progress};
    std::vector<watched_stream> watched;
    for (file_stream& each : streams_) {
      shown.total += each.size().value_or(0);
      watched.push_back({&each, &shown});
    }
    std::vector<std::unique_ptr<input>> inputs;
    inputs.reserve(watched.size());
    for (watched_stream& each : watched) inputs.push_back(std::make_unique<input>(each, bounds));
    return parse(*inputs[0], {whole ? whole->bytes() : byte_span{}, std::span(inputs).subspan(1)});
  }

 private:
  struct progress {
    const progress_handler* handler;
    std::uint64_t done = 0, total = 0;
  };

  struct watched_stream {
    file_stream* file;
    progress* shown;

    std::string_view name() const noexcept { return file->name(); }
    result<byte_span> next() const {
      result<byte_span> chunk = file->next();
      if (chunk && *shown->handler) (*shown->handler)(shown->done += chunk->size(), shown->total);
      return chunk;
    }
  };

  result<void> add(const std::string& path) {
    result<file_stream> in = file_stream::open(path);
    if (!in) return std::move(in).error();
    streams_.push_back(*std::move(in));
    return {};
  }

  std::vector<file_stream> streams_;
  bool is_path_ = false;
};

}  // namespace profcore::inline v1::trace::detail
