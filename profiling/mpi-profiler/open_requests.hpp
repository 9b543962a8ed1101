// The requests whose bytes belong to a later call than the one that made them.
#pragma once

#include <unordered_map>
#include <vector>

#include "mpi_library.hpp"
#include "support/mpi/ledger.hpp"

namespace kp::mpi {

/// What each start of a persistent request does.
struct Plan {
  std::uint64_t bytes;
  int peer;
  bool is_message;
  Tally* arrivals;  ///< For a receive: that of the call which made it.
};

class OpenRequests {
 public:
  /// Of each kind. The bytes of further ones are unknown.
  static constexpr std::size_t kMost = 1U << 18U;

  void add_persistent(Word request, const std::optional<Plan>& plan);
  std::optional<Plan> plan_of(Word request);

  /// The call counts as of unknown size until the request is seen to complete.
  void add_receive(Word request, Tally& tally);
  bool has_receives() const { return receive_count_.load(std::memory_order_relaxed) > 0; }
  /// Once MPI has freed a request, another thread may be given the same handle before we have
  /// settled the first. So each receive has a number, and this is the latest.
  std::uint64_t latest_receive() const { return latest_.load(std::memory_order_relaxed); }
  /// Null if no receive up to that number has the handle.
  Tally* take_receive(Word request, std::uint64_t latest);

  void forget(Word request);

 private:
  struct Receive {
    std::uint64_t number;
    Tally* tally;
  };
  using Receives = std::unordered_multimap<Word, Receive>;

  SpinLock lock_;
  std::unordered_map<Word, Plan> plans_;
  Receives receives_;
  std::vector<Receives::node_type> spare_nodes_;  // So that a steady exchange allocates nothing.
  std::atomic<std::size_t> receive_count_{0};
  std::atomic<std::uint64_t> latest_{0};
};

/// Lives round a wait or a test, and credits the receives that it completes with what arrived.
class Completion {
 public:
  static bool is_one(Number call) { return call >= Number::Wait && call <= Number::Testsome; }

  Completion(OpenRequests& requests, const Library& library, Number call, Arguments& arguments)
      : requests_(requests), library_(library), call_(call), arguments_(arguments) {}

  /// Has the call fill in statuses where it would drop them.
  void prepare();
  void settle(bool has_succeeded);

 private:
  static constexpr std::size_t kFew = 16;

  int result(std::size_t argument) const { return *as_pointer<int>(arguments_[argument]); }
  void settle_one(std::size_t index, std::optional<std::size_t> status);

  OpenRequests& requests_;
  const Library& library_;
  Number call_;
  Arguments& arguments_;
  Word handles_ = 0;
  Word statuses_ = 0;
  std::size_t count_ = 0;
  std::uint64_t latest_ = 0;
  Word* before_ = nullptr;
  /// The handles as they were, and after them the statuses.
  std::array<Word, kFew*(1 + sizeof(Status) / sizeof(Word))> few_;
  std::vector<Word> many_;
};

}  // namespace kp::mpi
