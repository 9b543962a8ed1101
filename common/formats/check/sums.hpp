#pragma once

namespace kp::check {

/// Of a View's elements, so that neither their order nor their layout matters. Unwritten elements,
/// addresses and huge values, such as stand for "none yet", are left out.
struct Sums {
  double values = 0;
  double magnitudes = 0;
  double squares = 0;

  void add(const Sums& more) {
    values += more.values;
    magnitudes += more.magnitudes;
    squares += more.squares;
  }
};

}  // namespace kp::check
