#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/io/read/sniff.hpp"
#include "profcore/detail/sample/binary/extensible_parser.hpp"
#include "profcore/detail/sample/merge/assemble.hpp"
#include "profcore/sample/extensible_reader.hpp"

namespace profcore::inline v1::sample {

namespace detail {

template <class = void>
class function_index {
 public:
  function_index(byte_span file, const read_options& options, std::string name)
      : parser_(file, list_, options.limits), name_(std::move(name)), on_warning_(options.on_warning) {
    list_.begin_input(options.limits);
  }
  function_index(const function_index&) = delete;
  function_index& operator=(const function_index&) = delete;

  result<void> read_tables() {
    const auto on_warning = [&](const diagnostic& warning) { warn(on_warning_, warning.in_file(name_)); };
    PROFCORE_DETAIL_TRY(in_file(parser_.read_tables(on_warning), name_));
    return in_file(read_offsets(), name_);
  }

  std::span<const section> sections() const noexcept { return parser_.sections; }
  const profile_kind& kind() const noexcept { return list_.kind; }

  result<std::vector<function>> find(const function_name& name) {
    const std::vector<place>* found = places_.find(list_.names.find(name_key::of(name)));
    if (found == nullptr) found = places_.find(list_.names.find({{}, name.hash()}));
    if (found == nullptr) return fail(errc::not_found, {"no samples of ", quoted{to_string(name)}}).in_file(name_);
    parser_.parts.clear_records();
    for (const place& each : *found) PROFCORE_DETAIL_TRY(in_file(read_at(each), name_));
    profile loaded{.functions = assemble(list_)};
    sum_repeats<>(loaded, on_warning_, name_);
    return std::move(loaded.functions);
  }

 private:
  /// A function lies between its own offset and the next one in its section.
  struct place {
    std::size_t section = 0;
    std::uint64_t offset = 0, end = max_u64;
    std::uint32_t key = 0;
  };

  result<void> read_offsets() {
    const std::vector<section>& table = parser_.sections;
    inflated_.resize(table.size());
    std::size_t functions = 0;  // The nth table of offsets is for the nth section of functions.
    return parser_.for_each(section_type::offsets, [&](cursor& in, const section&) -> result<void> {
      while (functions < table.size() && table[functions].type != section_type::functions) ++functions;
      if (functions == table.size())
        return fail(errc::malformed, in.where(), {"a table of offsets has no functions"});
      std::vector<place> listed(in.count(in.uleb("the number of offsets"), 2, "the offset table"),
                                place{functions++});
      for (place& each : listed) {
        PROFCORE_DETAIL_TRY(parser_.parts.read_key(in, each.key));
        each.offset = in.uleb("an offset");
      }
      stable_sort_by(listed, [](const place& a, const place& b) { return a.offset < b.offset; });
      for (std::size_t i = 0; i < listed.size(); ++i) {
        if (i + 1 < listed.size()) listed[i].end = listed[i + 1].offset;
        places_[parser_.parts.name_of_key(listed[i].key)].push_back(listed[i]);
      }
      return in.status();
    });
  }

  result<void> read_at(const place& where) {
    const section& entry = parser_.sections[where.section];
    result<cursor> all = parser_.open(entry, inflated_[where.section]);
    if (!all) return all.error();
    all->seek(where.offset, "a function");
    cursor in = all->sub(where.end == max_u64 ? all->remaining() : where.end - where.offset, "a function");
    cursor ahead = in;
    ahead.uleb("a head count");
    if (std::uint32_t key = 0; parser_.parts.read_key(ahead, key) && key != where.key)
      return parser_.placed(fail(errc::malformed, in.where(), {"the offset table leads to another function"}),
                            entry);
    return parser_.placed(parser_.parts.read_function(in), entry);
  }

  record_list<> list_;
  extensible_parser<> parser_;
  std::string name_;
  warning_handler on_warning_;
  table<std::uint32_t, std::vector<place>> places_;
  std::vector<byte_buffer> inflated_;
};

}  // namespace detail

struct extensible_reader::state : detail::function_index<> {
  using function_index::function_index;
};

PROFCORE_DEFINITION result<extensible_reader> extensible_reader::open(byte_span file, std::string name,
                                                                      const read_options& options) {
  const file_format format = detail::sniff(file);
  if (format != file_format::sample_extensible) {
    return detail::fail(errc::unsupported,
                        {"only the extensible format has sections and offsets; this is ", to_string(format)})
        .in_file(name);
  }
  extensible_reader reader(detail::make_owned<state>(file, options, std::move(name)));
  PROFCORE_DETAIL_TRY(reader.state_->read_tables());
  return reader;
}

PROFCORE_DEFINITION std::span<const section> extensible_reader::sections() const noexcept {
  return state_->sections();
}

PROFCORE_DEFINITION const profile_kind& extensible_reader::kind() const noexcept { return state_->kind(); }

PROFCORE_DEFINITION result<std::vector<function>> extensible_reader::find(const function_name& name) {
  return state_->find(name);
}

}  // namespace profcore::inline v1::sample
