#include <map>
#include <numeric>

#include "profcore/core/summary.hpp"
#include "profcore/detail/base/count_histogram.hpp"
#include "profcore/detail/base/counter_kernels.hpp"
#include "profcore/detail/base/cursor.hpp"
#include "profcore/detail/base/string_pool.hpp"
#include "support/test.hpp"

namespace core_test {
using namespace profcore;
using namespace profcore::detail;
using namespace std::string_view_literals;

TEST_CASE("a diagnostic begins with its file and place") {
  CHECK(fail(errc::malformed, at_line(12), {"bad ", quoted{"a\x01"}}).in_file("p.txt").text() ==
        "p.txt:12: bad 'a\\x01'");
  CHECK(fail(errc::truncated, at_offset(0x1a8), {-3, " of ", max_u64}).in_file("a").in_file("b").text() ==
        "a: offset 0x1a8: -3 of 18446744073709551615");
  CHECK(fail(errc::io, {"alone"}).text() == "alone");
}

TEST_CASE("a diagnostic lists its remedies, and a program can respell them") {
  const diagnostic advised =
      with_note(fail(errc::data_loss, {quoted{"allow_loss"}, " is cut; use ", remedy::allow_loss}),
                {" or ", remedy::coverage_patch})
          .in_file("p");
  CHECK(advised.text() == "p: 'allow_loss' is cut; use allow_loss or load_options::patch");
  CHECK(advised.remedies().contains(remedy::allow_loss));
  CHECK_FALSE(advised.remedies().contains(remedy::view_binary));
  const auto spell = [](remedy each) { return each == remedy::allow_loss ? "/force"sv : "/diff"sv; };
  CHECK(advised.respelled(spell).text() == "p: 'allow_loss' is cut; use /force or /diff");
  CHECK(fail(errc::io, {"allow_loss"}).respelled(spell).text() == "allow_loss");
}

TEST_CASE("a result copies, moves and assigns either side") {
  result<std::string> value = std::string(100, 'x');
  result<std::string> error = fail(errc::io, {"no"});
  const result<std::string> copy = error;
  error = value;
  value = copy;
  CHECK(error->size() == 100);
  CHECK(value.error().message() == "no");
}

TEST_CASE("arithmetic saturates") {
  std::uint64_t total = 5;
  CHECK_FALSE(add_weighted(total, 7, 3));
  CHECK(total == 26);
  CHECK(add_weighted(total, max_u64 / 2, 2));
  CHECK(total == max_u64);
  CHECK(saturating_multiply(std::uint64_t{1} << 32, std::uint64_t{1} << 32) == max_u64);
  CHECK(multiply_wide(max_u64, max_u64).high == max_u64 - 1);
  CHECK(millionths(max_u64, 999999) == 18446725626965477905U);
}

TEST_CASE("numbers are parsed whole and within 64 bits") {
  std::uint64_t value = 0;
  CHECK((parse_number("18446744073709551615", value) && value == max_u64));
  CHECK((parse_number<16>("fF", value) && value == 255));
  for (const std::string_view bad : {""sv, "18446744073709551616"sv, "1 "sv, "-1"sv, "1a"sv})
    CHECK_FALSE(parse_number(bad, value));
  CHECK_FALSE(parse_number<16>("10000000000000000", value));
}

TEST_CASE("a cursor keeps its first failure") {
  cursor in(as_bytes("\x01\x02\x03\x04\x05"sv), std::endian::big, 0x100);
  CHECK(in.u32("first") == 0x01020304);
  CHECK(in.u16("second") == 0);
  CHECK(in.u8("third") == 0);
  CHECK(in.error().text() == "offset 0x104: second is cut short: need 2 bytes, have 1");
  cursor huge(as_bytes("abc"sv));
  CHECK(huge.count(max_u64 / 2, 16, "list") == 0);
  CHECK_FALSE(huge);
}

TEST_CASE("LEB128 round-trips and refuses what does not fit") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 500; ++i) {
    const std::uint64_t value = random() >> (i % 64);
    byte_buffer out;
    out.put_uleb(value);
    cursor in(out.bytes());
    CHECK((in.uleb("value") == value && in.at_end()));
  }
  CHECK(cursor(as_bytes("\xc0\xbb\x78"sv)).sleb("value") == -123456);
  cursor wide(as_bytes("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02"sv));
  wide.uleb("value");
  CHECK(wide.error().code() == errc::malformed);
}

TEST_CASE("a buffer keeps its bytes, on a cache line, as it grows") {
  byte_buffer buffer;
  std::string expected;
  for (std::uint64_t i = 0; i < 60000; ++i) {
    buffer.put_decimal(i);
    expected += std::to_string(i);
  }
  CHECK(buffer.text() == expected);
  CHECK(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64 == 0);
}

TEST_CASE("a table agrees with std::map, and iterates in order of insertion") {
  std::mt19937_64 random(2);
  table<std::uint64_t, std::uint64_t> ours;
  std::map<std::uint64_t, std::uint64_t> theirs;
  std::vector<std::uint64_t> order;
  for (std::uint64_t i = 0; i < 5000; ++i) {
    const std::uint64_t key = random() % 2000 << 40;
    if (!theirs.contains(key)) order.push_back(key);
    ours[key] += i;
    theirs[key] += i;
  }
  REQUIRE(ours.size() == order.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    CHECK((ours.begin()[i].key == order[i] && *ours.find(order[i]) == theirs[order[i]]));
  ours.clear();
  CHECK(ours.find(order[0]) == nullptr);
}

TEST_CASE("pooled strings keep their ids and addresses") {
  string_pool pool;
  const char* const first = pool[pool.intern("0")].data();
  for (std::uint32_t i = 0; i < 3000; ++i) CHECK(pool.intern(std::string(i % 70, 'x') + std::to_string(i)) == i);
  CHECK(pool[pool.intern("0")].data() == first);
  CHECK(pool.find("absent") == no_index);
}

TEST_CASE("cutoffs take whole groups of equal counts") {
  count_histogram counts;
  for (const std::uint64_t count : {0U, 10U, 40U, 10U, 40U}) counts.add(count);
  const std::uint32_t wanted[] = {900000, 1, 100000};
  CHECK(counts.cutoffs(wanted) == std::vector<cutoff_entry>{{1, 0, 0}, {100000, 40, 2}, {900000, 10, 4}});
}

TEST_CASE("each counter kernel agrees with its scalar twin") {
  std::mt19937_64 random(4);
  for (const simd_level level : {simd_level::baseline, simd_level::avx2}) {
    if (level > best_simd_level()) continue;
    const counter_kernels kernels(level);
    for (std::size_t count = 0; count < 150; ++count) {
      std::vector<std::byte> bytes(8 * count + 1);
      for (std::byte& byte : bytes) byte = static_cast<std::byte>(random() % 3 == 0 ? 0 : random());
      const std::byte* const odd = bytes.data() + 1;
      std::vector<std::uint64_t> ours(count, random()), twin = ours;
      CHECK(kernels.add_words(ours.data(), odd, count) == add_words_scalar(twin.data(), odd, count));
      kernels.count_zeros(ours.data(), odd, count);
      count_zeros_scalar(twin.data(), odd, count);
      CHECK(ours == twin);

      std::vector<std::byte> mask(random() % 2 == 0 ? 64 : 160), other = bytes;
      for (std::byte& byte : mask) byte = random() % 2 == 0 ? std::byte{0xff} : std::byte{0};
      const std::size_t changed = to_size(random() % other.size());
      other[changed] ^= std::byte{0x10};
      const bool is_hidden = mask[changed % mask.size()] == std::byte{0};
      CHECK(kernels.equal_under_mask(bytes, other.data(), mask) == is_hidden);
      CHECK(equal_under_mask_scalar(bytes, other.data(), mask) == is_hidden);
    }
  }
}

}  // namespace core_test
