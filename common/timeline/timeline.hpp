// The model behind both trace formats: which tracks there are, and what goes on them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "runtime/io/log_file.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {

struct Track {
  enum class Type : std::uint8_t { thread, lane, counter };

  Type type;
  std::uint32_t number;  ///< Unique in the process; a thread's is its index.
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
class TraceWriter {
 public:
  explicit TraceWriter(LogFile& file) : buffer(file) {}
  virtual ~TraceWriter() = default;
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;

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
};

/// A frame's name in a viewer: kernels readable, others as they are.
std::string display_name(const Path& path, bool kokkos_mangles);

/// `rank 3 (node1, pid 1234)`.
std::string process_title(const Process& process);

class TimelineTool : public Tool {
 public:
  void begin(const Frame& frame) override { writer(*frame.thread).begin(frame); }
  void end(const Frame& frame) override { writer(*frame.thread).end(frame); }
  void instant(const Frame& frame) override { writer(*frame.thread).instant(frame); }
  void memory(const MemoryEvent& event) override;
  void section(const Section& section, SectionStep step) override;
  void device_activity(Thread& caller, const DeviceActivity& activity) override;
  void counter(Thread& caller, const Counter& counter) override;
  void checkpoint(const Report& report) override;
  void report(const Report& report) override;
  void salvage() const override;

 protected:
  explicit TimelineTool(const Context& context);

  /// `thread` is null for the writer of events that belong to no thread.
  virtual std::unique_ptr<TraceWriter> make_writer(const Thread* thread) = 0;

 private:
  TraceWriter& writer(Thread& thread) { return writers_.of(thread); }
  // Both need `shared_lock_`.
  TraceWriter& shared_writer();
  const Track& track(Track::Type type, const std::string& name, std::string_view unit = {});

  PerThread<TraceWriter> writers_;
  std::mutex shared_lock_;
  std::unique_ptr<TraceWriter> shared_writer_;
  std::map<std::string, Track> tracks_;
  std::vector<std::uint32_t> section_lanes_;  // The section that runs in each lane, or 0.
};

}  // namespace kp
