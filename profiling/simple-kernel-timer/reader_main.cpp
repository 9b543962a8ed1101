// Arguments are read by hand: scripts rely on unknown options being skipped.
#include "runtime/base/text.hpp"
#include "timer_data.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  kp::TableStyle style;
  auto word = words.begin();
  for (; word != words.end() && kp::starts_with(*word, "-"); ++word) {
    const bool has_value = word + 1 != words.end() && !word[1].empty();
    if (*word == "--delimiter" && has_value) {
      style.delimiter = (++word)->front();
    } else if (*word == "--fixed-width" && has_value) {
      style.fixed_width = kp::parse_number(*++word).value_or(0) != 0;
    }
  }
  return kp::print_dat_files({word, words.end()},
                             "kp_reader [--delimiter C] [--fixed-width N] FILE.dat...",
                             [&](const kp::TimerData& data) { return kp::to_table(data, style); });
}
