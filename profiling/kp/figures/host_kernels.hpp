// Why kernels take their time on the host. docs/host-kernels.md gives the verdicts.
#pragma once

#include "figures/amount.hpp"
#include "figures/time_mix.hpp"

namespace kp {

struct Label;
struct ProgramReport;

enum class HostVerdict : std::uint8_t { unknown, memory, arithmetic, atomics, overhead, latency };
std::string_view name_of(HostVerdict verdict);

/// The blocks with one label; or those that are no Views.
struct ViewTouch {
  std::optional<std::string> label;
  double bytes = 0;
  double size = 0;
  bool is_upper_bound = false;
};

/// What a launch moves, against what the machine can.
struct KernelTraffic {
  std::vector<ViewTouch> views;  ///< The largest first.
  double bytes = 0;
  double least_bytes = 0;  ///< That it is sure to use, of the pages that it touches.
  double time = 0;
  const MachineLimits* limits = nullptr;  ///< Without them, the next two are 0.
  double own_limit = 0;                   ///< The bandwidth for data of the kernel's size.
  /// That for the data of all kernels in its loop, if the kernel is not plainly quicker.
  double limit = 0;
  std::optional<HardwareCounts> hardware;
  double missed_bytes = 0;  ///< By those counts, for all threads.

  bool is_upper_bound() const { return least_bytes < 0.8 * bytes; }
};

/// The host kernels with one label.
struct HostKernelFigures {
  const Label* label;
  std::vector<NodeId> nodes;
  TimeMix mix;
  bool has_enough_samples = false;
  std::optional<KernelTraffic> traffic = {};
  HostVerdict verdict = HostVerdict::unknown;

  Amount touched_bytes() const;
  Amount bandwidth() const;
  Amount bandwidth_share() const;
  /// At most this share of the machine's arithmetic rate, by the instructions' widths and times.
  Amount arithmetic_share() const;
  Amount instructions_per_cycle() const;
  // Of its time.
  double kokkos_share() const;
  double counting_share() const;  ///< Due to Views' reference counts.
  double computing_share() const;
  double waiting_share() const;
};

/// The paths of a label.
std::vector<NodeId> nodes_of(const ProgramReport& report, const Label& label);

/// Nothing unless it is a host kernel of a run whose CPU was sampled.
std::optional<HostKernelFigures> host_kernel_of(const ProgramReport& report, const Label& label);
/// Those that matter, longest first. The report holds them.
std::vector<HostKernelFigures> host_kernels_of(const ProgramReport& report);

}  // namespace kp
