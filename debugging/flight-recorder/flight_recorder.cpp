#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <set>

#include "formats/flight/flight_file.hpp"
#include "runtime/base/digits.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/spin_lock.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {
namespace {

using flight::Action;

constexpr Setting kKeep{"KOKKOS_TOOLS_FLIGHT_KEEP", Setting::Type::flag, "off",
                        "Keeps the file after Kokkos::finalize too."};

struct Entry {
  Action action;
  Kind kind;
  std::string_view label;
  Nanoseconds time;
  std::uint64_t bytes = 0;
  std::uint32_t space = 0;
};

// The fences hold the compiler to this order, so that a kill leaves no record that looks whole.
[[gnu::always_inline]] inline void store(flight::Record& record, std::uint64_t stamp,
                                         const Entry& entry) {
  record.closing_stamp = 0;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  record.stamp = stamp;
  record.time = entry.time;
  record.bytes = entry.bytes;
  record.action = entry.action;
  record.kind = static_cast<std::uint8_t>(entry.kind);
  record.space = static_cast<std::uint8_t>(entry.space);
  constexpr std::size_t kRoom = sizeof(record.label);
  record.label_size = static_cast<std::uint8_t>(std::min(entry.label.size(), kRoom));
  if (entry.label.size() <= kRoom) {
    std::copy(entry.label.begin(), entry.label.end(), record.label.begin());
  } else {
    Cursor(record.label.data())
        .put(entry.label.substr(0, 59))
        .put("...")
        .put(entry.label.substr(entry.label.size() - 30));
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  record.closing_stamp = stamp;
}

/// The live allocations in the file. When they outnumber its slots, the smallest give way.
class BlockSlots {
 public:
  void add(flight::File& file, const void* pointer, const Entry& entry) {
    if (places_.size() == flight::kBlocks) {
      if (by_size_.begin()->first >= entry.bytes) return;
      remove(file, by_size_.begin()->second);
    }
    std::size_t slot = places_.size();
    if (!vacant_.empty()) {
      slot = vacant_.back();
      vacant_.pop_back();
    }
    const Key key{entry.space, pointer};
    places_[key] = slot;
    by_size_.emplace(entry.bytes, key);
    store(file.blocks[slot], 1, entry);
  }

  using Key = std::pair<std::uint32_t, const void*>;
  void remove(flight::File& file, Key key) {
    const auto place = places_.find(key);
    if (place == places_.end()) return;
    flight::Record& record = file.blocks[place->second];
    record.closing_stamp = 0;
    by_size_.erase({record.bytes, key});
    vacant_.push_back(place->second);
    places_.erase(place);
  }

 private:
  std::map<Key, std::size_t> places_;
  std::set<std::pair<std::uint64_t, Key>> by_size_;
  std::vector<std::size_t> vacant_;
};

class FlightRecorder final : public Tool {
 public:
  static ToolSpec spec() {
    return {"flight-recorder",
            "The last events and live memory, in a file that survives SIGKILL",
            {&kKeep}};
  }

  explicit FlightRecorder(const Context& context) : Tool(context) {
    if (output().is_muted()) return;
    path_ = output().claim(output().file_name(flight::kSuffix));
    if (const int error = map_file(); error != 0) {
      output().warn_unwritten(path_, error);
      unlink(path_.c_str());
      return;
    }
    wants.events = wants.timed = kEverything & ~kSections;
    wants.start_time_in_begin = true;
    const Process& process = run().process;
    flight::Header& header = file_->header;
    header = {{},         flight::kVersion,         flight::State::running,
              process.id, process.rank.value_or(0), run().start + run().unix_offset,
              {}};
    process.host.copy(header.host.data(), header.host.size() - 1);
    flight::Appendix& appendix = file_->appendix;
    process.run.copy(appendix.run.data(), appendix.run.size() - 1);
    process.launch.copy(appendix.launch.data(), appendix.launch.size() - 1);
    process.program().copy(appendix.program.data(), appendix.program.size() - 1);
    appendix.rank_count = process.rank_count.value_or(1);
    flight::kMagic.copy(header.magic.data(), header.magic.size());
  }

  void begin(const Frame& frame) override {
    flight::ThreadArea* area = area_of(*frame.thread);
    if (area == nullptr) return;
    if (KP_RARELY(frame.path->calls == 1) && is_kernel(frame.kind())) note_device(frame.device);
    const Entry entry = entry_of(frame, Action::begin, frame.start);
    store(area->open[flight::open_slot(area->depth + 1)], area->depth + 1, entry);
    ++area->depth;
    add_to_ring(*area, entry);
  }

  void end(const Frame& frame) override {
    flight::ThreadArea* area = area_of(*frame.thread);
    if (area == nullptr || (frame.unfinished && ending_)) return;
    --area->depth;
    add_to_ring(*area, entry_of(frame, Action::end, frame.stop));
  }

  void instant(const Frame& frame) override {
    if (flight::ThreadArea* area = area_of(*frame.thread))
      add_to_ring(*area, entry_of(frame, Action::instant, frame.start));
  }

  void memory(const MemoryEvent& event) override {
    const MemorySpace& space = *event.space;
    if (space.index >= flight::kSpaces) return warn_of_limit("memory spaces", flight::kSpaces);
    const Entry entry{event.is_free ? Action::free : Action::allocate,
                      Kind::allocation,
                      event.label,
                      event.time - run().start,
                      event.bytes,
                      space.index};
    flight::SpaceArea& totals = file_->spaces[space.index];
    if (totals.peak == 0) space.name.copy(totals.name.data(), totals.name.size() - 1);
    totals.live = space.usage.live;
    totals.peak = space.usage.peak;
    if (flight::ThreadArea* area = area_of(*event.thread)) add_to_ring(*area, entry);

    const std::lock_guard lock(blocks_lock_);
    if (event.is_free) return blocks_.remove(*file_, {space.index, event.pointer});
    blocks_.add(*file_, event.pointer, entry);
  }

  // The runtime is about to close the open frames, which are just what a reader wants to see.
  void prepare_report(Occasion occasion) override {
    if (occasion == Occasion::exit || occasion == Occasion::fatal_signal) ending_ = true;
    if (occasion == Occasion::fatal_signal || occasion == Occasion::signal) note_signal();
  }

  void salvage() const override { note_signal(); }

  void report(const Report& report) override {
    if (file_ == nullptr || !report.is_last()) return;
    constexpr std::array states{flight::State::finalized, flight::State::exited,
                                flight::State::signalled};
    file_->header.state = states.at(static_cast<std::size_t>(report.occasion));
    if (report.occasion == Occasion::finalize && !keeps_file_) unlink(path_.c_str());
  }

 private:
  void note_signal() const {
    if (file_ == nullptr) return;
    file_->appendix.signal_time = now() - run().start;
    file_->appendix.signal = run().facts.signal;
  }

  [[gnu::noinline]] void note_device(DeviceId device) {
    const std::lock_guard lock(blocks_lock_);
    flight::Appendix& appendix = file_->appendix;
    appendix.threads = run().facts.host_threads;
    const std::string known = appendix.devices.data();
    const std::string name = device.name() + ' ';
    if (!contains(known, name) && known.size() + name.size() < appendix.devices.size())
      name.copy(appendix.devices.data() + known.size(), name.size());
  }

  // The blocks are reserved first: writing to a mapping that the disk cannot back raises SIGBUS.
  int map_file() {
    const WriteSignalsHeld held;
    const OwnFile descriptor(path_.c_str(), O_RDWR | O_CREAT | O_TRUNC);
    if (descriptor < 0) return errno;
    constexpr std::size_t kBytes = sizeof(flight::WholeFile);
    if (const int error = posix_fallocate(descriptor, 0, kBytes); error != 0) return error;
    void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) return errno;
    file_ = static_cast<flight::WholeFile*>(memory);
    return 0;
  }

  flight::ThreadArea* area_of(const Thread& thread) const {
    if (thread.index < flight::kThreads) return &file_->threads[thread.index];
    warn_of_limit("threads", flight::kThreads);
    return nullptr;
  }

  [[gnu::noinline]] void warn_of_limit(std::string_view what, std::size_t limit) const {
    run().warnings.warn(what, "the flight recorder keeps only the first {} {}.", limit, what);
  }

  Entry entry_of(const Frame& frame, Action action, Nanoseconds time) const {
    return {action, frame.kind(), frame.named->short_name(), time - run().start, frame.bytes};
  }

  static void add_to_ring(flight::ThreadArea& area, const Entry& entry) {
    store(area.ring[area.events % flight::kRingSize], area.events + 1, entry);
    ++area.events;
  }

  const bool keeps_file_ = settings().flag(kKeep);
  std::string path_;
  flight::WholeFile* file_ = nullptr;
  std::atomic<bool> ending_{false};
  SpinLock blocks_lock_;
  BlockSlots blocks_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::FlightRecorder)
