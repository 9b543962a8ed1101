#include "figures/host_kernels.hpp"

#include <algorithm>

#include "figures/ranking.hpp"
#include "figures/report.hpp"

namespace kp {
namespace {

/// Of the bandwidth of STREAM's triad. From here on, only moving less can halve a kernel's time.
constexpr double kNearTheLimit = 0.5;
/// Reading alone, or writing where it has just read, a kernel can be this much quicker than that.
constexpr double kBeyondTheTriad = 1.6;

/// A range that ends within a huge page counts all of it.
double least_bytes_of(const TouchedBlock& block, int threads) {
  const bool is_partly_touched = block.bytes < block.size;
  const double doubtful =
      is_partly_touched ? 2.0 * threads * static_cast<double>(block.huge_page) : 0;
  return block.least_use * std::max(static_cast<double>(block.bytes) - doubtful, 0.0);
}

/// The data of the kernels that come about as often or more, which may have filled the caches.
double bytes_in_loop_of(const HostProfile& host, std::uint64_t calls) {
  std::map<std::uint64_t, std::uint64_t> by_address;
  for (const Footprint& footprint : host.footprints) {
    if (2 * footprint.calls < calls) continue;
    for (const TouchedBlock& it : footprint.blocks)
      by_address[it.address] = std::max(by_address[it.address], it.bytes);
  }
  double sum = 0;
  for (const auto& [address, bytes] : by_address) sum += static_cast<double>(bytes);
  return sum;
}

void add_views(KernelTraffic& traffic, const Footprint& footprint) {
  std::map<std::optional<std::string>, ViewTouch> by_label;
  for (const TouchedBlock& block : footprint.blocks) {
    const double most = block.most_use * static_cast<double>(block.bytes);
    const double least = least_bytes_of(block, footprint.threads);
    ViewTouch& view = by_label[block.label];
    view = {block.label, view.bytes + most, view.size + static_cast<double>(block.size),
            view.is_upper_bound || least < 0.8 * most};
    traffic.bytes += most;
    traffic.least_bytes += least;
  }
  for (const auto& [label, view] : by_label) traffic.views.push_back(view);
  sort_largest_first(traffic.views, [](const ViewTouch& it) { return it.bytes; });
}

/// Of the path with the most time.
std::optional<KernelTraffic> traffic_of(const HostProfile& host, const std::vector<NodeId>& nodes) {
  const auto weight = [](const Footprint& it) { return static_cast<double>(it.calls) * it.time; };
  const Footprint* chosen = nullptr;
  for (const Footprint& it : host.footprints) {
    const bool is_of_label = std::binary_search(nodes.begin(), nodes.end(), it.node);
    if (is_of_label && (chosen == nullptr || weight(it) > weight(*chosen))) chosen = &it;
  }
  if (chosen == nullptr) return std::nullopt;
  KernelTraffic traffic;
  add_views(traffic, *chosen);
  traffic.time = chosen->time;
  traffic.hardware = chosen->hardware;
  if (chosen->hardware)
    traffic.missed_bytes =
        static_cast<double>(kCacheLineBytes * chosen->hardware->cache_misses) * chosen->threads;
  traffic.limits = host.limits_for(chosen->threads);
  if (traffic.limits == nullptr) return traffic;

  traffic.own_limit = traffic.limits->bandwidth_for(traffic.bytes);
  const double in_loop = traffic.limits->bandwidth_for(bytes_in_loop_of(host, chosen->calls));
  const double bandwidth = ratio(traffic.least_bytes, traffic.time);
  traffic.limit = bandwidth > kBeyondTheTriad * in_loop ? traffic.own_limit
                                                        : std::min(in_loop, traffic.own_limit);
  // Nothing moves that quickly, so most of each page was left alone.
  if (bandwidth > 2 * kBeyondTheTriad * traffic.own_limit) {
    traffic.least_bytes = 0;
    for (ViewTouch& it : traffic.views) it.is_upper_bound = true;
  }
  return traffic;
}

bool is_near_a_limit(const HostKernelFigures& kernel) {
  if (!kernel.traffic || kernel.traffic->limits == nullptr) return false;
  const KernelTraffic& it = *kernel.traffic;
  // The limit was measured at another time, so where its streams are seen to wait, less will do.
  const double near = kNearTheLimit * (kernel.mix.share({Spent::sequential_wait}) >= 0.2 ? 0.8 : 1);
  const auto reaches = [&](double bytes, double limit) {
    return ratio(bytes, it.time) >= near * limit;
  };
  // Where its data may have stayed in a cache, the instructions must show that it had not.
  return reaches(it.least_bytes, it.own_limit) ||
         (kernel.waiting_share() > kernel.computing_share() &&
          (reaches(it.least_bytes, it.limit) ||
           reaches(it.missed_bytes, it.limits->bandwidths.back().rate)));
}

bool waits_far_below_the_limit(const HostKernelFigures& kernel, double work) {
  if (kernel.instructions_per_cycle().value >= 2) return false;
  if (kernel.mix.share({Spent::chained_wait}) >= work / 2) return true;
  // Sequential loads that wait may be for data that the launch reads many times.
  if (kernel.mix.share({Spent::chained_wait, Spent::scattered_wait}) < std::max(work / 2, 0.4))
    return false;
  if (!kernel.traffic || kernel.traffic->limits == nullptr) return false;
  const KernelTraffic& it = *kernel.traffic;
  const double most = ratio(it.bytes, it.time);
  return most < kNearTheLimit * it.limit || most > kBeyondTheTriad * it.own_limit;
}

/// Without a probe, a launch still touches no more than the process has.
bool is_known_to_move_little(const ProgramReport& report, const HostKernelFigures& kernel) {
  constexpr double kLittle = kNearTheLimit * 2 / 3;
  if (const Amount share = kernel.bandwidth_share(); share.is_known()) return share.value < kLittle;
  const MachineLimits* limits = report.profile.host.limits_for(report.host_threads);
  const double most = report.memory.process_peak;
  return limits != nullptr && most > 0 &&
         most < kLittle * limits->bandwidth_for(most) * kernel.label->each.value;
}

bool computes(const ProgramReport& report, const HostKernelFigures& kernel, double work) {
  const TimeMix& mix = kernel.mix;
  if (ratio(mix.without_lines, mix.total()) >= work / 2) return false;
  // A loop's waiting for its stores shows on no instruction of its own, and that for its loads may
  // show on the sums that use them. So only a low bandwidth clears the quick instructions.
  double share = mix.share({Spent::division, Spent::square_root, Spent::mathematics});
  if (kernel.bandwidth_share().is_known()) share += mix.share({Spent::scalar, Spent::vector});
  if (is_known_to_move_little(report, kernel)) share = kernel.computing_share();
  return share >= 0.55 * work;
}

HostVerdict verdict_of(const ProgramReport& report, const HostKernelFigures& kernel) {
  const TimeMix& mix = kernel.mix;
  if (!kernel.has_enough_samples) return HostVerdict::unknown;
  if (mix.share({Spent::atomics, Spent::container_atomics}) + kernel.counting_share() >= 0.4)
    return HostVerdict::atomics;
  if (is_near_a_limit(kernel)) return HostVerdict::memory;
  const double work = 1 - mix.share({Spent::openmp});
  const double in_kokkos = kernel.kokkos_share();
  if (in_kokkos + (1 - work) >= 0.5) return HostVerdict::overhead;
  if (waits_far_below_the_limit(kernel, work)) return HostVerdict::latency;
  // Small pieces of work also make accesses wait: nothing is fetched ahead, and threads share
  // lines.
  if (in_kokkos >= 0.1 && in_kokkos >= (work - kernel.waiting_share()) / 3)
    return HostVerdict::overhead;
  return computes(report, kernel, work) ? HostVerdict::arithmetic : HostVerdict::unknown;
}

}  // namespace

std::string_view name_of(HostVerdict verdict) {
  constexpr std::array<std::string_view, 6> kNames{"unknown", "memory",   "arithmetic",
                                                   "atomics", "overhead", "latency"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

Amount HostKernelFigures::touched_bytes() const {
  if (!traffic || traffic->bytes == 0) return kUnknown;  // A few small Views are not seen.
  return {traffic->bytes, basis_of(false, traffic->is_upper_bound())};
}

Amount HostKernelFigures::bandwidth() const {
  return traffic && !traffic->is_upper_bound() ? touched_bytes().over(traffic->time) : kUnknown;
}

Amount HostKernelFigures::bandwidth_share() const {
  if (!traffic || traffic->limits == nullptr) return kUnknown;
  // Where the two differ, this is the part that is sure.
  const double bytes = traffic->is_upper_bound() ? traffic->least_bytes : traffic->bytes;
  return {std::min(ratio(bytes, traffic->time * traffic->limit), 1.0),
          basis_of(false, touched_bytes().is_estimate())};
}

Amount HostKernelFigures::arithmetic_share() const {
  if (!traffic || traffic->limits == nullptr || !has_enough_samples) return kUnknown;
  const MachineLimits& limits = *traffic->limits;
  const double one_at_a_time = ratio(limits.scalar_rate, limits.vector_rate);
  double share = mix.share({Spent::mathematics}) * one_at_a_time;
  for (const auto& [bits, time] : mix.floats_by_bits) {
    share += ratio(time, mix.total()) *
             (is_vector(bits) ? ratio(bits, limits.vector_bits) : one_at_a_time);
  }
  return {std::min(share, 1.0), Basis::estimated};
}

Amount HostKernelFigures::instructions_per_cycle() const {
  if (!traffic || !traffic->hardware) return kUnknown;
  return Amount{static_cast<double>(traffic->hardware->instructions)}.over(
      static_cast<double>(traffic->hardware->cycles));
}

double HostKernelFigures::kokkos_share() const {
  return mix.share({Spent::tiles, Spent::teams, Spent::launch, Spent::team_barriers});
}

double HostKernelFigures::counting_share() const {
  const double counting = mix.share({Spent::reference_counts});
  if (!bandwidth_share().is_known() || is_near_a_limit(*this)) return counting;
  // The processor runs the calls while an access is under way, and the access gets their samples.
  // It cannot hide more of them than it takes, and is taken to hide no more than are seen.
  return counting + std::min(counting, mix.share({Spent::sequential_wait, Spent::scattered_wait}));
}

double HostKernelFigures::computing_share() const {
  return mix.share({Spent::scalar, Spent::vector, Spent::division, Spent::square_root,
                    Spent::mathematics, Spent::integers});
}

double HostKernelFigures::waiting_share() const {
  return mix.share({Spent::sequential_wait, Spent::scattered_wait, Spent::chained_wait});
}

std::vector<NodeId> nodes_of(const ProgramReport& report, const Label& label) {
  std::vector<NodeId> nodes;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    if (report.tree[id].kind == label.kind && report.tree[id].name == label.name)
      nodes.push_back(id);
  }
  return nodes;
}

std::optional<HostKernelFigures> host_kernel_of(const ProgramReport& report, const Label& label) {
  if (!report.hot_spots.is_sampled || !is_host_kernel(report.tree[label.node])) return std::nullopt;
  std::vector<NodeId> nodes = nodes_of(report, label);
  HostKernelFigures kernel{&label, nodes, TimeMix(report.profile, nodes)};
  kernel.has_enough_samples = report.hot_spots.can_divide(report.per_rank(kernel.mix.total()));
  kernel.traffic = traffic_of(report.profile.host, nodes);
  kernel.verdict = verdict_of(report, kernel);
  return kernel;
}

std::vector<HostKernelFigures> host_kernels_of(const ProgramReport& report) {
  constexpr double kLeastShare = 0.005;
  std::vector<HostKernelFigures> kernels;
  for (const Label& label : report.kernels) {
    if (label.work_share.value < kLeastShare) continue;
    if (auto kernel = host_kernel_of(report, label)) kernels.push_back(std::move(*kernel));
  }
  return kernels;
}

}  // namespace kp
