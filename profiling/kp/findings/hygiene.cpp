// What costs no time: memory that is never freed, and kernels that are hard to tell apart.
#include "findings/rules.hpp"

namespace kp {
namespace {

std::string cure_for(const Leak& leak, const Profile& profile) {
  const std::string for_views =
      "Let each View go out of scope, or assign it an empty one, before Kokkos::finalize";
  const std::string for_blocks = "Pair each kokkos_malloc with kokkos_free";
  const std::string cure = leak.is_view             ? for_views
                           : has_label(*leak.views) ? for_views + ". " + for_blocks
                                                    : for_blocks;
  if (profile.coverage_of(key::kFrees).is_exact()) return cure + ".";
  return cure +
         ". It only seems lost if it was freed under pause_tools, or after the program replaced "
         "the tools' callback for frees.";
}

}  // namespace

Finding leaks(const ProgramReport& report) {
  Finding finding{"Memory never freed", cure_for(report.memory.leaks.at(0), report.profile)};
  for (const Leak& leak : report.memory.leaks) {
    finding.add({leak.views->node, 0, leak.bytes, leak.views},
                "{} ({} of {}), allocated {}, is never freed", views_named(*leak.views),
                bytes_text(leak.bytes), printable(leak.space->name),
                within(report, leak.views->node));
  }
  return finding;
}

Finding unlabelled_kernels(const ProgramReport& report) {
  Finding finding{"Kernels without a label",
                  "A name as the first argument would read better, and stay the same from one "
                  "build to the next."};
  std::multimap<double, NodeId, std::greater<>> longest_first;
  double time = 0;
  for (NodeId id = 1; id < report.tree.size(); ++id) {
    // Kokkos's own are not the user's to label.
    if (!report.tree[id].unlabelled || starts_with(report.name_of(id), "Kokkos")) continue;
    longest_first.emplace(report.paths[id].work.value, id);
    time += report.paths[id].work.value;
  }
  if (report.share_of_run(time) < 0.01) return finding;
  for (const auto& [work, id] : longest_first)
    finding.add({id}, "{} is named after its type", named(report.name_of(id)));
  return finding;
}

}  // namespace kp
