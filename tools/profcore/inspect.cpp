// The verbs `show` and `overlap`.
#include "family.hpp"
#include "profcore/common.hpp"
#include "verb.hpp"

namespace cli {
namespace {

constexpr flag inspect_flags[] = {
    {flag::output, "output|o", "FILE", "where to write (default: standard output)"},
    {flag::toggle, "json", "", "print JSON"},
    {flag::toggle, "instr"},
    {flag::toggle, "sample"},
    {flag::toggle, "bolt"},
};

const family& family_to_inspect(profcore::file_stream& in, const arguments& args) {
  const family* const requested = requested_family(args);
  return requested != nullptr ? *requested : family_for(family_of(check(profcore::detect_format(in))), in.name());
}

void run_show(const arguments& args) {
  if (args.operands().empty() && (args.given("debug-info") || args.given("binary-file"))) {
    printer out(args.text("output", "-"));
    show_executable(args, out);
    return out.commit();
  }
  if (args.operands().size() != 1) fail("show takes one profile; see 'profcore show --help'");
  profcore::file_stream in = open_input(args.operands()[0]);
  const family& found = family_to_inspect(in, args);
  const show_part& part = found.show;
  args.allow_only({inspect_flags, part.flags}, found.subject);
  printer out(args.text("output", "-"));
  part.run(in, args, out);
  out.commit();
}

void run_overlap(const arguments& args) {
  if (args.operands().size() != 2) fail("overlap takes two profiles; see 'profcore overlap --help'");
  profcore::file_stream base = open_input(args.operands()[0]);
  profcore::file_stream test = open_input(args.operands()[1]);
  const family& found = family_to_inspect(base, args);
  const overlap_part& part = found.overlap;
  args.allow_only({inspect_flags, part.flags}, found.subject);
  printer out(args.text("output", "-"));
  part.run(base, test, args, out);
  out.commit();
}

}  // namespace

verb show_verb() {
  return {"show",
          "PROFILE",
          "Prints a profile's summary or its functions.",
          "profcore show --all-functions --counts merged.profdata",
          flags_with_families(inspect_flags, &family::show),
          run_show};
}

verb overlap_verb() {
  return {"overlap",
          "BASE TEST",
          "Measures how alike two profiles are.",
          "profcore overlap training.profdata production.profdata",
          flags_with_families(inspect_flags, &family::overlap),
          run_overlap};
}

}  // namespace cli
