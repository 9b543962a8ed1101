#include <deque>

#include "energy_meter.hpp"
#include "runtime/io/log_file.hpp"
#include "runtime/io/repeater.hpp"
#include "sensors.hpp"

namespace kp {
namespace {

constexpr Setting kInterval = Setting{"KOKKOS_TOOLS_MONITOR_INTERVAL_MS", Setting::Type::number,
                                      "20", "Milliseconds between samples."}
                                  .between(1, 60000);
constexpr Setting kPowercap{"KOKKOS_TOOLS_MONITOR_POWERCAP", Setting::Type::text,
                            "/sys/class/powercap",
                            "Where the kernel's energy counters are mounted."};

class ResourceMonitor final : public Tool {
 public:
  static ToolSpec spec() {
    return {"resource-monitor",
            "Memory, CPU use, power and energy over time and by region",
            {&kInterval, &kPowercap}};
  }

  explicit ResourceMonitor(const Context& context)
      : Tool(context), file_(output(), output().file_name(".resources.csv")) {
    Sensors sensors;
    add_process_sensors(sensors);
    add_package_energy(sensors, settings().text(kPowercap));
    add_gpu_sensors(sensors);
    absent_ = std::move(sensors.absent);

    std::string header = "seconds";
    for (Sensor& sensor : sensors.present) {
      header += ',' + sensor.name;
      EnergyMeter* meter =
          sensor.is_energy()
              ? &meters_.emplace_back(run(), sensor.name, std::max(interval_, sensor.resolution))
              : nullptr;
      channels_.push_back({std::move(sensor), meter});
    }
    file_.write(header + '\n');
    if (!meters_.empty()) wants.events = wants.timed = kRegions;
    wants.start_time_in_begin = true;
    for (EnergyMeter& meter : meters_) run().services.offer<MeasureSource>(meter);
    sample(true);
    repeater_.start(run().warnings, std::chrono::nanoseconds(interval_), [this] { sample(false); });
  }

  void begin(const Frame& frame) override {
    for (EnergyMeter& meter : meters_) meter.begin(frame);
  }
  void end(const Frame& frame) override {
    for (EnergyMeter& meter : meters_) meter.end(frame);
  }

  void prepare_report(Occasion occasion) override {
    if (!Report{occasion, 0}.is_last()) return;
    repeater_.stop();
    if (occasion != Occasion::exit) sample(true);  // At exit the vendors' libraries may be gone.
  }

  void finish_checkpoint() override {
    const std::lock_guard lock(buffer_mutex_);
    buffer_.flush();
  }

  void report(const Report& report) override {
    finish_checkpoint();
    std::string text = "KokkosP: Resource monitor";
    text += file_.is_whole() ? formatted(": samples are in {}\n", printable(file_.path())) : "\n";
    if (report.is_partial()) append(text, "KokkosP: {}\n", kPartialNotice);
    for (const std::string& note : absent_) append(text, "KokkosP: left out: {}\n", note);
    for (EnergyMeter& meter : meters_) text += meter.summary(report.time);
    output().print(text, true);
  }

  void salvage() const override { buffer_.salvage(); }

 private:
  struct Channel {
    Sensor sensor;
    EnergyMeter* meter;
    Nanoseconds read_at = 0;
  };

  // A cell stays empty where its sensor was not due, or failed.
  void sample(bool reads_all) {
    const Nanoseconds time = now();
    std::string row = formatted("{:.6f}", seconds(time - run().start));
    for (Channel& channel : channels_) {
      row += ',';
      if (!reads_all && time - channel.read_at < channel.sensor.period) continue;
      channel.read_at = time;
      const std::optional<double> value = channel.sensor.read();
      if (!value) continue;
      append(row, "{:.{}f}", *value, channel.sensor.unit == "bytes" ? 0 : 3);
      if (channel.meter != nullptr) channel.meter->add_sample(time, *value);
      publish(run(), Counter{channel.sensor.name, channel.sensor.unit, time, *value});
    }
    const std::lock_guard lock(buffer_mutex_);
    buffer_.add(row + '\n');
  }

  const Nanoseconds interval_ =
      static_cast<Nanoseconds>(settings().number(kInterval).value_or(1) * 1e6);
  std::vector<Channel> channels_;
  std::deque<EnergyMeter> meters_;
  std::vector<std::string> absent_;
  LogFile file_;
  LogBuffer buffer_{file_};
  std::mutex buffer_mutex_;
  Repeater repeater_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::ResourceMonitor)
