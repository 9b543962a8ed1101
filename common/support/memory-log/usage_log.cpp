#include "support/memory-log/usage_log.hpp"

#include "runtime/base/file.hpp"

namespace kp {
namespace {

// Reading the process's peak is a system call that costs more than all the rest. In this time the
// peak cannot move by much more than the 0.1 MB that a row shows.
constexpr Nanoseconds kProcessPeakInterval = 20'000;

}  // namespace

std::string file_of_space(const Output& output, const MemorySpace& space,
                          std::string_view extension) {
  return output.file_name(formatted("-{}{}", file_name_part(space.name), extension));
}

UsageLog::SpaceLog::SpaceLog(const Output& output, const MemorySpace& of_space)
    : space(of_space), file(output, file_of_space(output, space, ".memspace_usage")) {
  file.write(formatted("# Space {}\n# Time(s)  Size(MB)   HighWater(MB)   HighWater-Process(MB)\n",
                       printable(space.name)));
}

UsageLog::UsageLog(const Context& context)
    : Tool(context), is_writer_(run().services.find<UsageLog>() == nullptr) {
  run().services.offer(*this);
}

UsageLog::SpaceLog& UsageLog::log_of(const MemorySpace& space) {
  SpaceLog* found = logs_.find([&](const SpaceLog& log) { return &log.space == &space; });
  return found != nullptr ? *found : logs_.add(std::make_unique<SpaceLog>(output(), space));
}

void UsageLog::memory(const MemoryEvent& event) {
  if (!is_writer_) return;
  SpaceLog& log = log_of(*event.space);
  if (event.time - log.process_peak_time >= kProcessPeakInterval) {
    log.process_peak_time = event.time;
    log.process_peak = peak_resident_bytes();
  }
  const Usage& usage = event.space->usage;
  Cursor row = log.buffer.reserve(5 * Cursor::kNumberRoom);
  row.seconds(event.time - run().start).put(" ").megabytes(usage.live).put(" ");
  row.megabytes(usage.peak).put(" ").megabytes(log.process_peak).put("\n");
  log.buffer.commit(row);
}

void UsageLog::checkpoint(const Report& /*report*/) {
  logs_.for_each([](SpaceLog& log) { log.buffer.set_aside(); });
}

void UsageLog::finish_checkpoint() {
  logs_.for_each([](SpaceLog& log) { log.file.write_what_is_set_aside(); });
}

void UsageLog::report(const Report& report) {
  if (!is_writer_ || output().is_muted()) return;
  run().memory.for_each([&](const MemorySpace& space) {
    SpaceLog& log = log_of(space);
    if (report.is_partial()) log.buffer.add(formatted("# {}\n", kPartialNotice));
    log.buffer.flush();
    if (log.file.is_whole()) return;
    write_to(stderr, formatted("KokkosP: space {} peaked at {:.1f} MB\n", printable(space.name),
                               static_cast<double>(space.usage.peak) / (1U << 20U)));
  });
}

void UsageLog::salvage() const {
  logs_.for_each([](const SpaceLog& log) { log.buffer.salvage(); });
}

}  // namespace kp
