#include <algorithm>

#include "runtime/file.hpp"
#include "runtime/text.hpp"
#include "timer_data.hpp"

int main(int argc, char** argv) {
  char** first_file =
      std::find_if(argv + 1, argv + argc, [](const char* word) { return word[0] != '-'; });
  if (first_file == argv + argc) {
    kp::write_to(
        stderr,
        "No .dat file was given; KOKKOS_TOOLS_TIMER_BINARY=1 makes the kernel timer write one.\n"
        "Usage: kp_json_writer FILE.dat...\n");
    return 255;
  }
  const kp::MergedFiles files = kp::read_dat_files({first_file, argv + argc});
  return kp::finish_reader(files, files.data ? kp::to_json(*files.data) : "");
}
