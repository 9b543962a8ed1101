#include <stdexcept>
#include <utility>

#include "end_record.hpp"
#include "formats/profile/profile_json.hpp"
#include "recorder.hpp"
#include "report_model.hpp"
#include "snapshot_service.hpp"
#include "support/mpi/world.hpp"
#include "support/source/resolver.hpp"
#include "support/source/source_places.hpp"
#include "text_report.hpp"

namespace kp {
namespace {

constexpr Setting kThreshold =
    Setting{"KOKKOS_TOOLS_STACK_THRESHOLD", Setting::Type::percent, "0.1",
            "Nodes with a smaller share of the run are left out of the report."}
        .as_bare_word();
constexpr Setting kStackReport{"KOKKOS_TOOLS_STACK_REPORT", Setting::Type::flag, "on",
                               "Prints the text report."};
constexpr Setting kExportJson{"KOKKOS_PROFILE_EXPORT_JSON", Setting::Type::presence, "",
                              "Writes the top-down tree to noname.json instead of the report."};
constexpr Setting kProfile{"KOKKOS_TOOLS_PROFILE", Setting::Type::flag, "off",
                           "Also writes the complete profile, <host>-<pid>.kp.json."};

/// More would only read the same binaries again, which a large job's file system feels.
constexpr int kRanksThatResolve = 4;

/// Combines each of `parts` with its like on the other ranks, all in one meeting.
Merged merge_over_world(const Run& run, WorldPlace place, const std::vector<Profile*>& parts) {
  // Other ranks' labels arrive as UTF-8, so ours must be made to match.
  for (Profile* part : parts) *part = profile_from_json(to_json(*part));
  const auto pack = [&] {
    std::string all;
    for (const Profile* part : parts) all.append(to_json(*part)).push_back('\0');
    return all;
  };
  const auto absorb = [&](const std::string& theirs) {
    const std::vector<std::string> texts = split(theirs, std::string_view("\0", 1));
    if (texts.size() != parts.size()) throw std::runtime_error("the ranks' settings differ");
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i]->merge(profile_from_json(texts[i]));
  };
  return reduce_over_world(run, place, "stack", pack, absorb);
}

struct Trees {
  Profile down;
  Profile up;
};

class SpaceTimeStack final : public Tool {
 public:
  static ToolSpec spec() {
    return {"space-time-stack",
            "Time by call path, memory peaks and copies",
            {&kThreshold, &kStackReport, &kExportJson, &kProfile, &kMetrics, &kMpiCollective,
             &kMpiWait}};
  }

  explicit SpaceTimeStack(const Context& context)
      : Tool(context), recorder_(context, settings().text(kMetrics)) {
    wants.events = Recorder::kReportKinds | kMemory;
    wants.timed = Recorder::kReportKinds;
    wants.fenced = kKernels | kRegions;
    wants.device_times_replace_fences = true;
    wants.begin = has_metrics_;
    wants.allocation_sites = true;
    if (writes_profile_) {
      wants.events = kEverything;
      wants.timed |= kFences | kMemory;
      wants.cost_of_tools = true;
      run().services.offer(code_store_);
    }
    wants.has_steady_cost = !has_metrics_;
    offer_snapshots(run(), recorder_.times);
    if (writes_profile_ && settings().flag(kSignals) && !output().is_muted()) {
      end_record_.emplace(run(), recorder_.times,
                          recorder_.describe({}, {Occasion::abrupt, 0}, *this));
    }
  }

  void begin(const Frame& frame) override { recorder_.metrics.begin(frame); }

  void end(const Frame& frame) override {
    PathTimes& times = recorder_.times.add(frame);
    if (writes_profile_) {
      recorder_.series.add(frame, times);
      recorder_.gaps.add(frame);
      if (frame.kind() == Kind::call) recorder_.traffic.add(frame);
    }
    if (has_metrics_) recorder_.metrics.end(frame);
  }

  void memory(const MemoryEvent& event) override {
    if (writes_profile_) recorder_.add(event);
  }

  void section(const Section& section, SectionStep step) override {
    if (step == SectionStep::stop) recorder_.add(section);
  }

  void metadata(const std::string& /*key*/, const std::string& /*value*/) override {
    timing_ = timing();
  }

  void salvage() const override {
    if (end_record_) end_record_->write(timing_);
  }

  void checkpoint(const Report& report) override {
    if (writes_profile_) checkpoint_ = recorder_.gather(report, *this);
    checkpoint_time_ = report.time;
  }

  void finish_checkpoint() override {
    std::optional<Profile> profile = std::exchange(checkpoint_, std::nullopt);
    if (!profile) return;
    profile->complete();
    if (output().write_file(profile_name(), to_json(*profile), ""))
      drop_end_record(checkpoint_time_);
  }

  void report(const Report& report) override {
    // After a signal or an `exit`, the other ranks cannot be counted on to join in.
    const auto place =
        report.occasion == Occasion::finalize ? place_in_world(run().process) : std::nullopt;
    if (place) run().head.set_rank(place->rank, place->size);
    if (place && collective_ && report_together(report, *place)) return;
    if (writes_profile_) write_profile(profile_of(report), report);
    if (shows_trees()) show(trees_of(report, false), false);
  }

 private:
  std::string profile_name() const { return output().file_name(kProfileSuffix); }

  void drop_end_record(Nanoseconds time) const {
    if (end_record_) end_record_->remove_if_before(time);
  }

  bool shows_trees() const { return prints_report_ || exports_json_; }

  /// False if the ranks did not all come.
  bool report_together(const Report& report, WorldPlace place) const {
    Profile profile = writes_profile_ ? profile_of(report) : Profile();
    Trees trees = shows_trees() ? trees_of(report, true) : Trees();
    std::vector<Profile*> parts;
    if (writes_profile_) parts.push_back(&profile);
    if (shows_trees()) parts.insert(parts.end(), {&trees.down, &trees.up});
    const Merged merged = parts.empty() ? Merged::alone : merge_over_world(run(), place, parts);
    if (merged == Merged::here && writes_profile_) write_profile(profile, report);
    if (merged == Merged::here && shows_trees()) show(trees, true);
    if (merged == Merged::elsewhere) {
      output().remove_file(profile_name());  // A checkpoint, now merged.
      drop_end_record(report.time);
    }
    return merged != Merged::alone;
  }

  Profile profile_of(const Report& report) const {
    Profile profile = recorder_.gather(report, *this);
    profile.complete();
    // A signal leaves no time for it, and `kp` looks up what is left.
    const bool has_time =
        report.occasion == Occasion::finalize || report.occasion == Occasion::exit;
    if (has_time && profile.ranks[0].rank < kRanksThatResolve) resolve(profile.code.code);
    return profile;
  }

  void write_profile(const Profile& profile, const Report& report) const {
    const std::string json = to_json(profile);
    // With the text report off, this is the only summary there is.
    if (output().write_file(profile_name(), json, prints_report_ ? "" : json))
      drop_end_record(report.time);
  }

  Trees trees_of(const Report& report, bool is_collective) const {
    MergedPaths paths =
        recorder_.times.merge(Recorder::kReportKinds, report.time, CallTimes::Names::headings);
    recorder_.device_times.add_to(paths);
    std::vector<SpaceProfile> headings = memory_headings(run(), paths);
    Profile down = recorder_.describe(std::move(paths.tree), report, *this);
    down.complete();
    down.spaces = std::move(headings);
    // What is too small to show on this rank may still add to a node that another rank shows.
    const double least_time = down.tree.whole_time() * threshold_ / (is_collective ? 1e5 : 100);
    Profile up = recorder_.describe(bottom_up(down.tree, least_time), report, *this);
    up.complete();
    return {std::move(down), std::move(up)};
  }

  void show(const Trees& trees, bool is_collective) const {
    const std::string text = text_report(trees.down, trees.up, threshold_, is_collective);
    if (exports_json_) {
      output().write_file("noname.json", exported_json(trees.down, threshold_), text);
    } else {
      output().print_to_cout(text);
    }
  }

  Recorder recorder_;
  CodeStore code_store_;
  std::optional<Profile> checkpoint_;
  Nanoseconds checkpoint_time_ = 0;
  std::optional<EndRecord> end_record_;
  Timing timing_ = Timing::synchronous;  // Working it out would read the heap.
  const bool has_metrics_ = recorder_.metrics.any();
  const bool writes_profile_ = settings().flag(kProfile) || has_metrics_ ||
                               settings().number(kCheckpoint) || settings().flag(kAutoCheckpoint);
  const bool prints_report_ = settings().flag(kStackReport);
  const bool exports_json_ = settings().flag(kExportJson);
  const bool collective_ = settings().flag(kMpiCollective);
  const double threshold_ = settings().number(kThreshold).value_or(0);
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::SpaceTimeStack)
