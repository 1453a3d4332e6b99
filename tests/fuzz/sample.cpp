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
  options.allow_loss = true;
  options.on_warning = [&](const diagnostic&) { is_whole = false; };
  memory_sink out;
  const result<void> wrote = sample::write(samples, out, options);
  const bool holds_anything = options.format == file_format::sample_extensible && !options.split_layout;
  if (!wrote)
    return require((wrote.error().code() == errc::unsupported || wrote.error().code() == errc::incompatible) &&
                       !holds_anything,
                   "only a format's limits stop a write");
  const result<sample::profile> again = sample::read(memory_stream(out.bytes()));
  support::require_ok(again);
  require(!is_whole || (again->functions == samples.functions && again->symbols == samples.symbols),
          "a round trip changes nothing");
  require(again->functions.size() == samples.functions.size(), "what a format drops is never a function");
}

/// Adding a profile twice is adding it with a weight of 2, and doubles each total.
void add_twice(const sample::profile& samples, std::string_view input) {
  sample::merge_options tolerant;
  tolerant.allow_loss = true;
  sample::merger twice(tolerant), weighted;
  support::require_ok(twice.add(samples));
  support::require_ok(twice.add(memory_stream(input)));
  support::require_ok(weighted.add(samples, 2));
  const result<sample::profile> sum = twice.finish(), product = weighted.finish();
  require(sum && product && sum->functions.size() == samples.functions.size(), "a merge keeps every function");
  if (!twice.conflicts().empty()) return;
  require(sum->functions == product->functions, "a weight is repeated addition");
  for (std::size_t i = 0; i < samples.functions.size(); ++i) {
    const std::uint64_t total = samples.functions[i].total;
    require(sum->functions[i].total == (total >> 63 == 0 ? 2 * total : UINT64_MAX), "totals add");
  }
}

result<sample::profile> read_and_exercise(std::string_view input) {
  result<sample::profile> samples = sample::read(memory_stream(input), bounded);
  if (!samples) {
    support::require_place(samples.error());
    return samples;
  }
  // The size picks one of the exercises, which keeps each run short.
  const std::size_t pick = input.size() % 8;
  if (pick == 0) add_twice(*samples, input);
  // In GCC's format, a `;` in a name sets off a file.
  if (pick == 1 && input.find(';') == std::string_view::npos)
    survive(*samples, {.format = file_format::sample_gcov});
  if (pick < 3) survive(*samples, {.format = file_format::sample_text});
  if (pick == 3) survive(*samples, {.format = file_format::sample_binary});
  if (pick > 3 && pick < 7) survive(*samples, {.compress = pick == 4, .vtables = true, .split_layout = pick == 5});
  if (pick == 7) {
    sample::profile converted = *samples;
    sample::nest(converted, {.duplicate_into_base = true});
    sample::flatten(converted);
    survive(converted, {.vtables = true});
    const result<sample::overlap_report> alike = sample::overlap(converted, converted);
    require(alike && alike->unshared.empty() && (alike->samples.base_total == 0 || alike->similarity == 1),
            "a profile is like itself");
  }
  return samples;
}

FUZZ_TARGET(sample_text, "sample/text", ".proftext") {
  const result<sample::profile> samples = read_and_exercise(input);
  // Chunks this short leave no room for the fast path, so this compares it with the careful one.
  sample::merger sum({{.limits = bounded.limits}});
  const auto added = sum.add(support::chopped_stream(input, 40));
  const result<sample::profile> careful = added ? sum.finish() : added.error();
  require(samples ? careful && *careful == *samples : !careful, "the chunks do not matter");
  require(sample::find_errors(memory_stream(input), bounded).empty() == static_cast<bool>(samples),
          "errors are found");
}

FUZZ_TARGET(sample_binary, "sample/binary", ".raw.prof") { static_cast<void>(read_and_exercise(input)); }
FUZZ_TARGET(sample_compact, "sample/binary", ".compact.prof") { static_cast<void>(read_and_exercise(input)); }
FUZZ_TARGET(sample_gcov, "sample/gcov", ".gcov") { static_cast<void>(read_and_exercise(input)); }

FUZZ_TARGET(sample_extensible, "sample/binary", ".prof") {
  const result<sample::profile> whole = read_and_exercise(input);
  result<sample::extensible_reader> reader = sample::extensible_reader::open(as_bytes(input), {}, bounded);
  if (!reader) return support::require_place(reader.error());
  for (const char* name : {"main", "leaf", "foo"}) {
    const auto found = reader->find(name);
    if (!found) support::require_place(found.error());
    require(!found || found->at(0).name.hash() == name_hash(name), "the function found is the one asked for");
    require(!found || !whole || whole->find(name, found->at(0).context) != nullptr, "the whole profile has it too");
  }
}

}  // namespace
}  // namespace sample_fuzz
