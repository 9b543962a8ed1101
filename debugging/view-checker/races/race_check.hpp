// Chooses the launches that are searched for races, holds their threads meanwhile, and reports.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "budget.hpp"
#include "search.hpp"
#include "shields.hpp"
#include "views.hpp"

namespace kp::check {

class RaceCheck final : RegionListener {
 public:
  /// `mutex` is the checker's, which all calls from outside hold. With `is_exhaustive`, no launch
  /// is left out to save time.
  RaceCheck(const Run& run, std::mutex& mutex, Views& views, Shields& shields, const Steps& steps,
            FaultLog& log, bool is_exhaustive);

  /// The parallel regions that its thread opens until `end_kernel` are the kernel's.
  void begin_kernel(const Step& kernel, DeviceId device);
  void end_kernel();
  /// Puts what was checked, and what was not, into the result.
  void describe_coverage();

 private:
  /// A kernel's code at one path.
  struct Place {
    std::uint64_t launches = 0;
    std::uint64_t due = 1;
    std::uint64_t steps = 0;  ///< That its next search is expected to take.
  };
  struct Held {
    Place* place = nullptr;
    bool is_first = false;  ///< No launch of this code has been searched to its end.
    std::uint64_t most_steps = 0;
    std::vector<Share> shares;
    unsigned arrived = 0;
    bool is_released = false;
  };

  bool wants_region(std::uintptr_t body) override;
  void hold(const Share& share, unsigned thread, unsigned threads) override;
  void search();
  void note_outcome(std::uintptr_t body, const char* why_not);
  std::string place_of(const Race::Party& party) const;
  void report(const Race& race, const View& view);

  const Run& run_;
  std::mutex& mutex_;
  Views& views_;
  Shields& shields_;
  const Steps& steps_;
  FaultLog& log_;
  const bool is_exhaustive_;
  std::string obstacle_;
  std::unique_ptr<RaceSearch> search_;

  std::atomic<const Thread*> launcher_{nullptr};
  Step kernel_;
  const char* why_no_region_ = nullptr;  // Null once it has opened one.
  std::map<std::pair<const Path*, std::uintptr_t>, Place> places_;
  /// By label and code: null if it was checked, or else why not.
  std::map<std::pair<std::string_view, std::uintptr_t>, const char*> kernels_;
  Budget for_first_;
  Budget for_others_;

  std::mutex held_mutex_;
  std::condition_variable held_changed_;
  Held held_;
};

}  // namespace kp::check
