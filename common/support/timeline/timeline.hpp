// The model behind both trace formats: which tracks there are, and what goes on them.
#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <string>

#include "runtime/base/scope.hpp"
#include "runtime/io/log_file.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

inline constexpr Setting kTraceLimit =
    Setting{"KOKKOS_TOOLS_TRACE_LIMIT_MB", Setting::Type::number, "1024",
            "A trace that has reached this size takes no new events."}
        .between(0.01, 1e9);

struct Track {
  enum class Type : std::uint8_t { thread, lane, counter };

  Type type;
  std::uint32_t number;  ///< Counts the process's tracks from 0.
  std::string name;
  std::string unit;
};

/// A span that is no frame: a section, or work on a device.
struct Slice {
  std::string_view name;
  std::string_view category;
  Nanoseconds start;
  Nanoseconds stop;
  std::uint64_t bytes;
};

/// Encodes one thread's events into its own buffer. Times are those of the steady clock.
class TraceWriter : NotCopyable {
 public:
  explicit TraceWriter(LogFile& file) : buffer(file) {}
  virtual ~TraceWriter() = default;

  virtual void declare(const Track& track) = 0;
  virtual void begin(const Frame& /*frame*/) {}
  virtual void end(const Frame& frame) = 0;
  virtual void instant(const Frame& frame) = 0;
  virtual void memory(const MemoryEvent& /*event*/) {}
  virtual void slice(const Track& track, const Slice& slice) = 0;
  virtual void counter(const Track& track, Nanoseconds time, double value) = 0;
  /// A note about the whole process.
  virtual void notice(std::string_view text, Nanoseconds time) = 0;

  LogBuffer buffer;
  /// Once the trace is full, the thread's frames from this one on are left out. Earlier ones still
  /// end, so the regions round the cut are whole.
  std::uint64_t first_frame_left_out = std::numeric_limits<std::uint64_t>::max();
};

/// `rank 3 (node1, pid 1234)`.
std::string process_title(const Process& process);

/// A track's thread id in a viewer, which expects those of different ranks to differ.
std::uint32_t thread_id_of(const Process& process, std::uint32_t track);

class TimelineTool : public Tool, private CounterListener, private DeviceListener {
 public:
  void begin(const Frame& frame) override {
    TraceWriter& out = writer(*frame.thread);
    if (takes(out, frame, frame.id)) out.begin(frame);
  }
  void end(const Frame& frame) override {
    TraceWriter& out = writer(*frame.thread);
    if (takes(out, frame, frame.thread->latest_id + 1)) out.end(frame);
  }
  void instant(const Frame& frame) override {
    if (!is_full()) writer(*frame.thread).instant(frame);
  }
  void memory(const MemoryEvent& event) override;
  void section(const Section& section, SectionStep step) override;
  void checkpoint(const Report& report) override;
  void finish_checkpoint() override { file_.write_what_is_set_aside(); }
  void report(const Report& report) override;
  void salvage() const override;

 protected:
  TimelineTool(const Context& context, const std::string& file_name, LogFile::Framing framing = {});

  LogFile& file() { return file_; }
  /// A writer whose frames go on `track`.
  virtual std::unique_ptr<TraceWriter> make_writer(std::uint32_t track) = 0;

 private:
  void device_activity(const DeviceActivity& activity) override;
  void counter(const Counter& counter) override;

  bool is_full() {
    if (file_.size() < limit_) return false;
    if (full_since_.load(std::memory_order_relaxed) == 0) note_fullness();
    return true;
  }
  void note_fullness();
  bool takes(TraceWriter& out, const Frame& frame, std::uint64_t first_unseen_frame) {
    if (is_full())
      out.first_frame_left_out = std::min(out.first_frame_left_out, first_unseen_frame);
    return frame.id < out.first_frame_left_out;
  }

  TraceWriter& writer(Thread& thread) { return writers_.of(thread); }
  // Both need `shared_lock_`.
  TraceWriter& shared_writer();
  const Track& track(Track::Type type, const std::string& name, std::string_view unit = {});

  LogFile file_;
  const double limit_in_mb_ = settings().number(kTraceLimit).value_or(0);
  const std::size_t limit_ = static_cast<std::size_t>(limit_in_mb_ * (1U << 20U));
  std::atomic<Nanoseconds> full_since_{0};
  std::atomic<std::uint32_t> track_count_{0};
  PerThread<TraceWriter> writers_;
  std::mutex shared_lock_;
  std::unique_ptr<TraceWriter> shared_writer_;
  std::map<std::string, Track> tracks_;
  std::size_t counter_count_ = 0;
  std::vector<std::uint32_t> section_lanes_;  // The section that runs in each lane, or 0.
};

}  // namespace kp
