#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "profcore/detail/base/function_ref.hpp"
#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/bolt/usual_block.hpp"
#include "profcore/detail/io/read/input.hpp"
#include "profcore/detail/text/yaml_reader.hpp"

namespace profcore::inline v1::bolt::detail {

/// The schema of BOLT's YAML, from release 16 to 22.
template <class = void>
class yaml_parser {
 public:
  using function_taker = function_ref<result<void>(function&)>;

  /// Functions count against the limit on memory only if `take` keeps them.
  yaml_parser(input& in, const read_options& options, function_taker take, bool is_kept, block_spares& spares)
      : in_(in, options),
        options_(&options),
        take_(take),
        budget_(options.limits),
        is_kept_(is_kept),
        spares_(&spares) {}

  result<header> run() {
    in_.begin_document();
    in_.mapping("profile", required("header", [&] { read_header(); }),
                required("functions", [&] { in_.sequence([&] { read_function(); }); }),
                optional("pseudo_probe_desc", [&] { read_descriptors(); }));
    const bool is_closed = in_.end_document();
    for (held_function& held : held_) {
      if (resolve_inline_tree(held)) hand_over(held.content);
    }
    PROFCORE_DETAIL_TRY(taken_);
    PROFCORE_DETAIL_TRY(result<void>(in_.status()));
    if (is_llvm_layout_ && !is_closed) {
      warn(options_->on_warning,
           fail(errc::truncated, at_line(in_.line()),
                {"the closing '...' that BOLT writes is missing, so the file may have been cut here"}));
    }
    return std::move(header_);
  }

 private:
  struct held_function {
    function content;
    std::uint64_t line;
  };

  PROFCORE_DETAIL_COLD void read_header() {
    header_.has_branches = false;
    header_.dfs_order = true;
    header_.hashes = hash_function::std_hash;
    const auto read_name = [&] {
      is_llvm_layout_ = in_.is_padded();
      in_.value(header_.binary_name, "binary-name");
    };
    in_.mapping("header", required("profile-version", [&] { read_version(); }), required("binary-name", read_name),
                optional("binary-build-id", header_.build_id),
                required("profile-flags", [&] { in_.sequence([&] { read_flag(); }); }),
                optional("profile-origin", header_.origin), optional("profile-events", header_.events),
                optional("dfs-order", header_.dfs_order), optional("hash-func", [&] { read_hash_function(); }));
  }

  void read_version() {
    std::uint64_t number = 0;
    in_.value(number, "profile-version");
    if (number != 1) in_.refuse(errc::unsupported, in_.line(), {"profile-version ", number, " is not 1"});
  }

  /// Which of the words, separated by spaces, comes next.
  std::size_t read_choice(std::string_view key, const std::string_view choices) {
    const std::uint64_t line = in_.line();
    std::string word;
    in_.value(word, key);
    std::size_t index = 0;
    for (std::string_view rest = choices; !rest.empty(); ++index) {
      if (take_until(rest, ' ') == word) return index;
    }
    in_.refuse(errc::malformed, line,
               {"expected one of '", choices, "' for ", quoted{key}, ", found ", quoted{word}});
    return 0;
  }

  void read_flag() {
    bool* const flags[] = {&header_.has_branches, &header_.has_samples, &header_.has_memory_events};
    *flags[read_choice("profile-flags", "lbr sample memevent")] = true;
  }

  void read_hash_function() {
    header_.hashes = static_cast<hash_function>(read_choice("hash-func", "std-hash xxh3"));
  }

  void read_function() {
    const std::uint64_t line = in_.line();
    function out;
    in_.mapping("function", required("name", out.name), required("fid", out.id), required("hash", out.hash),
                required("exec", out.executions), optional("extern", out.external_entries),
                required("nblocks", out.block_count),
                optional("blocks",
                         [&] {
                           read_list(out.blocks, blocks_, [&](block& each) {
                             if (!take_usual_block(each)) read_block(each);
                           });
                         }),
                optional("inline_tree", [&] { read_inline_tree(out.inline_tree); }), optional("guid", out.guid),
                optional("pseudo_probe_desc_hash", out.checksum), optional("rewritable", out.is_rewritable));
    spend(sizeof(function) + out.name.size());
    if (const block* twice = sort_blocks(out.blocks)) {
      in_.refuse(errc::malformed, line, {quoted{out.name}, " lists block ", twice->id, " twice"});
    }
    // An inline tree refers to descriptors at the end of the file, so it waits, and what follows it too.
    if (out.inline_tree.empty() && held_.empty()) return hand_over(out);
    held_.push_back({std::move(out), line});
  }

  void hand_over(function& done) {
    if (!in_.status()) return;
    taken_ = take_(done);
    if (!is_kept_) budget_ = memory_budget(options_->limits);
    if (!taken_) in_.refuse(errc::io, in_.line(), {});
  }

  PROFCORE_DETAIL_ALWAYS_INLINE void spend(std::size_t bytes) {
    if (!budget_.spend(bytes)) [[unlikely]]
      refuse_size();
  }

  PROFCORE_DETAIL_COLD void refuse_size() {
    in_.refuse(errc::limit_exceeded, in_.line(), {budget_.error({}).message()});
  }

  template <class T>
  T& append(std::vector<T>& list) {
    spend(sizeof(T));
    return list.emplace_back();
  }

  /// Gathers a list in `scratch`, so that `out` is allocated once and at its size.
  template <class T, class ReadItem>
  void read_list(std::vector<T>& out, std::vector<T>& scratch, ReadItem read_item) {
    scratch.clear();
    in_.sequence([&] { read_item(append(scratch)); });
    out.reserve(scratch.size());
    for (T& item : scratch) out.push_back(std::move(item));
  }

  bool take_usual_block(block& out) {
    if (patience_ == 0) return false;
    usual_block_scanner<> scanner(in_.lines_from(usual_block_scanner<>::column));
    memory_budget budget = budget_;
    if (scanner.take_block(out, *spares_) &&
        budget.spend(out.calls.size() * sizeof(call) + out.successors.size() * sizeof(successor)) &&
        in_.pass(scanner.position(), scanner.line_breaks())) {
      budget_ = budget;
      ++patience_;
      return true;
    }
    out = {};
    --patience_;
    return false;
  }

  PROFCORE_DETAIL_NOINLINE void read_block(block& out) {
    in_.mapping(
        "block", required("bid", out.id), required("insns", out.instructions), optional("hash", out.hash),
        optional("exec", out.executions), optional("events", out.events),
        optional("calls", [&] { read_list(out.calls, calls_, [&](call& each) { read_call(each); }); }),
        optional("succ", [&] { read_list(out.successors, edges_, [&](successor& each) { read_edge(each); }); }),
        optional("probes", [&] { in_.sequence([&] { read_probe_group(append(out.probes)); }); }),
        optional("pseudo_probes", [&] { in_.sequence([&] { read_flat_probe(append(out.flat_probes)); }); }));
  }

  void read_call(call& out) {
    in_.mapping("call", required("off", out.offset), required("fid", out.callee), required("cnt", out.count),
                optional("disc", out.entry), optional("mis", out.mispredicted), optional("pp", out.probe),
                optional("ppn", out.probe_node), optional("ind", out.is_indirect));
  }

  void read_edge(successor& out) {
    in_.mapping("successor", required("bid", out.block), required("cnt", out.count),
                optional("mis", out.mispredicted));
  }

  void read_numbers(std::vector<std::uint64_t>& out, std::string_view key) {
    in_.sequence([&] { in_.value(append(out), key); });
  }

  void read_probe_group(probe_group& out) {
    std::uint64_t node = 0;
    bool has_ids = false;
    const auto ids = [&](std::vector<std::uint64_t>& list, std::string_view key) {
      return [&, key] {
        has_ids = true;
        read_numbers(list, key);
      };
    };
    const auto read_mask = [&] {
      has_ids = true;
      std::uint64_t mask = 0;
      for (in_.value(mask, "blx"); mask != 0; mask &= mask - 1) {
        append(out.blocks) = static_cast<std::uint64_t>(std::countr_zero(mask)) + 1;
      }
    };
    in_.mapping("probe", optional("blx", read_mask), optional("blk", ids(out.blocks, "blk")),
                optional("call", ids(out.calls, "call")), optional("icall", ids(out.indirect_calls, "icall")),
                optional("id", node), optional("ids", [&] { read_numbers(out.nodes, "ids"); }));
    if (!has_ids) append(out.blocks) = 1;
    if (out.nodes.empty()) append(out.nodes) = node;
  }

  void read_flat_probe(flat_probe& out) {
    in_.mapping("probe", required("guid", out.guid), required("id", out.id), required("type", out.type));
  }

  /// Leaves each descriptor's index in `guid`.
  void read_inline_tree(std::vector<inline_node>& out) {
    std::uint32_t descriptor = 0, parent = 0;
    in_.sequence([&] {
      std::uint32_t step = 0, call_site = 0;
      in_.mapping("inline node", optional("g", descriptor), optional("p", step), optional("cs", call_site));
      append(out) = {descriptor, 0, parent += step, call_site};
    });
  }

  void read_descriptors() {
    in_.mapping("probe descriptor table", required("gs", [&] { read_numbers(guids_, "gs"); }),
                required("gh", [&] { read_numbers(checksum_of_, "gh"); }),
                required("hs", [&] { read_numbers(checksums_, "hs"); }));
  }

  bool resolve_inline_tree(held_function& held) {
    for (inline_node& node : held.content.inline_tree) {
      const std::size_t index = to_size(node.guid);
      if (index >= guids_.size() || index >= checksum_of_.size() || checksum_of_[index] >= checksums_.size()) {
        in_.refuse(guids_.empty() ? errc::truncated : errc::malformed, held.line,
                   {"the inline tree of ", quoted{held.content.name}, " uses descriptor ", index,
                    ", which pseudo_probe_desc lacks"});
        return false;
      }
      node.guid = guids_[index];
      node.checksum = checksums_[to_size(checksum_of_[index])];
    }
    return true;
  }

  yaml_reader<input> in_;
  const read_options* options_;
  function_taker take_;
  memory_budget budget_;
  bool is_kept_;
  block_spares* spares_;
  std::int64_t patience_ = 32;  // Blocks that were usual, less those that were not.
  result<void> taken_;
  header header_;
  std::vector<held_function> held_;
  std::vector<std::uint64_t> guids_, checksum_of_, checksums_;
  std::vector<block> blocks_;
  std::vector<call> calls_;
  std::vector<successor> edges_;
  bool is_llvm_layout_ = false;
};

}  // namespace profcore::inline v1::bolt::detail
