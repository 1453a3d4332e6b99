#include "profcore/stale.hpp"
#include "profcore/detail/match/name.hpp"

#include "support/fuzz.hpp"

namespace {

/// The profile as the description of a build in which most functions were renamed or edited.
profcore::bolt::profile next_build(profcore::bolt::profile described) {
  for (profcore::bolt::function& each : described.functions) {
    if (each.id % 3 == 0) each.name += "2";
    if (each.id % 4 == 3) continue;
    ++each.hash;
    for (profcore::bolt::block& block : each.blocks) {
      block.instructions += block.id % 2;
      if (block.instructions % 3 == 0) block.calls.clear();
      for (profcore::bolt::call& site : block.calls) site.callee += site.offset % 2;
    }
  }
  return described;
}

}  // namespace

FUZZ_TARGET(stale_retarget, "bolt/small", ".yaml") {
  namespace stale = profcore::stale;
  const auto old_profile = profcore::bolt::read(profcore::memory_stream(input));
  if (!old_profile || old_profile->format != profcore::file_format::bolt_yaml) return;
  const auto carried =
      stale::retarget(*old_profile, next_build(*old_profile), {.llvm_bolt = {true, false, true, true, true, 3}});
  support::require_ok(carried);
  const stale::report& report = carried->report;
  support::require(report.exact.functions + report.renamed.functions + report.inferred.functions +
                           report.invalid.functions + report.unmatched.functions ==
                       old_profile->functions.size(),
                   "every function has one fate");
  double percent = 0;
  for (const stale::tally& part : {report.exact, report.renamed, report.inferred, report.invalid, report.unmatched})
    percent += part.percent_of_weight(report.total);
  support::require(report.total.weight == 0 || (percent > 99.999 && percent < 100.001),
                   "the fates share all the weight");
  support::require(
      report.total.excess_weight != 0 || (report.kept + report.moved + report.lost()).weight == report.total.weight,
      "the weight is kept, moved or lost");
  support::require(carried->profile.functions.size() >= report.exact.functions + report.renamed.functions,
                   "what is kept is written");
  profcore::memory_sink written;
  support::require_ok(profcore::bolt::write(carried->profile, written));
  support::require_ok(profcore::bolt::read(profcore::memory_stream(written.text())));
}

FUZZ_TARGET(stale_names, "bolt/small", "samples.fdata") {
  const std::string_view scope = profcore::detail::match::namespace_of(input);
  support::require(scope.empty() || input.find(scope) != std::string_view::npos, "a namespace is part of the name");
  support::require(profcore::runtime_demangle("_Z" + std::string(input)).size() <= 200 * (input.size() + 2),
                   "a name stays in proportion");
}
