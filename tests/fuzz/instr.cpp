#include "profcore/instr.hpp"
#include "support/fuzz.hpp"

namespace instr_fuzz {
using namespace profcore;

inline std::string written(const instr::profile& data, file_format format) {
  memory_sink out;
  const result<void> outcome =
      instr::write(data, out, {.format = format, .indexed_version = 14, .keep_vtable_names = true});
  support::require(outcome || format == file_format::instr_text, "only text may refuse a name");
  return outcome ? out.text() : std::string();
}

inline void exercise(std::string_view input) {
  const instr::read_options options{.limits = {.max_buffered_bytes = 1 << 22, .max_inflated_bytes = 1 << 24}};
  const result<instr::profile> data = instr::read(memory_stream(input), options);
  const result<instr::record_list> stored = instr::read_as_stored(memory_stream(input), options);
  support::require(bool(data) == bool(stored), "the merger and the scanner accept the same inputs");
  if (!data) return support::require_place(data.error());

  const std::string indexed = written(*data, file_format::instr_indexed);
  const result<instr::profile> again = instr::read(memory_stream(indexed));
  support::require_ok(again);
  support::require(written(*again, file_format::instr_indexed) == indexed,
                   "an indexed profile survives a round trip");

  const result<instr::profile> from_text = instr::read(memory_stream(written(*data, file_format::instr_text)));
  support::require_ok(from_text);
  support::require(from_text->records().empty() || from_text->records().size() == data->records().size(),
                   "text keeps every record");

  // The second addition takes the path for a known binary, and a lookup the path through the hash table.
  instr::merger twice;
  for (const std::uint64_t weight : {1U, 3U}) support::require_ok(twice.add(memory_stream(input), weight));
  support::require_ok(twice.finish());
  result<instr::indexed_reader> reader = instr::indexed_reader::open(as_bytes(input));
  for (const instr::record& each : reader ? data->records() : std::span<const instr::record>()) {
    if (const auto found = reader->find(each.name, each.hash))
      support::require(found->hash == each.hash, "a lookup finds its hash");
  }
}

}  // namespace instr_fuzz

FUZZ_TARGET(instr_raw, "instr/cases", ".profraw") { instr_fuzz::exercise(input); }
FUZZ_TARGET(instr_indexed, "instr/cases", ".profdata") { instr_fuzz::exercise(input); }
FUZZ_TARGET(instr_text, "instr/cases", ".proftext") { instr_fuzz::exercise(input); }
