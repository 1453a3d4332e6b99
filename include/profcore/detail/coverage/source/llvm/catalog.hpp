#pragma once

// The index of the LLVM source: every distinct function of the binaries, with its mapping still encoded.

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/detail/coverage/project.hpp"
#include "profcore/detail/coverage/source/llvm/shape_decoder.hpp"

namespace profcore::inline v1::coverage::detail {

/// One distinct mapping, however many functions and binaries have it.
struct stored_mapping {
  static constexpr std::uint32_t largest_size = (1U << 25) - 1;

  /// The number of its files, their indices in the project, and then the rest of the mapping as the compiler wrote
  /// it.
  const char* start = nullptr;
  source_range range;
  std::uint32_t main_file = 0;
  std::uint32_t counters = 0;
  std::uint32_t first_instance = no_index;  // A candidate.
  std::uint32_t size : 25 = 0;
  bool subtracts : 1 = false, is_all_zero : 1 = false, has_code : 1 = false;
  bool has_branches : 1 = false, has_decisions : 1 = false, has_broken_decisions : 1 = false;
  bool has_negative_counts : 1 = false;

  std::string_view bytes() const noexcept { return {start, size}; }
  /// Gives the file of each view, and returns the rest.
  cursor read_files(std::vector<std::uint32_t>& files) const {
    cursor in(as_bytes(bytes()));
    files.resize(to_size(in.uleb("files")));
    for (std::uint32_t& file : files) file = static_cast<std::uint32_t>(in.uleb("files"));
    return in;
  }
  /// The first view is the main one, except for a function that a macro defines.
  std::uint32_t first_file() const noexcept {
    cursor in(as_bytes(bytes()));
    in.uleb("files");
    return static_cast<std::uint32_t>(in.uleb("files"));
  }
};

/// One distinct record of a function, however many binaries hold it. Those that are reported become instances.
struct candidate {
  std::uint64_t hash = 0;
  std::uint32_t order = 0;                 // Among all records that were read.
  std::uint32_t first_counter = no_index;  // None while all are 0.
  std::uint32_t name = 0;
  std::uint32_t mapping = 0;
  std::uint32_t next = no_index;  // Of the same name; once it is an instance, of the same mapping.
  std::uint32_t binary = 0;       // The first that holds it.
  std::uint32_t bitmap = 0;
  /// Compilers describe a function that a unit does not use with hash 0 and no counters.
  bool is_placeholder = false;
  bool is_in_several = false;  // Binaries.
  /// What the profiles have shown. Threads that read the members above may run while these are set.
  struct {
    bool is_matched : 1 = false;
    bool is_ambiguous : 1 = false, is_pooled : 1 = false;  // Another candidate got the same counts.
    bool stands_in : 1 = false, has_stand_in : 1 = false;  // Of two bodies of one text, only the first got them.
  } seen = {};

  bool has_counters() const noexcept { return first_counter != no_index; }
};

struct function_name {
  std::uint64_t hash = 0;
  std::string_view text;
  std::uint32_t first = no_index;   // Candidate.
  bool is_bare_symbol : 1 = false;  // No path comes before it, which spares a look at its text.
  bool is_in_profile : 1 = false;
  bool has_unmapped_hash : 1 = false;  // A profile has a record of it that fits no candidate.
  bool has_lost_body : 1 = false;      // That record ran, and is from one of the binaries.
  bool has_too_few_counters : 1 = false;
  bool is_unread : 1 = false;  // A binary has its text, which nobody asked for.

  bool is_known() const noexcept { return !text.empty() || is_unread; }
};

/// An object that has a mapping. Its index is also that of its entry in the account.
struct mapped_binary {
  std::string name;
  std::string build_id;
  std::uint32_t input = 0;
  bool is_linked = false;
  std::vector<std::uint32_t> candidates;
  bool may_have_run = false;  // A profile is its own, or its twin's.
  bool has_run = false;       // A profile is surely its own.
};

/// The functions of all binaries, and the counters that the profiles have given them.
template <class = void>
struct catalog {
  std::vector<binary_input> inputs;
  std::vector<mapped_binary> binaries;
  large_vector<stored_mapping> mappings;
  large_vector<function_name> names;
  large_vector<candidate> candidates;
  std::vector<std::uint64_t> counters;
  std::vector<std::vector<std::uint8_t>> bitmaps = {{}};
  std::vector<std::vector<std::uint32_t>> mappings_by_file;  // Those of instances, under the file of each view.
  arena text;
  std::vector<const decoded_mapping*> decoded;  // For each mapping, or for none.
  /// For the decoded mappings that several files need, the counts of all their instances together. Else empty.
  std::vector<count_span> totals;
  code_store store;
  std::size_t unnamed = 0;
  /// Some name and hash have more than one mapping, so a profile's record could be for either.
  bool is_contested = false;

  /// The dynamic symbols of binaries that link a library that was not found. They are spelled backwards, since
  /// linkers store a name that ends another only once.
  std::set<std::string> loose_symbols;

  bool may_be_in_missing_library(std::string_view name) const {
    if (loose_symbols.empty() || name.empty() || name == "main") return false;
    const std::string backwards(name.rbegin(), name.rend());
    const auto next = loose_symbols.lower_bound(backwards);
    return next != loose_symbols.end() && next->starts_with(backwards);
  }

  /// Once all profiles and names have been read, nothing is looked up by hash.
  void forget_hashes() { index_ = {}; }

  void forget_decoded() {
    decoded = {};
    store = {};
  }

  /// An order that depends on nothing but content.
  bool comes_first(const project<>& all, const candidate& a, const candidate& b) const {
    const word_pair first{names[a.name].hash, a.hash}, second{names[b.name].hash, b.hash};
    if (first != second) return first < second;
    const auto content_of = [&](const candidate& each) {
      std::vector<std::uint32_t> files;
      const std::string_view rest = as_text(mappings[each.mapping].read_files(files).rest());
      std::string content;
      for (const std::uint32_t file : files) content.append(all.files[file].path).push_back('\0');
      return content.append(rest);
    };
    return content_of(a) < content_of(b);
  }

  std::uint32_t find(std::uint64_t hash) const {
    return index_.find(hash_key(index_.seed(), hash), [&](std::uint32_t i) { return names[i].hash == hash; });
  }

  /// A lookup waits for memory twice. These ask for it ahead, the second once the first has had time.
  PROFCORE_DETAIL_ALWAYS_INLINE void expect(std::uint64_t hash) const noexcept {
    index_.expect(hash_key(index_.seed(), hash));
  }
  PROFCORE_DETAIL_ALWAYS_INLINE void expect_name(std::uint64_t hash) const noexcept {
    const std::uint32_t likely = index_.find(hash_key(index_.seed(), hash), [](std::uint32_t) { return true; });
    if (likely != no_index) prefetch(&names[likely], sizeof(function_name));
  }

  std::uint32_t find_or_add(std::uint64_t hash) {
    if (const std::uint32_t found = find(hash); found != no_index) return found;
    index_.insert(hash_key(index_.seed(), hash), static_cast<std::uint32_t>(names.size()));
    names.emplace_back().hash = hash;
    ++unnamed;
    return static_cast<std::uint32_t>(names.size() - 1);
  }

  /// `spelling` must last.
  void give_name(function_name& name, std::string_view spelling) noexcept {
    if (!name.text.empty() || spelling.empty()) return;
    name.text = spelling;
    name.is_bare_symbol = spelling.starts_with("_Z");
    --unnamed;
  }

  void reserve(std::size_t functions) {
    index_.reserve(functions);
    names.reserve(functions);
    candidates.reserve(functions);
    mappings.reserve(functions);
  }

 private:
  hash_index index_;
};

inline void add_bitmap(std::vector<std::uint8_t>& sum, bitmap_span bits) {
  if (sum.size() < bits.size()) sum.resize(bits.size());
  for (std::size_t i = 0; i < bits.size(); ++i) sum[i] |= bits[i];
}

/// Gives the decoded form of the catalog's mappings, which have been checked.
template <class = void>
class mapping_decoder {
 public:
  mapping_decoder(const catalog<>& found, const limits& bounds) noexcept : found_(found), decoder_(bounds) {}

  /// Valid until the next call.
  decoded_mapping view(std::uint32_t index) {
    if (index < found_.decoded.size()) return *found_.decoded[index];
    const cursor rest = found_.mappings[index].read_files(files_);
    static_cast<void>(decoder_.decode(rest, files_));
    return decoder_.current();
  }

  const decoded_mapping& keep(std::uint32_t index, code_store& store) {
    if (index < found_.decoded.size()) return *found_.decoded[index];
    view(index);
    return *decoder_.keep(store);
  }

 private:
  const catalog<>& found_;
  shape_decoder<> decoder_;
  std::vector<std::uint32_t> files_;
};

}  // namespace profcore::inline v1::coverage::detail
