// What costs no time: memory that is freed late or never, and kernels that are hard to tell apart.
#include "findings/rules.hpp"
#include "runtime/kokkos/names.hpp"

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

Finding replaced_views(const ProgramReport& report) {
  constexpr std::uint64_t kLeastBytes = 16U << 20U;
  Finding finding{"A View and its replacement are both live at the peak",
                  "Free the old one first: assign it an empty View, or use Kokkos::realloc."};
  finding.is_upper_bound = true;  // Another moment may then be the peak.
  for (const SpaceProfile& space : report.profile.spaces) {
    const std::optional<ViewGroup>& old = space.peak.replaced;
    if (!old || old->bytes < std::max(kLeastBytes, space.peak.bytes / 10) ||
        is_kokkos_scratch(old->label))
      continue;
    const auto bytes = static_cast<double>(old->bytes);
    finding.add({old->node, 0, bytes, &*old},
                "{} is made anew {} while the old one still holds {} of the peak of {} in {}",
                views_named(*old), within(report, old->node), bytes_text(bytes),
                bytes_text(static_cast<double>(space.peak.bytes)), printable(space.name));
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
