// The few CUDA and NVML functions used here are declared here, so that the monitor builds anywhere.
#include <array>

#include "runtime/vendor_library.hpp"
#include "sensors.hpp"

namespace kp {
namespace {

constexpr Nanoseconds kUpdatePeriod =
    100'000'000;  // That of the energy counter on data-centre GPUs.

using Device = void*;
struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

// CUDA and NVML number devices differently, more so under CUDA_VISIBLE_DEVICES; the bus is common.
std::string bus_of_current_device() {
  VendorLibrary cuda({"libcuda.so.1"}, true);
  const auto current_device = cuda.find<int(int*)>("cuCtxGetDevice");
  const auto bus_of = cuda.find<int(char*, int, int)>("cuDeviceGetPCIBusId");
  std::array<char, 32> bus{};
  int device = 0;
  if (cuda.problem().empty() && current_device(&device) == 0)
    bus_of(bus.data(), bus.size() - 1, device);
  return bus.data();
}

}  // namespace

void add_gpu_sensors(Sensors& sensors) {
  const std::string bus = bus_of_current_device();
  if (bus.empty()) {
    sensors.absent.emplace_back("GPU power, energy and memory (the program uses no CUDA device)");
    return;
  }
  VendorLibrary nvml({"libnvidia-ml.so.1"});
  const auto start = nvml.find<int()>("nvmlInit_v2");
  const auto device_at = nvml.find<int(const char*, Device*)>("nvmlDeviceGetHandleByPciBusId_v2");
  const auto milliwatts = nvml.find<int(Device, unsigned*)>("nvmlDeviceGetPowerUsage");
  const auto millijoules =
      nvml.find<int(Device, unsigned long long*)>("nvmlDeviceGetTotalEnergyConsumption");
  const auto memory = nvml.find<int(Device, Memory*)>("nvmlDeviceGetMemoryInfo");
  Device device = nullptr;
  if (!nvml.problem().empty() || start() != 0 || device_at(bus.c_str(), &device) != 0) {
    sensors.absent.push_back(
        "GPU power, energy and memory (" +
        (nvml.problem().empty() ? "NVML does not know the device" : nvml.problem()) + ')');
    return;
  }

  const auto add = [&](const char* name, const char* unit, auto read) {
    if (read()) return sensors.present.push_back({name, unit, std::move(read), kUpdatePeriod});
    sensors.absent.push_back(std::string(name) + " (the device does not report it)");
  };
  add("gpu_watts", "watts", [=]() -> std::optional<double> {
    unsigned value = 0;
    return milliwatts(device, &value) == 0 ? std::optional(value / 1e3) : std::nullopt;
  });
  add("gpu_joules", "joules",
      [=, first = std::optional<unsigned long long>()]() mutable -> std::optional<double> {
        unsigned long long value = 0;
        if (millijoules(device, &value) != 0) return std::nullopt;
        if (!first) first = value;
        return static_cast<double>(value - *first) / 1e3;
      });
  add("gpu_memory_bytes", "bytes", [=]() -> std::optional<double> {
    Memory value{};
    return memory(device, &value) == 0 ? std::optional(static_cast<double>(value.used))
                                       : std::nullopt;
  });
}

}  // namespace kp
