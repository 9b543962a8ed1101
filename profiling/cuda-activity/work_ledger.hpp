// For each call path: how often it ran, what the device was seen to do for it, and what was missed.
#pragma once

#include <atomic>
#include <cmath>
#include <map>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "support/device/device_details.hpp"
#include "support/recording/student.hpp"
#include "work_estimate.hpp"

namespace kp {

class WorkLedger {
 public:
  /// A window has one part, or two if it is long. Launches that were measured in another way are
  /// left out.
  enum class Part : std::uint8_t { first, last, left_out };

  /// One thread's path. Only that thread writes the public members, but for `due_at`.
  class Account {
   public:
    std::atomic<std::uint64_t> calls{0};
    /// Further calls, which were not timed on the host either, and so came between windows.
    std::atomic<std::uint64_t> untimed{0};
    /// From this many calls on, it asks for a window.
    std::atomic<std::uint64_t> due_at{0};
    std::atomic<std::uint64_t> left_out{0};
    /// For a region: the sum of its ends less that of its starts.
    std::atomic<Nanoseconds> balance{0};
    bool has_new_label = false;

   private:
    friend class WorkLedger;

    Exposure exposure_at(Nanoseconds time) const {
      // The clock is far ahead of any sum of durations, so an open region's balance is negative.
      const Nanoseconds sum = balance.load(std::memory_order_relaxed);
      return {static_cast<double>(calls.load(std::memory_order_relaxed)),
              seconds(sum < 0 ? std::max<Nanoseconds>(sum + time, 0) : sum)};
    }

    /// Those of `untimed` calls that have not been counted, at the mean length of the others.
    Exposure untimed_exposure(std::uint64_t so_far) const {
      const auto more = static_cast<double>(so_far - std::min(so_far, counted_untimed_));
      return {more, more * ratio(counted_.open_time, counted_.calls)};
    }

    Exposure counted_;
    std::uint64_t counted_untimed_ = 0;
    bool is_doubted_ = false;
    bool was_doubted_ = false;
    Exposure in_first_part_;
    std::array<double, 2> time_by_part_{};
    CallStatistics operations_;
    std::optional<std::uint32_t> device_;
    WorkEstimate estimate_;
  };

  explicit WorkLedger(Nanoseconds start) : start_(start) {}

  /// It lasts as long as the ledger.
  Account& account_of(const Thread* thread, const Path* path) {
    const std::lock_guard lock(mutex_);
    return find_or_add({thread, path});
  }

  void add_record(const Thread* thread, const Path* path, Part part, std::uint32_t device,
                  double time) {
    const std::lock_guard lock(mutex_);
    Account& account = find_or_add({thread, path});
    account.time_by_part_.at(static_cast<std::size_t>(part)) += time;
    account.operations_.merge({1, time, time, time, 0});
    account.device_ = device;
  }

  /// This window's records of the path cannot be trusted, so it counts as a gap.
  void doubt(const Thread* thread, const Path* path) {
    const std::lock_guard lock(mutex_);
    Account& account = find_or_add({thread, path});
    account.is_doubted_ = account.was_doubted_ = true;
  }

  // The run starts in a window.
  void open_window(Nanoseconds time) {
    const std::lock_guard lock(mutex_);
    for (auto& [place, account] : accounts_)
      account.estimate_.add_unrecorded(advance(account, time));
    latest_boundary_ = time;
    is_open_ = true;
    has_last_part_ = false;
  }

  void begin_last_part(Nanoseconds time) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(has_last_part_, true)) return;
    for (auto& [place, account] : accounts_) account.in_first_part_ = advance(account, time);
    latest_boundary_ = time;
  }

  /// Needs all of the window's records. True if the kernels took as long as in the one before.
  bool close_window(Nanoseconds time) {
    const std::lock_guard lock(mutex_);
    double recorded = 0;
    double unforeseen = 0;
    for (auto& [place, account] : accounts_) {
      const Exposure rest = advance(account, time);
      const auto [first, last] = std::exchange(account.time_by_part_, {});
      const WorkSample early{has_last_part_ ? std::exchange(account.in_first_part_, {}) : rest,
                             first};
      const WorkSample late{has_last_part_ ? rest : Exposure{}, last};
      if (std::exchange(account.is_doubted_, false)) {
        // The records that did come are part of the path's time already.
        const std::optional<WorkSample>& known = account.estimate_.latest();
        const Exposure all = early.exposure + late.exposure;
        const double left =
            1 - std::min(ratio(first + last, known ? known->time_for(all) : 0), 1.0);
        account.estimate_.add_unrecorded({left * all.calls, left * all.open_time});
        continue;
      }
      const std::optional<WorkSample>& before = account.estimate_.latest();
      recorded += early.time;
      unforeseen += std::abs(early.time - (before ? before->time_for(early.exposure) : 0));
      account.estimate_.add_sample(early);
      account.estimate_.add_sample(late);
      set_due(account, rest.any(), time);
    }
    latest_boundary_ = time;
    is_open_ = is_in_new_phase_ = false;
    return unforeseen <= 0.05 * recorded;
  }

  void note_new_phase(Nanoseconds time) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(is_in_new_phase_, true) && !is_open_) return;
    for (auto& [place, account] : accounts_) {
      if (!is_open_) account.estimate_.add_unrecorded(advance(account, time));
      account.estimate_.note_new_phase();
    }
  }

  /// The run is over, and all records have come.
  void finish(Nanoseconds time) {
    if (is_open_) close_window(time);
    open_window(time);  // One that never ends, so that no later time counts as unrecorded.
  }

  std::vector<UnrecordedWork> unrecorded_work(Nanoseconds time) const {
    const std::lock_guard lock(mutex_);
    std::map<std::string_view, WorkSample> by_label;
    for (const auto& [place, account] : accounts_) {
      const std::optional<WorkSample>& latest = account.estimate_.latest();
      if (!latest || !is_known_to_work(place.second)) continue;
      WorkSample& sum = by_label[place.second->label()];
      sum = {sum.exposure + latest->exposure, sum.time + latest->time};
    }

    std::vector<UnrecordedWork> all;
    for (const auto& [place, account] : accounts_) {
      const Path* path = place.second;
      WorkEstimate estimate = account.estimate_;
      if (!is_open_) estimate.add_unrecorded(account.exposure_at(time) - account.counted_);
      if (path != nullptr && path->sample != nullptr)
        estimate.add_unrecorded(
            account.untimed_exposure(path->calls - std::min(path->calls, account.calls.load())));
      DeviceUse use{0, estimate.time(), 0, 0, estimate.time() > 0, estimate.margin()};
      if (!estimate.latest() && estimate.waiting().any() && is_known_to_work(path)) {
        // No window saw it here, but one may have seen its label elsewhere.
        const auto known = by_label.find(path->label());
        if (known != by_label.end()) use.time = known->second.time_for(estimate.waiting());
        use.estimated = use.time > 0 || (known == by_label.end() && is_kernel(path->kind));
      }
      use.estimated = use.estimated || account.was_doubted_;
      if (!use.estimated) use.margin = 0;
      if (account.left_out > 0) add_left_out(account, use);
      if (use.estimated) all.push_back({place.first, path, account.device_, use});
    }
    return all;
  }

 private:
  static bool is_known_to_work(const Path* path) {
    return path != nullptr &&
           ((is_kernel(path->kind) && path->device().is_asynchronous()) ||
            (path->copy != nullptr && path->copy->type != CopyType::onto_itself));
  }

  using Place = std::pair<const Thread*, const Path*>;

  Account& find_or_add(const Place& place) {
    const auto [entry, is_new] = accounts_.try_emplace(place);
    Account& account = entry->second;
    if (!is_new) return account;
    const Path* path = place.second;
    if (path == nullptr || path->kind == Kind::root) {
      account.balance = -start_;
      account.counted_.open_time = seconds(latest_boundary_ - start_);
    }
    const bool may_work = is_known_to_work(path) || (path != nullptr && path->kind == Kind::region);
    if (!may_work) account.due_at = UINT64_MAX;
    account.has_new_label = is_known_to_work(path) && labels_.insert(path->label()).second;
    return account;
  }

  /// Returns what there has been since the last call.
  static Exposure advance(Account& account, Nanoseconds time) {
    const std::uint64_t untimed = account.untimed.load(std::memory_order_relaxed);
    account.estimate_.add_unrecorded(account.untimed_exposure(untimed));
    account.counted_untimed_ = untimed;
    const Exposure so_far = account.exposure_at(time);
    return so_far - std::exchange(account.counted_, so_far);
  }

  // A path that windows miss asks for one when what it has done unseen would matter.
  void set_due(Account& account, bool was_seen, Nanoseconds time) const {
    const std::optional<WorkSample>& latest = account.estimate_.latest();
    if (!latest) return;
    const double each = latest->time_for({1, 0});
    const double matters = std::max(0.005 * seconds(time - start_), 0.005);
    const double calls = ratio(matters, each) - account.estimate_.waiting().calls;
    account.due_at = was_seen || each == 0
                         ? UINT64_MAX
                         : account.calls + account.untimed +
                               static_cast<std::uint64_t>(std::clamp(calls, 1.0, 1e15));
  }

  static void add_left_out(const Account& account, DeviceUse& use) {
    const auto left_out = static_cast<double>(account.left_out);
    const double recorded = static_cast<double>(account.calls) - left_out;
    const CallStatistics& operations = account.operations_;
    const auto count = static_cast<double>(operations.count);
    DeviceUse added{0, left_out * ratio(operations.mean * count, recorded), 0, 0, true, {}};
    if (count == recorded && count >= 2) {
      const double variance = operations.squared_deviations / (count - 1);
      added.margin =
          t_quantile(count - 1) * std::sqrt(variance * left_out * (1 + left_out / count));
    }
    use.merge(added);
  }

  const Nanoseconds start_;
  mutable std::mutex mutex_;
  std::map<Place, Account> accounts_;
  std::unordered_set<std::string_view> labels_;
  Nanoseconds latest_boundary_ = start_;
  std::atomic<bool> is_open_{true};
  bool has_last_part_ = false;
  bool is_in_new_phase_ = false;
};

}  // namespace kp
