#pragma once

// Looking up single functions in an indexed profile.

#include <cstdint>
#include <string_view>
#include <utility>

#include "profcore/detail/base/owned.hpp"
#include "profcore/detail/instr/declarations.hpp"
#include "profcore/detail/io/erased.hpp"
#include "profcore/instr/executable.hpp"
#include "profcore/instr/metadata.hpp"

namespace profcore::inline v1::instr {

/// Decodes only the records that are asked for, from bytes such as those of a `mapped_file`. Copies share the
/// bytes and nothing else, so each thread can have its own.
class indexed_reader {
 public:
  /// Reads the header and the metadata. `file` must outlive the reader; `name` is for errors.
  /// Errors: `not_a_profile`, `unsupported`, `truncated`, `malformed` and `limit_exceeded`.
  PROFCORE_API static result<indexed_reader> open(byte_span file, std::string_view name = {},
                                                  const read_options& options = {});

  indexed_reader(const indexed_reader& other) : parser_(other.copy_(*other.parser_)), copy_(other.copy_) {}
  indexed_reader(indexed_reader&&) = default;
  indexed_reader& operator=(const indexed_reader& other) { return *this = indexed_reader(other); }
  indexed_reader& operator=(indexed_reader&&) = default;
  ~indexed_reader() = default;

  PROFCORE_API const instr::metadata& metadata() const noexcept;

  /// The record of that name and hash, valid until the next call. `errc::not_found` if there is none, and
  /// `truncated` or `malformed` if it is damaged.
  PROFCORE_API result<record> find(std::string_view name, std::uint64_t hash);

  /// Hands every record to `take`, in the order of the file.
  template <record_sink<record> Take>
  result<void> scan(Take&& take) {
    return scan_all([&](const record& each) { return detail::deliver(take, each); });
  }

 private:
  using parser = detail::indexed_parser<>;
  using copier = detail::owned<parser> (*)(const parser&);

  indexed_reader(detail::owned<parser> opened, copier copy) noexcept : parser_(std::move(opened)), copy_(copy) {}
  PROFCORE_API result<void> scan_all(detail::record_sink_ref<record> take);

  detail::owned<parser> parser_;
  copier copy_;
};

}  // namespace profcore::inline v1::instr
