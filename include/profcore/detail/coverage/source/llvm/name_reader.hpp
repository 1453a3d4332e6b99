#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "profcore/detail/base/md5_lanes.hpp"
#include "profcore/detail/coverage/source/llvm/mapping_reader.hpp"
#include "profcore/detail/instr/sections.hpp"

namespace profcore::inline v1::coverage::detail {

/// Finds in a binary the names that no profile has given. Mostly those are a few placeholders, whose names
/// compilers put last in each block, so that the others need not be hashed.
template <class = void>
class name_reader {
 public:
  name_reader(catalog<>& found, const limits& bounds) : found_(found), bounds_(bounds) {}

  bool lacks_names(const mapped_binary& binary, bool of_real_code = false) const {
    return found_.unnamed != 0 && std::ranges::any_of(binary.candidates, [&](std::uint32_t index) {
             const candidate& each = found_.candidates[index];
             return found_.names[each.name].text.empty() && !(of_real_code && each.is_placeholder);
           });
  }

  /// Leaves the names unread if only placeholders lack them. Linkers of ELF keep them all, unlike those of wasm.
  bool pass_over(const object_file& object, const mapped_binary& binary) {
    if (object.format != container::elf || object.find(profile_section::names) == nullptr ||
        lacks_names(binary, true))
      return false;
    for (const std::uint32_t index : binary.candidates)
      found_.names[found_.candidates[index].name].is_unread = true;
    return true;
  }

  result<void> read(const object_file& object, const mapped_binary& binary) {
    for (const effort tried : {effort::ends_of_new_blocks, effort::new_blocks, effort::all_blocks}) {
      if (tried == effort::ends_of_new_blocks && lacks_names(binary, true)) continue;
      for (const profile_section which : {profile_section::names, profile_section::correlation_names}) {
        if (object.find(which) == nullptr || !lacks_names(binary)) continue;
        PROFCORE_DETAIL_TRY(
            for_each_section(object, which, bounds_, [&](cursor in) { return read_blocks(in, tried); }));
      }
    }
    return {};
  }

 private:
  enum class effort : std::uint8_t { none, ends_of_new_blocks, new_blocks, all_blocks };

  result<void> read_blocks(cursor in, effort tried) {
    const char* const field = "function names";
    while (!in.at_end() && found_.unnamed != 0) {
      cursor block = in;
      const std::uint64_t plain_size = in.uleb(field);
      if (plain_size == 0) continue;  // Padding.
      const std::uint64_t packed_size = in.uleb(field);
      const std::string_view stored = in.text(packed_size != 0 ? packed_size : plain_size, field);
      if (!in) break;
      effort& before = efforts_[hash_text(0, stored)];
      if (before >= tried && tried != effort::all_blocks) continue;
      before = tried;
      text_.clear();
      const auto names =
          instr::detail::read_names(block.sub(in.position() - block.position(), field), text_, bounds_, field);
      if (!names) return names.error();
      const std::size_t step = tried == effort::ends_of_new_blocks ? 64 : names->size();
      for (std::span<const std::string_view> rest = *names; !rest.empty();) {
        const std::span<const std::string_view> last = rest.last(std::min(step, rest.size()));
        rest = give_names(last) ? rest.first(rest.size() - last.size()) : rest.first(0);
      }
    }
    return in.status();
  }

  /// Whether any of them is a placeholder's or was missing.
  bool give_names(std::span<const std::string_view> names) {
    hashes_.resize(names.size());
    hash_names(names, hashes_.data());
    bool is_useful = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (i + 8 < names.size()) found_.expect(hashes_[i + 8]);
      const std::uint32_t known = found_.find(hashes_[i]);
      if (known == no_index) continue;
      function_name& name = found_.names[known];
      is_useful = is_useful || name.text.empty() || !name.is_in_profile;
      if (name.text.empty()) found_.give_name(name, found_.text.copy(names[i]));
    }
    return is_useful;
  }

  catalog<>& found_;
  const limits& bounds_;
  table<std::uint64_t, effort> efforts_;  // What has been tried on each block, by its hash.
  byte_buffer text_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace profcore::inline v1::coverage::detail
