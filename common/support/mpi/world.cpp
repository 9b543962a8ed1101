#include "support/mpi/world.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "runtime/base/system.hpp"
#include "support/mpi/functions.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int PMPI_Comm_rank();

namespace kp {
namespace {

/// We link no MPI, since ours would take the place of one that is loaded later.
std::optional<mpi::Functions> running_mpi() {
  if (const mpi::Functions global{RTLD_DEFAULT}; global.has_world()) return global;
  // Python loads its modules, and their MPI, out of the global scope.
  std::vector<std::string> paths;
  for_each_loaded_object([&](const dl_phdr_info& library) {
    if (contains(library.dlpi_name, "/libmpi")) paths.emplace_back(library.dlpi_name);
  });
  for (const std::string& path : paths) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    if (const mpi::Functions local{library}; local.has_world()) return local;
    dlclose(library);
  }
  return std::nullopt;
}

/// Another rank may still need what the program has begun to send. A probe takes no message.
std::function<void()> way_to_make_progress() {
  const std::optional<mpi::Functions> calls = running_mpi();
  const mpi::Constants constants = calls ? mpi::constants_of(calls->scope) : mpi::Constants();
  if (!calls || !constants.is_known() || calls->probe == nullptr) return [] {};
  return [constants, probe = calls->probe] {
    constexpr int kUnlikelyTag = 32767;
    int is_there = 0;
    probe(0, kUnlikelyTag, constants.self, &is_there, constants.no_status);
  };
}

int lowest_rank_that_speaks(const Run& run, int size) {
  int lowest = size;
  if (const auto ranges = parse_rank_list(run.settings.text(kRanks))) {
    for (const auto& range : *ranges) lowest = std::min(lowest, range.first);
  }
  return lowest < size ? lowest : 0;
}

// A report that is only printed should not need a folder that can be written, at least on one node.
std::string meeting_folder(const Run& run) {
  const std::string folder = std::filesystem::path(run.output.path_of("-")).parent_path();
  std::error_code ignored;
  return access(folder.c_str(), W_OK) == 0 ? folder
                                           : std::filesystem::temp_directory_path(ignored).string();
}

}  // namespace

std::optional<WorldPlace> place_in_world(const Process& process) {
  if (KP_HAS_MPI == 0) return std::nullopt;
  const std::optional<mpi::Functions> calls = running_mpi();
  const mpi::Constants constants = calls ? mpi::constants_of(calls->scope) : mpi::Constants();
  if (WorldPlace place{}; calls && constants.is_known() &&
                          are_all_found(calls->rank, calls->size) &&
                          calls->rank(constants.world, &place.rank) == 0 &&
                          calls->size(constants.world, &place.size) == 0)
    return place;
  // The launcher speaks for an MPI whose handles we do not know, or that was linked in with us.
  const bool is_linked_in =
      PMPI_Comm_rank != nullptr && mpi::Functions{RTLD_DEFAULT}.finalized == nullptr;
  if (!(calls || is_linked_in) || !process.rank || !process.rank_count) return std::nullopt;
  return WorldPlace{*process.rank, *process.rank_count};
}

Merged reduce_over_world(const Run& run, WorldPlace place, std::string_view topic,
                         std::function<std::string()> pack,
                         std::function<void(const std::string&)> absorb) {
  if (place.size == 1) return Merged::here;
  if (run.process.launch.empty()) {
    run.warnings.warn("ranks alone", "the launcher gives the job no name, so ranks report alone.");
    return Merged::alone;
  }
  const int first = lowest_rank_that_speaks(run, place.size);
  const Meeting meeting{meeting_folder(run),
                        formatted("kp-{}-{}-of-{}", topic, run.process.launch, place.size),
                        (place.rank - first + place.size) % place.size,
                        place.size,
                        run.settings.number(kMpiWait).value_or(0),
                        std::move(pack),
                        std::move(absorb),
                        way_to_make_progress()};
  const Merged merged = meeting.hold();
  if (merged == Merged::alone) {
    run.warnings.warn("ranks alone",
                      "not all ranks came to Kokkos::finalize within {} s ({}), or they do not "
                      "share the folder {}; each reports alone.",
                      meeting.patience, kMpiWait.variable, in_quotes(meeting.folder));
  }
  return merged;
}

}  // namespace kp
