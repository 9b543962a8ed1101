// Threads stand for the ranks.
#include "support/mpi/meeting.hpp"

#include <filesystem>
#include <thread>

#include "support/testing.hpp"

namespace kp::test {
namespace {

constexpr int kSeats = 40;  // Enough for a tree of two levels.

struct Verdicts {
  std::map<Merged, int> counts;
  int sum = 0;
};

/// One seat comes `delay` milliseconds late; never if that is negative.
Verdicts meet(double patience, int late_seat, int delay) {
  const Folder folder;
  std::vector<Merged> verdicts(kSeats, Merged::alone);
  std::vector<int> sums(kSeats, 1);
  std::vector<std::thread> threads;
  for (int seat = 0; seat < kSeats; ++seat) {
    if (seat == late_seat && delay < 0) continue;
    threads.emplace_back([&, seat] {
      if (seat == late_seat) std::this_thread::sleep_for(std::chrono::milliseconds(delay));
      const auto pack = [&] { return std::to_string(sums[seat]); };
      const auto absorb = [&](const std::string& it) { sums[seat] += std::stoi(it); };
      verdicts[seat] =
          Meeting{folder.path(), "test", seat, kSeats, patience, pack, absorb, [] {}}.hold();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  Verdicts all{{}, sums[0]};
  for (const Merged verdict : verdicts) ++all.counts[verdict];
  return all;
}

const std::map<Merged, int> kAllAlone{{Merged::alone, kSeats}};
const std::map<Merged, int> kAllMerged{{Merged::here, 1}, {Merged::elsewhere, kSeats - 1}};

TEST(Meeting, EachSeatCountsOnce) {
  const Verdicts verdicts = meet(60, 35, 50);
  EXPECT_EQ(verdicts.counts, kAllMerged);
  EXPECT_EQ(verdicts.sum, kSeats);
}

TEST(Meeting, WithoutOneSeatAllAreAlone) {
  for (const int seat : {0, 1, 35}) EXPECT_EQ(meet(0.05, seat, -1).counts, kAllAlone) << seat;
}

TEST(Meeting, AllAgreeWhenOneComesAtTheLastMoment) {
  for (int delay = 20; delay < 80; delay += 4) {
    EXPECT_THAT(meet(0.04, std::array{0, 1, 35}.at(delay % 3), delay).counts,
                ::testing::AnyOf(kAllAlone, kAllMerged));
  }
}

}  // namespace
}  // namespace kp::test
