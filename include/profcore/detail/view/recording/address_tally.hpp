#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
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

/// Samples that wait to be added. The address spaces that they point to must not change meanwhile.
template <class = void>
struct address_batch {
  struct sample {
    const address_space *user, *leaf_space;
    std::uint64_t leaf, hash;
    std::uint32_t key_start, key_size;
    stack_tally<>::sums added;
  };

  /// The key of a chain of callers is this many words, with all else that its path depends on, and then its
  /// addresses.
  static constexpr std::size_t key_head = 4;

  std::vector<sample> samples;
  byte_buffer keys;
  std::uint64_t seed = new_hash_seed();

  bool is_full() const noexcept { return samples.size() >= 2048 || keys.size() >= 512 << 10; }

  /// Takes an empty batch's memory back from the cache of the thread that has read it. Line by line, as samples
  /// come, that takes half of the parser's time.
  void reclaim(std::size_t sample_count, std::size_t key_bytes) {
    samples.resize(sample_count);
    keys.put_repeated(0, key_bytes);
    samples.clear();
    keys.clear();
  }

  void add(const address_stack& stack, const address_space& kernel, stack_tally<>::sums added) {
    const std::size_t start = keys.size();
    const byte_span callers = std::as_bytes(stack.callers);
    const std::uint64_t head[key_head] = {stack.user->version, kernel.version,
                                          std::uint64_t{stack.event} << 32 | stack.callers.size(),
                                          std::uint64_t{stack.kernel_callers} << 32 | stack.exact_callers};
    std::memcpy(keys.extend(sizeof head), head, sizeof head);
    keys.put(callers);
    samples.push_back(
        {stack.user, stack.is_leaf_in_kernel ? &kernel : stack.user, stack.leaf,
         hash_words(hash_text(seed, as_text(callers)), head[0] << 32 ^ head[1], head[2] ^ head[3] << 16),
         static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(keys.size() - start), added});
  }
};

/// Adds stacks of addresses to a tally. The time would go into waiting for memory, so a chain of callers is looked
/// up as a whole, and each step is taken for many samples before the next, once its memory has been asked for.
template <class = void>
class address_tally {
 public:
  address_tally(stack_tally<>& tally, const address_space& kernel) : tally_(&tally), kernel_(&kernel) {}

  void work_on(address_batch<>& batch) {
    for (std::span<const waiting_sample> rest = batch.samples; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), group_size);
      add_group(rest.first(count), batch.keys.text());
      rest = rest.subspan(count);
    }
    batch.samples.clear();
    batch.keys.clear();
  }

 private:
  using waiting_sample = address_batch<>::sample;

  struct known_address {
    std::uint64_t address = 0;
    std::uint64_t context = max_u64;  // The version of its address space, and whether it follows a call.
    std::uint32_t site = 0;
  };

  static constexpr std::size_t key_head = address_batch<>::key_head, group_size = 32;
  // The bounds of the two caches.
  static constexpr std::size_t most_chain_bytes = 4 << 20, most_addresses = 1 << 16;

  void add_group(std::span<const waiting_sample> group, std::string_view keys) {
    std::uint32_t paths[group_size] = {}, leaves[group_size] = {};
    for (const waiting_sample& each : group) {
      chain_index_.expect(each.hash);
      prefetch(&slot_of(each.leaf, each.leaf_space->version * 2), sizeof(known_address));
      prefetch(&keys[each.key_start], each.key_size);
    }
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (const std::uint32_t likely = chain_index_.guess(group[i].hash); likely != no_index)
        prefetch(chains_.data() + likely, std::min<std::size_t>(group[i].key_size + 4, chains_.size() - likely));
      leaves[i] = site_at(*group[i].leaf_space, group[i].leaf, false);
    }
    for (std::size_t i = 0; i < group.size(); ++i) {
      paths[i] = path_of_callers(group[i], keys.substr(group[i].key_start, group[i].key_size));
      tally_->stacks.expect(paths[i], leaves[i]);
    }
    for (std::size_t i = 0; i < group.size(); ++i) tally_->stacks.expect_entry(paths[i], leaves[i]);
    for (std::size_t i = 0; i < group.size(); ++i)
      tally_->add(tally_->stacks.extend(paths[i], leaves[i]), group[i].added);
  }

  std::uint32_t path_of_callers(const waiting_sample& taken, std::string_view key) {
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
    std::uint32_t path = tally_->path_of(static_cast<std::uint32_t>(word(2) >> 32), {});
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
  hash_index chain_index_;
  byte_buffer chains_;                                                     // Each key, and then its path.
  std::vector<known_address> addresses_ = std::vector<known_address>(64);  // Each has one slot.
};

}  // namespace profcore::inline v1::view::detail
