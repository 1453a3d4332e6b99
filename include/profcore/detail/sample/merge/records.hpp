#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "profcore/core/result.hpp"
#include "profcore/detail/base/local_name.hpp"
#include "profcore/detail/base/memory_budget.hpp"
#include "profcore/detail/base/table.hpp"
#include "profcore/detail/sample/model.hpp"
#include "profcore/detail/sample/name_store.hpp"
#include "profcore/detail/sample/text/callee_guesses.hpp"

// Every reader turns its input into one flat list of records. That allocates nothing for a line, and lets a
// merger see that an input is sound before it adds any of it.
namespace profcore::inline v1::sample::detail {

/// Gives each distinct name, and each distinct checksum, a small id. The empty name and checksum 0 have id 0.
template <class = void>
class dictionary {
 public:
  dictionary() {
    intern(name_key{});
    intern_checksum(0);
  }

  std::uint32_t intern(name_key key) { return intern(key.hash(index_.seed()), key); }

  /// The id here of each name of `other`. A lookup reads three places in turn, and each is asked for in time.
  std::vector<std::uint32_t> intern_all(const dictionary& other) {
    std::vector<std::uint64_t> hashes(other.size());
    for (std::uint32_t i = 0; i < other.size(); ++i) hashes[i] = name_key::of(other[i]).hash(index_.seed());
    const auto likely = [&](std::size_t i) { return i < hashes.size() ? index_.guess(hashes[i]) : no_index; };
    std::vector<std::uint32_t> ids(other.size());
    for (std::uint32_t i = 0; i < other.size(); ++i) {
      if (i + 24 < other.size()) index_.expect(hashes[i + 24]);
      if (const std::uint32_t id = likely(i + 16); id != no_index) prefetch(&names_[id]);
      if (const std::uint32_t id = likely(i + 8); id != no_index) prefetch(names_[id].text().data());
      ids[i] = intern(hashes[i], name_key::of(other[i]));
    }
    return ids;
  }

  /// The id, or `no_index`.
  std::uint32_t find(name_key key) const { return lookup(key.hash(index_.seed()), key); }
  const function_name& operator[](std::uint32_t id) const noexcept { return names_[id]; }
  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(names_.size()); }

  std::uint32_t intern_checksum(std::uint64_t checksum) {
    const auto slot = checksums_.insert(checksum);
    if (slot.is_new) slot.value = static_cast<std::uint32_t>(checksums_.size() - 1);
    return slot.value;
  }
  std::uint64_t checksum(std::uint32_t id) const noexcept { return checksums_.begin()[id].key; }

 private:
  std::uint32_t intern(std::uint64_t hash, name_key key) {
    const std::uint32_t found = lookup(hash, key);
    if (found != no_index) [[likely]]
      return found;
    names_.push_back(key.md5 != 0 ? function_name::from_hash(key.md5) : texts_.make(key.text));
    index_.insert(hash, size() - 1);
    return size() - 1;
  }

  std::uint32_t lookup(std::uint64_t hash, name_key key) const {
    return index_.find(hash, [&](std::uint32_t id) { return name_key::of(names_[id]) == key; });
  }

  name_store texts_;
  std::vector<function_name> names_;
  hash_index index_;
  table<std::uint64_t, std::uint32_t> checksums_;
};

/// A context is a chain of frames above a function. A target belongs to a line, and all else to a function.
enum class record_kind : std::uint32_t { frame, function, head, attributes, line, target, vtable };

/// One count of a profile. All its other members together say what is counted.
struct record {
  std::uint32_t parent = no_index;  ///< An earlier record of the same list.
  record_kind kind = record_kind::frame;
  std::uint32_t name = 0;
  std::uint32_t checksum = 0;
  line_location at = {};
  std::uint64_t count = 0;

  /// Whether this counts what `other` would if its parent were `new_parent`.
  PROFCORE_DETAIL_ALWAYS_INLINE bool counts_same(const record& other, std::uint32_t new_parent) const noexcept {
    return parent == new_parent && kind == other.kind && name == other.name && checksum == other.checksum &&
           at.offset == other.at.offset && at.discriminator == other.at.discriminator;
  }
  std::uint64_t hash(std::uint64_t seed) const noexcept {
    const std::uint64_t owner =
        hash_words(seed, std::uint64_t{parent} << 32 | static_cast<std::uint32_t>(kind), checksum);
    return hash_words(owner, name, location_word(at));
  }
};

PROFCORE_DETAIL_COLD inline diagnostic too_many_records(location where) {
  return fail(errc::limit_exceeded, where, {"the profile holds more than 2^31 counts"});
}

/// The memory of a record, and of what it becomes in the model.
constexpr std::size_t cost_of(record_kind kind) noexcept {
  constexpr std::size_t while_reading = sizeof(record) + 16;
  if (kind == record_kind::function) return while_reading + sizeof(function);
  return while_reading + (kind == record_kind::head || kind == record_kind::attributes ? 0 : sizeof(body_line));
}

/// The `function_source::timestamp` of names, by their ids. Only profiles that have sources have any, and their
/// records name each function that has a file as `FILE;NAME`.
struct timestamp_table {
  table<std::uint32_t, std::uint64_t> of_name;

  void add(std::uint32_t name, std::uint64_t timestamp) { keep_earlier(of_name[name], timestamp); }

  /// 0 stands for none.
  static void keep_earlier(std::uint64_t& kept, std::uint64_t other) noexcept {
    if (other != 0 && (kept == 0 || other < kept)) kept = other;
  }
};

/// What a reader makes of one input.
template <class = void>
struct record_list {
  dictionary<> names;
  callee_guesses<> guesses;
  std::vector<record> records;
  std::vector<std::string> symbols;
  std::vector<std::uint64_t> hashed_symbols;
  timestamp_table timestamps;
  profile_kind kind;
  std::uint64_t functions = 0;
  std::uint64_t name_bytes = 0;  ///< What has been spent on `names`.
  /// May take the records away between two functions, so that they never leave the cache.
  std::function<void()> drain;

  /// Forgets the last input, but not the names.
  void begin_input(const limits& bounds) noexcept {
    symbols.clear();
    hashed_symbols.clear();
    timestamps = {};
    kind = {};
    functions = 0;
    lasting_ = memory_budget(bounds);
    forget_records();
  }

  void forget_records() noexcept {
    records.clear();
    budget_ = lasting_;
  }

  void end_function() const {
    if (records.size() >= 4096 && drain) drain();
  }

  /// The memory that the input has taken so far.
  std::uint64_t spent() const noexcept { return budget_.spent(); }

  /// Counts memory that outlasts the records.
  void spend(std::uint64_t bytes) noexcept {
    lasting_.spend(bytes);
    budget_.spend(bytes);
  }

  std::uint32_t intern(name_key key) {
    constexpr std::size_t overhead = sizeof(function_name) + 64;
    const std::uint32_t known = names.size(), id = names.intern(key);
    if (id != known) return id;
    spend(overhead + key.text.size());
    name_bytes += overhead + key.text.size();
    return id;
  }

  std::uint32_t intern(std::string_view spelling) {
    const std::uint64_t md5 = spelled_hash(spelling);
    return intern(md5 != 0 ? name_key{{}, md5} : name_key{spelling});
  }

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(records.size()); }
  /// Readers ask between lines, which leaves indices room for the longest line.
  bool is_full() noexcept { return records.size() >> 31 != 0 || !budget_.spend(0); }

  PROFCORE_DETAIL_COLD diagnostic full_error(location where) const {
    return records.size() >> 31 != 0 ? too_many_records(where) : budget_.error(where);
  }

  std::uint32_t add(record_kind what, std::uint32_t parent, std::uint64_t count, line_location at = {},
                    std::uint32_t name = 0) {
    budget_.spend(cost_of(what));
    records.emplace_back() = {parent, what, name, 0, at, count};
    return size() - 1;
  }

  void add(const profile& samples) {
    kind = samples.kind;
    symbols = samples.symbols;
    hashed_symbols = samples.hashed_symbols;
    functions = samples.functions.size();
    with_files_.clear();
    for (const function_source& each : samples.sources) {
      const bool is_plain = !each.name.is_hashed() && local_name::split(each.name.text()).file.empty();
      const std::uint32_t plain = names.intern(name_key::of(each.name));
      with_files_[plain] = is_plain ? names.intern({local_name{each.file, each.name.text()}.joined()}) : plain;
      timestamps.add(with_files_[plain], each.timestamp);
    }
    for (const function& each : samples.functions) {
      std::uint32_t caller = no_index;
      for (const frame& step : each.context) caller = add(record_kind::frame, caller, 0, step.at, id_of(step.name));
      kind.context_sensitive |= caller != no_index;
      add(record_kind::head, add_function(each, caller, {}), each.head);
    }
  }

  void set_checksum(std::uint32_t owner, std::uint64_t checksum) {
    records[owner].checksum = names.intern_checksum(checksum);
    kind.probe_based |= checksum != 0;
  }

  void set_attributes(std::uint32_t owner, std::uint32_t attributes) {
    if (attributes != 0) add(record_kind::attributes, owner, attributes);
    kind.preinlined |= (attributes & attribute::should_be_inlined) != 0;
  }

 private:
  std::uint32_t id_of(const function_name& name) {
    const std::uint32_t id = names.intern(name_key::of(name));
    const std::uint32_t* const with_file = with_files_.empty() ? nullptr : with_files_.find(id);
    return with_file != nullptr ? *with_file : id;
  }

  std::uint32_t add_function(const function& samples, std::uint32_t parent, line_location at) {
    const std::uint32_t self = add(record_kind::function, parent, samples.total, at, id_of(samples.name));
    set_checksum(self, samples.checksum);
    set_attributes(self, samples.attributes);
    for (const body_line& line : samples.body) {
      const std::uint32_t owner = add(record_kind::line, self, line.count, line.at);
      for (const call_target& target : line.targets)
        add(record_kind::target, owner, target.count, {}, id_of(target.name));
    }
    for (const vtable_count& each : samples.vtables)
      add(record_kind::vtable, self, each.count, each.at, id_of(each.name));
    for (const function& inlinee : samples.inlinees) add_function(inlinee, self, inlinee.at);
    return self;
  }

  table<std::uint32_t, std::uint32_t> with_files_;  // From `NAME` to `FILE;NAME`, in the profile being added.
  memory_budget lasting_{limits{}}, budget_{limits{}};
};

PROFCORE_DETAIL_COLD inline diagnostic too_deep(location where, std::uint32_t limit) {
  return fail(errc::limit_exceeded, where,
              {"inlinees or contexts nest deeper than the limit of ", limit, " (max_nesting)"});
}

}  // namespace profcore::inline v1::sample::detail
