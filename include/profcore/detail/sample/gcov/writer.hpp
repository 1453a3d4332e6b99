#pragma once

#include <cstdint>
#include <string_view>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/sample/gcov/names.hpp"
#include "profcore/detail/sample/merge/source_files.hpp"

namespace profcore::inline v1::sample::detail {

/// Writes the AutoFDO profiles of GCC.
template <class = void>
class gcov_writer {
 public:
  gcov_writer(byte_buffer& out, const profile& samples, std::uint32_t version, const write_options& options)
      : out_(out),
        options_(options),
        version_(version),
        profile_(with_plain_names(samples, version == 3 ? namesakes::stay_apart : namesakes::are_joined,
                                  options.on_warning)),
        names_(profile_, options) {}

  result<void> put_file() {
    PROFCORE_DETAIL_TRY(names_.check(options_.on_warning));
    out_.put("adcg");
    out_.put_u32(version_ == 407 ? gcov::gcc_407 : version_);
    out_.put_u32(0);
    if (version_ == 3) put_summary();
    put_section(gcov::names_tag, [&] { put_names(); });
    put_section(gcov::functions_tag, [&] {
      put_count(profile_.functions.size());
      for (const function& each : profile_.functions) {
        out_.put_u64(each.head);
        if (version_ == 3) out_.put_u64(names_.timestamp_of(each.name));
        put_body(each, name_role::function);
      }
    });
    put_section(gcov::modules_tag, [&] { put_count(0); });
    return {};
  }

 private:
  /// The unit of every length. GCC 12 changed it from words to bytes.
  std::size_t unit() const noexcept { return version_ == 2 || version_ == 3 ? 1 : 4; }

  void put_count(std::size_t count) { out_.put_u32(static_cast<std::uint32_t>(count)); }
  void put_location(line_location at) { out_.put_u32(at.offset << 16 | at.discriminator); }

  void put_section(std::uint32_t tag, function_ref<void()> put_items) {
    out_.put_u32(tag);
    out_.put_u32(0);
    const std::size_t start = out_.size();
    put_items();
    store(out_.data() + start - 4, static_cast<std::uint32_t>((out_.size() - start) / unit()));
  }

  void put_string(std::string_view text) {
    const std::size_t length = text.size() / unit() + 1;
    put_count(length);
    out_.put(text);
    out_.put_repeated('\0', length * unit() - text.size());
  }

  /// GCC takes its threshold for hot code from this.
  void put_summary() {
    summarizer counts;
    for (const function& each : profile_.functions) counts.add(each);
    const summary all = counts.finish();
    out_.put_u32(gcov::summary_tag);
    for (const std::uint64_t figure : {all.total_count, all.max_count, all.max_function_count, all.counters,
                                       all.functions, std::uint64_t{all.cutoffs.size()}})
      out_.put_u64(figure);
    for (const cutoff_entry& each : all.cutoffs) {
      out_.put_u32(each.cutoff);
      out_.put_u64(each.min_count);
      out_.put_u64(each.num_counts);
    }
  }

  void put_names() {
    if (version_ == 3) {
      put_count(names_.files().size());
      for (const std::string_view file : names_.files()) put_string(file);
    }
    put_count(names_.entries().size());
    for (const auto& [spelling, file] : names_.entries()) {
      put_string(spelling);
      if (version_ == 3) out_.put_u32(file);
    }
  }

  void put_body(const function& samples, name_role role) {
    out_.put_u32(names_.index_of(samples.name, role));
    put_count(samples.body.size());
    put_count(samples.inlinees.size());
    for (const body_line& line : samples.body) {
      put_location(line.at);
      put_count(line.targets.size());
      out_.put_u64(line.count);
      for (const call_target* target : hottest_first(line)) {
        out_.put_u32(gcov::call_target_histogram);
        out_.put_u64(names_.index_of(target->name, name_role::target));
        out_.put_u64(target->count);
      }
    }
    for (const function& inlinee : samples.inlinees) {
      put_location(inlinee.at);
      put_body(inlinee, name_role::inlinee);
    }
  }

  byte_buffer& out_;
  const write_options& options_;
  std::uint32_t version_;
  profile profile_;
  gcov_names<> names_;
};

template <class = void>
result<void> put_gcov(const profile& samples, const survey& content, const write_options& options, output& out,
                      executor_ref) {
  return gcov_writer<>(out, samples, gcov_version_of(content, options), options).put_file();
}

}  // namespace profcore::inline v1::sample::detail
