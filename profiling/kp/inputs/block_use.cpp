#include "inputs/block_use.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace kp {
namespace {

using Sighting = MachineFunction::Sighting;
using Sightings = std::vector<Sighting>;

/// The addresses in one block at which each instruction was seen.
using AddressesSeen = std::map<std::uint64_t, std::set<std::uint64_t>>;

/// The share of a block's cache lines that its accesses reach.
double share_reached(const AddressesSeen& seen) {
  // So many differences have a common divisor by chance once in 4,000 times.
  constexpr std::size_t kEnoughSteps = 12;
  std::uint64_t stride = 0;
  std::size_t most_steps = 0;
  for (const auto& [instruction, addresses] : seen) {
    for (const std::uint64_t it : addresses) stride = std::gcd(stride, it - *addresses.begin());
    most_steps = std::max(most_steps, addresses.size() - 1);
  }
  if (most_steps < kEnoughSteps || stride <= kCacheLineBytes) return 1;
  std::set<std::uint64_t> lines;
  for (const auto& [instruction, addresses] : seen)
    lines.insert(*addresses.begin() % stride / kCacheLineBytes);
  // Beyond a page, the stride has left pages out already.
  constexpr std::uint64_t kPage = 4096;
  return std::min(1.0, static_cast<double>(lines.size() * kCacheLineBytes) /
                           static_cast<double>(std::min(stride, lines.size() * kPage)));
}

/// Whether the kernel's own loops have such an access. A few samples always stray into the code
/// round a launch, which is too brief to move much.
template <class Test>
bool is_common(const std::vector<Sightings>& samples, Test is_such) {
  const auto has_one = [&](const Sightings& it) {
    return std::any_of(it.begin(), it.end(), is_such);
  };
  const auto count = std::count_if(samples.begin(), samples.end(), has_one);
  return 10 * static_cast<std::size_t>(count) > samples.size();
}

}  // namespace

void judge_use(std::vector<TouchedBlock>& blocks, const std::vector<Sightings>& samples) {
  std::vector<AddressesSeen> seen(blocks.size());
  std::set<std::uint64_t> located;
  for (const Sightings& sightings : samples) {
    for (const auto& [instruction, access, address] : sightings) {
      if (access >= Access::indirect || !address) continue;
      located.insert(instruction);
      for (std::size_t i = 0; i < blocks.size(); ++i) {
        if (*address - blocks[i].address < blocks[i].size) seen[i][instruction].insert(*address);
      }
    }
  }
  // One load by a computed index touches a whole page, so only a regular walk proves any use.
  const bool is_scattered =
      is_common(samples, [](const Sighting& it) { return it.access >= Access::indirect; });
  const bool are_all_known =
      !is_common(samples, [&](const Sighting& it) { return located.count(it.instruction) == 0; });
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    blocks[i].least_use = seen[i].empty() && is_scattered ? 0 : share_reached(seen[i]);
    blocks[i].most_use = are_all_known ? blocks[i].least_use : 1;
  }
}

}  // namespace kp
