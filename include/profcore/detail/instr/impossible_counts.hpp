#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profcore/core/options.hpp"
#include "profcore/instr/record.hpp"

namespace profcore::inline v1::instr::detail {

/// The error for a count in a raw profile that no run can reach.
PROFCORE_DETAIL_COLD inline diagnostic impossible_count(location where, const char* what, std::string_view function,
                                                        std::uint64_t count) {
  return fail(errc::malformed, where,
              {what, " of ", quoted{function}, ": expected at most 2^56, found ", hex{count},
               "; the file is damaged, or the program wrote over its own counts"});
}

/// Notes such counts where they are no error: weights can make them, and a user may want to look at them.
class impossible_counts {
 public:
  void look_at(const record& each) {
    if (const std::uint64_t count = each.max_count(); count > largest_count_of_a_run) add(1, count, each.name);
  }

  void absorb(const impossible_counts& other) { add(other.functions_, other.largest_, other.example_); }

  void warn(const warning_handler& on_warning, std::string_view file = {}) const {
    if (functions_ == 0) return;
    profcore::detail::warn(
        on_warning,
        fail(errc::assumption, {counted(functions_, "function"), functions_ == 1 ? " has" : " have",
                                " a count above 2^56, which no run can reach, such as ", hex{largest_}, " in ",
                                quoted{example_}, "; unless weights made it, the profile is damaged"})
            .in_file(file));
  }

 private:
  /// The example is the largest count, whatever the order in which they are found.
  void add(std::uint64_t functions, std::uint64_t count, std::string_view name) {
    functions_ += functions;
    if (count < largest_ || (count == largest_ && name >= example_)) return;
    largest_ = count;
    example_ = name;
  }

  std::uint64_t functions_ = 0, largest_ = 0;
  std::string example_;
};

}  // namespace profcore::inline v1::instr::detail
