// The examples of docs/trace.md. Run it from the root of the repository.
#include <cstdio>
#include <profcore/trace.hpp>

namespace trace = profcore::trace;

namespace {

profcore::result<void> make_a_profile() {
  auto code = trace::elf_symbolizer::open("tests/fixtures/trace/spin");
  if (!code) return code.error();
  trace::aggregator sum(*code);
  const auto added = sum.add_file("tests/fixtures/trace/spin-lbr.script", profcore::thread_executor());
  if (!added) return added.error();
  std::puts(to_string(sum.account()).c_str());

  const auto counts = sum.finish();
  if (!counts) return counts.error();
  const auto profile = trace::generate(*counts, *code);
  if (!profile) return profile.error();
  return profcore::sample::save(*profile, "-", {.format = profcore::file_format::sample_text});
}

profcore::result<void> take_samples() {
  auto file = profcore::file_stream::open("tests/fixtures/trace/spin-hybrid.script");
  if (!file) return file.error();
  trace::reader reader(*file);
  const auto kind = reader.detect();
  if (!kind) return kind.error();
  const auto info = reader.read([](const trace::branch_sample<>& each) {
    std::printf("%zu frames, %zu branches\n", each.frames.size(), each.branches.size());
  });
  if (!info) return info.error();
  return {};
}

/// One function, in which every instruction is four bytes long and has a line to itself.
class generated_code {
 public:
  generated_code() {
    for (std::uint64_t address = 0x1000; address < 0x1040; address += 4)
      code_.push_back({.address = address, .size = 4});
  }

  const trace::code_layout& layout() const { return layout_; }
  const trace::instruction* instruction_from(std::uint64_t address) const { return at(index_from(address)); }
  const trace::instruction* instruction_before(std::uint64_t address) const { return at(index_from(address) - 1); }
  static profcore::result<trace::function_range> function_at(std::uint64_t) {
    return trace::function_range{"kernel", 0x1000, 0x1040};
  }
  static profcore::result<void> frames_at(std::uint64_t address, std::vector<trace::source_frame>& frames) {
    frames.push_back({"kernel", static_cast<std::uint32_t>(index_from(address))});
    return {};
  }

 private:
  static std::uint64_t index_from(std::uint64_t address) {
    return address < 0x1000 ? 0 : (address - 0x1000 + 3) / 4;
  }
  const trace::instruction* at(std::uint64_t i) const { return i < code_.size() ? code_.data() + i : nullptr; }

  trace::code_layout layout_ = {.name = "jit", .segments = {{.offset = 0, .address = 0x1000, .size = 0x40}}};
  std::vector<trace::instruction> code_;
};

profcore::result<void> bring_your_own() {
  generated_code code;
  trace::aggregator sum(code);
  sum(trace::mapping{.address = 0x7000, .size = 0x40, .path = "jit"});
  const trace::branch<> loop[] = {{0x7020, 0x7008}, {0x7020, 0x7008}};
  if (auto counted = sum({.branches = loop, .weight = 100}); !counted) return counted;
  const auto counts = sum.finish();
  if (!counts) return counts.error();
  return trace::save(*counts, "-");
}

}  // namespace

int main() {
  for (const auto example : {make_a_profile, take_samples, bring_your_own}) {
    const profcore::result<void> outcome = example();
    std::fflush(stdout);
    if (outcome) continue;
    std::fprintf(stderr, "%s\n", outcome.error().text().c_str());
    return 1;
  }
}
