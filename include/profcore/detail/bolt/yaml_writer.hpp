#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profcore/detail/base/table.hpp"
#include "profcore/detail/bolt/model.hpp"
#include "profcore/detail/text/yaml_writer.hpp"

namespace profcore::inline v1::bolt::detail {

/// The first release of llvm-bolt that takes each part of the format.
namespace since {
inline constexpr unsigned block_hashes = 17, hash_choice = 18, flat_probes = 19, inline_trees = 20,
                          external_entries = 21, call_probes = 22, unknown_keys = 22;
}  // namespace since

/// Formats a profile as llvm-bolt does, without what `release` would refuse.
template <class = void>
class yaml_formatter {
 public:
  yaml_formatter(byte_buffer& out, unsigned release) : out_(out), release_(release) {}

  /// What has been left out so far.
  const table<std::string_view, bool>& omitted() const noexcept { return omitted_; }

  PROFCORE_DETAIL_COLD void begin(const header& in, bool has_functions) {
    out_.word("---");
    out_.section(0, "header");
    out_.key(2, "profile-version").decimal(1);
    out_.key(2, "binary-name").text(in.binary_name);
    out_.key(2, "binary-build-id").text(in.build_id);
    out_.key(2, "profile-flags").open('[');
    if (in.has_branches) out_.item().word("lbr");
    if (in.has_samples) out_.item().word("sample");
    if (in.has_memory_events) out_.item().word("memevent");
    out_.close(']');
    out_.key(2, "profile-origin").text(in.origin);
    out_.key(2, "profile-events").text(in.events);
    const bool is_xxh3 = in.hashes == hash_function::xxh3;
    if (!in.dfs_order || is_xxh3) out_.key(2, "dfs-order").word(in.dfs_order ? "true" : "false");
    if (is_xxh3) out_.key(2, "hash-func").word("xxh3");
    has_functions ? out_.section(0, "functions") : out_.key(0, "functions").word("[]");
  }

  void put(const function& in) {
    out_.key(4, "name", true).text(in.name);
    out_.key(4, "fid").decimal(in.id);
    out_.key(4, "hash").hexadecimal(in.hash);
    out_.key(4, "exec").decimal(in.executions);
    if (in.external_entries != 0 && takes(since::external_entries, "counts of entries from outside the binary")) {
      out_.key(4, "extern").decimal(in.external_entries);
    }
    out_.key(4, "nblocks").decimal(in.block_count);
    if (!in.is_rewritable && takes(since::unknown_keys, "marks of functions that cannot be rewritten"))
      out_.key(4, "rewritable").word("false");
    if (!in.blocks.empty()) out_.section(4, "blocks");
    for (const block& each : in.blocks) put(each);
    if (!in.inline_tree.empty() && takes(since::inline_trees, "pseudo-probes")) put(in.inline_tree);
    if (in.guid != 0 && takes_flat_probes()) out_.key(4, "guid").hexadecimal(in.guid);
    if (in.checksum != 0 && takes_flat_probes()) out_.key(4, "pseudo_probe_desc_hash").hexadecimal(in.checksum);
  }

  void end() {
    if (!descriptors_.empty()) put_descriptors();
    out_.word("\n...\n");
  }

 private:
  bool takes(unsigned first_release, std::string_view what) {
    if (release_ < first_release) omitted_[what] = true;
    return release_ >= first_release;
  }

  bool takes_flat_probes() { return release_ == since::flat_probes || takes(since::unknown_keys, "pseudo-probes"); }

  template <class T>
  void put_list(std::string_view key, const std::vector<T>& items) {
    if (items.empty()) return;
    out_.key(8, key).open('[');
    for (const T& item : items) {
      out_.item().open('{');
      put(item);
      out_.close('}');
    }
    out_.close(']');
  }

  void put_unless_zero(std::string_view key, std::uint64_t number) {
    if (number != 0) out_.field(key).decimal(number);
  }

  void put(const block& in) {
    out_.key(8, "bid", true).decimal(in.id);
    out_.key(8, "insns").decimal(in.instructions);
    if (in.hash != 0 && takes(since::block_hashes, "block hashes")) out_.key(8, "hash").hexadecimal(in.hash);
    if (in.executions != 0) out_.key(8, "exec").decimal(in.executions);
    if (in.events != 0) out_.key(8, "events").decimal(in.events);
    put_list("calls", in.calls);
    put_list("succ", in.successors);
    if (!in.probes.empty() && takes(since::inline_trees, "pseudo-probes")) put_list("probes", in.probes);
    if (!in.flat_probes.empty() && takes_flat_probes()) put_list("pseudo_probes", in.flat_probes);
  }

  void put(const call& in) {
    out_.field("off").hexadecimal(in.offset);
    out_.field("fid").decimal(in.callee);
    put_unless_zero("disc", in.entry);
    out_.field("cnt").decimal(in.count);
    put_unless_zero("mis", in.mispredicted);
    const bool has_probe = in.probe != 0 || in.probe_node != 0 || in.is_indirect;
    if (!has_probe || !takes(since::call_probes, "the probes of calls")) return;
    put_unless_zero("pp", in.probe);
    put_unless_zero("ppn", in.probe_node);
    if (in.is_indirect) out_.field("ind").word("true");
  }

  void put(const successor& in) {
    out_.field("bid").decimal(in.block);
    out_.field("cnt").decimal(in.count);
    put_unless_zero("mis", in.mispredicted);
  }

  void put(const probe_group& in) {
    const auto put_ids = [&](std::string_view key, const std::vector<std::uint64_t>& ids) {
      out_.field(key).open('[');
      for (const std::uint64_t id : ids) out_.item().decimal(id);
      out_.close(']');
    };
    const bool has_default_ids = release_ >= since::call_probes && in.blocks.size() == 1 && in.blocks[0] == 1 &&
                                 in.calls.empty() && in.indirect_calls.empty();
    if (!has_default_ids) put_ids("blk", in.blocks);
    if (!in.calls.empty()) put_ids("call", in.calls);
    if (!in.indirect_calls.empty()) put_ids("icall", in.indirect_calls);
    if (in.nodes.size() != 1 || in.nodes[0] != 0) put_ids("ids", in.nodes);
  }

  void put(const flat_probe& in) {
    out_.field("guid").hexadecimal(in.guid);
    out_.field("id").decimal(in.id);
    out_.field("type").decimal(in.type);
  }

  void put(const std::vector<inline_node>& tree) {
    out_.key(4, "inline_tree").open('[');
    std::uint32_t previous = no_index, parent = 0;
    for (const inline_node& node : tree) {
      const std::uint32_t descriptor = number_of(descriptors_, word_pair{node.guid, node.checksum});
      out_.item().open('{');
      if (std::exchange(previous, descriptor) != descriptor) out_.field("g").decimal(descriptor);
      put_unless_zero("p", node.parent - std::exchange(parent, node.parent));
      put_unless_zero("cs", node.call_site);
      out_.close('}');
    }
    out_.close(']');
  }

  template <class Key>
  static std::uint32_t number_of(table<Key, std::uint32_t>& numbers, const Key& key) {
    const auto found = numbers.insert(key);
    if (found.is_new) found.value = static_cast<std::uint32_t>(numbers.size() - 1);
    return found.value;
  }

  void put_descriptors() {
    table<std::uint64_t, std::uint32_t> checksums;
    out_.section(0, "pseudo_probe_desc");
    out_.key(2, "gs").open('[');
    for (const auto& each : descriptors_) out_.item().hexadecimal(each.key.first);
    out_.close(']');
    out_.key(2, "gh").open('[');
    for (const auto& each : descriptors_) out_.item().decimal(number_of(checksums, each.key.second));
    out_.close(']');
    out_.key(2, "hs").open('[');
    for (const auto& each : checksums) out_.item().hexadecimal(each.key);
    out_.close(']');
  }

  yaml_writer out_;
  unsigned release_;
  table<word_pair, std::uint32_t> descriptors_;
  table<std::string_view, bool> omitted_;
};

}  // namespace profcore::inline v1::bolt::detail
