// The examples of docs/instr.md, docs/heap.md and docs/policies.md.
#include <fstream>
#include <iostream>
#include <profcore/instr.hpp>

namespace instr = profcore::instr;

namespace {

int report(const profcore::diagnostic& error) {
  std::cerr << error.text() << '\n';
  return 1;
}

int load_one() {
  const auto loaded = instr::load("tests/fixtures/instr/runs/fe.profraw");
  if (!loaded) return report(loaded.error());
  for (const instr::record& function : loaded->records()) {
    std::cout << function.name << ' ' << function.counters[0] << '\n';
  }
  return 0;
}

int merge_many() {
  const profcore::merge_input inputs[] = {{"tests/fixtures/instr/runs/fe.profraw", 3}, {"/dev/null"}};
  profcore::merge_report account;
  instr::merge_options options;
  options.fail_on = profcore::failure_mode::all;
  options.report = &account;
  const auto merged = instr::merge(inputs, options, profcore::thread_executor());
  if (!merged) return report(merged.error());
  std::cout << account.lost() << " of " << account.inputs.size() << " inputs lost\n";
  const auto saved = instr::save(*merged, "merged.profdata", {.sparse = true, .on_warning = report});
  return saved ? 0 : report(saved.error());
}

int look_up() {
  const auto file = profcore::mapped_file::open("tests/fixtures/instr/cases/clang22-ir.profdata");
  if (!file) return report(file.error());
  auto reader = instr::indexed_reader::open(file->bytes(), file->name());
  if (!reader) return report(reader.error());
  const auto found = reader->find("twice", 742261418966908927);
  if (!found) return report(found.error());
  std::cout << "twice ran " << found->counters[0] << " times\n";
  return 0;
}

int cold_allocations() {
  const auto heap = instr::load_heap("tests/fixtures/instr/heap/v4.profdata");
  if (!heap) return report(heap.error());
  for (const instr::heap_function& function : heap->functions) {
    for (const instr::heap_allocation& each : function.allocations) {
      if (!is_cold(each.figures)) continue;
      std::cout << each.figures.total_size << " cold bytes from";
      for (auto frame = each.stack; frame != instr::no_frame; frame = heap->frames[frame].caller)
        std::cout << " line +" << heap->frames[frame].line_offset;
      std::cout << '\n';
    }
  }
  return 0;
}

class istream_stream {
 public:
  explicit istream_stream(std::istream& in) : in_(&in) {}

  profcore::result<profcore::byte_span> next() {
    in_->read(buffer_, sizeof buffer_);
    if (in_->bad()) return profcore::diagnostic(profcore::errc::io, "cannot read");
    return profcore::as_bytes({buffer_, static_cast<std::size_t>(in_->gcount())});
  }

 private:
  std::istream* in_;
  char buffer_[16384] = {};
};

struct ostream_sink {
  std::ostream* out;

  profcore::result<void> write(profcore::byte_span block) const {
    if (*out << profcore::as_text(block)) return {};
    return profcore::diagnostic(profcore::errc::io, "cannot write");
  }
};

struct backwards_executor {
  static std::size_t concurrency() { return 4; }
  static void run(std::size_t jobs, const std::function<void(std::size_t)>& job) {
    while (jobs > 0) job(--jobs);
  }
};

static_assert(profcore::stream<istream_stream> && profcore::sink<ostream_sink> &&
              profcore::executor<backwards_executor>);

int own_policies() {
  std::ifstream file("tests/fixtures/instr/cases/clang22-byte-entry.profraw", std::ios::binary);
  instr::merger sum;
  const auto added = sum.add_raw<std::uint64_t, instr::byte_coverage>(istream_stream(file));
  if (!added) return report(added.error());
  const auto merged = sum.finish();
  if (!merged) return report(merged.error());
  const auto written =
      instr::write(*merged, ostream_sink{&std::cout}, {.format = profcore::file_format::instr_text});
  return written ? 0 : report(written.error());
}

int visit_records() {
  auto file = profcore::file_stream::open("tests/fixtures/instr/runs/fe.profraw");
  if (!file) return report(file.error());
  std::size_t never_run = 0;
  const auto scanned = instr::scan(*file, [&](const instr::record& function) {
    if (function.counters[0] == 0) ++never_run;
  });
  if (!scanned) return report(scanned.error());
  std::cout << never_run << " never ran, of kind " << to_string(scanned->kind) << '\n';
  return 0;
}

}  // namespace

int main() { return load_one() | merge_many() | look_up() | cold_allocations() | own_policies() | visit_records(); }
