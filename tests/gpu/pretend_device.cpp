// Stands in for a vendor's activity API, to test all that is not the vendor's. A scenario drives it
// through two services.
#include "pretend_device.hpp"

#include "launch_log.hpp"
#include "runtime/tool/tool.hpp"

namespace {

class PretendDevice final : public kp::Tool {
 public:
  static kp::ToolSpec spec() { return {"pretend-device", "For tests"}; }

  explicit PretendDevice(const kp::Context& context) : Tool(context), launches_(run()) {
    run().services.offer(source_);
    run().services.offer("pretend/launch", [this](void* number) {
      launches_.note(*static_cast<const std::uint32_t*>(number));
      return 0;
    });
    run().services.offer("pretend/record", [this](void* request) {
      const auto& record = *static_cast<const kp::test::PretendRecord*>(request);
      const auto at = [&](double milliseconds) {
        return run().start + static_cast<kp::Nanoseconds>(milliseconds * 1e6);
      };
      const auto type =
          record.bytes > 0 ? kp::DeviceActivity::Type::copy : kp::DeviceActivity::Type::kernel;
      const kp::LaunchLog::Launch launch = launches_.find(record.number);
      kp::publish(run(), {type, launch.thread, launch.path, "_Z4gemmv", record.device,
                          record.stream, at(record.start_ms), at(record.stop_ms), record.bytes});
      return 0;
    });
  }

 private:
  kp::DeviceSource source_;
  kp::LaunchLog launches_;
};

}  // namespace

KP_DEFINE_TOOL(PretendDevice)
