// What a profile knows of why kernels take their time on the host.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/profile/call_tree.hpp"
#include "formats/profile/code.hpp"

namespace kp {

inline constexpr std::uint64_t kCacheLineBytes = 64;

/// A View, or a mapping outside all Views, of which a launch touched some pages.
struct TouchedBlock {
  std::optional<std::string> label;  ///< None if it is no View.
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint64_t bytes = 0;      ///< In the pages that were touched.
  std::uint64_t huge_page = 0;  ///< The size of its huge pages, if it has any.
  /// The shares of `bytes` that the launch is sure to have used, and may have used.
  double least_use = 1;
  double most_use = 1;
};

/// The integer registers of a thread at a sample, by their numbers in DWARF.
struct RegisterSnapshot {
  /// The bits that are kept of each: all that an address has, and no more than JSON holds exactly.
  static constexpr std::uint64_t kMask = (std::uint64_t{1} << 48U) - 1;

  StackId stack;
  std::vector<std::uint64_t> registers;
};

/// Of the launching thread, in one launch.
struct HardwareCounts {
  std::uint64_t cycles = 0;
  std::uint64_t instructions = 0;
  std::uint64_t cache_misses = 0;  ///< Of the last level.
};

/// What one launch of a kernel touched, on the first rank that ran it.
struct Footprint {
  NodeId node = kRoot;
  std::uint64_t calls = 0;  ///< The launches that it stands for.
  int threads = 1;
  double time = 0;  ///< That such a launch takes when nothing disturbs it.
  std::vector<TouchedBlock> blocks = {};
  std::optional<HardwareCounts> hardware = {};
};

/// What one rank's threads can do, while those of the other ranks on its host do the same.
struct MachineLimits {
  struct Bandwidth {
    std::uint64_t bytes;  ///< The size of the data.
    double rate;          ///< In bytes a second.
  };

  int threads = 1;
  std::vector<Bandwidth> bandwidths = {};  ///< From the smallest data to the largest.
  /// In operations on doubles a second, one at a time and in the widest vectors.
  double scalar_rate = 0;
  double vector_rate = 0;
  int vector_bits = 0;

  /// For data of that size; of the largest that was measured, beyond that.
  double bandwidth_for(double bytes) const;
};

struct HostProfile {
  bool was_counted = false;  ///< Otherwise the rest is empty.
  std::vector<Footprint> footprints;
  /// By kernel. `kp` works the blocks' use out of them, and then drops them.
  std::map<NodeId, std::vector<RegisterSnapshot>> snapshots;
  std::vector<MachineLimits> limits;

  /// Null if they were not measured.
  const MachineLimits* limits_for(int threads) const;
  /// `moved` and `stacks` say where each of the other's nodes and stacks went.
  void merge(const HostProfile& other, const std::vector<NodeId>& moved,
             const std::vector<StackId>& stacks);
};

}  // namespace kp
