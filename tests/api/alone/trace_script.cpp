// This header alone scans its format, and refuses the other.
#include <profcore/trace/script.hpp>

int main() {
  namespace trace = profcore::trace;
  auto file = profcore::file_stream::open("tests/fixtures/trace/spin-lbr.script");
  auto other = profcore::file_stream::open("tests/fixtures/trace/zstd.data");
  if (!file || !other) return 1;
  std::uint64_t seen = 0;
  const auto take = [&](const trace::branch_sample<>&) { ++seen; };
  const auto info = trace::scan_as_script(*file, take), refused = trace::scan_as_script(*other, take);
  return info && seen != 0 && seen == info->samples && !refused &&
                 refused.error().code() == profcore::errc::unsupported
             ? 0
             : 1;
}
