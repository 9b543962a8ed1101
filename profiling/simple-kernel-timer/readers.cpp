#include "readers.hpp"

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {

MergedFiles read_dat_files(const std::vector<std::string>& paths) {
  constexpr std::size_t kLargestFile = 1U << 30U;
  MergedFiles merged;
  for (const std::string& path : paths) {
    try {
      TimerData one = from_dat(read_file_or_throw(path, kLargestFile));
      TimerData& all = merged.data ? *merged.data : merged.data.emplace();
      all.run_time += one.run_time;
      all.kernel_time += one.kernel_time;
      for (TimerEntry& entry : one.entries) {
        if (is_kernel(entry.kind)) entry.label = readable_name(entry.label);
        all.entries.push_back(std::move(entry));
      }
      all.combine();
    } catch (const std::runtime_error& error) {
      write_to(stderr, formatted("cannot read {}: {}\n", printable(path), error.what()));
      merged.all_read = false;
    }
  }
  return merged;
}

int finish_reader(const MergedFiles& files, std::string_view output) {
  const int error = write_to(stdout, output);
  if (error != 0 && error != EPIPE)
    write_to(stderr, formatted("cannot write the output: {}\n", error_text(error)));
  return files.all_read && error == 0 ? 0 : 1;
}

int refuse_no_files(std::string_view usage) {
  write_to(stderr, formatted("No .dat file was given; KOKKOS_TOOLS_TIMER_BINARY=1 makes the kernel "
                             "timer write one.\nUsage: {}\n",
                             usage));
  return 255;
}

}  // namespace kp
