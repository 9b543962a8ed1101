#include "support/timeline/timeline.hpp"

#include <algorithm>
#include <array>

#include "runtime/kokkos/names.hpp"

namespace kp {

std::string process_title(const Process& process) {
  return formatted("rank {} ({}, pid {})", process.rank.value_or(0), process.host, process.id);
}

std::uint32_t thread_id_of(const Process& process, std::uint32_t track) {
  constexpr std::uint32_t kTracksOfARank = 10'000;
  constexpr std::uint32_t kRanksThatFit = 200'000;  // In a signed 32-bit number.
  return (static_cast<std::uint32_t>(process.rank.value_or(0)) % kRanksThatFit + 1) *
             kTracksOfARank +
         track;
}

TimelineTool::TimelineTool(const Context& context, const std::string& file_name,
                           LogFile::Framing framing)
    : Tool(context),
      file_(output(), file_name, framing),
      writers_(run(), [this](const Thread& thread) {
        const std::uint32_t number = track_count_++;
        std::unique_ptr<TraceWriter> made = make_writer(number);
        made->declare({Track::Type::thread, number, formatted("thread {}", thread.index), {}});
        return made;
      }) {
  file_.write_behind_when_large(run().warnings);
  wants.events = wants.timed = kEverything;
  wants.fenced = kKernels | kRegions;
  wants.device_times_replace_fences = true;
  wants.start_time_in_begin = true;
  run().services.offer<CounterListener>(*this);
  run().services.offer<DeviceListener>(*this);
}

void TimelineTool::note_fullness() {
  if (full_since_.exchange(now()) != 0) return;
  run().warnings.warn(
      "full " + file_.path(),
      "{} has reached {:g} MB, so later events are left out of it; {} raises that limit.",
      printable(file_.path()), limit_in_mb_, kTraceLimit.variable);
}

TraceWriter& TimelineTool::shared_writer() {
  if (!shared_writer_) shared_writer_ = make_writer(0);
  return *shared_writer_;
}

const Track& TimelineTool::track(Track::Type type, const std::string& name, std::string_view unit) {
  const auto known = tracks_.find(name);
  if (known != tracks_.end()) return known->second;
  const Track& added = tracks_[name] = {type, track_count_++, name, std::string(unit)};
  shared_writer().declare(added);
  return added;
}

void TimelineTool::memory(const MemoryEvent& event) {
  if (is_full()) return;
  writer(*event.thread).memory(event);
  counter({event.space->name + " memory", "bytes", event.time,
           static_cast<double>(event.space->usage.live)});
}

void TimelineTool::counter(const Counter& counter) {
  if (is_full()) return;
  const std::lock_guard lock(shared_lock_);
  const std::string name(counter.name);
  if (tracks_.count(name) == 0 && counter_count_++ >= kMostNames) {
    return warn_of_too_many_counters(run(), name);
  }
  shared_writer().counter(track(Track::Type::counter, name, counter.unit), counter.time,
                          counter.value);
}

// Slices on one track must nest, so sections that overlap go in different lanes.
void TimelineTool::section(const Section& section, SectionStep step) {
  if (step != SectionStep::start && step != SectionStep::stop) return;
  if (is_full()) return;
  const std::lock_guard lock(shared_lock_);
  const std::uint32_t sought = step == SectionStep::start ? 0 : section.id;
  auto lane = std::find(section_lanes_.begin(), section_lanes_.end(), sought);
  if (lane == section_lanes_.end()) lane = section_lanes_.insert(lane, 0);
  *lane = step == SectionStep::start ? section.id : 0;
  if (step == SectionStep::start) return;
  shared_writer().slice(
      track(Track::Type::lane, formatted("sections {}", lane - section_lanes_.begin())),
      {section.label, "section", section.start, section.stop, 0});
}

void TimelineTool::device_activity(const DeviceActivity& activity) {
  if (!context().sees(activity.path) || is_full()) return;
  constexpr std::array kCategories{"device_kernel", "device_copy", "device_fill"};
  const Path* path = activity.path;
  const bool has_label = path != nullptr && contains(kKernels | kCopies, path->kind);
  const std::string name =
      has_label ? readable_name(*path, run().facts.has_mangled_names, CopyNaming::slice)
                : readable_symbol(activity.name);
  const std::lock_guard lock(shared_lock_);
  shared_writer().slice(
      track(Track::Type::lane, formatted("GPU {} stream {}", activity.device, activity.stream)),
      {name, kCategories.at(static_cast<std::size_t>(activity.type)), activity.start, activity.stop,
       activity.bytes});
}

void TimelineTool::checkpoint(const Report& /*report*/) {
  writers_.for_each([](TraceWriter& writer) { writer.buffer.set_aside(); });
  const std::lock_guard lock(shared_lock_);
  if (shared_writer_) shared_writer_->buffer.set_aside();
}

void TimelineTool::report(const Report& report) {
  const auto notice = [this](std::string_view text, Nanoseconds time) {
    const std::lock_guard lock(shared_lock_);
    shared_writer().notice(text, time);
  };
  if (report.is_partial()) notice(kPartialNotice, report.time);
  if (full_since_ != 0) notice("CUT: the trace reached its size limit here", full_since_);
  if (timing() == Timing::unfenced)
    notice("UNFENCED: kernels show their launch times only", report.time);
  checkpoint(report);
  finish_checkpoint();
}

void TimelineTool::salvage() const {
  std::size_t offset = 0;
  writers_.for_each([&](const TraceWriter& writer) { writer.buffer.salvage(offset); });
  if (shared_writer_) shared_writer_->buffer.salvage(offset);
}

}  // namespace kp
