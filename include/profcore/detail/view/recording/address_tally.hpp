#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "profcore/detail/base/byte_buffer.hpp"
#include "profcore/detail/view/recording/processes.hpp"

namespace profcore::inline v1::view::detail {

/// A stack of run-time addresses. Its callers are innermost first.
struct address_stack {
  std::uint32_t event = 0;
  const address_space* user = nullptr;
  std::uint64_t leaf = 0;
  bool is_leaf_in_kernel = false;
  std::span<const std::uint64_t> callers = {};
  std::size_t kernel_callers = 0;
  /// How many of the callers after the kernel's are not return addresses.
  std::size_t exact_callers = 0;
};

/// Adds stacks of addresses to a tally. The time would go into waiting for memory, so a chain of callers is looked
/// up as a whole, and each step is taken for many samples before the next, once its memory has been asked for.
template <class = void>
class address_tally {
 public:
  using sums = stack_tally<>::sums;

  address_tally(stack_tally<>& tally, const address_space& kernel) : tally_(&tally), kernel_(&kernel) {}

  void add(const address_stack& stack, sums added) {
    const std::size_t start = waiting_keys_.size();
    const std::uint64_t head[key_head] = {stack.user->version, kernel_->version,
                                          std::uint64_t{stack.event} << 32 | stack.callers.size(),
                                          std::uint64_t{stack.kernel_callers} << 32 | stack.exact_callers};
    waiting_keys_.put(std::as_bytes(std::span(head)));
    waiting_keys_.put(std::as_bytes(stack.callers));
    const std::uint64_t hash = hash_words(hash_text(chain_index_.seed(), as_text(std::as_bytes(stack.callers))),
                                          head[0] << 32 ^ head[1], head[2] ^ head[3] << 16);
    const address_space* const space = stack.is_leaf_in_kernel ? kernel_ : stack.user;
    chain_index_.expect(hash);
    prefetch(&slot_of(stack.leaf, space->version * 2));
    waiting_.push_back(
        {stack.user, space, stack.leaf, hash, start, waiting_keys_.size() - start, added, stack.event});
    if (waiting_.size() == batch_size) flush();
  }

  /// Call it before an address space changes, and at the end.
  void flush() {
    for (waiting_sample& each : waiting_) {
      if (const std::uint32_t likely = chain_index_.guess(each.hash); likely != no_index) {
        for (std::size_t at = likely; at < std::min(likely + each.key_size + 64, chains_.size()); at += 64)
          prefetch(chains_.data() + at);
      }
      each.site = site_at(*each.leaf_space, each.leaf, false);
    }
    for (waiting_sample& each : waiting_) {
      each.path = path_of_callers(each);
      tally_->stacks.expect(each.path, each.site);
    }
    for (const waiting_sample& each : waiting_) tally_->stacks.expect_entry(each.path, each.site);
    for (const waiting_sample& each : waiting_)
      tally_->add(each.event, tally_->stacks.extend(each.path, each.site), each.added);
    waiting_.clear();
    waiting_keys_.clear();
  }

 private:
  struct waiting_sample {
    const address_space *user, *leaf_space;
    std::uint64_t leaf, hash;
    std::size_t key_start, key_size;
    sums added;
    std::uint32_t event, path = 0, site = 0;
  };

  struct known_address {
    std::uint64_t address = 0;
    std::uint64_t context = max_u64;  // The version of its address space, and whether it follows a call.
    std::uint32_t site = 0;
  };

  /// A chain's key is this many words, which hold all else that its path depends on, and then its addresses.
  static constexpr std::size_t key_head = 4;
  static constexpr std::size_t batch_size = 32;
  // The bounds of the two caches.
  static constexpr std::size_t most_chain_bytes = 4 << 20, most_addresses = 1 << 16;

  std::uint32_t path_of_callers(const waiting_sample& taken) {
    const std::string_view key = waiting_keys_.text().substr(taken.key_start, taken.key_size);
    const std::uint32_t found =
        chain_index_.find(taken.hash, [&](std::uint32_t at) { return chains_.text().substr(at).starts_with(key); });
    return found != no_index
               ? profcore::detail::load<std::uint32_t>(chains_.data() + found + key.size(), std::endian::native)
               : learn_chain(taken, key);
  }

  PROFCORE_DETAIL_NOINLINE std::uint32_t learn_chain(const waiting_sample& taken, std::string_view key) {
    const auto word = [&](std::size_t i) {
      return profcore::detail::load<std::uint64_t>(&key[8 * i], std::endian::native);
    };
    const std::uint64_t kernel_callers = word(3) >> 32, exact_callers = word(3) & UINT32_MAX;
    std::uint32_t path = tally_->path_of(taken.event, {});
    for (std::size_t i = key.size() / 8 - key_head; i-- > 0;) {
      const bool is_in_kernel = i < kernel_callers, is_return = is_in_kernel || i >= kernel_callers + exact_callers;
      path = tally_->stacks.extend(path,
                                   site_at(is_in_kernel ? *kernel_ : *taken.user, word(key_head + i), is_return));
    }
    if (chains_.size() + key.size() > most_chain_bytes) {
      chain_index_.clear();
      chains_.clear();
    }
    chain_index_.insert(taken.hash, static_cast<std::uint32_t>(chains_.size()));
    chains_.put(key);
    chains_.put(std::as_bytes(std::span(&path, 1)));
    return path;
  }

  known_address& slot_of(std::uint64_t address, std::uint64_t context) noexcept {
    return addresses_[to_size((address + context) * 0x9e3779b97f4a7c15 >> 40) & (addresses_.size() - 1)];
  }

  PROFCORE_DETAIL_ALWAYS_INLINE std::uint32_t site_at(const address_space& space, std::uint64_t address,
                                                      bool is_return) {
    const std::uint64_t context = space.version * 2 + (is_return ? 1 : 0);
    const known_address& known = slot_of(address, context);
    return known.address == address && known.context == context ? known.site
                                                                : learn_site(space, address, is_return);
  }

  PROFCORE_DETAIL_NOINLINE std::uint32_t learn_site(const address_space& space, std::uint64_t address,
                                                    bool is_return) {
    const mapped_code* const code = space.code.find(address);
    site found = code != nullptr     ? code->site_at(address)
                 : &space == kernel_ ? site{address, code_sources<>::kernel}
                                     : site{};
    found.is_return = is_return && found.source != code_sources<>::unknown;
    if (addresses_.size() < std::min(most_addresses, 4 * tally_->sites.size()))
      addresses_.assign(4 * addresses_.size(), {});
    const std::uint64_t context = space.version * 2 + (is_return ? 1 : 0);
    return (slot_of(address, context) = {address, context, tally_->number(found)}).site;
  }

  stack_tally<>* tally_;
  const address_space* kernel_;
  std::vector<waiting_sample> waiting_;
  byte_buffer waiting_keys_;
  hash_index chain_index_;
  byte_buffer chains_;                                                     // Each key, and then its path.
  std::vector<known_address> addresses_ = std::vector<known_address>(64);  // Each has one slot.
};

}  // namespace profcore::inline v1::view::detail
