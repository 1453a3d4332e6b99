#pragma once

#include <profcore/profcore.hpp>

// Uses every public name of profcore::sample. It is compiled, not run.
namespace api::sample {

namespace sample = profcore::sample;

inline bool model() {
  const sample::function_name text("f"), view(std::string_view("f")), owned(std::string("f"));
  const sample::function_name hashed = sample::function_name::from_hash(text.hash());
  const sample::line_location at{.offset = 1, .discriminator = 2};
  sample::function samples{.name = text,
                           .total = 1,
                           .head = 1,
                           .checksum = 1,
                           .attributes = sample::attribute::was_inlined | sample::attribute::should_be_inlined |
                                         sample::attribute::duplicated_into_base,
                           .at = {},
                           .context = {sample::frame{.name = view, .at = at}},
                           .body = {sample::body_line{
                               .at = at, .count = 1, .targets = {sample::call_target{.name = owned, .count = 1}}}},
                           .inlinees = {},
                           .vtables = {sample::vtable_count{.at = at, .name = hashed, .count = 1}}};
  samples.line_at(at).calls_to(text) += samples.inlinee_at(at, text).vtable_at(at, text);
  const sample::profile whole{.kind = sample::profile_kind{.context_sensitive = true,
                                                           .probe_based = true,
                                                           .preinlined = true,
                                                           .flow_sensitive = true,
                                                           .partial = true},
                              .functions = {samples},
                              .symbols = {"f"}};
  const std::string words = to_string(text) + to_string(at) + to_string(whole.kind) + full_name(samples);
  return hashed.is_hashed() && text.text() == words && text < view && whole == sample::profile{} &&
         whole.find(text, samples.context) == hottest_first(whole)[0] && hottest_first(samples.body[0]).empty() &&
         estimate_entry_count(samples) < max_count(samples);
}

inline std::vector<profcore::conflict> conversions(sample::profile& samples) {
  sample::normalize(samples);
  sample::nest(samples, sample::nest_options{.duplicate_into_base = true});
  sample::reduce_cold_contexts(
      samples, sample::cold_context_options{.threshold = 1, .merge = true, .trim = true, .kept_frames = 2});
  return sample::flatten(samples);
}

inline bool reading_and_writing(profcore::memory_stream& in, profcore::memory_sink& out) {
  const sample::write_options options{.format = profcore::file_format::sample_binary,
                                      .use_md5 = true,
                                      .compress = true,
                                      .vtables = true,
                                      .split_layout = true,
                                      .on_warning = {}};
  profcore::result<sample::profile> samples = sample::read(in, profcore::read_options{});
  return sample::load("in") && sample::scan(in, [](const sample::function&) {}) &&
         sample::find_errors(in, {}, 1).empty() && sample::trim_to_size(*samples, 1, options) &&
         sample::write(*samples, out, options) && sample::save(*samples, "out", options);
}

inline bool single_functions(profcore::byte_span file) {
  profcore::result<sample::extensible_reader> reader =
      sample::extensible_reader::open(file, "name", profcore::read_options{});
  const sample::section& entry = reader->sections()[0];
  using enum sample::section_type;
  using namespace sample::section_flag;
  for (const sample::section_type type :
       {invalid, summary, names, symbols, offsets, metadata, contexts, functions}) {
    if (entry.type == type) return entry.offset + entry.size == entry.flags;
  }
  return entry.has(compressed | flat | partial | context_sensitive | flow_sensitive | preinlined | vtables | md5 |
                   fixed_length_md5 | unique_suffixes | ordered | checksums | attributes) &&
         reader->kind().partial && reader->find("f");
}

inline bool merging(profcore::memory_stream& in, std::span<const profcore::merge_input> inputs) {
  sample::merge_options options;
  options.rename = [](std::string_view name) { return std::string(name); };
  sample::merger sum(options);
  return sum.add(in, 2) && sum.add(sample::profile{}, 2) && sum.add(sample::merger()) && sum.finish() &&
         sum.conflicts().empty() && sample::merge(inputs) &&
         sample::merge(inputs, options, profcore::thread_executor());
}

inline double figures(const sample::profile& samples) {
  const sample::summary all = summarize(samples, profcore::default_cutoffs);
  const sample::overlap_report report = *overlap(samples, samples);
  const sample::function_overlap& one = report.functions[0];
  const sample::line_overlap& lines = one.in_base ? one.samples : report.samples;
  const sample::hot_overlap& hot = report.hot_functions;
  const std::uint64_t sum =
      all.total_count + all.max_count + all.max_function_count + all.counters + all.functions + all.cutoffs.size() +
      all.threshold(sample::hot_cutoff) + all.threshold(sample::cold_cutoff) + lines.base_total + lines.test_total +
      lines.common + lines.either + lines.base_only + lines.test_only + report.shared_functions +
      report.base_only_functions + report.test_only_functions + hot.shared + hot.base_only +
      report.hot_blocks.test_only + one.name.size() + one.max_test_count;
  return static_cast<double>(sum) + report.similarity + one.similarity;
}

}  // namespace api::sample
