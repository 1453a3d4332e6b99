#pragma once

#include <profcore/profcore.hpp>

namespace api::common {
using namespace profcore;

template <class... Used>
void use(const Used&...) {}

static_assert(stream<memory_stream> && stream<file_stream> && contiguous_stream<mapped_file> &&
              memory_stream::is_contiguous);
static_assert(sink<memory_sink> && sink<pipe_sink> && sink<file_sink> && record_sink<void (*)(const int&), int>);
static_assert(executor<inline_executor> && executor<thread_executor> && address_width<std::uint32_t>);
static_assert(PROFCORE_VERSION_MAJOR == 1 && PROFCORE_VERSION_MINOR + PROFCORE_VERSION_PATCH >= 0 &&
              version == PROFCORE_VERSION_STRING);

inline void errors() {
  using enum errc;
  use(io, invalid_argument, not_a_profile, wrong_family, unsupported, truncated, malformed, limit_exceeded, empty,
      incompatible, errc::conflict, overflow, data_loss, duplicate, assumption, needs_binary, wrong_binary,
      not_found, errc::stale, bad_function_header, bad_context_header, bad_body_line, bad_call_site,
      bad_vtable_line, bad_metadata);
  const diagnostic error(io, "message", location{.offset = location::no_offset, .line = 1, .column = 2}, "file");
  use(error.code(), error.where() == location{}, error.file(), error.message(), error.in_file("name"),
      error.text());
  result<std::string> value = std::string();
  const result<void> nothing = error;
  use(bool(value), *value, value->size(), value.error(), bool(nothing), nothing.error());
  const limits bounds{
      .max_file_bytes = 1, .max_buffered_bytes = 1, .max_inflated_bytes = 1, .max_line_bytes = 1, .max_nesting = 1};
  use(read_options{.limits = bounds, .on_warning = warning_handler([](const diagnostic&) {})});
}

inline void policies(byte_span bytes, std::span<std::byte> room) {
  memory_stream memory(bytes, "name");
  use(memory.next(), memory.name(), memory_stream(as_text(bytes)), as_bytes("text"), read_text(memory, limits{}));
  file_stream file = file_stream::from_descriptor(0, "name");
  use(file_stream::open("path"), file.next(), file.peek(1), file.read(room), file.name(), file.size().has_value());
  result<mapped_file> mapped = mapped_file::open("path", limits{});
  use(mapped->bytes(), mapped->next(), mapped->name());
  memory_sink kept;
  result<file_sink> replaced = file_sink::create("path");
  use(kept.write(bytes), kept.bytes(), kept.text(), pipe_sink(1, "name").write(bytes), replaced->write(bytes),
      replaced->commit());
  const thread_executor threads(2);
  thread_executor::run(threads.concurrency(), [](std::size_t) {});
  inline_executor::run(inline_executor::concurrency(), [](std::size_t) {});
  use(detect_format(bytes), detect_format(file), name_hash("name"));
}

inline void formats() {
  using enum file_format;
  use(unknown, empty, instr_raw, instr_indexed, instr_text, sample_text, sample_binary, sample_extensible,
      sample_compact, sample_gcov, bolt_fdata, bolt_yaml, perf_script, perf_data, to_string(elf), family_of(elf));
  use(profile_family::none, profile_family::instr, profile_family::sample, profile_family::bolt,
      profile_family::trace);
  use(cutoff_entry{.cutoff = default_cutoffs[0], .min_count = 1, .num_counts = 1} == cutoff_entry{});
  json_writer json;
  use(json.begin_object()
          .field("a", 1)
          .key("b")
          .begin_array()
          .value("c")
          .value(1.0)
          .value(true)
          .null()
          .end_array()
          .end_object()
          .text());
}

inline void merging(file_stream& pipe) {
  const input_info info{.format = file_format::empty, .version = 1, .kind = "kind", .records = 1};
  const input_report input{.path = "path",
                           .weight = 1,
                           .info = info,
                           .fate = input_fate::not_read,
                           .error = std::nullopt,
                           .warnings = {}};
  const conflict clash{.function = "f", .cause = "cause", .kept_total = 1, .set_aside_total = 1};
  merge_report report{.inputs = {input}, .conflicts = {clash}, .warnings = {}, .error = std::nullopt};
  use(report.count(input_fate::merged), report.lost(), to_json(report), input_fate::empty, input_fate::failed,
      clash == conflict{});
  use(merge_input{.path = "path", .weight = 1, .opened = &pipe}, failure_mode::all, failure_mode::warn);
  use(basic_merge_options{.limits = {},
                          .on_warning = {},
                          .on_progress = [](std::size_t, std::size_t) {},
                          .fail_on = failure_mode::any,
                          .max_lost_percent = 1,
                          .report = &report});
}

}  // namespace api::common
