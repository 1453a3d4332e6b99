#pragma once

// Which binary wrote a raw profile. Build ids say so; without them, the names and records that it copied do.

#include <cstdint>
#include <string>
#include <vector>

#include "profcore/detail/base/hash.hpp"
#include "profcore/detail/coverage/catalog.hpp"
#include "profcore/detail/instr/raw_module.hpp"
#include "profcore/detail/instr/sections.hpp"
#include "profcore/detail/io/system.hpp"
#include "profcore/detail/object/object_file.hpp"
#include "profcore/instr/correlation.hpp"

namespace profcore::inline v1::coverage::detail {

/// A record starts with two hashes, which relocation leaves alone. PE has zeros around both sections.
template <class = void>
std::uint64_t layout_fingerprint(std::string_view names, byte_span records, std::size_t record_size) {
  while (names.starts_with('\0')) names.remove_prefix(1);
  while (names.ends_with('\0')) names.remove_suffix(1);
  constexpr std::uint64_t seed = 0x243f6a8885a308d3;
  std::uint64_t print = hash_text(seed, names);
  for (std::size_t at = 0; records.size() - at >= record_size; at += record_size) {
    const auto name = profcore::detail::load<std::uint64_t>(&records[at]);
    if (name != 0) print += hash_words(seed, name, profcore::detail::load<std::uint64_t>(&records[at + 8]));
  }
  return print;
}

struct run_identity {
  bool is_raw = false;
  bool is_single_byte = false;
  std::vector<std::string> build_ids;
  std::vector<std::uint64_t> fingerprints;  // Of the modules that have no id.

  std::string key() const {
    std::string text = is_single_byte ? "1" : "8";
    for (const std::string& id : build_ids) text += concat({" ", hex_string(id)});
    for (const std::uint64_t print : fingerprints) text += concat({" ", hex{print}});
    return text;
  }
};

/// As much as can be told. Faults in the file are left for its reader to report.
template <class = void>
run_identity identify_run(byte_span bytes, bool wants_fingerprints) {
  run_identity run;
  cursor in(bytes, instr::detail::raw_byte_order(bytes));
  do {
    const auto module = instr::detail::read_raw_module(in);
    const std::size_t ids_before = run.build_ids.size();
    if (!module || !instr::detail::read_binary_ids(module->binary_id_section, run.build_ids)) break;
    run.is_raw = true;
    run.is_single_byte = module->kind.single_byte;
    if (wants_fingerprints && run.build_ids.size() == ids_before) {
      run.fingerprints.push_back(layout_fingerprint(as_text(module->name_section.rest()),
                                                    module->record_section.rest(), module->format.size));
    }
  } while (instr::detail::skip_to_next_module(in));
  return run;
}

/// Tells which binaries a run is of.
template <class = void>
class run_owners {
 public:
  run_owners(const catalog<>& found, const limits& bounds) : found_(found), bounds_(bounds) {}

  std::vector<std::uint32_t> of(const run_identity& run) {
    if (!run.fingerprints.empty() && fingerprints_.empty()) take_fingerprints();
    const auto holds = [](const auto& list, const auto& item) {
      return std::find(list.begin(), list.end(), item) != list.end();
    };
    std::vector<std::uint32_t> owners;
    for (std::uint32_t i = 0; i < found_.binaries.size(); ++i) {
      bool is_owner = holds(run.build_ids, found_.binaries[i].build_id);
      for (const std::uint64_t print : run.fingerprints) is_owner = is_owner || holds(fingerprints_[i], print);
      if (is_owner) owners.push_back(i);
    }
    return owners;
  }

 private:
  /// A binary does not say how large its records are, so it has a fingerprint for each size in use.
  void take_fingerprints() {
    fingerprints_.resize(found_.binaries.size());
    for (std::size_t i = 0; i < fingerprints_.size(); ++i) {
      const mapped_binary& binary = found_.binaries[i];
      if (!binary.is_linked || !os::status(binary.input->path).is_regular) continue;
      const result<mapped_file> file = mapped_file::open(binary.input->path, bounds_);
      if (!file) continue;
      // It has been read once without a fault.
      static_cast<void>(visit_objects(file->bytes(), binary.input->path,
                                      {.limits = bounds_, .architecture = binary.input->architecture},
                                      [&](const object_file& object) { return add(object, fingerprints_[i]); }));
    }
  }

  result<void> add(const object_file& object, std::vector<std::uint64_t>& prints) const {
    const object_section* const names = object.find(profile_section::names);
    const object_section* const records = object.find(profile_section::records);
    if (names == nullptr || records == nullptr) return {};
    byte_buffer first, second;
    const result<byte_span> name_bytes = section_contents(object, *names, first, bounds_);
    const result<byte_span> record_bytes = section_contents(object, *records, second, bounds_);
    for (std::size_t size = 40; name_bytes && record_bytes && size <= 72; size += 8) {
      if (record_bytes->size() % size == 0)
        prints.push_back(layout_fingerprint(as_text(*name_bytes), *record_bytes, size));
    }
    return {};
  }

  const catalog<>& found_;
  const limits& bounds_;
  std::vector<std::vector<std::uint64_t>> fingerprints_;
};

/// The descriptions that correlated raw profiles need. Binaries that were not built so are passed over.
template <class = void>
std::vector<instr::executable> executables_of(const catalog<>& found, const load_options& options) {
  std::vector<instr::executable> executables;
  for (const mapped_binary& binary : found.binaries) {
    if (!binary.is_linked) continue;
    result<instr::executable> each =
        instr::load_executable(binary.input->path, {options.limits, options.on_warning});
    if (each) executables.push_back(*std::move(each));
  }
  return executables;
}

}  // namespace profcore::inline v1::coverage::detail
