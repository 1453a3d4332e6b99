#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/instr/indexed/format.hpp"
#include "profcore/detail/instr/raw/module.hpp"
#include "profcore/detail/io/files/system.hpp"
#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/io/share_out.hpp"

namespace profcore::inline v1::instr::detail {

/// 0 for a pipe, which must be left unread.
inline std::uint64_t size_on_disk(const merge_input& input) {
  if (input.opened != nullptr || input.path == "-") return 0;
  const file_status status = os::status(input.path);
  return status.is_regular ? status.size : 0;
}

/// Reads what it can of the start of an input.
template <class = void>
byte_span read_start(const merge_input& input, std::span<std::byte> into) {
  if (size_on_disk(input) == 0) return {};
  const descriptor file(os::open(input.path, O_RDONLY));
  const std::int64_t size = file ? file.read_some(into.data(), into.size()) : 0;
  return into.first(size > 0 ? static_cast<std::size_t>(size) : 0);
}

/// Whether all threads should share each input, since there are too few inputs to go round.
template <class = void>
bool are_few_and_indexed(std::span<const merge_input> inputs, std::size_t threads) {
  const auto is_indexed = [](const merge_input& each) {
    std::byte start[8];
    return cursor(read_start(each, start)).u64("magic") == indexed_magic;
  };
  return inputs.size() < threads && (inputs.size() == 1 || std::all_of(inputs.begin(), inputs.end(), is_indexed));
}

/// A guess at which binary wrote a raw file, from the sizes in its header, or 0.
template <class = void>
std::uint64_t guess_binary(const merge_input& input) {
  std::byte start[256];
  const byte_span bytes = read_start(input, start);
  cursor in(bytes, raw_byte_order(bytes));
  const result<raw_header> head = read_raw_header(in);
  return head ? hash_words(head->records, head->counters, head->names_size) : 0;
}

/// Which inputs go to one thread in a row, and how many threads they are worth.
struct raw_plan {
  input_batches batches = {};
  std::size_t most_threads = SIZE_MAX;
};

/// Each thread that meets a binary must decode its names, which takes as long as adding dozens of its runs, and
/// keeps them while more may come. So the runs of one binary go to one thread in a row, unless there are many.
template <class = void>
raw_plan batch_by_binary(std::span<const merge_input> inputs, executor_ref threads) {
  // A small file is decoded in less time than it takes to open it once more.
  bool has_large = false;
  for (std::size_t i = 0; i < inputs.size() && !has_large; i += inputs.size() / 16 + 1)
    has_large = size_on_disk(inputs[i]) > (64 << 10);
  if (!has_large || inputs.size() < 3) return {};
  constexpr std::size_t runs_a_thread = 32;
  const std::size_t most_runs = threads.concurrency() > 1 ? 2 * runs_a_thread : SIZE_MAX;
  const std::size_t jobs = inputs.size() < 256 ? 1 : threads.concurrency();
  std::vector<std::uint64_t> binaries(inputs.size());
  share_out(threads, jobs, inputs.size(),
            [&](std::size_t, std::size_t i) { binaries[i] = guess_binary(inputs[i]); });
  struct runs {
    std::size_t count = 0, earliest = 0;
  };
  table<std::uint64_t, runs> seen;
  input_batches batches(inputs.size());
  for (const std::uint64_t binary : binaries) ++seen[binary].count;
  for (std::size_t i = inputs.size(); i-- > 0;) {
    runs& same = seen[binaries[i]];
    if (binaries[i] != 0 && same.count <= most_runs) batches[i] = std::exchange(same.earliest, i);
  }
  std::size_t most_threads = 0;
  for (const auto& [binary, same] : seen)
    most_threads += binary == 0 ? same.count : same.count <= most_runs ? 1 : same.count / runs_a_thread;
  return {std::move(batches), most_threads};
}

}  // namespace profcore::inline v1::instr::detail
