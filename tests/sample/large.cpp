// Profiles that are large enough to be cut into parts and shared among threads.
#include <random>

#include "profcore/detail/sample/merge/records.hpp"
#include "profcore/detail/sample/orders.hpp"
#include "sample/helpers.hpp"

namespace sample_test {
namespace {

/// About a megabyte of text. With `are_distinct`, no function is listed twice.
std::string large_text(sample::profile_kind kind, bool are_distinct) {
  profile_maker maker(7, kind);
  std::string text;
  for (int i = 0; text.size() < 1 << 20; ++i) {
    profile part = maker.next();
    for (function& each : part.functions) {
      if (are_distinct) each.name = std::to_string(i * 7919 % 10007).insert(0, "f").append(each.name.text());
    }
    text += text_of(part) + "# a comment\n\n";
  }
  return text;
}

result<profile> merge_alone(const std::string& text, std::size_t threads,
                            const sample::merge_options& options = {}) {
  const scratch_directory scratch;
  const merge_input only[] = {{scratch / "large.prof"}};
  write_file(only[0].path, text);
  return sample::merge(only, options, thread_executor(threads));
}

profile summed(const std::string& bytes) {
  sample::merger sum;
  must(sum.add(memory_stream(bytes)));
  return must(sum.finish());
}

TEST_CASE("a file that is read in parts is what a merger makes of it, and is written alike by any threads") {
  for (const std::uint32_t seed : {0U, 3U, 6U}) {
    const std::string text = large_text(kind_for(seed), seed != 6);
    const profile expected = summed(text);
    CHECK(must(merge_alone(text, 3)) == expected);
    for (const sample::write_options& options :
         {sample::write_options{.vtables = true}, {.format = file_format::sample_text}}) {
      memory_sink shared;
      must(sample::write(expected, shared, options, thread_executor(3)));
      CHECK(shared.text() == written(expected, options));
      CHECK(parsed(shared.text()).functions == expected.functions);
    }
  }
}

TEST_CASE("many functions in any order are sorted by threads, and a hash in one part joins a name in another") {
  std::string text = std::to_string(name_hash("f1")) + ":5:0\n";
  for (int i = 0; i < 30000; ++i) text += "f" + std::to_string(i * 7919 % 30011) + ":1:0\n 1: 1 g:1 e:1\n";
  const profile read = must(merge_alone(text, 3));
  CHECK(read == summed(text));
  CHECK(read.find("f1")->total == 6);
  text.erase(0, text.find('\n') + 1);
  CHECK(must(merge_alone(text, 5)) == summed(text));
}

TEST_CASE("texts are ordered as the standard library orders them, whatever they share and however many threads") {
  std::minstd_rand random(1);
  std::vector<std::string> spellings(5000);
  for (std::string& each : spellings) {
    each.assign(random() % 3 * 6, 'a');
    for (auto left = random() % 10; left > 0; --left) each += "\0a\xff"[random() % 3];
  }
  const std::vector<std::string_view> texts(spellings.begin(), spellings.end());
  const auto key_of = [&](std::uint32_t i) { return std::pair(texts[i], i % 2); };
  const std::vector<std::uint32_t> expected = profcore::detail::sorted_indices(
      texts.size(), [&](std::uint32_t a, std::uint32_t b) { return key_of(a) < key_of(b); });
  std::vector<std::uint8_t> repeats(texts.size());
  for (std::size_t i = 1; i < texts.size(); ++i)
    repeats[expected[i]] = key_of(expected[i - 1]) == key_of(expected[i]);
  for (const std::size_t count : {1U, 3U}) {
    thread_executor threads(count);
    const sample::detail::text_order<> order(
        texts, [](std::uint32_t a, std::uint32_t b) { return a % 2 <=> b % 2; }, true, threads);
    CHECK((order.indices == expected && order.is_repeat == repeats));
  }
}

TEST_CASE("many names and totals are written alike by any threads") {
  profile many;
  for (std::uint64_t i = 0; i < 20000; ++i) {
    many.functions.push_back({.name = "f" + std::to_string(100000 + i), .total = i % 1000 << i % 40});
    many.functions.back().line_at({1}).calls_to("f" + std::to_string(100000 + i * 7919 % 30011)) = 1;
  }
  const std::vector<const function*> hottest = sample::hottest_first(many);
  thread_executor threads(3);
  CHECK(std::ranges::equal(sample::detail::order_by_total(many.functions, threads), hottest, {},
                           [&](std::uint32_t i) { return &many.functions[i]; }));
  memory_sink shared;
  must(sample::write(many, shared, {}, threads));
  CHECK(shared.text() == written(many, {}));
  CHECK(parsed(shared.text()) == many);
}

TEST_CASE("the first fault of a file in parts is reported at its line") {
  const std::string half = large_text({}, true), odd = "f:1:1\n   1: g:1\n";
  const auto lines = static_cast<std::uint64_t>(std::count(half.begin(), half.end(), '\n'));
  const std::string text = half + odd + half + odd + " 2: x\n" + half + "bad\n";
  std::vector<diagnostic> warnings;
  const diagnostic error =
      must_fail(merge_alone(text, 3, {{.on_warning = [&](const diagnostic& each) { warnings.push_back(each); }}}));
  CHECK((error.code() == errc::bad_call_site && error.where().line == 2 * lines + 5));
  REQUIRE(warnings.size() == 1);
  CHECK((warnings[0].where().line == lines + 2 && warnings[0].where().column == 4));
  check_mentions(must_fail(merge_alone(half, 3, {{.limits = {.max_result_bytes = 2 << 20}}})), "max_result_bytes");
}

TEST_CASE("a name counts once against the limit on memory, though the reader drops its dictionaries") {
  std::string text;
  for (int i = 0; i < 60000; ++i) text += "f" + std::to_string(100000 + i % 20000) + ":1:0\n";
  sample::detail::record_list<> list;
  list.begin_input({});
  for (int i = 0; i < 60000; ++i) {
    list.add(sample::detail::record_kind::function, 0, 1, {},
             list.intern("f" + std::to_string(100000 + i % 20000)));
    list.add(sample::detail::record_kind::head, 0, 0);
  }
  CHECK(must(merge_alone(text, 1, {{.limits = {.max_result_bytes = list.spent()}}})).functions.size() == 20000);
  check_mentions(must_fail(merge_alone(text, 1, {{.limits = {.max_result_bytes = list.spent() / 4 * 3}}})),
                 "max_result_bytes");
}

TEST_CASE("a function that is longer than any part is read whole") {
  std::string text = "e:1:1\nf:1:1\n";
  for (int i = 0; i < 5000; ++i) text += " " + std::to_string(i % 100) + ": 1\n#" + std::string(1000, '-') + "\n";
  const profile read = must(merge_alone(text + "g:1:1\n", 2));
  REQUIRE(read.functions.size() == 3);
  CHECK((read.functions[1].body.size() == 100 && read.functions[1].body[99].count == 50));
  CHECK(read == summed(text + "g:1:1\n"));
  CHECK(must_fail(sample::read(memory_stream(text + " x\n"))).where().line == 10003);
}

}  // namespace
}  // namespace sample_test
