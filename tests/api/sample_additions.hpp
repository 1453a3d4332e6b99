// The public names that profcore::sample and profcore::bolt gained after 1.0. It is compiled and never run.
#pragma once

#include <profcore/profcore.hpp>

namespace api::sample_additions {

namespace sample = profcore::sample;
namespace bolt = profcore::bolt;

static_assert(profcore::profile_merger<sample::merger> && profcore::profile_merger<bolt::merger>);

inline std::string samples(sample::profile& any, const sample::section& entry,
                           const profcore::warning_handler& warn) {
  using enum sample::discriminator_pass;
  for (const sample::discriminator_pass pass : {base, first, second, third, last})
    mask_discriminators(any, pass, warn);
  normalize(any, warn);
  flatten(any, warn);
  nest(any, {}, warn);
  reduce_cold_contexts(any, {}, warn);
  any.hashed_symbols = {sample::section_flag::hashed_symbols,
                        sample::write_options{.gcov_version = 1}.gcov_version};
  const sample::summary figures = summarize(any);
  const sample::hot_list hot{
      .threshold = 1,
      .total = 1,
      .hot_total = 1,
      .hot_share = 1,
      .functions = {sample::hot_function{.samples = nullptr, .max_count = 1, .entry_count = 1, .percent = 1}}};
  const sample::overlap_report report{
      .samples = {.common_share = 1, .base_only_share = 0, .test_only_share = 0, .base_share = 1, .test_share = 1},
      .unshared = {sample::unshared_function{
          .name = "", .in_base = true, .in_test = true, .base_share = 1, .test_share = 1}}};
  return to_json(sample::listing{
             .functions = {}, .symbols = &any.symbols, .summary = &figures, .kind = {}, .hot = &hot}) +
         to_json(report) + sample::to_json({&entry, 1}) + std::string(to_string(entry.type)) +
         std::string(flag_names(entry).at(hot_functions(any).functions.size()));
}

inline void sources(sample::profile& any) {
  any.sources = {sample::function_source{.name = "f", .file = "a.c", .timestamp = 1}};
}

inline bool losses(sample::merge_options& merging) {
  merging.allow_loss = sample::write_options{.drop_vtables = true, .allow_loss = true}.allow_loss;
  return profcore::stale::retarget_options{.allow_loss = true}.allow_loss;
}

inline std::string bolts(const bolt::profile& any) {
  const bolt::listing list{.format = any.format,
                           .header = {.lists_symbols = bolt::function{.is_rewritable = true}.is_rewritable},
                           .totals = {},
                           .functions = {bolt::listed_function{
                               .totals = {}, .steps = {bolt::counted_step{.from = "", .to = "", .count = 1}}}},
                           .has_steps = true};
  const bolt::overlap_report report{
      .unshared = {
          bolt::unshared_function{.name = "", .in_base = true, .in_test = true, .base_share = 1, .test_share = 1}}};
  return to_json(list) +
         to_json(list_functions(any, bolt::list_options{.name_part = "", .at_most = 1, .with_steps = true})) +
         to_json(report, "base", "test") + std::string(content_of(any.header));
}

}  // namespace api::sample_additions
