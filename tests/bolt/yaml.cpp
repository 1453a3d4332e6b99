#include <random>

#include "bolt/support.hpp"

namespace bolt_test {
namespace {

TEST_CASE("llvm-bolt's YAML is written back byte for byte") {
  for (const char* name : {"machine-old.yaml", "shelf-new.yaml", "small/probes.yaml"}) {
    CHECK(text_of(must(parse(fixture_text(name)))) == fixture_text(name));
  }
}

TEST_CASE("YAML reads the same as editors save it") {
  const std::string text = fixture_text("small/probes.yaml");
  for (const std::string& variant : support::saved_variants(text)) CHECK(must(parse(variant)) == must(parse(text)));
}

TEST_CASE("YAML reads the same in every style that libraries write") {
  const bolt::profile wanted = must(parse(yaml_with(R"(  - name: 'f (int)'
    fid: 1
    hash: 0xFF
    exec: 2
    nblocks: 2
    blocks:
      - bid: 0
        insns: 3
        calls: [ { off: 0x10, fid: 1,
                   cnt: 2 } ]
)")));
  for (
      const char* text :
      {// Sorted keys, lists that are not indented, a folded name, and YAML 1.1's reading of `off`.
       "functions:\n- blocks:\n  - bid: 0\n    calls:\n    - false: 16\n      cnt: 2\n      fid: 1\n    insns: 3\n "
       "   succ: null\n"
       "  exec: 2\n  fid: 1\n  hash: 255\n  name: f\n    (int)\n  nblocks: 2\nheader:\n  binary-name: a\n  "
       "profile-flags:\n  - lbr\n"
       "  profile-version: 1\n",
       R"j({"header":{"profile-version":1,"binary-name":"a","profile-flags":["lbr"]},"functions":[{"name":"f\u0020(int)",
	"fid":1,"hash":"0xff","exec":2,"nblocks":2,"blocks":[{"bid":0,"insns":3,"calls":[{"off":16,"fid":1,"cnt":2}]}]}]})j",
       "%YAML 1.2\n--- # notes\nheader: &h {profile-version: !!int 1, binary-name: a, profile-flags: "
       "[lbr,],}\n\nfunctions:\n    -\n"
       "        name: >-\n          f\n          (int)\n        # why\n        fid: 1  # one\n        hash:\n      "
       "    0377\n        exec: 2\n"
       "        nblocks: 2\n        blocks: [{bid: 0, insns: 3, succ: [], calls: [{'off': 16, fid: 1, cnt: "
       "2}]}]\n"}) {
    CHECK(must(parse(text)) == wanted);
  }
}

TEST_CASE("llvm-bolt's layout, changed at any byte, is read as it is with other spacing") {
  bolt::profile made;
  const bolt::block full{
      1, 10, 0xfedcba9876543210, 3, 4, {{0xa, 2, 5, 1, 7}, {0xffffffff}}, {{4294967295, 1, 1}, {}}};
  made.functions = {{"f", 1, 2, 3, 0, 9, {{0, 1}, full}}, {"g", 2, 2, 3, 0, 9, {full}}};
  made.functions[0].blocks[1].successors[1].count = 9'999'999'999'999'999'999U;
  const std::string text = text_of(made), key = "- bid:  ";
  CHECK(must(parse(text)) == made);
  const auto outcome_of = [](const std::string& changed, const profcore::limits& bounds) {
    const profcore::result<bolt::profile> read = parse(changed, {bounds});
    return read ? text_of(*read) : std::to_string(read.error().where().line) + read.error().message();
  };
  const std::size_t start = text.rfind(key, text.find("0xFEDC"));
  const auto check_alike = [&](std::string changed, const profcore::limits& bounds = {}) {
    INFO(changed);
    const std::string usual = outcome_of(changed, bounds);
    CHECK(usual == outcome_of(changed.erase(start + key.size(), 1), bounds));
  };
  for (std::size_t at = text.find('\n', start) - 1; at < text.find("fid:", text.find("name:            g")); ++at) {
    for (const char* other : {"", "0", "99", "\n"}) check_alike(std::string(text).replace(at, 1, other));
  }
  for (std::uint64_t most = 20; most < 2000; most += most / 32 + 1) {
    check_alike(text, {.max_line_bytes = most});
    check_alike(text, {.max_result_bytes = most});
  }
}

TEST_CASE("any name survives YAML") {
  bolt::profile made = must(parse(fixture_text("small/probes.yaml")));
  std::vector<std::string> names = {"",     "null", "0x10", "1e3",  "No",  "- a",
                                    "a: b", "a #b", " a ",  "it's", "...", "\xe2\x82\xac"};
  std::minstd_rand random(7);
  for (int i = 0; i < 200; ++i) {
    for (std::string& name = names.emplace_back(); random() % 8 != 0;) {
      name += random() % 2 == 0 ? static_cast<char>(random()) : "'\"\\ \n:#a"[random() % 8];
    }
  }
  for (const std::string& name : names) {
    made.functions[0].name = made.header.binary_name = name;
    CHECK(must(parse(text_of(made))) == made);
  }
}

TEST_CASE("probes are read in the forms of releases 19 to 22") {
  const bolt::function recent = must(parse(fixture_text("small/probes.yaml"))).functions[0];
  CHECK(recent.inline_tree[2] == bolt::inline_node{0x369E5C76B61C8B3B, 0x20024DD67FADF, 1, 3});
  CHECK(recent.blocks[0].probes[1] == bolt::probe_group{{1, 2}, {1}});
  const bolt::profile older = must(parse(
      yaml_with(R"(  - { name: f, fid: 1, hash: 1, exec: 1, nblocks: 2, guid: 0xA, pseudo_probe_desc_hash: 0xB,
      blocks: [ { bid: 0, insns: 1, pseudo_probes: [ { guid: 0xA, id: 2, type: 1 } ] },
                { bid: 1, insns: 1, probes: [ { blx: 9, blk: [ 65 ], call: [ 2 ], id: 3 } ] } ] }
)")));
  CHECK(older.functions[0].checksum == 0xB);
  CHECK(older.functions[0].blocks[0].flat_probes.at(0) == bolt::flat_probe{0xA, 2, 1});
  CHECK(older.functions[0].blocks[1].probes.at(0) == bolt::probe_group{{3}, {1, 4, 65}, {2}});
  CHECK(must(parse(text_of(older))) == older);
}

TEST_CASE("a header without dfs-order and hash-func is release 16's, and stays so") {
  const bolt::profile read = must(parse(yaml_with("")));
  CHECK(read.header.dfs_order);
  CHECK(read.header.hashes == bolt::hash_function::std_hash);
  CHECK(text_of(read, {.for_llvm = 16}).find("dfs-order") == std::string::npos);
}

TEST_CASE("what an older llvm-bolt would refuse is left out with a warning, or is an error") {
  const bolt::profile read = must(parse(fixture_text("small/probes.yaml")));
  support::warning_log warnings;
  const std::string text = text_of(read, {.for_llvm = 19, .on_warning = warnings.handler()});
  for (const char* key : {"extern", "probes", "inline_tree", "pp:"}) CHECK(text.find(key) == std::string::npos);
  CHECK(warnings.has(errc::data_loss));
  CHECK(must_fail(bolt::write(read, profcore::memory_sink(), {.for_llvm = 16})).code() == errc::unsupported);
  CHECK(must_fail(bolt::write(read, profcore::memory_sink(), {profcore::file_format::bolt_fdata})).code() ==
        errc::needs_binary);
}

TEST_CASE("an unknown key is skipped with one warning, as deep as the limit allows") {
  support::warning_log warnings;
  const std::string deep = std::string(5000, '[') + "'x]'" + std::string(5000, ']');
  const std::string text =
      yaml_with("  - name: f\n    novel:\n      a:\n      - b\n    fid: 1\n    hash: 1\n    novel: " + deep +
                "\n    exec: 5\n    nblocks: 1\n");
  CHECK(must_fail(parse(text)).code() == errc::limit_exceeded);
  const bolt::profile read = must(parse(text, {.limits = {.max_nesting = 5000}, .on_warning = warnings.handler()}));
  CHECK(read.functions.at(0).executions == 5);
  REQUIRE(warnings.all.size() == 1);
  support::check_mentions(warnings.all[0], "in:8: the unknown key 'novel'");
}

TEST_CASE("malformed YAML is an error with its line") {
  const std::string start = "  - name: f\n    fid: 1\n    hash: 1\n    nblocks: 1\n";
  check_refused(yaml_with(start), errc::malformed, 7, "has no 'exec'");
  check_refused(yaml_with(start + "    exec: many\n"), errc::malformed, 11, "'many'");
  check_refused(yaml_with(start + "    exec: 18446744073709551616\n"), errc::malformed, 11, "below 2^64");
  check_refused(yaml_with(start + "    exec:\n"), errc::malformed, 11, "has no value");
  check_refused(yaml_with(start + "    fid: 2\n"), errc::malformed, 11, "given twice");
  check_refused(yaml_with(start + "      exec: 1\n"), errc::malformed, 11, "indentation");
  check_refused(yaml_with(start + "\texec: 1\n"), errc::malformed, 11, "tab");
  check_refused(yaml_with(start + "    exec: *count\n"), errc::unsupported, 11, "aliases");
  check_refused(yaml_with(start + "    exec: 1\n    blocks: [ { bid: 4294967296, insns: 1 } ]\n"), errc::malformed,
                12, "too large");
  check_refused(yaml_with(start + "    exec: 1\n    blocks: [ { bid: 0, insns: 1 }, { bid: 0, insns: 1 } ]\n"),
                errc::malformed, 7, "twice");
  check_refused(yaml_with("  - name: 'f\n"), errc::truncated, 7, "never closed");
  check_refused(yaml_with("") + yaml_with(""), errc::unsupported, 9, "second document");
}

TEST_CASE("llvm-bolt's YAML cut at any byte gives an error or a warning") {
  const std::string text = fixture_text("small/probes.yaml");
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    support::warning_log warnings;
    INFO(size);
    CHECK((!parse(text.substr(0, size), {.on_warning = warnings.handler()}) || warnings.has(errc::truncated)));
  }
}

}  // namespace
}  // namespace bolt_test
