#include "profcore/sample.hpp"

#include "support/fuzz.hpp"
#include "support/policies.hpp"

namespace sample_fuzz {
namespace {

using namespace profcore;
using support::require;

const read_options bounded{
    .limits = {.max_buffered_bytes = 1 << 20, .max_inflated_bytes = 1 << 20, .max_nesting = 100}};

/// A format either says why it cannot hold the profile, or gives it back.
void survive(const sample::profile& samples, sample::write_options options) {
  bool is_whole = true;
  options.on_warning = [&](const diagnostic&) { is_whole = false; };
  memory_sink out;
  const result<void> wrote = sample::write(samples, out, options);
  if (!wrote) return require(wrote.error().code() == errc::unsupported, "only a format's limits stop a write");
  const result<sample::profile> again = sample::read(memory_stream(out.bytes()));
  support::require_ok(again);
  require(!is_whole || (again->functions == samples.functions && again->symbols == samples.symbols),
          "a round trip changes nothing");
}

result<sample::profile> read_and_exercise(std::string_view input) {
  result<sample::profile> samples = sample::read(memory_stream(input), bounded);
  if (!samples) {
    support::require_place(samples.error());
    return samples;
  }
  // The size picks one of the exercises, which keeps each run short.
  const std::size_t pick = input.size() % 8;
  if (pick < 3) survive(*samples, {.format = file_format::sample_text});
  if (pick == 3) survive(*samples, {.format = file_format::sample_binary});
  if (pick > 3 && pick < 7) survive(*samples, {.compress = pick == 4, .vtables = true, .split_layout = pick == 5});
  if (pick == 7) {
    sample::profile converted = *samples;
    sample::nest(converted, {.duplicate_into_base = true});
    sample::flatten(converted);
    survive(converted, {.vtables = true});
    support::require_ok(sample::overlap(converted, converted));
  }
  return samples;
}

FUZZ_TARGET(sample_text, "sample/text", ".proftext") {
  const result<sample::profile> samples = read_and_exercise(input);
  // Chunks this short leave no room for the fast path, so this compares it with the careful one.
  const result<sample::profile> careful = sample::read(support::chopped_stream(input, 40), bounded);
  require(samples ? careful && *careful == *samples : !careful, "the chunks do not matter");
  require(sample::find_errors(memory_stream(input), bounded).empty() == static_cast<bool>(samples),
          "errors are found");
}

FUZZ_TARGET(sample_binary, "sample/binary", ".raw.prof") { static_cast<void>(read_and_exercise(input)); }
FUZZ_TARGET(sample_compact, "sample/binary", ".compact.prof") { static_cast<void>(read_and_exercise(input)); }
FUZZ_TARGET(sample_gcov, "sample/gcov", ".gcov") { static_cast<void>(read_and_exercise(input)); }

FUZZ_TARGET(sample_extensible, "sample/binary", ".prof") {
  static_cast<void>(read_and_exercise(input));
  result<sample::extensible_reader> reader = sample::extensible_reader::open(as_bytes(input), {}, bounded);
  if (!reader) return support::require_place(reader.error());
  for (const char* name : {"main", "leaf", "foo"}) {
    const auto found = reader->find(name);
    if (!found) support::require_place(found.error());
    require(!found || found->at(0).name.hash() == name_hash(name), "the function found is the one asked for");
  }
}

}  // namespace
}  // namespace sample_fuzz
