#include "profcore/common.hpp"
#include "sample_common.hpp"
#include "unshared.hpp"

namespace cli {
namespace {

constexpr flag sample_overlap_flags[] = {
    {flag::text, "function"},
    {flag::number, "value-cutoff"},
    {flag::number, "similarity-cutoff", "N", "samples: also list functions less than N millionths alike"},
    is_flow_sensitive_flag,
    discriminator_pass_flag,
    {flag::refused, "profile-summary-cutoff-hot|profile-summary-hot-count", "",
     "hot counts are those that make up 99% of the total"},
};

void keep_chosen(std::vector<sample::function_overlap>& functions, const arguments& args) {
  const std::string part = args.text("function");
  const std::uint64_t least_count = args.number("value-cutoff", UINT64_MAX);
  const double least_similarity = static_cast<double>(args.number("similarity-cutoff")) / 1e6;
  std::erase_if(functions, [&](const sample::function_overlap& each) {
    const bool is_named = !part.empty() && each.name.find(part) != std::string::npos;
    return each.max_test_count < least_count && !(each.in_base && (is_named || each.similarity < least_similarity));
  });
}

void print_shared(printer& out, std::string_view title, std::string_view things,
                  const sample::hot_overlap& counts) {
  out << "  " << title
      << " overlap: " << percent(counts.shared, counts.shared + counts.base_only + counts.test_only, 3)
      << "\n    overlap " << things << ": " << counts.shared << "\n    " << things
      << " unique in base profile: " << counts.base_only << "\n    " << things
      << " unique in test profile: " << counts.test_only << "\n";
}

void print_details(printer& out, const sample::overlap_report& report) {
  constexpr std::size_t columns[] = {0, 15, 30, 43, 53, 67, 81, 96, 111};
  const auto cell = [](double share) { return percent(share * 100, 2); };
  out << "Function-level details:\n";
  print_row(out, columns,
            {"Base weight", "Test weight", "Similarity", "Overlap", "Base unique", "Test unique", "Base samples",
             "Test samples", "Function name"});
  for (const sample::function_overlap& each : report.functions) {
    const sample::line_overlap& sums = each.samples;
    print_row(out, columns,
              {cell(sums.base_share), cell(sums.test_share), cell(each.similarity), cell(sums.common_share),
               cell(sums.base_only_share), cell(sums.test_only_share), std::to_string(sums.base_total),
               std::to_string(sums.test_total), each.name});
  }
}

void print_report(printer& out, const sample::overlap_report& report, std::string_view base,
                  std::string_view test) {
  const sample::line_overlap& sums = report.samples;
  if (sums.base_total == 0) out << "Sum of sample counts for profile " << base << " is 0.\n";
  if (sums.test_total == 0) out << "Sum of sample counts for profile " << test << " is 0.\n";
  if (sums.base_total == 0 || sums.test_total == 0) return;
  out << "Profile overlap information for base_profile: " << base << " and test_profile: " << test
      << "\nProgram level:\n  Whole program profile similarity: " << percent(report.similarity * 100, 3)
      << "\n  Whole program sample overlap: " << percent(sums.common_share * 100, 3)
      << "\n    percentage of samples unique in base profile: " << percent(sums.base_only_share * 100, 3)
      << "\n    percentage of samples unique in test profile: " << percent(sums.test_only_share * 100, 3)
      << "\n    total samples in base profile: " << sums.base_total
      << "\n    total samples in test profile: " << sums.test_total << "\n";
  print_shared(out, "Function", "functions",
               {report.shared_functions, report.base_only_functions, report.test_only_functions});
  print_shared(out, "Hot-function", "hot functions", report.hot_functions);
  print_shared(out, "Hot-block", "hot blocks", report.hot_blocks);
  if (!report.functions.empty()) print_details(out, report);
  print_unshared(out, report.unshared);
}

void run_sample_overlap(profcore::file_stream& base, profcore::file_stream& test, const arguments& args,
                        printer& out) {
  const bool lists_functions =
      args.given("function") || args.given("value-cutoff") || args.given("similarity-cutoff");
  tie_order ties;
  const sample::profile base_samples = read_samples(base, args);
  const sample::profile test_samples = read_samples(test, args, lists_functions ? &ties : nullptr);
  sample::overlap_report report = check(sample::overlap(base_samples, test_samples));
  keep_chosen(report.functions, args);
  std::stable_sort(report.functions.begin(), report.functions.end(), [&](const auto& a, const auto& b) {
    return a.samples.base_total != b.samples.base_total ? a.samples.base_total > b.samples.base_total
                                                        : comes_first(ties, a.name, b.name);
  });
  if (args.enabled("json")) return void(out << to_json(report));
  print_report(out, report, args.operands()[0], args.operands()[1]);
}

}  // namespace

overlap_part sample_overlap() { return {sample_overlap_flags, run_sample_overlap}; }

}  // namespace cli
