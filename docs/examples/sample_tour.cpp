// The examples of docs/sample.md. Run it from the root of the repository.
#include <cstdio>
#include <profcore/sample.hpp>

namespace sample = profcore::sample;

namespace {

profcore::result<void> merge_two_profiles() {
  const profcore::merge_input inputs[] = {{"tests/fixtures/sample/binary/plain.ext.prof"},
                                          {"tests/fixtures/sample/text/other.proftext", 3}};
  const auto merged = sample::merge(inputs);
  if (!merged) return merged.error();
  for (const sample::function* each : sample::hottest_first(*merged)) {
    std::printf("%s %s\n", full_name(*each).c_str(), std::to_string(each->total).c_str());
  }
  return sample::save(*merged, "-", {.format = profcore::file_format::sample_text});
}

profcore::result<void> build_a_profile() {
  sample::profile built;
  sample::function& parse =
      built.functions.emplace_back(sample::function{.name = "parse", .total = 900, .head = 10});
  parse.line_at({.offset = 2}).count += 500;
  parse.line_at({.offset = 2}).calls_to("next_token") += 500;
  sample::function& inlined = parse.inlinee_at({.offset = 4, .discriminator = 1}, "is_space");
  inlined.total = inlined.line_at({.offset = 1}).count = 400;

  profcore::memory_sink bytes;
  return sample::write(built, bytes, {.use_md5 = true, .compress = true});
}

profcore::result<void> stream_functions() {
  auto file = profcore::file_stream::open("tests/fixtures/sample/text/cs.proftext");
  if (!file) return file.error();
  const auto info = sample::scan(*file, [](const sample::function& each) { std::puts(full_name(each).c_str()); });
  if (!info) return info.error();
  return {};
}

profcore::result<void> load_one_function() {
  const auto file = profcore::mapped_file::open("tests/fixtures/sample/binary/cs.ext.prof");
  if (!file) return file.error();
  auto reader = sample::extensible_reader::open(file->bytes());
  if (!reader) return reader.error();
  const auto contexts = reader->find("leaf");
  if (!contexts) return contexts.error();
  std::printf("leaf has %zu contexts\n", contexts->size());
  return {};
}

void list_errors() {
  profcore::memory_stream text("main:10:1\n 1: 5x\n !Attribute: 1\n", "app.prof");
  for (const profcore::diagnostic& error : sample::find_errors(text)) std::puts(error.text().c_str());
}

}  // namespace

int main() {
  for (const auto example : {merge_two_profiles, build_a_profile, stream_functions, load_one_function}) {
    const profcore::result<void> outcome = example();
    if (outcome) continue;
    std::fprintf(stderr, "%s\n", outcome.error().text().c_str());
    return 1;
  }
  list_errors();
}
