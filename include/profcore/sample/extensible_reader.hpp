// Loading single functions from a sample profile.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "profcore/core/bytes.hpp"
#include "profcore/core/options.hpp"
#include "profcore/core/result.hpp"
#include "profcore/detail/base/owned.hpp"
#include "profcore/sample/binary_format.hpp"
#include "profcore/sample/profile.hpp"

namespace profcore::inline v1::sample {

/// Loads single functions from an extensible file through its offset table.
class extensible_reader {
 public:
  /// Reads the file's tables, but no function. `file` must outlive the reader; `name` is for messages.
  /// Another format is `errc::unsupported`, and a damaged file fails as in `read`.
  PROFCORE_API static result<extensible_reader> open(byte_span file, std::string name = {},
                                                     const read_options& options = {});

  /// In the order of the file's table.
  PROFCORE_API std::span<const section> sections() const noexcept;

  /// What the file's flags say of the profile.
  PROFCORE_API const profile_kind& kind() const noexcept;

  /// The function, or each of its contexts; `errc::not_found` if there is none. A name also finds its hash.
  PROFCORE_API result<std::vector<function>> find(const function_name& name);

  struct state;

 private:
  explicit extensible_reader(profcore::detail::owned<state> opened) noexcept : state_(std::move(opened)) {}

  profcore::detail::owned<state> state_;
};

}  // namespace profcore::inline v1::sample
