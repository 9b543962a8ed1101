#include "support/mpi/world.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "support/mpi/constants.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int PMPI_Comm_rank();

namespace kp {
namespace {

template <class... Arguments>
bool ask(void* scope, const char* function, Arguments... arguments) {
  const auto call = reinterpret_cast<int (*)(Arguments...)>(dlsym(scope, function));
  if (call == nullptr) dlerror();
  return call != nullptr && call(arguments...) == 0;
}

bool is_running(void* scope) {
  int has_begun = 0;
  int has_ended = 0;
  return ask(scope, "PMPI_Initialized", &has_begun) && has_begun != 0 &&
         ask(scope, "PMPI_Finalized", &has_ended) && has_ended == 0;
}

/// For `dlsym`. We link no MPI, since ours would take the place of one that is loaded later.
std::optional<void*> scope_of_running_mpi() {
  if (is_running(RTLD_DEFAULT)) return RTLD_DEFAULT;
  // Python loads its modules, and their MPI, out of the global scope.
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* all) {
        if (contains(library->dlpi_name, "/libmpi"))
          static_cast<std::vector<std::string>*>(all)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string& path : paths) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library != nullptr && is_running(library)) return library;
    if (library != nullptr) dlclose(library);
  }
  return std::nullopt;
}

/// Another rank may still need what the program has begun to send. A probe takes no message.
std::function<void()> way_to_make_progress() {
  const std::optional<void*> scope = scope_of_running_mpi();
  const mpi::Constants constants = scope ? mpi::constants_of(*scope) : mpi::Constants();
  if (!constants.is_known()) return [] {};
  return [=] {
    constexpr int kUnlikelyTag = 32767;
    int is_there = 0;
    ask(*scope, "PMPI_Iprobe", 0, kUnlikelyTag, constants.self, &is_there, constants.no_status);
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
  const std::optional<void*> scope = scope_of_running_mpi();
  const mpi::Constants constants = scope ? mpi::constants_of(*scope) : mpi::Constants();
  if (WorldPlace place{}; constants.is_known() &&
                          ask(*scope, "PMPI_Comm_rank", constants.world, &place.rank) &&
                          ask(*scope, "PMPI_Comm_size", constants.world, &place.size))
    return place;
  // The launcher speaks for an MPI whose handles we do not know, or that was linked in with us.
  const bool is_linked_in =
      PMPI_Comm_rank != nullptr && dlsym(RTLD_DEFAULT, "PMPI_Finalized") == nullptr;
  dlerror();
  if (!(scope || is_linked_in) || !process.rank || !process.rank_count) return std::nullopt;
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
