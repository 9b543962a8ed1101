#include "pairing.hpp"

#include "guards.hpp"

namespace kp::check {
namespace {

constexpr std::uint64_t kHistoryBytes = 1U << 30U;
constexpr std::uint64_t kStepsOfTouch = 8;

void merge(CopyVector<std::uint32_t>& into, const CopyVector<std::uint32_t>& from) {
  for (std::size_t at = 0; at < into.size(); ++at) into[at] = std::max(into[at], from[at]);
}

}  // namespace

Barriers::Barriers(unsigned threads) : threads_(threads, {Clock(threads), Clock(threads)}) {
  for (unsigned thread = 0; thread < threads; ++thread) threads_[thread].known[thread] = 1;
}

void Barriers::fence(const Moment& now) {
  const unsigned thread = now.thread;
  Clocks& own = threads_[thread];
  own.fence = now.ordinal;
  has_any_ = has_any_ || own.passed_on[(thread + 1) % threads_.size()] != 0;
  merge(own.known, own.passed_on);
  merge(own.passed_on, own.known);
  ++own.known[thread];
}

void Barriers::atomic(unsigned thread, std::uintptr_t address) {
  if (epoch_of(thread) == 1) return;
  Clock& clock = atomics_.try_emplace(address, threads_.size()).first->second;
  merge(clock, threads_[thread].passed_on);
  merge(threads_[thread].passed_on, clock);
}

void Barriers::poll(unsigned thread, std::uintptr_t address) {
  if (const auto word = atomics_.find(address); word != atomics_.end())
    merge(threads_[thread].passed_on, word->second);
}

Pairing::Pairing(Replay& replay, const Areas& areas, Result& result)
    : replay_(replay),
      areas_(areas),
      result_(result),
      barriers_(replay.thread_count()),
      numbers_(areas.size()),
      histories_(static_cast<History*>(map_in_copy(kHistoryBytes))) {}

Pairing::History* Pairing::histories_of(const Area& area, std::uint64_t element) {
  std::uint32_t*& numbers = numbers_[areas_.index_of(area)];
  if (numbers == nullptr)
    numbers = static_cast<std::uint32_t*>(allocate_in_copy((area.bytes / area.unit() + 1) * 4));
  const std::uint64_t threads = replay_.thread_count();
  if (numbers[element] == 0) {
    if ((history_count_ + 1) * threads * sizeof(History) > kHistoryBytes) {
      result_.has_left_some_out = true;
      return nullptr;
    }
    numbers[element] = ++history_count_;
  }
  return histories_ + (numbers[element] - 1) * threads;
}

void Pairing::access(const Moment& now, std::uintptr_t address, std::uint64_t bytes) {
  const Area& area = areas_.of(*now.site, address);
  if (area.watched == nullptr || area.watched->is_scratch) {
    if (now.site->access == Access::atomic) barriers_.atomic(now.thread, address);
    if (now.site->access == Access::read && barriers_.may_poll(now))
      barriers_.poll(now.thread, address);
  }
  if (area.watched == nullptr) return;
  const unsigned unit = area.unit();
  const std::uint64_t from = address - area.start;
  const std::uint64_t to = std::min(from + bytes, area.bytes);
  for (std::uint64_t at = from; at < to; at += unit) {
    if (!is_contested(area.marks[at / 8])) continue;
    History* all = histories_of(area, at / unit);
    if (all == nullptr) return;
    replay_.charge(kStepsOfTouch);
    touch({area.watched, area.start + at, unit}, all, {now, barriers_.epoch_of(now.thread), false});
  }
}

bool Pairing::conflicts(const Touch& earlier, const Touch& now) const {
  return earlier.moment.thread != now.moment.thread &&
         !barriers_.is_before(earlier.moment.thread, earlier.epoch, now.moment.thread);
}

void Pairing::touch(const Place& place, History* all, Touch now) {
  History& own = all[now.moment.thread];
  const Access access = now.moment.site->access;
  // A plain store is how a lock is given back, which an atomic has taken.
  const bool unlocks =
      access == Access::write &&
      own.atomic.moment.ordinal > std::max(own.read.moment.ordinal, own.store.moment.ordinal);
  if (access == Access::read) return read(place, all, now);
  if (access == Access::atomic || unlocks) return atomic(place, all, now);
  store(place, all, now);
}

// A plain read may be an atomic load, which is sound beside atomics. But in scratch memory it comes
// too early, as when a team reads the histogram that it is still counting.
void Pairing::read(const Place& place, History* all, const Touch& now) {
  History& own = all[now.moment.thread];
  own.read = now;
  // Whether a thread reads what it has stored itself depends on the stores alone.
  const bool has_stored = own.store.epoch == now.epoch;
  const bool minds_atomics = place.watched->is_scratch && !barriers_.may_poll(now.moment);
  for (unsigned thread = 0; thread < replay_.thread_count(); ++thread) {
    if (!has_stored && conflicts(all[thread].store, now)) add(place, all[thread].store, now);
    if (minds_atomics && conflicts(all[thread].atomic, now)) add(place, all[thread].atomic, now);
  }
}

void Pairing::atomic(const Place& place, History* all, const Touch& now) {
  History& own = all[now.moment.thread];
  own.atomic = now;
  // That read only began a compare-and-swap.
  const auto is_settled = [&](const Pair& it) {
    return it.first.site.access == Access::atomic && it.has_read() && it.address == place.address &&
           it.second.moment.thread == now.moment.thread && own.read.epoch == now.epoch;
  };
  Pair* const pairs = result_.pairs.data();
  if (place.watched->is_scratch)
    result_.count = std::remove_if(pairs, pairs + result_.count, is_settled) - pairs;
  for (unsigned thread = 0; thread < replay_.thread_count(); ++thread) {
    if (conflicts(all[thread].store, now)) add(place, all[thread].store, now);
  }
}

void Pairing::store(const Place& place, History* all, Touch now) {
  History& own = all[now.moment.thread];
  now.is_update = now.moment.site->access == Access::update ||
                  (own.read.epoch != 0 && own.read.moment.block == now.moment.block);
  own.store = now;
  std::memcpy(&own.value, pointer_to(place.address), place.bytes);
  for (unsigned thread = 0; thread < replay_.thread_count(); ++thread) {
    const History& other = all[thread];
    const bool has_stored = conflicts(other.store, now);
    if (has_stored && (now.is_update || other.store.is_update || other.value != own.value))
      add(place, other.store, now);
    if (!has_stored && conflicts(other.read, now)) add(place, other.read, now);
    if (conflicts(other.atomic, now)) add(place, other.atomic, now);
  }
}

void Pairing::add(const Place& place, const Touch& first, const Touch& second) {
  const auto is_alike = [&](const Pair& it) {
    return it.first.site.instruction == first.moment.site->instruction &&
           it.second.site.instruction == second.moment.site->instruction &&
           it.watched == place.watched;
  };
  if (std::any_of(result_.pairs.begin(), result_.pairs.begin() + result_.count, is_alike)) return;
  if (result_.count == result_.pairs.size()) {
    result_.has_left_some_out = true;
    return;
  }
  result_.pairs[result_.count++] = {{*first.moment.site, first.moment, first.is_update},
                                    {*second.moment.site, second.moment, second.is_update},
                                    place.watched,
                                    place.address,
                                    place.bytes,
                                    replay_.steps_of(second.moment.thread)};
}

}  // namespace kp::check
