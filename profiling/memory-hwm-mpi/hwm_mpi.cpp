#include <cstring>

#include "formats/profile/call_tree.hpp"
#include "support/memory-log/high_water_mark.hpp"
#include "support/mpi/world.hpp"

namespace kp {
namespace {

class HighWaterMarkOfRanks final : public HighWaterMarkTool {
 public:
  static ToolSpec spec() {
    return {"highwater-mark-mpi",
            "The peak resident memory of all ranks, in one report",
            {&kMpiCollective, &kMpiWait}};
  }

  explicit HighWaterMarkOfRanks(const Context& context) : HighWaterMarkTool(context) {
    const std::optional<WorldPlace> place = place_in_world(run().process);
    if (!collective_ || (place ? place->rank : run().process.rank.value_or(0)) == 0) print_banner();
  }

  void report(const Report& report) override {
    const bool can_meet = collective_ && report.occasion == Occasion::finalize;
    const std::optional<WorldPlace> place = can_meet ? place_in_world(run().process) : std::nullopt;
    if (!place) {
      if (can_meet)
        run().warnings.warn("no MPI",
                            "MPI is not running, so the high water mark is this process's own.");
      return print_peak(report, peak_kilobytes());
    }
    run().head.set_rank(place->rank, place->size);
    Spread all = Spread::of(peak_kilobytes(), place->rank);
    const auto pack = [&] { return std::string(reinterpret_cast<const char*>(&all), sizeof(all)); };
    const auto absorb = [&](const std::string& bytes) {
      Spread theirs;
      std::memcpy(&theirs, bytes.data(), std::min(bytes.size(), sizeof(theirs)));
      all.merge(theirs);
    };
    const Merged merged = reduce_over_world(run(), *place, "peak", pack, absorb);
    if (merged == Merged::here) print_peak(report, all.max, kilobyte_spread_line(all));
    if (merged == Merged::alone) print_peak(report, peak_kilobytes());
  }

 private:
  const bool collective_ = settings().flag(kMpiCollective);
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::HighWaterMarkOfRanks)
