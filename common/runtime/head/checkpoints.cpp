#include "runtime/head/checkpoints.hpp"

#include "runtime/head/checkpoint_schedule.hpp"
#include "runtime/io/background_thread.hpp"

namespace kp {

void start_checkpoints(RunState& run, const WriteReports& write_reports) {
  const std::optional<double> interval = run.settings.number(kCheckpoint);
  if (!interval && !run.settings.flag(kAutoCheckpoint)) return;
  const int rank = run.process.rank.value_or(0);
  // However early the run is killed, the folder then shows that it was the latest.
  if (!interval && rank == 0) write_reports(Occasion::checkpoint);
  background_thread(run.warnings, [&run, write_reports, interval, rank] {
    const auto age = [start = real_time()] { return seconds(real_time() - start); };
    for (double due = interval ? *interval : first_checkpoint(rank); !run.threads.is_closed();) {
      std::this_thread::sleep_for(std::chrono::duration<double>(due - age()));
      const double began = age();
      write_reports(Occasion::checkpoint);
      due = interval ? age() + *interval : next_checkpoint(began, age() - began);
    }
  }).detach();
}

}  // namespace kp
