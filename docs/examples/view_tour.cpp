// The examples of docs/view.md and of "A profile of unknown family" in docs/policies.md.
#include <cstdio>
#include <profcore/view.hpp>

namespace {

profcore::result<void> print_hottest(const std::string& path) {
  const auto viewed = profcore::view::load(path);
  if (!viewed) return viewed.error();
  for (const profcore::view::ranked& row : top(*viewed, {.limit = 3}).rows)
    std::printf("%5.1f%% %s\n", row.share * 100, row.name.c_str());
  return save(*viewed, "profile.html", {.format = profcore::view::export_format::html});
}

profcore::result<void> print_family(const std::string& path) {
  auto file = profcore::file_stream::open(path);
  if (!file) return file.error();
  const auto format = profcore::detect_format(*file);
  if (!format) return format.error();
  if (family_of(*format) == profcore::profile_family::sample) {
    const auto samples = profcore::sample::read(*file);
    if (!samples) return samples.error();
    std::printf("%zu functions\n", samples->functions.size());
  }
  return {};
}

}  // namespace

int main() {
  const std::string path = "tests/fixtures/sample/text/plain.proftext";
  for (const profcore::result<void>& done : {print_hottest(path), print_family(path)}) {
    if (done) continue;
    std::fprintf(stderr, "%s\n", done.error().text().c_str());
    return 1;
  }
}
