#include "sample_common.hpp"

namespace cli {
namespace {

/// LLVM lists ties as its std::unordered_map has them, which is keyed by MD5 and filled in the order of the file.
/// Contexts have a private hash there, so those are left in the order of their names.
tie_order order_ties(std::string_view content) {
  std::unordered_map<std::size_t, std::string> table;
  check(sample::scan(profcore::memory_stream(content), [&](const sample::function& each) {
    table.emplace(static_cast<std::size_t>(each.name.hash()), to_string(each.name));
  }));
  tie_order ties;
  for (const auto& entry : table) ties.emplace(entry.second, ties.size());
  return ties;
}

}  // namespace

void select_discriminator_pass(sample::profile& samples, const arguments& args) {
  samples.kind.flow_sensitive |= args.enabled("profile-isfs");
  const std::string pass = args.text("fs-discriminator-pass", "PassLast");
  if (pass == "PassLast") return;
  if (!samples.kind.flow_sensitive) {
    return warn({profcore::errc::invalid_argument,
                 "--fs-discriminator-pass needs a flow-sensitive profile; --profile-isfs marks one"});
  }
  const auto kept = static_cast<sample::discriminator_pass>(pass == "Base" ? 0 : pass.back() - '0');
  for (const profcore::conflict& each : sample::mask_discriminators(samples, kept, warn))
    warn({profcore::errc::conflict, each.function + ": " + each.cause});
}

sample::profile read_samples(profcore::file_stream& in, const arguments& args, tie_order* ties) {
  sample::profile samples;
  if (ties == nullptr) {
    samples = check(sample::read(in, read_options()));
  } else {
    const std::string content = check(profcore::read_text(in));
    samples = check(sample::read(profcore::memory_stream(content, std::string(in.name())), read_options()));
    if (!samples.kind.context_sensitive) *ties = order_ties(content);
  }
  select_discriminator_pass(samples, args);
  return samples;
}

}  // namespace cli
