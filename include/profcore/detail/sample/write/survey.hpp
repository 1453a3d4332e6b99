#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/base/loss.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/io/read/sniff.hpp"
#include "profcore/detail/sample/look_ahead.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/sample/parts.hpp"
#include "profcore/detail/sample/summarizer.hpp"
#include "profcore/detail/sample/text/syntax.hpp"
#include "profcore/detail/sample/write/name_copies.hpp"
#include "profcore/sample/write_options.hpp"

// What a profile holds is checked against the format before the first byte is written.
namespace profcore::inline v1::sample::detail {

struct survey {
  profile_kind kind;
  bool has_hashed_names = false, has_text_names = false, has_vtables = false, has_attributes = false;
  bool has_inlinee_metadata = false, has_own_totals = false, has_sources = false;
  bool is_in_order = true;  // If not, nothing else is to be trusted.
  // For the raw and the extensible format:
  summarizer counts = {};
  std::vector<name_copies> copies = {};  // By job.
  std::vector<name_uses> uses = {};      // By part.

  void add(survey&& other) {
    kind.probe_based |= other.kind.probe_based;
    kind.preinlined |= other.kind.preinlined;
    for (bool survey::* const mark :
         {&survey::has_hashed_names, &survey::has_text_names, &survey::has_vtables, &survey::has_attributes,
          &survey::has_inlinee_metadata, &survey::has_own_totals, &survey::has_sources})
      this->*mark |= other.*mark;
    is_in_order &= other.is_in_order;
    counts.add(other.counts);
  }
};

inline std::uint32_t gcov_version_of(const survey& content, const write_options& options) noexcept {
  return options.gcov_version != 0 ? options.gcov_version : content.has_sources ? 3 : 2;
}

/// Whether the extensible format stores attributes for this kind of profile.
constexpr bool holds_attributes(const profile_kind& kind) noexcept {
  return kind.context_sensitive || kind.preinlined;
}

constexpr bool holds_vtables(const write_options& options) noexcept {
  return options.format == file_format::sample_text ||
         (options.format == file_format::sample_extensible && !options.drop_vtables);
}

/// Visits each name that will be written.
template <class Visit>
void for_each_name(const function& top, const profile_kind& kind, const write_options& options, Visit visit) {
  for (const frame& caller : top.context) visit(caller.name, name_role::caller);
  visit(top.name, kind.context_sensitive ? name_role::context_leaf : name_role::function);
  walk(top, [&](const function& each) {
    if (&each != &top) visit(each.name, name_role::inlinee);
    for (const body_line& line : each.body) {
      for (const call_target& target : line.targets) visit(target.name, name_role::target);
    }
    if (!holds_vtables(options)) return;
    for (const vtable_count& vtable : each.vtables) visit(vtable.name, name_role::target);
  });
}

/// GCC's format has 16 bits for a discriminator, no hashes, and no totals.
template <class = void>
result<void> survey_for_gcov(const function& top, const write_options& options, survey& content) {
  bool fits = true;
  walk(top, [&](const function& each) {
    std::uint64_t total = 0;
    for (const body_line& line : each.body) {
      fits = fits && line.at.discriminator <= 0xffff;
      total = saturating_add(total, line.count);
    }
    for (const function& inlinee : each.inlinees) {
      fits = fits && inlinee.at.discriminator <= 0xffff;
      total = saturating_add(total, inlinee.total);
    }
    content.has_own_totals |= total != each.total;
  });
  if (!fits)
    return fail(errc::unsupported,
                {quoted{full_name(top)}, " has a discriminator above 65535, which GCC's format cannot hold"});
  const function_name* misfit = nullptr;
  for_each_name(top, content.kind, options, [&](const function_name& name, name_role) {
    if (name.is_hashed() || name.text().find('\0') != npos) misfit = &name;
    content.has_sources |= !local_name::split(name.text()).file.empty();
  });
  if (misfit == nullptr) return {};
  return fail(errc::unsupported, {"GCC's format cannot hold the name ", quoted{to_string(*misfit)},
                                  misfit->is_hashed() ? ", which is an MD5 hash" : ""});
}

template <class = void>
result<void> survey_function(const function& top, const write_options& options, survey& content,
                             name_copies& copies, name_uses& uses) {
  bool offsets_fit = true;
  walk(top, [&](const function& each) {
    content.is_in_order = content.is_in_order && is_ordered(each);
    content.kind.probe_based |= each.checksum != 0;
    content.kind.preinlined |= (each.attributes & attribute::should_be_inlined) != 0;
    content.has_attributes |= each.attributes != 0;
    content.has_vtables |= !each.vtables.empty();
    content.has_inlinee_metadata |= &each != &top && (each.checksum != 0 || each.attributes != 0);
    const auto fits = [](const auto& list) { return list.empty() || list.back().at.offset <= max_line_offset; };
    offsets_fit = offsets_fit && fits(each.body) && fits(each.inlinees) && fits(each.vtables);
  });
  if (!offsets_fit) {
    return fail(errc::invalid_argument,
                {quoted{full_name(top)}, " has a line offset above 65535, which no format holds"});
  }
  if (options.format == file_format::sample_gcov) return survey_for_gcov(top, options, content);
  const bool is_text = options.format == file_format::sample_text;
  if (!is_text && !content.kind.context_sensitive) content.counts.add(top);
  const function_name* misfit = nullptr;
  for_each_name(top, content.kind, options, [&](const function_name& name, name_role role) {
    (name.is_hashed() ? content.has_hashed_names : content.has_text_names) = true;
    if (is_text && !fits_text(name, role)) misfit = &name;
    if (!is_text) uses.numbers.push_back(copies.number_of(name));
  });
  if (misfit == nullptr) return {};
  return fail(errc::unsupported, {"the name ", quoted{to_string(*misfit)}, " in ", quoted{full_name(top)},
                                  " would be read back from text as something else; the binary formats keep it"});
}

template <class = void>
PROFCORE_DETAIL_COLD result<void> check_format(const profile_kind& kind, const write_options& options) {
  const auto refuse = [](pieces why) {
    return fail(errc::unsupported, {"Profile encoding format unsupported for writing operations: ", concat(why)});
  };
  const bool is_gcov = options.format == file_format::sample_gcov;
  if (is_gcov && options.gcov_version > 3 && options.gcov_version != 407) {
    return refuse({"gcov version ", options.gcov_version, "; the versions are 1, 2, 3 and 407"});
  }
  if (options.format == file_format::sample_binary || is_gcov) {
    if (!kind.context_sensitive && !kind.probe_based) return {};
    return refuse({is_gcov ? "GCC's" : "the raw binary", " format would drop the ",
                   kind.context_sensitive ? "contexts" : "probe checksums",
                   "; write the extensible format or text"});
  }
  if (options.format == file_format::sample_extensible) {
    if (!kind.context_sensitive || !options.split_layout) return {};
    return refuse({"the split layout would drop the contexts; convert them to nested inlinees first"});
  }
  if (options.format == file_format::sample_text) return {};
  return refuse(
      {to_string(options.format), "; sample profiles are written as text, raw binary, extensible binary or gcov"});
}

template <class = void>
PROFCORE_DETAIL_COLD void warn_of_losses(const profile& samples, const survey& content,
                                         const write_options& options) {
  const auto drops = [&](bool holds, std::string_view what,
                         std::string_view advice = "the extensible format keeps it") {
    if (holds) warn(options.on_warning, fail(errc::data_loss, {"the output drops ", what, "; ", advice}));
  };
  const profile_kind& kind = content.kind;
  if (options.format != file_format::sample_gcov) {
    drops(content.has_sources, "the source files and timestamps", "version 3 of GCC's format keeps them");
  } else if (gcov_version_of(content, options) != 3) {
    drops(content.has_sources, "the source files and timestamps, and sums functions of one name",
          "version 3 keeps them");
  }
  if (options.format == file_format::sample_extensible) {
    drops(content.has_vtables && options.drop_vtables, "the vtable counts",
          "only LLVM 22 and later could read them");
    drops(content.has_attributes && !holds_attributes(kind), "the attributes",
          "only text and context-sensitive or pre-inlined profiles keep them");

    drops(content.has_hashed_names && content.has_text_names && !options.use_md5, "the spelling of names",
          "some are known only by their MD5, so all are written that way");
    drops(!samples.hashed_symbols.empty() && !samples.symbols.empty(), "the spelling of the symbol list",
          "some symbols are known only by their MD5, so all are written that way");
    if (samples.hashed_symbols.empty()) return;
    warn(options.on_warning, fail(errc::assumption, {"the symbol list is of MD5 hashes, which LLVM 22 and earlier "
                                                     "cannot read; ",
                                                     remedy::sample_no_symbols, " leaves it out"}));
    return;
  }
  drops(content.has_own_totals, "the functions' totals", "GCC sums the lines instead");
  drops(!samples.symbols.empty() || !samples.hashed_symbols.empty(), "the profile symbol list");
  drops(kind.partial, "the mark of a partial profile");
  drops(kind.flow_sensitive, "the mark of flow-sensitive discriminators");
  if (options.format == file_format::sample_text) return;
  drops(content.has_vtables, "the vtable counts", "text and the extensible format can keep them");
  drops(content.has_attributes, "the attributes", "text keeps them");
}

/// These losses leave a profile that the compiler would misread.
template <class = void>
PROFCORE_DETAIL_COLD result<void> check_losses(const survey& content, const write_options& options) {
  const auto drops = [&](const char* what) {
    return tolerate(fail(errc::data_loss, {"the output drops ", what}), options.allow_loss, options.on_warning);
  };
  if (options.format == file_format::sample_extensible && content.has_inlinee_metadata &&
      content.kind.context_sensitive)
    return drops("the checksums and attributes of inlinees within contexts, which text keeps");
  if (options.format == file_format::sample_binary && content.has_hashed_names)
    return drops(
        "the mark of MD5 names, which the extensible format keeps, so that a compiler will match none of them");
  return {};
}

/// Text has no magic number, so its first name could pass for another format's.
template <class = void>
result<void> check_text_start(byte_span text, const function& first) {
  const file_format format = sniff(text);
  if (!needs_decoding(as_text(text)) && (format == file_format::sample_text || format == file_format::unknown))
    return {};
  return fail(errc::unsupported,
              {"text that begins with the name ", quoted{full_name(first)}, " would pass for another format"});
}

/// Fails if the format cannot stand for the profile, and warns of what it leaves out. All that a writer must know
/// beforehand is found in this one pass, since a large profile comes from main memory for each.
template <class = void>
result<survey> survey_for_writing(const profile& samples, const write_options& options, executor_ref threads) {
  struct alignas(64) share {
    survey content;
    name_copies copies = {};
  };
  survey content{samples.kind};
  content.kind.context_sensitive = has_contexts(samples);
  content.has_sources = !samples.sources.empty();
  content.is_in_order = is_ordered(samples.symbols) && is_ordered(samples.hashed_symbols);
  const std::vector<function>& tops = samples.functions;
  const list_parts parts(tops.size(), threads);
  std::vector<share> shares(parts.jobs(), {content});
  content.uses.resize(parts.size());
  std::vector<result<void>> outcomes(parts.size());
  parts.for_each([&](const list_part& part) {
    survey& own = shares[part.job].content;
    name_uses uses{part.job, {}};
    for (std::size_t i = part.begin; i < part.end; ++i) {
      look_ahead(i, part.end, [&](std::size_t at) -> const function& { return tops[at]; });
      if (i + 8 < part.end) prefetch(tops[i + 8].name.text().data(), 64);
      if (i + 1 < part.end && options.format == file_format::sample_text) prefetch_names(tops[i + 1]);
      own.is_in_order = own.is_in_order && (i == 0 || model_order{}(tops[i - 1], tops[i]) < 0);
      if (result<void> fits = survey_function(tops[i], options, own, shares[part.job].copies, uses);
          !fits && outcomes[part.index])
        outcomes[part.index] = std::move(fits);
    }
    content.uses[part.index] = std::move(uses);
  });
  for (share& each : shares) {
    content.add(std::move(each.content));
    content.copies.push_back(std::move(each.copies));
  }
  if (!content.is_in_order) return content;
  for (result<void>& each : outcomes) PROFCORE_DETAIL_TRY(std::move(each));
  PROFCORE_DETAIL_TRY(check_format(content.kind, options));
  for (const std::string& symbol : samples.symbols) {
    if (symbol.find('\0') != npos)
      return fail(errc::unsupported, {"the symbol ", quoted{symbol}, " holds a NUL byte"});
  }
  for (const function_source& source : samples.sources) {
    if (source.file.find('\0') != npos)
      return fail(errc::unsupported, {"the file ", quoted{source.file}, " holds a NUL byte"});
  }
  PROFCORE_DETAIL_TRY(check_losses(content, options));
  loss_guard losses(options.on_warning, !options.refuses_loss);
  write_options guarded = options;
  guarded.on_warning = losses.handler();
  warn_of_losses(samples, content, guarded);
  PROFCORE_DETAIL_TRY(losses.verdict());
  return content;
}

}  // namespace profcore::inline v1::sample::detail
