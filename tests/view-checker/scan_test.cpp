// The scans on the CPU, and on a GPU if there is one.
#include <unistd.h>

#include <cstring>
#include <limits>

#include "cuda_memory.hpp"
#include "host_memory.hpp"
#include "host_scan.hpp"
#include "locate.hpp"
#include "support/testing.hpp"
#include "view-checker/gpu_memory.hpp"
#include "view_header.hpp"

namespace kp::check {
namespace {

using Data = std::vector<std::uint64_t>;
constexpr Mark kOwnMark(0x1234);
constexpr Mark kOtherMark(0xbeef);

template <class To, class From>
To with_bits_of(From from) {
  To to{};
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

Scan whole_scan(const Data& data, Element element, bool is_gpu_memory = false) {
  return {{reinterpret_cast<std::uintptr_t>(data.data()), data.size()},
          element,
          rules_for(element, is_gpu_memory),
          kOwnMark.as_word_of(element),
          true,
          element == Element::unknown ? Addresses::high_and_low : Addresses::none,
          has_sums(element)};
}

Scan scanned(const Data& data, Element element, bool is_gpu_memory = false) {
  Scan scan = whole_scan(data, element, is_gpu_memory);
  scan_words(scan, 0, data.size());
  return scan;
}

struct Case {
  Element element;
  std::uint64_t word;
  Signs signs;
};

std::vector<Case> all_cases() {
  const volatile auto marked = with_bits_of<double>(kOtherMark.as_double());
  const volatile auto marked_float = with_bits_of<float>(kOtherMark.as_float());
  const volatile double zero = 0;
  const volatile double signalling = std::numeric_limits<double>::signaling_NaN();
  const auto word = [](double value) { return with_bits_of<std::uint64_t>(value); };
  const auto half = [](float value) { return std::uint64_t{with_bits_of<std::uint32_t>(value)}; };
  const auto nan = static_cast<float>(zero / zero);  // NOLINT(misc-redundant-expression)
  return {{Element::float64, word(nan), kNan},
          {Element::float64, word(-nan), kNan},
          {Element::float64, word(signalling + 1), kNan},
          {Element::float64, 0x7fffffffe0000000, kNan},
          {Element::float64, word(-1 / zero), kInfinity},
          {Element::float64, word(marked + 1), kUsedMark},
          {Element::float64, word(marked_float), kUsedMark},
          {Element::float64, kOtherMark.as_double(), kMovedMark},
          {Element::float64, kOwnMark.as_double(), 0},
          {Element::float64, word(std::numeric_limits<double>::max()), 0},
          {Element::float64, ~std::uint64_t{0}, 0},
          {Element::float64, 0x3ff000007fc00000, 0},
          {Element::float32, half(nan), kNan},
          {Element::float32, half(nan) << 32U, kNan},
          {Element::float32, 0x7fffffff, kNan},
          {Element::float32, half(static_cast<float>(1 / zero)) << 32U, kInfinity},
          {Element::float32, half(marked_float + 1) << 32U, kUsedMark},
          {Element::float32, half(static_cast<float>(marked)), kUsedMark},
          {Element::float32, kOtherMark.as_float(), kMovedMark},
          {Element::float32, both_halves(kOwnMark.as_float()), 0},
          {Element::float32, ~std::uint64_t{0}, 0},
          {Element::unknown, word(nan), kNan},
          {Element::unknown, word(1 / zero), kInfinity},
          {Element::unknown, word(marked * 2), kUsedMark},
          {Element::unknown, half(nan), kMaybeFloat},
          {Element::unknown, both_halves(0x7fffffff), 0},
          {Element::unknown, 0x7ffd12345678, 0},
          {Element::int32, 0xffffffff00000005, 0},
          {Element::int64, ~std::uint64_t{6}, 0}};
}

TEST(Scan, FindsWhatArithmeticMakesAtEveryPlace) {
  for (const Case& it : all_cases()) {
    for (const std::size_t place : {0, 1, 2, 3, 511, 512, 1027, 1028, 1030}) {
      Data data(1031);
      data[place] = it.word;
      EXPECT_EQ(scanned(data, it.element, true).signs, it.signs) << std::hex << it.word;
    }
  }
  EXPECT_EQ(scanned({0x7fffffff}, Element::float32).signs, 0U) << "no CPU makes this NaN";
}

TEST(Scan, FindsTheSameWhereItReadsPagesSideBySide) {
  for (const Case& it : all_cases()) {
    for (const std::size_t place : {0, 511, 512, 2049, 4095, 4096, 8191, 8192, 8202}) {
      Data data(8203);
      data[place] = it.word;
      Scan scan = whole_scan(data, it.element, true);
      scan.wants_hash = scan.wants_sums = false;
      scan_words(scan, 0, data.size());
      EXPECT_EQ(scan.signs, it.signs) << place;
      EXPECT_EQ(scan.moved_marks, it.signs == kMovedMark ? 1U : 0U) << place;
    }
  }
}

TEST(Scan, AMarkNamesItsViewAfterArithmeticAndCasts) {
  const Team team;
  HostMemory host(team);
  for (const Case& it : all_cases()) {
    if (it.signs != kUsedMark) continue;
    const Data data{0, 0, it.word, it.word};
    const Sighting found = locate(host, scanned(data, it.element), kUsedMark).value_or(Sighting{});
    EXPECT_EQ(found.mark.id(), kOtherMark.id());
    EXPECT_EQ(found.byte / 8, 2U);
    EXPECT_EQ(found.count, 2U);
  }
}

TEST(Scan, TheHashSeesEachBitAndTheOrderButNoAddress) {
  Data data(37, 1);
  const std::uint64_t usual = scanned(data, Element::float64).hash;
  for (unsigned bit = 0; bit < 64 * data.size(); ++bit) {
    data[bit / 64] ^= 1ULL << bit % 64;
    ASSERT_NE(scanned(data, Element::float64).hash, usual) << bit;
    data[bit / 64] = 1;
  }
  const auto hash = [](const Data& words) { return scanned(words, Element::unknown).hash; };
  EXPECT_NE(hash({1, 0, 0, 1}), hash({0, 1, 1, 0}));
  EXPECT_EQ(hash({0x7f0000001000, 0x1a2b3c0, 3, 4, 0x561234567890}),
            hash({0xffff00002000, 0x9a2b3c0, 3, 4, 0x550000000010}));
}

TEST(Scan, SumsLeaveOutWhatIsUnwritten) {
  Data data;
  for (int copy = 0; copy < 3; ++copy) {  // Enough for both the vectors and the rest.
    data.insert(data.end(),
                {with_bits_of<std::uint64_t>(3.0), kOwnMark.as_double(),
                 with_bits_of<std::uint64_t>(-4.0), with_bits_of<std::uint64_t>(-1e300), 0});
  }
  const Sums sums = scanned(data, Element::float64).sums;
  EXPECT_THAT((std::array{sums.values, sums.magnitudes, sums.squares}),
              test::ElementsAre(-3, 21, 75));
  EXPECT_EQ(scanned({0xffffffff00000005, kOwnMark.as_double()}, Element::int32).sums.values, 4);
}

void expect_same_results(const Scan& found, const Scan& expected) {
  EXPECT_EQ(found.signs, expected.signs);
  EXPECT_EQ(found.moved_marks, expected.moved_marks);
  EXPECT_EQ(found.hash, expected.hash);
  EXPECT_NEAR(found.sums.values, expected.sums.values, 1e-9 * expected.sums.magnitudes);
  EXPECT_NEAR(found.sums.magnitudes, expected.sums.magnitudes, 1e-9 * expected.sums.magnitudes);
  EXPECT_NEAR(found.sums.squares, expected.sums.squares, 1e-9 * expected.sums.squares);
}

Data counting(std::size_t size) {
  Data data(size);
  for (std::size_t at = 0; at < size; ++at) data[at] = at * 0x10003;
  return data;
}

TEST(Scan, ThreadsFindWhatOneDoes) {
  const Team team;
  HostMemory host(team);
  Data data = counting((1U << 18U) + 3);
  data[5] = data.back() = kOtherMark.as_double();
  const Scan alone = scanned(data, Element::float64);
  EXPECT_EQ(alone.moved_marks, 2U);
  for (int direction = 0; direction < 2; ++direction) {
    Scan shared = whole_scan(data, Element::float64);
    ASSERT_TRUE(host.scan({&shared}));
    expect_same_results(shared, alone);
  }
}

TEST(Scan, EachMembersPartIsDoneOnceWhetherItsHelperIsThereOrNot) {
  const auto helpers = std::make_shared<Helpers>();
  for (unsigned round = 0; round < 200; ++round) {
    std::vector<int> done(1 + round % 5);
    helpers->share(static_cast<unsigned>(done.size()),
                   [&](unsigned member, unsigned /*size*/) { ++done[member]; });
    ASSERT_THAT(done, test::Each(1));
    if (round % 50 == 0) usleep(5000);  // So that they leave.
  }
}

TEST(Scan, AGpuFindsWhatTheCpuDoes) {
  constexpr std::size_t kMostWords = 3'000'001;
  test::GpuMemory gpu(8 * kMostWords);
  if (gpu.start == 0) GTEST_SKIP() << "there is no CUDA GPU";
  Warnings warnings;
  CudaMemory cuda(warnings);
  for (const Case& it : all_cases()) {
    for (const std::size_t size : {std::size_t{1}, std::size_t{700}, kMostWords}) {
      Data data = counting(size);
      data[size / 3] = data.back() = it.word;
      ASSERT_TRUE(gpu.call("cuMemcpyHtoD_v2", gpu.start, data.data(), 8 * size));
      std::vector<Scan> scans(size == 700 ? 70 : 1, whole_scan(data, it.element, true));
      std::vector<Scan*> all;
      for (Scan& scan : scans) all.emplace_back(&scan)->span.start = gpu.start;
      ASSERT_TRUE(cuda.scan(all));
      const Scan expected = scanned(data, it.element, true);
      for (const Scan& scan : scans) expect_same_results(scan, expected);
    }
  }
}

TEST(ElementTypes, AreReadFromTheRecordsClass) {
  const auto element = [](const std::string& arguments) {
    const std::string record = "Kokkos::Impl::SharedAllocationRecord<Kokkos::HostSpace, " +
                               ("Kokkos::Impl::ViewValueFunctor" + arguments) + " >";
    return type_named(element_name_in(record)).element;
  };
  EXPECT_EQ(element("<Kokkos::Serial, double, true>"), Element::float64);
  EXPECT_EQ(element("<Kokkos::Device<Kokkos::Cuda, Kokkos::CudaSpace>, float>"), Element::float32);
  EXPECT_EQ(element("<Kokkos::Serial, Kokkos::complex<double> >"), Element::float64);
  EXPECT_EQ(element("SequentialHostInit<A<B, C>, Kokkos::View<int*, D> >"), Element::address);
  EXPECT_EQ(element("<Kokkos::Serial, double const*, true>"), Element::address);
  EXPECT_EQ(element("<Kokkos::Serial, Kokkos::pair<int, double> >"), Element::unknown);
  EXPECT_EQ(element_name_in("Kokkos::Impl::SharedAllocationRecord<Kokkos::HostSpace, void>"), "");
}

}  // namespace
}  // namespace kp::check
