#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "profcore/detail/base/clone_suffix.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/large_vector.hpp"
#include "profcore/detail/compress/deflate.hpp"
#include "profcore/detail/io/output.hpp"
#include "profcore/detail/sample/binary/layout.hpp"
#include "profcore/detail/sample/binary/name_table.hpp"
#include "profcore/detail/sample/write/survey.hpp"
#include "profcore/sample/summary.hpp"
#include "profcore/sample/write_options.hpp"

namespace profcore::inline v1::sample::detail {

PROFCORE_DETAIL_ALWAYS_INLINE void put_ulebs(byte_buffer& out, std::initializer_list<std::uint64_t> numbers) {
  constexpr std::size_t longest = 10;
  std::byte* next = out.extend(longest * numbers.size());
  for (std::uint64_t number : numbers) {
    for (; number >= 0x80; number >>= 7) *next++ = static_cast<std::byte>(number | 0x80);
    *next++ = static_cast<std::byte>(number);
  }
  out.resize(static_cast<std::size_t>(next - out.data()));
}

/// What one part of the profile's functions puts into each section.
struct encoded_part {
  byte_buffer functions, contexts, metadata;
};

/// Writes functions, given the indices of their names in the order of `for_each_name`.
template <class = void>
class function_writer {
 public:
  function_writer(encoded_part& out, std::span<const std::uint32_t> names, const profile_kind& kind,
                  bool vtables) noexcept
      : out_(out.functions),
        contexts_(out.contexts),
        metadata_(out.metadata),
        names_(names),
        kind_(kind),
        vtables_(vtables) {}

  /// Returns its key. The table of contexts is in the order of the profile, where the function has `position`.
  std::uint64_t put(const function& top, std::uint64_t position) {
    const std::span<const std::uint32_t> frames = take_names(top.context.size() + 1);
    const std::uint64_t key = kind_.context_sensitive ? position : frames.back();
    if (kind_.context_sensitive) put_context(top.context, frames);
    const bool has_metadata = kind_.probe_based || holds_attributes(kind_);
    if (has_metadata) metadata_.put_uleb(key);
    put_ulebs(out_, {top.head, key});
    put_body(top, has_metadata);
    return key;
  }

 private:
  std::span<const std::uint32_t> take_names(std::size_t count) noexcept {
    return std::exchange(names_, names_.subspan(count)).first(count);
  }

  void put_context(std::span<const frame> callers, std::span<const std::uint32_t> names) {
    contexts_.put_uleb(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      const line_location at = i < callers.size() ? callers[i].at : line_location{};
      put_ulebs(contexts_, {names[i], at.offset, at.discriminator});
    }
  }

  void put_body(const function& samples, bool has_metadata) {
    put_ulebs(out_, {samples.total, samples.body.size()});
    for (const body_line& line : samples.body) {
      put_ulebs(out_, {line.at.offset, line.at.discriminator, line.count, line.targets.size()});
      const std::span<const std::uint32_t> callees = take_names(line.targets.size());
      for_each_target(line, [&](const call_target& target) {
        put_ulebs(out_, {callees[static_cast<std::size_t>(&target - line.targets.data())], target.count});
      });
    }
    const std::span<const std::uint32_t> classes = take_names(vtables_ ? samples.vtables.size() : 0);
    out_.put_uleb(samples.inlinees.size());
    if (has_metadata && kind_.probe_based) metadata_.put_uleb(samples.checksum);
    if (has_metadata && holds_attributes(kind_)) metadata_.put_uleb(samples.attributes);
    const bool inlinees_have_metadata = has_metadata && !kind_.context_sensitive;
    if (inlinees_have_metadata) metadata_.put_uleb(samples.inlinees.size());
    for (const function& inlinee : samples.inlinees) {
      const std::size_t start = out_.size();
      put_ulebs(out_, {inlinee.at.offset, inlinee.at.discriminator, take_names(1)[0]});
      if (inlinees_have_metadata) metadata_.put(out_.bytes().subspan(start));
      put_body(inlinee, inlinees_have_metadata);
    }
    if (vtables_) put_vtables(samples.vtables, classes);
  }

  void put_vtables(std::span<const vtable_count> counts, std::span<const std::uint32_t> classes) {
    std::size_t sites = 0;
    for (std::size_t i = 0; i < counts.size(); ++i) sites += i == 0 || counts[i].at != counts[i - 1].at ? 1U : 0U;
    out_.put_uleb(sites);
    for (std::size_t i = 0, end = 0; i < counts.size();) {
      while (end < counts.size() && counts[end].at == counts[i].at) ++end;
      put_ulebs(out_, {counts[i].at.offset, counts[i].at.discriminator, end - i});
      for (; i < end; ++i) put_ulebs(out_, {classes[i], counts[i].count});
    }
  }

  byte_buffer &out_, &contexts_, &metadata_;
  std::span<const std::uint32_t> names_;
  profile_kind kind_;
  bool vtables_;
};

/// Writes the raw and the extensible format, which share the summary, the names and the functions.
template <class = void>
class binary_writer {
 public:
  binary_writer(byte_buffer& out, const profile& samples, const survey& content, const write_options& options,
                executor_ref threads)
      : out_(out),
        profile_(samples),
        content_(content),
        kind_(content.kind),
        options_(options),
        md5_(is_extensible() && (options.use_md5 || content.has_hashed_names)),
        vtables_(holds_vtables(options) && (options.vtables || content.has_vtables)),
        threads_(threads),
        names_(content.copies, threads) {}

  result<void> put_file() {
    PROFCORE_DETAIL_TRY(encode_names());
    encode_functions();
    reserve_output();
    out_.put_uleb(is_extensible() ? extensible_magic : raw_magic);
    out_.put_uleb(binary_version);
    if (is_extensible()) {
      options_.split_layout ? put_split_sections() : put_sections();
    } else {
      put_summary();
      put_names();
      put_functions(order_by_total(profile_.functions, threads_));
    }
    return {};
  }

 private:
  using functions = std::vector<std::uint32_t>;

  struct encoded_function {
    std::uint64_t key;
    std::size_t part, start, size;  // Where its bytes are until they are put.
    std::size_t offset;             // In its section.
  };

  bool is_extensible() const noexcept { return options_.format == file_format::sample_extensible; }
  static std::uint64_t flag_if(bool holds, std::uint64_t flag) noexcept { return holds ? flag : 0; }

  // Sections are written in one order and listed in another, which lets a reader find offsets before functions.
  void put_sections() {
    begin_table(7);
    put_leading_sections();
    put_section(2, section_type::contexts, 0, [&] { put_contexts(); });
    functions order = order_by_total(profile_.functions, threads_);
    put_section(4, section_type::functions, 0, [&] { put_functions(order); });
    put_symbol_section(5);
    if (kind_.context_sensitive) std::iota(order.begin(), order.end(), 0U);
    put_section(3, section_type::offsets, flag_if(kind_.context_sensitive, section_flag::ordered),
                [&] { put_offsets(order); });
    put_metadata_section(6);
  }

  void put_split_sections() {
    begin_table(8);
    put_leading_sections();
    for (const bool flat : {false, true}) {
      functions order = order_by_total(profile_.functions, threads_);
      std::erase_if(order, [&](std::uint32_t each) { return profile_.functions[each].inlinees.empty() != flat; });
      const std::uint64_t flags = flag_if(flat, section_flag::flat);
      put_section(flat ? 5 : 3, section_type::functions, flags, [&] { put_functions(order); });
      put_section(flat ? 4 : 2, section_type::offsets, flags, [&] { put_offsets(order); });
    }
    put_symbol_section(6);
    put_metadata_section(7);
  }

  void begin_table(std::size_t sections) {
    out_.put_u64(sections);
    table_start_ = out_.size();
    out_.extend(sections * section_entry_size);
  }

  void put_section(std::size_t slot, section_type type, std::uint64_t flags, function_ref<void()> put_content) {
    const std::size_t start = out_.size();
    put_content();
    if (options_.compress && out_.size() > start) {
      const std::size_t plain_size = out_.size() - start;
      byte_buffer packed;
      deflate_zlib(out_.bytes().subspan(start), packed);
      out_.resize(start);
      out_.put_uleb(plain_size);
      out_.put_uleb(packed.size());
      out_.put(packed.bytes());
    }
    const std::uint64_t entry[] = {static_cast<std::uint64_t>(type),
                                   flags | flag_if(options_.compress, section_flag::compressed), start,
                                   out_.size() - start};
    for (std::size_t i = 0; i < 4; ++i)
      store(out_.data() + table_start_ + slot * section_entry_size + 8 * i, entry[i]);
  }

  void put_leading_sections() {
    using namespace section_flag;
    put_section(0, section_type::summary,
                flag_if(kind_.partial, partial) | flag_if(kind_.context_sensitive, context_sensitive) |
                    flag_if(kind_.flow_sensitive, flow_sensitive) | flag_if(kind_.preinlined, preinlined) |
                    flag_if(vtables_, vtables),
                [&] { put_summary(); });
    const bool has_suffix = std::ranges::any_of(
        encoded_names_, [](const byte_buffer& part) { return part.text().find(unique_name_suffix) != npos; });
    put_section(1, section_type::names, md5_ ? md5 | fixed_length_md5 : flag_if(has_suffix, unique_suffixes),
                [&] { put_names(); });
  }

  void put_metadata_section(std::size_t slot) {
    const std::uint64_t flags = flag_if(kind_.probe_based, section_flag::checksums) |
                                flag_if(holds_attributes(kind_), section_flag::attributes);
    put_section(slot, section_type::metadata, flags, [&] {
      for (const encoded_part& part : parts_) out_.put(part.metadata.bytes());
    });
  }

  void put_summary() {
    const summary figures = kind_.context_sensitive ? summarize(profile_) : content_.counts.finish();
    put_numbers({figures.total_count, figures.max_count, figures.max_function_count, figures.counters,
                 figures.functions, figures.cutoffs.size()});
    for (const cutoff_entry& entry : figures.cutoffs)
      put_numbers({entry.cutoff, entry.min_count, entry.num_counts});
  }

  result<void> encode_names() {
    const list_parts parts(names_.size(), threads_);
    encoded_names_.resize(parts.size());
    std::vector<std::string_view> misfits(parts.size());
    parts.for_each([&](const list_part& part) {
      byte_buffer bytes;
      names_.for_each_in(part, [&](const name_key& name) {
        if (md5_) return bytes.put_u64(name.md5 != 0 ? name.md5 : name_hash(name.text));
        if (name.text.find('\0') != npos && misfits[part.index].empty()) misfits[part.index] = name.text;
        name.md5 != 0 ? bytes.put_decimal(name.md5) : bytes.put(name.text);
        bytes.put('\0');
      });
      encoded_names_[part.index] = std::move(bytes);
    });
    for (const std::string_view name : misfits) {
      if (!name.empty()) return fail(errc::unsupported, {"the name ", quoted{name}, " holds a NUL byte"});
    }
    return {};
  }

  /// For about all of the file.
  void reserve_output() {
    constexpr std::size_t usual_offset_entry = 8;
    std::size_t size = usual_offset_entry * encoded_.size();
    for (const byte_buffer& part : encoded_names_) size += part.size();
    for (const encoded_part& part : parts_)
      size += part.functions.size() + part.contexts.size() + part.metadata.size();
    out_.reserve(size + size / 8);
    prefer_huge_pages_for(out_.data(), size);
  }

  void put_names() {
    out_.put_uleb(names_.size());
    for (const byte_buffer& part : encoded_names_) out_.put(part.bytes());
  }

  void put_contexts() {
    out_.put_uleb(kind_.context_sensitive ? profile_.functions.size() : 0);
    for (const encoded_part& part : parts_) out_.put(part.contexts.bytes());
  }

  void put_symbol_section(std::size_t slot) {
    const bool is_hashed = !profile_.hashed_symbols.empty();
    put_section(slot, section_type::symbols, flag_if(is_hashed, section_flag::hashed_symbols), [&] {
      if (is_hashed) return put_hashed_symbols();
      for (const std::string& symbol : profile_.symbols) out_.put({symbol.c_str(), symbol.size() + 1});
    });
  }

  void put_hashed_symbols() {
    std::vector<std::uint64_t> hashes = profile_.hashed_symbols;
    for (const std::string& symbol : profile_.symbols) hashes.push_back(name_hash(symbol));
    std::sort(hashes.begin(), hashes.end());
    hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
    std::byte* const tree = out_.extend(8 * hashes.size());
    std::size_t next = 0;
    for_each_in_tree_order(hashes.size(), [&](std::size_t i) { store(tree + 8 * i, hashes[next++]); });
  }

  /// In the model's order, which is that of the names' uses.
  void encode_functions() {
    const list_parts parts(profile_.functions.size(), threads_);
    encoded_.resize(profile_.functions.size());
    parts_.resize(parts.size());
    parts.for_each([&](const list_part& part) {
      encoded_part bytes;
      const std::vector<std::uint32_t> names = names_.places_of(content_.uses[part.index]);
      function_writer<> writer(bytes, names, kind_, vtables_);
      for (std::size_t i = part.begin; i < part.end; ++i) {
        look_ahead(i, part.end, [&](std::size_t at) -> const function& { return profile_.functions[at]; });
        const std::size_t start = bytes.functions.size();
        const std::uint64_t key = writer.put(profile_.functions[i], i);
        encoded_[i] = {key, part.index, start, bytes.functions.size() - start, 0};
      }
      parts_[part.index] = std::move(bytes);
    });
  }

  void put_functions(const functions& order) {
    std::size_t size = 0;
    for (const std::uint32_t each : order) {
      encoded_[each].offset = size;
      size += encoded_[each].size;
    }
    std::byte* const section = out_.extend(size);
    const auto bytes_at = [&](std::size_t i) {
      const encoded_function& piece = encoded_[order[i]];
      return parts_[piece.part].functions.bytes().subspan(piece.start, piece.size);
    };
    list_parts(order.size(), threads_).for_each([&](const list_part& part) {
      for (std::size_t i = part.begin; i < part.end; ++i) {
        if (i + 16 < part.end) prefetch(&encoded_[order[i + 16]], sizeof(encoded_function));
        if (i + 8 < part.end) prefetch(bytes_at(i + 8).data(), 64);
        std::ranges::copy(bytes_at(i), section + encoded_[order[i]].offset);
      }
    });
  }

  void put_offsets(const functions& order) {
    out_.put_uleb(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (i + 16 < order.size()) prefetch(&encoded_[order[i + 16]], sizeof(encoded_function));
      put_numbers({encoded_[order[i]].key, encoded_[order[i]].offset});
    }
  }

  void put_numbers(std::initializer_list<std::uint64_t> numbers) { put_ulebs(out_, numbers); }

  byte_buffer& out_;
  const profile& profile_;
  const survey& content_;
  profile_kind kind_;
  const write_options& options_;
  bool md5_, vtables_;
  executor_ref threads_;
  name_table<> names_;
  std::vector<byte_buffer> encoded_names_;
  std::vector<encoded_part> parts_;
  large_vector<encoded_function> encoded_;
  std::size_t table_start_ = 0;
};

template <class = void>
result<void> put_binary(const profile& samples, const survey& content, const write_options& options, output& out,
                        executor_ref threads) {
  return binary_writer<>(out, samples, content, options, threads).put_file();
}

}  // namespace profcore::inline v1::sample::detail
