#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/sample/binary/layout.hpp"
#include "profcore/detail/sample/read/format_parser.hpp"

namespace profcore::inline v1::sample::detail {

/// Reads the AutoFDO profiles of GCC, as `create_gcov` writes them.
template <class = void>
class gcov_parser {
 public:
  gcov_parser(byte_span file, record_list<>& out, const read_options& options) noexcept
      : in_(file), out_(out), options_(options) {}

  /// 1 to 3, or 407 for the version word of GCC 4.7, the only one that LLVM reads.
  std::uint32_t version() const noexcept { return version_; }

  result<void> read() {
    PROFCORE_DETAIL_TRY(read_header());
    PROFCORE_DETAIL_TRY(read_names());
    PROFCORE_DETAIL_TRY(expect_tag(gcov::functions_tag, "functions"));
    in_.u32("a section's length");
    if (version_ != 3) return read_functions(false);
    // Version 3 gained timestamps without a new number, so the layout is the one that ends at the next section.
    const cursor start = in_;
    const auto ends_well = [&] { return in_.at_end() || cursor(in_).u32("a section's tag") == gcov::modules_tag; };
    result<void> outcome = read_functions(true);
    if (outcome && ends_well()) return {};
    if (outcome) outcome = expect_tag(gcov::modules_tag, "modules");
    in_ = start;
    out_.forget_records();
    out_.timestamps = {};
    out_.functions = 0;
    if (read_functions(false) && ends_well()) return {};
    return outcome;
  }

 private:
  result<void> read_functions(bool has_timestamps) {
    std::vector<std::uint8_t> has_samples(names_.size());
    for (std::size_t left = in_.count(in_.u32("the number of functions"), 20, "the functions"); left > 0; --left) {
      const std::uint64_t head = in_.u64("a head count");
      const std::uint64_t timestamp = has_timestamps ? in_.u64("a timestamp") : 0;
      const std::uint32_t self = out_.size();
      std::size_t index = 0;
      PROFCORE_DETAIL_TRY(read_body(no_index, {}, 0, index));
      if (has_samples[index] != 0) {
        // Each alias of a function repeats its body.
        out_.records.resize(self + 1);
        out_.records[self].count = 0;
      }
      if (out_.records[self].count != 0) has_samples[index] = 1;
      out_.add(record_kind::head, self, head);
      if (version_ == 3) out_.timestamps.add(names_[index], timestamp);
      ++out_.functions;
    }
    return in_.status();
  }

  result<void> read_header() {
    in_.skip(4, "the magic number");
    const std::uint32_t word = in_.u32("the version");
    version_ = word == gcov::gcc_407 ? 407 : word;
    if (in_ && word != gcov::gcc_407 && (word < 1 || word > 3)) {
      return fail(errc::unsupported, at_offset(4),
                  {"gcov version ", hex{word},
                   " is not one that create_gcov writes; this may "
                   "be coverage data, which gcov reads"});
    }
    in_.skip(4, "the header");
    if (version_ != 3) return in_.status();
    PROFCORE_DETAIL_TRY(expect_tag(gcov::summary_tag, "summary"));
    in_.array(5, 8, "the summary");
    in_.array(in_.u64("the summary"), 20, "the summary's cutoffs");
    return in_.status();
  }

  result<void> expect_tag(std::uint32_t tag, const char* section_name) {
    const location where = in_.where();
    const std::uint32_t found = in_.u32("a section's tag");
    if (!in_ || found == tag) return in_.status();
    return fail(errc::malformed, where,
                {"expected the tag ", hex{tag}, " of the ", section_name, ", found ", hex{found}});
  }

  /// A string's length is in words or in bytes. That depends on the release of `create_gcov` as well as on the
  /// version, so the unit is the one under which the table ends where the functions begin.
  result<void> read_names() {
    PROFCORE_DETAIL_TRY(expect_tag(gcov::names_tag, "names"));
    in_.u32("a section's length");
    const auto fits = [&](std::size_t unit) {
      cursor trial = in_;
      static_cast<void>(read_strings(trial, unit, [](local_name) {}));
      return trial.u32("a section's tag") == gcov::functions_tag;
    };
    const std::size_t usual = version_ == 2 || version_ == 3 ? 1 : 4, other = 5 - usual;
    PROFCORE_DETAIL_TRY(read_strings(in_, fits(usual) || !fits(other) ? usual : other, [&](local_name each) {
      if (!each.file.empty()) each.name = without_namesake_number(each.name);
      if (!out_.is_full()) names_.push_back(out_.intern(each.joined()));
    }));
    return out_.is_full() ? out_.full_error(in_.where()) : in_.status();
  }

  /// The number changes from build to build, and the file tells the same.
  static std::string_view without_namesake_number(std::string_view name) noexcept {
    while (true) {
      const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
      if (stem == name || stem == gcov::namesake_suffix || !stem.ends_with(gcov::namesake_suffix)) return name;
      name = stem.substr(0, stem.size() - gcov::namesake_suffix.size());
    }
  }

  result<void> read_strings(cursor& in, std::size_t unit, function_ref<void(local_name)> take_name) const {
    const auto next = [&] {
      const std::string_view padded = as_text(in.array(in.u32("a name's length"), unit, "a name"));
      return padded.substr(0, padded.find('\0'));
    };
    std::vector<std::string_view> files(version_ == 3 ? in.count(in.u32("the number of files"), 4, "the file names")
                                                      : 0);
    for (std::string_view& file : files) file = next();
    for (std::size_t left = in.count(in.u32("the number of names"), 4, "the name table"); left > 0; --left) {
      const std::string_view name = next();
      const location where = in.where();
      const std::uint32_t file = version_ == 3 ? in.u32("a name's file") : gcov::no_file;
      if (in && file != gcov::no_file && file >= files.size())
        return fail(errc::malformed, where,
                    {"index ", file, " is beyond the file table, which holds ", files.size()});
      take_name({file < files.size() && !name.empty() ? files[file] : std::string_view(), name});
    }
    return {};
  }

  template <class Word>
  result<void> read_index(std::size_t& index) {
    const location where = in_.where();
    const std::uint64_t value = in_.template read<Word>("a name's index");
    index = to_size(value);
    if (!in_ || value < names_.size()) return in_.status();
    return fail(errc::malformed, where,
                {"index ", value, " is beyond the name table, which holds ", names_.size()});
  }

  line_location read_location() noexcept {
    const std::uint32_t word = in_.u32("a location");
    return {word >> 16, word & 0xffff};
  }

  /// Totals are not stored: a function's is the sum of its lines and its inlinees.
  result<void> read_body(std::uint32_t caller, line_location site, std::uint32_t depth, std::size_t& index) {
    if (depth > options_.limits.max_nesting) return too_deep(in_.where(), options_.limits.max_nesting);
    PROFCORE_DETAIL_TRY(read_index<std::uint32_t>(index));
    const std::uint32_t self = out_.add(record_kind::function, caller, 0, site, names_[index]);
    const std::uint32_t lines = in_.u32("the number of lines"), inlinees = in_.u32("the number of inlinees");
    std::uint64_t total = 0;
    for (std::size_t left = in_.count(lines, 16, "a function's body"); left > 0; --left) {
      const std::uint32_t line = out_.size();
      PROFCORE_DETAIL_TRY(read_line(self));
      total = saturating_add(total, out_.records[line].count);
    }
    for (std::size_t left = in_.count(inlinees, 16, "a function's inlinees"), callee = 0; left > 0; --left) {
      const std::uint32_t inlinee = out_.size();
      PROFCORE_DETAIL_TRY(read_body(self, read_location(), depth + 1, callee));
      total = saturating_add(total, out_.records[inlinee].count);
    }
    out_.records[self].count = total;
    return out_.is_full() ? out_.full_error(in_.where()) : in_.status();
  }

  result<void> read_line(std::uint32_t owner) {
    const line_location at = read_location();
    const std::uint32_t targets = in_.u32("the number of targets");
    const std::uint32_t line = out_.add(record_kind::line, owner, in_.u64("a count"), at);
    for (std::size_t left = in_.count(targets, 20, "a line's targets"), index = 0; left > 0; --left) {
      const location where = in_.where();
      const std::uint32_t histogram = in_.u32("a histogram's type");
      if (histogram != gcov::call_target_histogram)
        return fail(errc::unsupported, where, {"histogram type ", histogram, " is not that of call targets"});
      PROFCORE_DETAIL_TRY(read_index<std::uint64_t>(index));
      out_.add(record_kind::target, line, in_.u64("a target's count"), {}, names_[index]);
    }
    return in_.status();
  }

  cursor in_;
  record_list<>& out_;
  const read_options& options_;
  std::uint32_t version_ = 0;
  std::vector<std::uint32_t> names_;
};

template <class = void>
result<void> parse_gcov(input& in, record_list<>& out, const read_options& options, input_info& info,
                        const text_observer*) {
  const result<byte_span> file = in.whole();
  if (!file) return file.error();
  gcov_parser<> parser(*file, out, options);
  PROFCORE_DETAIL_TRY(parser.read());
  info.version = parser.version();
  return {};
}

}  // namespace profcore::inline v1::sample::detail
