#include <filesystem>
#include <set>
#include <utility>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"
#include "runtime/io/process.hpp"
#include "sensors.hpp"

namespace kp {
namespace {

std::optional<double> number_in(const std::filesystem::path& file) {
  return parse_number(trimmed(read_file(file, 1U << 16U).bytes));
}

/// A counter of microjoules that starts again from zero at `range`.
struct Package {
  std::filesystem::path counter;
  double range;
  double latest;
};

}  // namespace

void add_process_sensors(Sensors& sensors) {
  sensors.present.push_back({"resident_bytes", "bytes", []() -> std::optional<double> {
                               const std::optional<ProcessMemory> memory = process_memory();
                               return memory ? std::optional(static_cast<double>(memory->resident))
                                             : std::nullopt;
                             }});
  sensors.present.push_back(
      {"cpu_percent", "percent",
       [cpu = process_cpu_seconds(), time = now()]() mutable -> std::optional<double> {
         if (now() - time < 1'000'000) return std::nullopt;  // Too soon to tell.
         const double earlier_cpu = std::exchange(cpu, process_cpu_seconds());
         const Nanoseconds earlier_time = std::exchange(time, now());
         return 100 * ratio(cpu - earlier_cpu, seconds(time - earlier_time));
       }});
}

void add_package_energy(Sensors& sensors, const std::string& folder) {
  std::vector<Package> packages;
  std::set<std::string> names;  // One package may be listed under two interfaces.
  std::error_code error;
  for (const auto& zone : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = read_file(zone.path() / "name", 1U << 16U).bytes;
    const std::optional<double> range = number_in(zone.path() / "max_energy_range_uj");
    const std::optional<double> first = number_in(zone.path() / "energy_uj");
    if (starts_with(name, "package") && range && first && names.insert(name).second) {
      packages.push_back({zone.path() / "energy_uj", *range, *first});
    }
  }
  if (packages.empty()) {
    sensors.absent.push_back(
        formatted("CPU energy (no readable package counter in {})", printable(folder)));
    return;
  }
  sensors.present.push_back(
      {"cpu_joules", "joules", [packages, total = 0.0]() mutable -> std::optional<double> {
         for (Package& package : packages) {
           const std::optional<double> value = number_in(package.counter);
           if (!value) return std::nullopt;
           total += *value - package.latest + (*value < package.latest ? package.range : 0);
           package.latest = *value;
         }
         return total / 1e6;
       }});
}

}  // namespace kp
