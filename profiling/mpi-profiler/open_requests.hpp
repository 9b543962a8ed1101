// The requests whose bytes belong to a later call than the one that made them.
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "awaited_buffers.hpp"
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

  void add_persistent(Word request, const std::optional<Plan>& plan) {
    const std::lock_guard lock(lock_);
    plans_.erase(request);
    if (plan && plans_.size() < kMost) plans_.emplace(request, *plan);
  }

  std::optional<Plan> plan_of(Word request) {
    const std::lock_guard lock(lock_);
    const auto found = plans_.find(request);
    return found != plans_.end() ? std::optional(found->second) : std::nullopt;
  }

  /// The call counts as of unknown size until the request is seen to complete.
  void add_receive(Word request, Tally& tally) {
    ++tally.calls_of_unknown_size;
    const std::lock_guard lock(lock_);
    if (receives_.size() == kMost) return;
    const Receive receive{latest_receive() + 1, &tally};
    latest_.store(receive.number, std::memory_order_relaxed);
    if (spare_nodes_.empty()) {
      receives_.emplace(request, receive);
    } else {
      spare_nodes_.back().key() = request;
      spare_nodes_.back().mapped() = receive;
      receives_.insert(std::move(spare_nodes_.back()));
      spare_nodes_.pop_back();
    }
    receive_count_.store(receives_.size(), std::memory_order_relaxed);
  }

  bool has_receives() const { return receive_count_.load(std::memory_order_relaxed) > 0; }
  /// Once MPI has freed a request, another thread may be given the same handle before we have
  /// settled the first. So each receive has a number, and this is the latest.
  std::uint64_t latest_receive() const { return latest_.load(std::memory_order_relaxed); }

  /// Null if no receive up to that number has the handle.
  Tally* take_receive(Word request, std::uint64_t latest) {
    const std::lock_guard lock(lock_);
    auto newest = receives_.end();
    for (auto [it, end] = receives_.equal_range(request); it != end; ++it) {
      const std::uint64_t number = it->second.number;
      if (number <= latest && (newest == receives_.end() || number > newest->second.number))
        newest = it;
    }
    if (newest == receives_.end()) return nullptr;
    Tally* tally = newest->second.tally;
    spare_nodes_.push_back(receives_.extract(newest));
    receive_count_.store(receives_.size(), std::memory_order_relaxed);
    return tally;
  }

  void forget(Word request) {
    take_receive(request, latest_receive());
    add_persistent(request, std::nullopt);
  }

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

  Completion(OpenRequests& requests, AwaitedBuffers* awaited, const Library& library, Number call,
             Arguments& arguments)
      : requests_(requests),
        awaited_(awaited),
        library_(library),
        call_(call),
        arguments_(arguments) {}

  /// Has the call fill in statuses where it would drop them.
  void prepare() {
    const bool is_single = call_ == Number::Wait || call_ == Number::Test;
    const int count = is_single ? 1 : as_int(arguments_[0]);
    handles_ = arguments_[is_single ? 0 : 1];
    if (count <= 0 || handles_ == 0) return;
    before_ = few_.data();
    if (static_cast<std::size_t>(count) > kFew) {
      many_.resize(count * (few_.size() / kFew));
      before_ = many_.data();
    }
    count_ = count;
    latest_ = requests_.latest_receive();
    for (std::size_t i = 0; i < count_; ++i) before_[i] = library_.handle_at(handles_, i);
    Word& statuses = arguments_[kTable[static_cast<std::size_t>(call_)].arity - 1];
    if (statuses == library_.constants().no_status)
      statuses = reinterpret_cast<Word>(before_ + count_);
    statuses_ = statuses;
  }

  // A persistent request keeps its handle, so only the call's results tell that it has completed.
  void settle(bool has_succeeded) {
    if (count_ == 0) return;
    if (!has_succeeded) {
      for (std::size_t i = 0; i < count_; ++i) {
        if (library_.handle_at(handles_, i) != before_[i]) settle_one(i, std::nullopt);
      }
    } else if (call_ == Number::Waitsome || call_ == Number::Testsome) {
      for (int i = 0; i < result(2); ++i) settle_one(as_pointer<int>(arguments_[3])[i], i);
    } else if (call_ == Number::Waitany || call_ == Number::Testany) {
      if (result(2) >= 0) settle_one(result(2), 0);  // MPI_UNDEFINED is negative in every ABI.
    } else if (call_ == Number::Wait || call_ == Number::Waitall ||
               result(call_ == Number::Test ? 1 : 2) != 0) {
      for (std::size_t i = 0; i < count_; ++i) settle_one(i, i);
    }
  }

 private:
  static constexpr std::size_t kFew = 16;

  int result(std::size_t argument) const { return *as_pointer<int>(arguments_[argument]); }

  void settle_one(std::size_t index, std::optional<std::size_t> status) {
    if (awaited_ != nullptr) awaited_->complete(before_[index]);
    Tally* tally = requests_.take_receive(before_[index], latest_);
    if (tally == nullptr || !status) return;
    const Word address = statuses_ + *status * library_.constants().status_size;
    const Bytes bytes = library_.was_cancelled(address) ? 0 : library_.bytes_that_arrived(address);
    if (!bytes) return;
    tally->later_bytes += *bytes;
    --tally->calls_of_unknown_size;
  }

  OpenRequests& requests_;
  AwaitedBuffers* awaited_;  // Null unless a checker listens.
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
