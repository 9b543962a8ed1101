#include "support/recording/coverage.hpp"

#include <set>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"
#include "support/mpi/calls.hpp"
#include "support/recording/measures.hpp"

namespace kp {
namespace {

constexpr const char* kPartial = "the run is partial";
constexpr const char* kTimedByFences = "the GPU's kernels were timed by fences";
constexpr const char* kKeptByTheProgram = "the program kept some of them from the tools";

Coverage unknown_if(bool holds, std::string why, Coverage otherwise = {}) {
  return holds ? Coverage{Basis::unknown, std::move(why)} : std::move(otherwise);
}

Coverage coverage_of_events(const Profile& profile, KindSet kinds) {
  const bool is_lost = profile.missed && (profile.missed->lost & kinds) != 0;
  return is_lost ? Coverage{Basis::estimated, kKeptByTheProgram} : Coverage{};
}

void record_fences(Profile& profile, bool is_behind_a_gate) {
  const auto version = profile.metadata.find("Kokkos Version");
  const int release = version != profile.metadata.end() ? release_number(version->second) : 0;
  const Coverage fences =
      unknown_if(release > 0 && release < 305, "Kokkos 3.4 reports no fences",
                 unknown_if(is_behind_a_gate,
                            formatted("the {} holds back the fences between kernels",
                                      profile.sampled ? "sampler" : "filter"),
                            coverage_of_events(profile, kFences)));
  profile.coverage[key::kFences] = fences;
  profile.coverage[key::kDeviceWait] =
      !uses_a_device(profile)
          ? Coverage{}
          : unknown_if(profile.timing == Timing::fenced,
                       "each kernel was fenced, so the waiting is in the kernels' time", fences);
}

/// Where the head cannot tell that it missed events, the kernels and fences may show it.
void record_memory(Profile& profile, bool has_reused_an_address) {
  std::set<std::string_view> initialised;
  bool shows_frees = false;
  for (const Node& node : profile.tree.nodes()) {
    if (const auto view = view_of_kernel(node.name, "initialization")) initialised.insert(*view);
    shows_frees = shows_frees || node.name == "HostSpace::impl_deallocate before free" ||
                  view_of_kernel(node.name, "destruction");
  }
  std::set<std::string_view> allocated{""};
  std::uint64_t frees = 0;
  std::size_t leaks = 0;
  std::size_t leaked_views = 0;
  for (const SpaceProfile& space : profile.spaces) {
    frees += space.unknown_frees;
    for (const ViewGroup& group : space.allocations) {
      allocated.insert(group.label);
      frees += group.count;
    }
    for (const ViewGroup& group : space.unfreed) {
      frees -= group.count;
      if (profile.ending != Occasion::finalize || is_kokkos_scratch(group.label)) continue;
      ++leaks;
      leaked_views += initialised.count(group.label);
    }
  }
  const bool misses_views =
      !std::includes(allocated.begin(), allocated.end(), initialised.begin(), initialised.end());
  const bool is_lost = !coverage_of_events(profile, kMemory).is_exact();
  // A program that frees not one of several Views has more likely taken the callback away.
  const bool is_suspect = misses_views || (frees == 0 && (leaked_views > 1 || shows_frees));
  const bool misses_frees =
      is_lost || (leaks > 0 && (has_reused_an_address || (!profile.missed && is_suspect)));
  profile.coverage[key::kAllocations] =
      is_lost || misses_views
          ? Coverage{Basis::estimated,
                     is_lost ? kKeptByTheProgram : "some allocations were not seen"}
          : Coverage{};
  profile.coverage[key::kFrees] = unknown_if(
      misses_frees, "frees were not seen",
      profile.missed ? Coverage{}
                     : Coverage{Basis::estimated, "the tools could not tell if they missed any"});
  profile.coverage[key::kLeaks] =
      unknown_if(profile.ending != Occasion::finalize,
                 profile.is_partial() ? kPartial : "the run did not reach Kokkos::finalize",
                 profile.coverage[key::kFrees]);
}

void record_mpi(Profile& profile, const Circumstances& circumstances) {
  Coverage messages = circumstances.mpi;
  Coverage peers = circumstances.mpi;
  for (const Node& node : profile.tree.nodes()) {
    const mpi::Call* call = is_mpi(node) ? mpi::call_named(node.name) : nullptr;
    if (call == nullptr) continue;
    const Coverage of_node{node.calls_of_unknown_size > 0 ? Basis::estimated : Basis::measured,
                           formatted("what {} sent is not known", node.name)};
    if (call->is_a_message()) messages.merge(of_node);
    if (!call->sends_to_a_peer()) continue;
    peers.merge(of_node);
    if (!circumstances.details.is_known())
      peers.merge({Basis::estimated, circumstances.details.why});
  }
  profile.coverage[key::kMpiCalls] = circumstances.mpi;
  profile.coverage[key::kMessages] = messages;
  profile.coverage[key::kIo] =
      !circumstances.io.is_known() && circumstances.mpi.is_known()
          ? Coverage{Basis::estimated, "it is MPI's part alone: " + circumstances.io.why}
          : circumstances.io;
  profile.coverage[key::kPeers] = peers;
}

}  // namespace

void record_coverage(Profile& profile, const Circumstances& circumstances) {
  std::map<std::string, Coverage>& coverage = profile.coverage;
  const Coverage& details = circumstances.details;
  Coverage work = coverage[key::kKernels] =
      circumstances.withheld.kernels
          ? Coverage{Basis::estimated, "the filter holds back the kernels that do not match"}
          : coverage_of_events(profile, kKernels);
  work.merge(coverage[key::kCopies] = coverage_of_events(profile, kCopies));
  coverage[key::kHostTime] = unknown_if(!work.is_exact(), work.why);
  record_fences(profile, circumstances.withheld.fences);
  record_memory(profile, circumstances.has_reused_an_address);
  record_mpi(profile, circumstances);
  coverage[key::kWholeRun] = unknown_if(profile.is_partial(), kPartial);
  coverage[key::kKernelTime] = unknown_if(profile.timing == Timing::unfenced,
                                          "the kernels' times are those of their launches");
  coverage[key::kToolTime] = circumstances.tool_time;
  coverage[key::kSelfByRank] = {};
  coverage[key::kAffinity] =
      unknown_if(profile.ranks[0].cpus.empty(), "where the threads may run was not recorded");
  coverage[key::kReplacedViews] = circumstances.replaced_views;
  coverage[key::kReplacedViews].merge(coverage[key::kFrees]);
  coverage[key::kProcessGrowth] = circumstances.process_growth;
  coverage[key::kProcessGrowth].merge(
      unknown_if(!coverage[key::kAllocations].is_exact(), coverage[key::kAllocations].why));
  coverage[key::kSeries] = details;
  coverage[key::kLeads] =
      unknown_if(profile.sampled, "the gaps hold the launches that were not timed", details);
  coverage[key::kCpuSamples] = unknown_if(profile.code.sample_period == 0,
                                          "the CPU was not sampled, as by kp run --hotspots");
  coverage.emplace(key::kTouchedBytes,
                   unknown_if(true, "no bytes were counted, as by kp run --counters"));

  const Coverage device = unknown_if(
      profile.devices.empty(), "no GPU reported its own times",
      profile.gpu.fence_latency ? Coverage{Basis::estimated, kTimedByFences}
      : profile.gpu.has_gaps()  ? Coverage{Basis::estimated, "the GPU was recorded in windows"}
                                : Coverage{});
  coverage[key::kDeviceTime] = device;
  coverage[key::kGpuResources] =
      unknown_if(profile.gpu.resources.empty(), device.is_known() && !profile.gpu.fence_latency
                                                    ? "the kernels' resources were not recorded"
                                                    : device.why);
  if (device.is_known() && circumstances.has_device_source) {
    declare_device_idle(profile, device);
  } else {
    coverage[key::kDeviceIdle] =
        unknown_if(true, device.is_known() ? "the GPU's idle time was not recorded" : device.why);
    for (NodeId id = kRoot; id < profile.tree.size(); ++id)
      profile.tree[id].metrics.erase(key::kDeviceIdle);
  }
  declare_gpu_measures(profile);
  declare_counters(profile);
  if (!profile.has_no_figures()) return;
  for (auto& entry : coverage) entry.second = {Basis::unknown, "the run has left no figures"};
}

}  // namespace kp
