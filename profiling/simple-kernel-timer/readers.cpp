#include "readers.hpp"

#include <algorithm>
#include <iterator>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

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
      all.kernels_overlap = all.kernels_overlap || one.kernel_time > one.run_time;
      one.make_readable(true);
      std::move(one.entries.begin(), one.entries.end(), std::back_inserter(all.entries));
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
  write_to(stderr, formatted("No .dat file was given; the kernel timer writes one for each "
                             "process.\nUsage: {}\n",
                             usage));
  return 255;
}

}  // namespace kp
