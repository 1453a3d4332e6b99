#include "bolt/support.hpp"

namespace bolt_test {
namespace {

TEST_CASE("the readers and writers of one format agree with those of both") {
  const std::string fdata = fixture_text("small/branches.fdata"), yaml = fixture_text("machine-old.yaml");
  const bolt::profile records = must(bolt::read_as_fdata(support::chopped_stream(fdata)));
  const bolt::profile functions = must(bolt::read_as_yaml(support::chopped_stream(yaml)));
  profcore::memory_sink out;
  must(bolt::write_as_fdata(records, out));
  must(bolt::write_as_yaml(functions, out));
  CHECK(out.text() == text_of(must(parse(fdata))) + text_of(must(parse(yaml))));
  CHECK(must_fail(bolt::write_as_yaml(records, out)).code() == errc::needs_binary);
  support::check_mentions(must_fail(bolt::read_as_yaml(profcore::memory_stream(fdata))), "found bolt-fdata");

  std::vector<std::string> names;
  must(bolt::scan_as_fdata(support::chopped_stream(fdata),
                           [&](const bolt::record_view& each) { names.emplace_back(each.from.symbol); }));
  REQUIRE(names.size() == 6);
  CHECK(names[3] == "operator new\\");
  std::vector<bolt::function> scanned;
  must(bolt::scan_as_yaml(profcore::memory_stream(yaml),
                          [&](const bolt::function& each) { scanned.push_back(each); }));
  CHECK(scanned == functions.functions);
}

}  // namespace
}  // namespace bolt_test
