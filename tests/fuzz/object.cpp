#include "profcore/detail/object/linked_libraries.hpp"
#include "support/fuzz.hpp"

namespace object_fuzz {

using namespace profcore;
using namespace profcore::detail;

bool lies_in(std::string_view part, std::string_view whole) {
  return part.empty() || (part.data() >= whole.data() && part.data() + part.size() <= whole.data() + whole.size());
}

FUZZ_TARGET(containers, "coverage/containers", "") {
  const object_options options{
      .limits = {.max_inflated_bytes = 1 << 22}, .architecture = "arm64", .opens_thin_members = false};
  const result<void> outcome = visit_objects(as_bytes(input), "input", options, [&](const object_file& object) {
    support::require(lies_in(object.build_id, input), "the build id lies in the input");
    for (const std::string& name : libraries_of(object).names)
      support::require(input.find(name) != std::string_view::npos, "a library's name is from the input");
    byte_buffer scratch;
    for (const object_section& section : object.sections) {
      support::require(lies_in(section.name, input), "a section's name lies in the input");
      const result<byte_span> bytes = section_contents(object, section, scratch, options.limits);
      if (!bytes) return result<void>(bytes.error());
      support::require(section.is_compressed || (lies_in(as_text(*bytes), input) && bytes->size() <= section.size),
                       "a section lies in the input");
    }
    return result<void>{};
  });
  if (outcome) return;
  support::require_place(outcome.error());
  support::require(outcome.error().file().starts_with("input"), "an error names its file");
}

}  // namespace object_fuzz
