// What a source of device times knows beyond the records that it publishes.
#pragma once

#include <functional>

#include "formats/profile/gpu_profile.hpp"
#include "runtime/state/threads.hpp"

namespace kp {

/// Work at one path that no record was published for.
struct UnrecordedWork {
  const Thread* thread;  ///< Both are null for work whose launch belongs to no frame.
  const Path* path;
  std::optional<std::uint32_t> device;
  DeviceUse use;
};

/// The functions run in a pause.
class DeviceDetails {
 public:
  static constexpr std::string_view kName = "device-details/1";
  /// Nothing for a path that the asking tool does not see.
  using NodeOf = std::function<std::optional<NodeId>(const Thread*, const Path*)>;

  virtual ~DeviceDetails() = default;
  virtual std::vector<UnrecordedWork> unrecorded_work() const = 0;
  /// When work was last launched that is not recorded; 0 if none was.
  virtual Nanoseconds latest_unrecorded_launch() const = 0;
  virtual GpuProfile details(const NodeOf& node_of) const = 0;
  /// What recording has added to the launches of a path.
  virtual Nanoseconds cost_at(const Thread& /*thread*/, const Path& /*path*/) const { return 0; }

  /// False between windows.
  std::atomic<bool> is_recording{true};
};

}  // namespace kp
