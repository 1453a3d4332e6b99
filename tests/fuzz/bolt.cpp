#include "profcore/bolt.hpp"

#include "support/fuzz.hpp"
#include "support/policies.hpp"

namespace {

void survives_write_and_read(std::string_view input) {
  namespace bolt = profcore::bolt;
  const auto first = bolt::read(profcore::memory_stream(input));
  const auto chopped = bolt::read(support::chopped_stream(input, 61));
  support::require(!first == !chopped && (!first || *first == *chopped), "chunks do not matter");
  if (!first) return support::require_place(first.error());
  profcore::memory_sink written;
  support::require_ok(bolt::write(*first, written));
  const auto second = bolt::read(profcore::memory_stream(written.text()));
  support::require_ok(second);
  support::require(*first == *second, "a profile survives a write and a read");
  const auto alike = bolt::overlap(*first, *second);
  support::require(alike && alike->base_only_functions == 0 && alike->test_only_functions == 0,
                   "a profile is like itself");

  bolt::merge_options tolerant;
  tolerant.allow_loss = true;
  bolt::merger twice(tolerant);
  if (const auto added = twice.add(profcore::memory_stream(input)); !added) {
    return support::require(added.error().code() == profcore::errc::duplicate,
                            "only a repeated function stops a merge");
  }
  support::require_ok(twice.add(profcore::memory_stream(written.text())));
  const auto sum = twice.finish();
  support::require_ok(sum);
  const std::uint64_t once = bolt::summarize(*first).weight, doubled = bolt::summarize(*sum).weight;
  support::require(once >> 62 == 0 ? doubled == 2 * once : doubled >= once, "a merge doubles the weight");
}

}  // namespace

FUZZ_TARGET(bolt_fdata, "bolt/small", ".fdata") { survives_write_and_read(input); }
FUZZ_TARGET(bolt_yaml, "bolt/small", ".yaml") { survives_write_and_read(input); }
