#include <algorithm>

#include "timer_data.hpp"

int main(int argc, char** argv) {
  char** first_file =
      std::find_if(argv + 1, argv + argc, [](const char* word) { return word[0] != '-'; });
  return kp::print_dat_files({first_file, argv + argc}, "kp_json_writer FILE.dat...",
                             [](const kp::TimerData& data) { return kp::to_json(data); });
}
