// The few NVML functions used here are declared here, so that the monitor builds anywhere.
#include <array>
#include <utility>

#include "sensors.hpp"
#include "support/cuda/driver.hpp"

namespace kp {
namespace {

constexpr Nanoseconds kUpdatePeriod = 100'000'000;  // That of the power sensor on data-centre GPUs.
constexpr unsigned kInstantPower = 186;             // NVML_FI_DEV_POWER_INSTANT

using Device = void*;
struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  int result;
  alignas(8) unsigned value;
};

// CUDA and NVML number devices differently, more so under CUDA_VISIBLE_DEVICES; the bus is common.
std::string bus_of_current_device() {
  const CudaDriver cuda;
  std::array<char, 32> bus{};
  int device = 0;
  if (are_all_found(cuda.device, cuda.bus_of_device) && cuda.device(&device) == 0)
    cuda.bus_of_device(bus.data(), bus.size() - 1, device);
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
  const auto fields = nvml.find<int(Device, int, FieldValue*)>("nvmlDeviceGetFieldValues");
  const auto memory = nvml.find<int(Device, Memory*)>("nvmlDeviceGetMemoryInfo");
  Device device = nullptr;
  if (!nvml.problem().empty() || start() != 0 || device_at(bus.c_str(), &device) != 0) {
    sensors.absent.push_back(
        "GPU power, energy and memory (" +
        (nvml.problem().empty() ? "NVML does not know the device" : nvml.problem()) + ')');
    return;
  }

  const auto add = [&](const char* name, const char* unit, Nanoseconds period, auto read) {
    if (read())
      return sensors.present.push_back({name, unit, std::move(read), period, kUpdatePeriod});
    sensors.absent.push_back(std::string(name) + " (the device does not report it)");
  };
  // Older drivers have only the second call, which on newer cards gives the mean of a second.
  const auto watts = [=]() -> std::optional<double> {
    FieldValue power{kInstantPower, 0, 0, 0, 0, 0, 0};
    const bool is_read = (fields(device, 1, &power) == 0 && power.result == 0) ||
                         milliwatts(device, &power.value) == 0;
    return is_read ? std::optional(power.value / 1e3) : std::nullopt;
  };
  add("gpu_watts", "watts", kUpdatePeriod, watts);
  // Power is integrated, because one reading of NVML's energy counter burns 4 ms of CPU time.
  add("gpu_joules", "joules", 0, [=, total = 0.0, time = now()]() mutable -> std::optional<double> {
    const std::optional<double> power = watts();
    if (!power) return std::nullopt;
    const Nanoseconds earlier = std::exchange(time, now());
    return total += *power * seconds(time - earlier);
  });
  add("gpu_memory_bytes", "bytes", kUpdatePeriod, [=]() -> std::optional<double> {
    Memory value{};
    return memory(device, &value) == 0 ? std::optional(static_cast<double>(value.used))
                                       : std::nullopt;
  });
}

}  // namespace kp
