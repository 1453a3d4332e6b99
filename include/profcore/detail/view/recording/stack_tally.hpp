#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "profcore/detail/base/path_tree.hpp"
#include "profcore/detail/view/recording/code_sources.hpp"

namespace profcore::inline v1::view::detail {

/// What the number in a site is.
enum class site_form : std::uint8_t {
  placed,         ///< An offset in a file. In the kernel and in JIT code, a run-time address.
  printed_ip,     ///< A run-time address that no mapping holds.
  printed_frame,  ///< That or an offset, depending on the release of perf.
};

/// A place in the code, whichever process ran it.
struct site {
  std::uint64_t number = 0;
  std::uint32_t source = code_sources<>::unknown;
  std::uint32_t label = no_index;            ///< The name that the recording itself gives it.
  std::uint32_t offset_in_label = no_index;  ///< From the start of that symbol, if it is given.
  site_form form = site_form::placed;
  bool is_return = false;   ///< It follows a call, and so may belong to the next function or line.
  bool is_inlined = false;  ///< A script printed it as inlined into its caller.

  std::uint64_t hash(std::uint64_t seed) const noexcept {
    return hash_words(seed, number * 2 + (is_return ? 1 : 0), std::uint64_t{source} << 32 | label);
  }
  friend bool operator==(const site&, const site&) = default;
};

struct tallied_event {
  std::string name = {}, default_name = {};
  std::uint64_t samples = 0, not_selected = 0;
  bool has_periods = false, has_copied_stacks = false;
};

/// The distinct stacks of a recording, before any binary is opened.
template <class = void>
class stack_tally {
 public:
  struct sums {
    std::uint64_t weight = 0, samples = 0;
  };

  code_sources<> sources;
  string_pool labels;
  std::vector<tallied_event> events;
  table<site, no_value> sites;
  /// The first step of a path is an event, and the others are sites from the outermost on.
  path_tree<std::uint32_t, sums> stacks;
  std::uint64_t lost = 0;
  bool has_overflowed = false;

  std::uint32_t number(const site& place) {
    if (const std::uint32_t known = sites.index_of(place); known != no_index) return known;
    sites.insert(place);
    return static_cast<std::uint32_t>(sites.size() - 1);
  }

  std::uint32_t label(std::string_view name) {
    const std::uint32_t known = labels.size(), id = labels.intern(name);
    if (id == known) label_bytes_ += 48 + name.size();
    return id;
  }

  tallied_event& event(std::uint32_t index) {
    if (events.size() <= index) events.resize(std::size_t{index} + 1);
    return events[index];
  }

  /// The path of a stack that has its innermost site first.
  std::uint32_t path_of(std::uint32_t event_index, std::span<const std::uint32_t> stack) {
    std::uint32_t path = stacks.extend(no_index, event_index);
    for (std::size_t i = stack.size(); i-- > 0;) path = stacks.extend(path, stack[i]);
    return path;
  }

  /// `path` has at least one site.
  void add(std::uint32_t path, sums added) {
    has_overflowed |= add_weighted(stacks[path].weight, added.weight, 1);
    add_weighted(stacks[path].samples, added.samples, 1);
  }

  /// About how much memory it takes.
  std::uint64_t bytes() const noexcept {
    return 64 * std::uint64_t{stacks.size()} + 96 * std::uint64_t{sites.size()} +
           256 * std::uint64_t{events.size()} + label_bytes_ + sources.bytes();
  }

 private:
  std::uint64_t label_bytes_ = 0;
};

}  // namespace profcore::inline v1::view::detail
