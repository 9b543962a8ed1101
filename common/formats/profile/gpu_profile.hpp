// What a profile knows of why kernels take their time on a GPU, in no vendor's terms.
#pragma once

#include <array>

#include "formats/profile/call_tree.hpp"

namespace kp {

/// What keeps more threads of a kernel from being on a multiprocessor at once.
enum class OccupancyLimit : std::uint8_t { none, registers, shared_memory, block_size };
inline constexpr std::array<std::string_view, 4> kOccupancyLimitNames{
    "none", "registers", "shared memory", "block size"};

/// What a kernel asks of the device. Of several functions under one label, the longest speaks.
struct KernelResources {
  double time = 0;  ///< The recorded seconds that these figures are from.
  std::uint64_t registers = 0;
  std::optional<std::uint64_t> local_bytes;  ///< For each thread.
  std::uint64_t shared_bytes = 0;            ///< For each block.
  std::uint64_t block_threads = 0;
  /// The most that can be resident, as a share of a multiprocessor's threads; 0 if unknown.
  double occupancy = 0;
  OccupancyLimit limit = OccupancyLimit::none;
  std::uint64_t multiprocessors = 0;

  // Means over launches, weighted by their time.
  double blocks = 0;
  double spread = 0;  ///< The share of the multiprocessors that get a block.
  double fill = 0;    ///< The share that the grid takes of the places for its blocks.

  bool is_same_function_as(const KernelResources& other) const;
  void merge(const KernelResources& other);
};

/// What hardware counters tell. All but the first are shares of the device's peak.
enum class Gauge : std::uint8_t { dram_bytes, dram, l2, l1, fp64, fp32, issue, occupancy };
inline constexpr std::array<std::string_view, 8> kGaugeNames{
    "dram_bytes", "dram", "l2", "l1", "fp64", "fp32", "issue", "occupancy"};

/// Gauges are read on different launches, so each has its own.
struct GaugeReading {
  std::uint64_t launches = 0;
  double time = 0;
  double sum = 0;  ///< Of the bytes; or of each share times its launch's seconds.
};

struct KernelCounters {
  std::array<GaugeReading, kGaugeNames.size()> readings{};

  GaugeReading& operator[](Gauge gauge) { return readings.at(static_cast<std::size_t>(gauge)); }
  const GaugeReading& operator[](Gauge gauge) const {
    return readings.at(static_cast<std::size_t>(gauge));
  }
  void merge(const KernelCounters& other);
};

/// Pages of unified memory that the driver moved.
struct Migrated {
  std::uint64_t to_device = 0;
  std::uint64_t to_host = 0;
  double time = 0;  ///< Of the transfers, and of the short gaps in which faults were handled.
  std::uint64_t view_bytes = 0;  ///< The size of the largest View that they were of.

  void merge(const Migrated& other);
};

/// How the GPU's work was recorded under an overhead budget. Sums over ranks, but for the budget.
struct GpuRecording {
  double budget = 0;  ///< As a share of the run.
  std::uint64_t windows = 0;
  double unrecorded_time = 0;
  double switching_time = 0;  ///< Measured: for starting and ending windows.
  double launch_time = 0;     ///< Estimated: what recording added to the launches.
};

struct GpuProfile {
  std::map<NodeId, KernelResources> resources;
  std::map<NodeId, KernelCounters> counters;
  /// By the node in which they moved, and the View's label; that is empty for other memory.
  std::map<std::pair<NodeId, std::string>, Migrated> migrations;
  std::optional<GpuRecording> recording;
  /// Where kernels were timed by fences: the seconds that were taken out of each wait.
  std::optional<double> fence_latency;

  bool is_empty() const {
    return resources.empty() && counters.empty() && migrations.empty() && !recording &&
           !fence_latency;
  }
  /// Whether some of the work is only estimated.
  bool has_gaps() const { return fence_latency || (recording && recording->unrecorded_time > 0); }
  /// `moved` says where each of the other's nodes went.
  void merge(const GpuProfile& other, const std::vector<NodeId>& moved);
};

}  // namespace kp
