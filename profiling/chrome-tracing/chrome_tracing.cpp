#include "support/timeline/timeline.hpp"

namespace kp {
namespace {

// Each event is on a line of its own, with a line for the comma between.
constexpr std::string_view kEventStart = "\n,\n{";
constexpr std::string_view kNoArguments = R"("dummy": 1)";

/// The steady time that `ts` counts from. A lone process counts from its start. Ranks need a common
/// origin, and one near enough for a double to hold nanoseconds: the latest whole week of Unix
/// time.
Nanoseconds origin_of(const Run& run) {
  constexpr Nanoseconds kWeek = Nanoseconds{7} * 24 * 3600 * 1'000'000'000;
  return run.process.is_one_of_many() ? run.start - (run.start + run.unix_offset) % kWeek
                                      : run.start;
}

class ChromeWriter final : public TraceWriter {
 public:
  ChromeWriter(LogFile& file, const Run& run, std::uint32_t thread)
      : TraceWriter(file),
        run_(run),
        origin_(origin_of(run)),
        thread_(thread),
        plain_ending_(ending(thread, kNoArguments)) {}

  void declare(const Track& track) override {
    if (track.type == Track::Type::counter) return;
    event(opening("thread_name", "[metadata]", "M"), origin_, {},
          ending(track.number, R"("name": )" + json_string(track.name)));
  }

  void end(const Frame& frame) override {
    if (has_bytes(frame) || frame.unfinished) return end_with_arguments(frame);
    event(openings_.of(frame, [&] { return opening_of(frame, "X"); }), frame.start,
          frame.duration(), plain_ending_);
  }

  void instant(const Frame& frame) override {
    event(opening_of(frame, "i"), frame.start, {}, plain_ending_);
  }

  void slice(const Track& track, const Slice& slice) override {
    event(opening(slice.name, formatted("[{}]", slice.category), "X"), slice.start,
          slice.stop - slice.start,
          ending(track.number,
                 slice.bytes > 0 ? formatted(R"("bytes": {})", slice.bytes) : kNoArguments));
  }

  void counter(const Track& track, Nanoseconds time, double value) override {
    auto& [start, key] = counters_[track.number];
    if (start.empty()) {
      start = opening(track.name, "[counter]", "C");
      key = json_string(track.unit);
    }
    event(start, time, {}, ending(thread_, formatted("{}: {}", key, value)));
  }

  void notice(std::string_view text, Nanoseconds time) override {
    event(opening(text, "[notice]", "i"), time, {}, R"(, "s": "p")" + plain_ending_);
  }

 private:
  static bool has_bytes(const Frame& frame) {
    return frame.bytes != 0 || frame.kind() == Kind::copy;
  }

  static std::string opening(std::string_view name, std::string_view category,
                             std::string_view phase) {
    return formatted(R"({}"name": {}, "cat": "{}", "ph": "{}", "ts": )", kEventStart,
                     json_string(name), category, phase);
  }

  std::string opening_of(const Frame& frame, std::string_view phase) const {
    std::string name =
        readable_name(*frame.named, run_.facts.has_mangled_names, CopyNaming::chrome);
    if (frame.kind() == Kind::copy) append(name, "{} ", frame.bytes);
    return opening(name, formatted("[{}]", name_of(frame.kind())), phase);
  }

  std::string ending(std::uint32_t track, std::string_view arguments) const {
    return formatted(R"(, "pid": {}, "tid": {}, "args": {{{}}}}})", run_.process.rank.value_or(0),
                     thread_id_of(run_.process, track), arguments);
  }

  void end_with_arguments(const Frame& frame) {
    std::string arguments(kNoArguments);
    if (has_bytes(frame)) append(arguments, R"(, "bytes": {})", frame.bytes);
    if (frame.unfinished) arguments += R"(, "unfinished": true)";
    event(opening_of(frame, "X"), frame.start, frame.duration(), ending(thread_, arguments));
  }

  void event(std::string_view start, Nanoseconds time, std::optional<Nanoseconds> duration,
             std::string_view finish) {
    Cursor out = buffer.reserve(start.size() + finish.size() + 3 * Cursor::kNumberRoom);
    out.put(start).decimal<1000>(
        static_cast<std::uint64_t>(std::max<Nanoseconds>(time - origin_, 0)));
    if (duration) out.put(R"(, "dur": )").decimal<1000>(static_cast<std::uint64_t>(*duration));
    buffer.commit(out.put(finish));
  }

  const Run& run_;
  Nanoseconds origin_;
  std::uint32_t thread_;
  std::string plain_ending_;
  FrameTexts openings_;
  std::map<std::uint32_t, std::pair<std::string, std::string>> counters_;
};

class ChromeTracing final : public TimelineTool {
 public:
  static ToolSpec spec() {
    return {"chrome-tracing", "A timeline in the Chrome trace format", {&kTraceLimit}};
  }

  explicit ChromeTracing(const Context& context)
      : TimelineTool(context, name_of_file(context.run), {"\n]\n", kEventStart}) {
    wants.begin = false;
    const Process& process = run().process;
    file().write(formatted(
        "[\n"
        R"({{"name": "process_name", "cat": "[metadata]", "ph": "M", "ts": 0, )"
        R"("pid": {}, "tid": {}, "args": {{"name": {}, "unix_origin_us": {}}}}})",
        process.rank.value_or(0), thread_id_of(process, 0), json_string(process_title(process)),
        (origin_of(run()) + run().unix_offset) / 1000));
  }

 private:
  static std::string name_of_file(const Run& run) {
    return run.output.file_name(formatted("-{}.json", run.process.rank.value_or(0)));
  }

  std::unique_ptr<TraceWriter> make_writer(std::uint32_t track) override {
    return std::make_unique<ChromeWriter>(file(), run(), track);
  }
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::ChromeTracing)
