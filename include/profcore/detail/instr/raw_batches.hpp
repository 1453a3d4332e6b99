#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/instr/raw_module.hpp"
#include "profcore/detail/io/merge_files.hpp"
#include "profcore/detail/io/system.hpp"

namespace profcore::inline v1::instr::detail {

/// A guess at which binary wrote a raw file, from the sizes in its header, or 0. Pipes are left unread.
template <class = void>
std::uint64_t guess_binary(const merge_input& input) {
  if (input.opened != nullptr || input.path == "-" || !os::status(input.path).is_regular) return 0;
  std::byte start[256];
  const descriptor file(os::open(input.path, O_RDONLY));
  const std::int64_t size = file ? file.read_some(start, sizeof start) : 0;
  const byte_span bytes(start, size > 0 ? static_cast<std::size_t>(size) : 0);
  cursor in(bytes, raw_byte_order(bytes));
  const result<raw_header> head = read_raw_header(in);
  return head ? hash_words(head->records, head->counters, head->names_size) : 0;
}

/// Each thread that meets a binary must decode its names, which takes as long as adding dozens of its runs. So the
/// runs of one binary go to one thread, unless there are many.
template <class = void>
input_batches batch_by_binary(std::span<const merge_input> inputs, executor_ref threads) {
  constexpr std::size_t most_runs = 64;
  if (threads.concurrency() < 2) return {};
  const std::size_t jobs = inputs.size() < 256 ? 1 : threads.concurrency();
  std::vector<std::uint64_t> binaries(inputs.size());
  threads.run(jobs, [&](std::size_t job) {
    for (std::size_t i = job; i < inputs.size(); i += jobs) binaries[i] = guess_binary(inputs[i]);
  });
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
  return batches;
}

}  // namespace profcore::inline v1::instr::detail
