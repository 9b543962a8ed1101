// The tool that writes the profile.
#include <filesystem>
#include <utility>

#include "end_record.hpp"
#include "formats/profile/profile_json.hpp"
#include "recording.hpp"
#include "support/source/resolver.hpp"
#include "support/source/source_places.hpp"

namespace kp {
namespace {

constexpr Setting kProfile{"KOKKOS_TOOLS_PROFILE", Setting::Type::flag, "off",
                           "Has space-time-stack bring the recorder along."};

bool is_asked_for(const Settings& settings) {
  return settings.flag(kProfile) || !settings.text(kMetrics).empty() ||
         settings.number(kCheckpoint) || settings.flag(kAutoCheckpoint);
}

class Recorder final : public Tool {
 public:
  static ToolSpec spec() {
    return {"recorder",
            "Writes the profile, <host>-<pid>.kp.json, which kp reads",
            {&kProfile, &kMetrics, &kMpiCollective, &kMpiWait, &kLinesInKp},
            "libkp_process_preload.so",
            nullptr,
            is_asked_for};
  }

  explicit Recorder(const Context& context) : Tool(context), recording_(context, wants) {
    wants.events = kEverything;
    wants.timed |= kFences | kMemory;
    wants.begin = has_metrics_;
    wants.cost_of_tools = true;
    wants.takes_samples = wants.has_steady_cost = !has_metrics_;
    run().services.offer(code_store_);
    run().services.offer(recording_.times);
    if (settings().flag(kSignals) && !output().is_muted()) {
      end_record_.emplace(run(), recording_.times.calls,
                          recording_.times.describe({}, {Occasion::abrupt, 0}));
    }
    recording_.io.start();
  }

  void begin(const Frame& frame) override { recording_.metrics.begin(frame); }

  void end(const Frame& frame) override {
    recording_.series.add(frame, recording_.times.calls.add(frame));
    recording_.glance_if_due(frame);
    recording_.replaced.add(frame);
    recording_.gaps.add(frame);
    if (frame.kind() == Kind::call) recording_.traffic.add(frame);
    if (frame.kind() == Kind::copy) recording_.blocks.add(frame);
    if (has_metrics_) recording_.metrics.end(frame);
  }

  void count(const Frame& frame) override {
    recording_.times.calls.count(frame);
    frame.kind() == Kind::call ? recording_.traffic.add(frame) : recording_.blocks.add(frame);
  }

  void memory(const MemoryEvent& event) override { recording_.add(event); }

  void section(const Section& section, SectionStep step) override {
    if (step == SectionStep::stop) recording_.add(section);
  }

  void metadata(const std::string& /*key*/, const std::string& /*value*/) override {
    timing_ = timing();
  }

  void salvage() const override {
    if (end_record_) end_record_->write(timing_, recording_.withheld());
  }

  void checkpoint(const Report& report) override {
    checkpoint_ = recording_.gather(report);
    checkpoint_time_ = report.time;
  }

  void finish_checkpoint() override {
    std::optional<Draft> draft = std::exchange(checkpoint_, std::nullopt);
    if (!draft) return;
    if (output().write_file(profile_name(), to_json(std::move(*draft).finished()), ""))
      drop_end_record(checkpoint_time_);
  }

  void report(const Report& report) override {
    Profile profile;
    const Merged merged = recording_.times.merge_over_ranks(
        report, "profile", [&] { return std::vector{&(profile = profile_of(report))}; });
    if (merged == Merged::elsewhere) {
      output().remove_file(profile_name());  // A checkpoint, now merged.
      return drop_end_record(report.time);
    }
    const std::string json = to_json(merged == Merged::here ? profile : profile_of(report));
    // With no text report, this is the only summary there is.
    if (output().write_file(profile_name(), json, recording_.times.has_text_report ? "" : json))
      drop_end_record(report.time);
  }

 private:
  std::string profile_name() const { return output().file_name(kProfileSuffix); }

  void drop_end_record(Nanoseconds time) const {
    if (end_record_) end_record_->remove_if_before(time);
  }

  Profile profile_of(const Report& report) const {
    Profile profile = recording_.gather(report).finished();
    // A signal leaves no time for it, and `kp` looks up what is left.
    const bool has_time =
        report.occasion == Occasion::finalize || report.occasion == Occasion::exit;
    if (has_time && !leaves_lines_to_kp_ && profile.ranks[0].rank < kRanksWithLines)
      resolve(profile.code.code);
    return profile;
  }

  bool is_known_to_kp() const {
    std::error_code counts_as_no;
    const std::string program = std::filesystem::read_symlink("/proc/self/exe", counts_as_no);
    return contains(':' + settings().text(kLinesInKp) + ':', ':' + program + ':') &&
           !program.empty();
  }

  Recording recording_;
  CodeStore code_store_;
  std::optional<Draft> checkpoint_;
  Nanoseconds checkpoint_time_ = 0;
  std::optional<EndRecord> end_record_;
  Timing timing_ = Timing::synchronous;  // Working it out would read the heap.
  const bool leaves_lines_to_kp_ = is_known_to_kp();
  const bool has_metrics_ = recording_.metrics.any();
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::Recorder)
