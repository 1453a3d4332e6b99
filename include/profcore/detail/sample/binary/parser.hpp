#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "profcore/core/options.hpp"
#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/base/path_tree.hpp"
#include "profcore/detail/sample/binary/layout.hpp"
#include "profcore/detail/sample/merge/records.hpp"

namespace profcore::inline v1::sample::detail {

enum class name_encoding : std::uint8_t { text, md5, fixed_length_md5 };

inline result<void> read_magic_and_version(cursor& in) {
  in.uleb("the magic number");
  const location where = in.where();
  const std::uint64_t version = in.uleb("the version");
  if (!in || version == binary_version || version == latest_binary_version) return in.status();
  return fail(errc::unsupported, where,
              {"Unsupported sample profile format version ", version, "; profcore reads ", binary_version, " and ",
               latest_binary_version});
}

/// The summary is recomputed from the functions, so only their number is kept.
inline std::uint64_t skip_summary(cursor& in) noexcept {
  for (int field = 0; field < 4; ++field) in.uleb("the summary");
  const std::uint64_t functions = in.uleb("the summary");
  for (std::size_t left = 3 * in.count(in.uleb("the summary"), 3, "the summary's cutoffs"); left > 0; --left)
    in.uleb("the summary's cutoffs");
  return functions;
}

/// Reads the parts that the raw, compact and extensible formats are made of. Tables come before functions.
template <class = void>
class binary_parser {
 public:
  record_list<>* out;
  std::uint32_t max_nesting;
  bool has_vtables = false;

  binary_parser(record_list<>& list, const limits& bounds) noexcept : out(&list), max_nesting(bounds.max_nesting) {}

  result<void> read_names(cursor& in, name_encoding encoding) {
    const std::size_t count = in.count(in.uleb("the number of names"),
                                       encoding == name_encoding::fixed_length_md5 ? 8 : 1, "the name table");
    out->spend(count * std::uint64_t{sizeof names_[0]});
    while (names_.size() < count && in) {
      if (out->is_full()) return out->full_error(in.where());
      if (encoding == name_encoding::text) {
        names_.push_back(out->intern(in.c_string("a name")));
      } else {
        names_.push_back(
            out->intern(name_key{{}, encoding == name_encoding::md5 ? in.uleb("a name") : in.u64("a name")}));
      }
    }
    return in.status();
  }

  result<void> read_contexts(cursor& in) {
    for (std::size_t left = in.count(in.uleb("the number of contexts"), 4, "the context table"); left > 0 && in;
         --left) {
      const location where = in.where();
      const std::size_t depth = in.count(in.uleb("a context's length"), 3, "a context");
      if (depth == 0) return in ? fail(errc::malformed, where, {"a context has no frames"}) : in.error();
      if (depth - 1 > max_nesting) return too_deep(where, max_nesting);
      PROFCORE_DETAIL_TRY(spend(in, depth * sizeof(step) + sizeof(std::size_t)));
      for (std::size_t i = 0; i < depth; ++i) {
        step& next = frames_.emplace_back();
        PROFCORE_DETAIL_TRY(read_name(in, next.name));
        PROFCORE_DETAIL_TRY(read_location(in, next.at, 0xffffffff));
      }
      context_ends_.push_back(frames_.size());
    }
    return in.status();
  }

  result<void> read_symbols(cursor& in) {
    while (!in.at_end()) {
      const std::string_view symbol = in.c_string("a symbol");
      PROFCORE_DETAIL_TRY(spend(in, sizeof(std::string) + symbol.size()));
      out->symbols.emplace_back(symbol);
    }
    return in.status();
  }

  result<void> read_hashed_symbols(cursor& in) {
    const location where = in.where();
    const byte_span tree = in.bytes(in.remaining(), "the symbols");
    PROFCORE_DETAIL_TRY(spend(in, tree.size()));
    std::vector<std::uint64_t>& hashes = out->hashed_symbols;
    const auto known = static_cast<std::ptrdiff_t>(hashes.size());
    for_each_in_tree_order(tree.size() / 8, [&](std::size_t i) {
      hashes.push_back(profcore::detail::load<std::uint64_t>(tree.data() + 8 * i));
    });
    if (tree.size() % 8 == 0 && std::is_sorted(hashes.begin() + known, hashes.end())) return {};
    return fail(errc::malformed, where, {"the symbol list of MD5 hashes is not an array in Eytzinger order"});
  }

  result<void> read_metadata(cursor& in, const section& entry) {
    while (!in.at_end()) {
      std::uint32_t key = 0;
      PROFCORE_DETAIL_TRY(read_key(in, key));
      PROFCORE_DETAIL_TRY(read_notes(in, entry, notes_.extend(no_index, {key}), 0));
    }
    return in.status();
  }

  /// Reads what identifies a top-level function: the id of its name, or the index of its context.
  result<void> read_key(cursor& in, std::uint32_t& key) const {
    if (!out->kind.context_sensitive) return read_name(in, key);
    return read_index(in, context_ends_.size(), "context", key);
  }

  std::uint32_t name_of_key(std::uint32_t key) const noexcept {
    return out->kind.context_sensitive ? frames_[context_ends_[key] - 1].name : key;
  }

  result<void> read_function(cursor& in) {
    const location where = in.where();
    const std::uint64_t head = in.uleb("a head count");
    std::uint32_t key = 0;
    PROFCORE_DETAIL_TRY(read_key(in, key));
    // Otherwise a few bytes could ask again and again for a copy of a long context.
    if (out->kind.context_sensitive && !contexts_used_.insert(key).is_new)
      return fail(errc::malformed, where, {"context ", key, " has a second profile"});
    const std::uint32_t self = out->add(record_kind::function, add_callers(key), 0, {}, name_of_key(key));
    out->add(record_kind::head, self, head);
    ++out->functions;
    return read_body(in, self, notes_.find(no_index, {key}), 0);
  }

  result<void> read_functions(cursor& in) {
    while (!in.at_end()) {
      PROFCORE_DETAIL_TRY(read_function(in));
      out->end_function();
    }
    return {};
  }

  void clear_records() noexcept {
    out->forget_records();
    contexts_used_.clear();
  }

 private:
  struct step {
    std::uint32_t name = 0;
    line_location at = {};

    std::uint64_t hash(std::uint64_t seed, std::uint32_t caller) const noexcept {
      return hash_words(seed, std::uint64_t{caller} << 32 | name, location_word(at));
    }
    friend bool operator==(const step&, const step&) = default;
  };
  struct notes {
    std::uint64_t checksum = 0;
    std::uint32_t attributes = 0;
  };

  result<void> spend(const cursor& in, std::uint64_t bytes) const {
    out->spend(bytes);
    return out->is_full() ? out->full_error(in.where()) : result<void>{};
  }

  static result<void> read_index(cursor& in, std::size_t size, const char* table_name, std::uint32_t& index) {
    const std::uint64_t start = in.offset(), value = in.uleb("an index");
    index = static_cast<std::uint32_t>(value);
    if (!in || value < size) [[likely]]
      return in.status();
    return fail(errc::malformed, at_offset(start),
                {"index ", value, " is beyond the ", table_name, " table, which holds ", size});
  }

  result<void> read_name(cursor& in, std::uint32_t& name) const {
    PROFCORE_DETAIL_TRY(read_index(in, names_.size(), "name", name));
    name = names_[name];
    return {};
  }

  static result<void> read_location(cursor& in, line_location& at, std::uint64_t largest = max_line_offset) {
    const std::uint64_t start = in.offset(), offset = in.uleb("a line offset"),
                        discriminator = in.uleb("a discriminator");
    at = {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(discriminator)};
    if (offset <= largest && discriminator >> 32 == 0) [[likely]]
      return in.status();
    return fail(errc::malformed, at_offset(start),
                {"Illegal line offset in sample profile data: ", offset, ".", discriminator});
  }

  result<void> read_site(cursor& in, step& site, std::uint32_t depth) const {
    if (depth >= max_nesting) return too_deep(in.where(), max_nesting);
    PROFCORE_DETAIL_TRY(read_location(in, site.at));
    return read_name(in, site.name);
  }

  result<void> read_notes(cursor& in, const section& entry, std::uint32_t path, std::uint32_t depth) {
    constexpr std::size_t overhead = 32;
    PROFCORE_DETAIL_TRY(spend(in, overhead + sizeof(notes)));
    if (entry.has(section_flag::checksums)) notes_[path].checksum = in.uleb("a checksum");
    const location where = in.where();
    const std::uint64_t attributes = entry.has(section_flag::attributes) ? in.uleb("the attributes") : 0;
    if (attributes >> 32 != 0) return fail(errc::malformed, where, {"the attributes do not fit in 32 bits"});
    notes_[path].attributes = static_cast<std::uint32_t>(attributes);
    if (out->kind.context_sensitive) return in.status();
    for (std::size_t left = in.count(in.uleb("the number of inlinees"), 4, "the inlinees' metadata"); left > 0;
         --left) {
      step site;
      PROFCORE_DETAIL_TRY(read_site(in, site, depth));
      PROFCORE_DETAIL_TRY(read_notes(in, entry, notes_.extend(path, site), depth + 1));
    }
    return in.status();
  }

  /// Returns the record of the context's last caller.
  std::uint32_t add_callers(std::uint32_t key) {
    std::uint32_t caller = no_index;
    if (!out->kind.context_sensitive) return caller;
    for (std::size_t i = key == 0 ? 0 : context_ends_[key - 1]; i + 1 < context_ends_[key]; ++i)
      caller = out->add(record_kind::frame, caller, 0, frames_[i].at, frames_[i].name);
    return caller;
  }

  /// `noted` is its path in `notes_`, if it has metadata.
  result<void> read_body(cursor& in, std::uint32_t self, std::uint32_t noted, std::uint32_t depth) {
    out->records[self].count = in.uleb("a total");
    if (noted != no_index) {
      out->set_checksum(self, notes_[noted].checksum);
      out->set_attributes(self, notes_[noted].attributes);
    }
    for (std::size_t left = in.count(in.uleb("the number of lines"), 4, "a function's body"); left > 0; --left) {
      line_location at;
      PROFCORE_DETAIL_TRY(read_location(in, at));
      PROFCORE_DETAIL_TRY(
          read_counts(in, record_kind::target, out->add(record_kind::line, self, in.uleb("a count"), at), {}));
    }
    for (std::size_t left = in.count(in.uleb("the number of inlinees"), 6, "a function's inlinees"); left > 0;
         --left) {
      step site;
      PROFCORE_DETAIL_TRY(read_site(in, site, depth));
      const std::uint32_t inlinee = out->add(record_kind::function, self, 0, site.at, site.name);
      PROFCORE_DETAIL_TRY(
          read_body(in, inlinee, noted != no_index ? notes_.find(noted, site) : no_index, depth + 1));
    }
    for (std::size_t left = has_vtables ? in.count(in.uleb("the number of vtable sites"), 3, "the vtable counts")
                                        : 0;
         left > 0; --left) {
      line_location at;
      PROFCORE_DETAIL_TRY(read_location(in, at));
      PROFCORE_DETAIL_TRY(read_counts(in, record_kind::vtable, self, at));
    }
    return out->is_full() ? out->full_error(in.where()) : in.status();
  }

  result<void> read_counts(cursor& in, record_kind kind, std::uint32_t owner, line_location at) {
    for (std::size_t left = in.count(in.uleb("the number of targets"), 2, "a line's targets");
         left > 0 && !out->is_full(); --left) {
      std::uint32_t name = 0;
      PROFCORE_DETAIL_TRY(read_name(in, name));
      out->add(kind, owner, in.uleb("a target's count"), at, name);
    }
    return out->is_full() ? out->full_error(in.where()) : in.status();
  }

  std::vector<std::uint32_t> names_;  // The dictionary's id for each entry of the name table.
  std::vector<step> frames_;
  std::vector<std::size_t> context_ends_;
  path_tree<step, notes> notes_;  // By function, and then by inlinee.
  table<std::uint32_t, bool> contexts_used_;
};

/// The raw format, and the compact one, which has MD5 names and a table of offsets after the functions.
template <class = void>
result<void> read_raw(byte_span file, bool is_compact, record_list<>& out, const limits& bounds) {
  cursor in(file);
  PROFCORE_DETAIL_TRY(read_magic_and_version(in));
  const std::uint64_t expected = skip_summary(in);
  binary_parser<> parser(out, bounds);
  PROFCORE_DETAIL_TRY(parser.read_names(in, is_compact ? name_encoding::md5 : name_encoding::text));
  const std::uint64_t end = is_compact ? in.u64("the place of the offset table") : file.size();
  if (in && end < in.offset())
    return fail(errc::malformed, in.where(), {"the offset table lies within the header"});
  cursor functions = in.sub(end - in.offset(), "the functions");
  PROFCORE_DETAIL_TRY(parser.read_functions(functions));
  if (!in || out.functions >= expected) return in.status();
  return fail(errc::truncated, functions.where(),
              {"the file ends after ", out.functions, " of the ", counted(expected, "function"),
               " that its summary counts"});
}

}  // namespace profcore::inline v1::sample::detail
