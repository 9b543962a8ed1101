#include <algorithm>

#include "readers.hpp"

int main(int argc, char** argv) {
  char** first_file =
      std::find_if(argv + 1, argv + argc, [](const char* word) { return word[0] != '-'; });
  if (first_file == argv + argc) return kp::refuse_no_files("kp_json_writer FILE.dat...");
  const kp::MergedFiles files = kp::read_dat_files({first_file, argv + argc});
  return kp::finish_reader(files, files.data ? kp::to_json(*files.data) : "");
}
