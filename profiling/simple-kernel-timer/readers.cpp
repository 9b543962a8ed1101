#include <iterator>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "timer_data.hpp"

namespace kp {

int print_dat_files(const std::vector<std::string>& paths, std::string_view usage,
                    const std::function<std::string(const TimerData&)>& form) {
  if (paths.empty()) {
    write_to(stderr, formatted("No .dat file was given; the kernel timer writes one for each "
                               "process.\nUsage: {}\n",
                               usage));
    return 255;
  }
  constexpr std::size_t kLargestFile = 1U << 30U;
  TimerData all;
  std::size_t files_read = 0;
  for (const std::string& path : paths) {
    try {
      TimerData one = from_dat(read_file_or_throw(path, kLargestFile));
      all.run_time += one.run_time;
      all.kernel_time += one.kernel_time;
      all.kernels_overlap = all.kernels_overlap || one.kernel_time > one.run_time;
      one.make_readable(true);
      std::move(one.entries.begin(), one.entries.end(), std::back_inserter(all.entries));
      all.combine();
      ++files_read;
    } catch (const std::runtime_error& error) {
      write_to(stderr, formatted("cannot read {}: {}\n", printable(path), error.what()));
    }
  }
  const int error = write_to(stdout, files_read > 0 ? form(all) : "");
  if (error != 0 && error != EPIPE)
    write_to(stderr, formatted("cannot write the output: {}\n", error_text(error)));
  return files_read == paths.size() && error == 0 ? 0 : 1;
}

}  // namespace kp
