// What the monitor reads. A sensor that cannot be had is left out; none ever makes up a zero.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/base/clock.hpp"

namespace kp {

struct Sensor {
  std::string name;  ///< Its column, and its counter in a timeline.
  std::string unit;
  std::function<std::optional<double>()> read;
  Nanoseconds period = 0;      ///< It is read no more often than this.
  Nanoseconds resolution = 0;  ///< It shows no change faster than this.

  /// Such a sensor gives the joules since it was made.
  bool is_energy() const { return unit == "joules"; }
};

struct Sensors {
  std::vector<Sensor> present;
  std::vector<std::string> absent;  ///< What is left out, and why.
};

void add_process_sensors(Sensors& sensors);
/// `folder` is normally /sys/class/powercap.
void add_package_energy(Sensors& sensors, const std::string& folder);
/// For the CUDA device that the calling thread uses.
void add_gpu_sensors(Sensors& sensors);

}  // namespace kp
