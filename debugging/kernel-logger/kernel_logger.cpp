#include <atomic>
#include <optional>

#include "runtime/base/digits.hpp"
#include "runtime/base/spin_lock.hpp"
#include "runtime/io/log_file.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {
namespace {

using Type = Setting::Type;
constexpr Setting kSuppressCounts{"KOKKOS_TOOLS_LOGGER_SUPPRESS_COUNTS", Type::flag, "off",
                                  "Prints every identifier as 0, so that logs can be compared."};
constexpr Setting kLogFile{"KOKKOS_TOOLS_LOGGER_FILE", Type::text, "",
                           "Logs to this file instead of stdout; %p stands for <host>-<pid>."};
constexpr Setting kFlush{"KOKKOS_TOOLS_LOGGER_FLUSH", Type::flag, "off",
                         "Writes each event at once, so that a crash loses none."};
constexpr Setting kAllEvents{"KOKKOS_TOOLS_LOGGER_ALL_EVENTS", Type::flag, "off",
                             "Also logs sections, marks, DualView events and metadata."};

constexpr std::string_view kPrefix = "KokkosP: ";

std::string device_text(DeviceId device) {
  const std::string_view name = device.back_end_name().empty() ? "Unknown" : device.back_end_name();
  if (device.is_deep_copy_resource()) return formatted("({} DeepCopyResource)", name);
  if (device.instance() == 0) return formatted("({} All Instances)", name);
  return formatted("({} Instance {})", name, device.instance());
}

std::string pointer_text(const void* pointer) {
  return pointer != nullptr ? formatted("{}", pointer) : "(nil)";
}

void append_indented(std::string& out, std::size_t blanks, std::string_view label) {
  constexpr std::size_t kDeepestIndent = 260;  // Or deep regions would take quadratic space.
  out.append(kPrefix).append(std::min(blanks, kDeepestIndent), ' ');
  append_printable(out, label);
  out += '\n';
}

/// The lines that name the open regions before each launch. Of a deep stack they keep both ends,
/// or a pop forgotten in each step would make the log grow with the square of the steps.
class RegionLines {
 public:
  std::size_t depth() const { return starts_.size(); }

  void push(std::string_view label) {
    starts_.push_back(all_.size());
    append_indented(all_, 2 * (depth() - 1), label);
    shortened_.clear();
  }
  void pop() {
    all_.resize(starts_.back());
    starts_.pop_back();
    shortened_.clear();
  }

  const std::string& text() {
    if (depth() <= 2 * kShownAtEachEnd) return all_;
    if (shortened_.empty()) {
      shortened_.assign(all_, 0, starts_[kShownAtEachEnd]);
      append_indented(shortened_, 2 * kShownAtEachEnd,
                      formatted("({} more regions)", depth() - 2 * kShownAtEachEnd));
      shortened_.append(all_, starts_[depth() - kShownAtEachEnd]);
    }
    return shortened_;
  }

 private:
  static constexpr std::size_t kShownAtEachEnd = 16;

  std::string all_;
  std::vector<std::size_t> starts_;
  std::string shortened_;
};

struct ThreadLog {
  /// Room for an event with `size` bytes and an id.
  Cursor start_event(std::size_t size) {
    if (size + Cursor::kNumberRoom > event.size()) event.resize(size + Cursor::kNumberRoom);
    return Cursor(event.data());
  }
  std::string_view event_up_to(const Cursor& end) const {
    return {event.data(), static_cast<std::size_t>(end.at() - event.data())};
  }

  std::vector<char> event;
  RegionLines regions;
  FrameTexts label_lines;
  std::vector<std::uint64_t> open_ids;
  std::string launch;  // The words before the id, which rarely change.
  std::optional<std::pair<Kind, std::uint32_t>> launch_key;
};

class KernelLogger final : public Tool {
 public:
  static ToolSpec spec() {
    return {"kernel-logger",
            "Prints each kernel, fence, region, allocation and copy as it happens",
            {&kSuppressCounts, &kLogFile, &kFlush, &kAllEvents}};
  }

  explicit KernelLogger(const Context& context) : Tool(context), threads_(run()) {
    wants.events = logs_all_ ? kEverything : kKernels | kFences | kRegions | kCopies | kMemory;
    wants.fenced = kKernels;  // Or "completed" would only mean "queued".
    if (std::string name = settings().text(kLogFile); !name.empty()) {
      if (const std::size_t at = name.find("%p"); at != std::string::npos) {
        name.replace(at, 2, output().file_name(""));
      } else if (run().process.is_one_of_many()) {
        append(name, ".{}", run().process.rank.value_or(0));
      }
      if (file_.emplace(output(), name).is_whole()) buffer_.emplace(*file_);
    }
    // A crash handler may not flush stdout.
    if (!buffer_ && settings().flag(kSignals)) flushes_ = true;
    line("Kernel Logger Library Initialized {}", sequence_note());
  }

  void begin(const Frame& frame) override {
    ThreadLog& log = threads_.of(*frame.thread);
    if (frame.kind() == Kind::region) {
      log.regions.push(frame.label());
      line("Entering profiling region: {}", printable(frame.label()));
    } else if (const CopyRoute* copy = frame.named->copy) {
      line("DeepCopy<{},{}> DST(name: {} pointer: {}) SRC(name: {} pointer {}) Size: {}",
           printable(copy->to_space), printable(copy->from_space), printable(copy->to_label),
           pointer_text(frame.to), printable(copy->from_label), pointer_text(frame.from),
           frame.bytes);
    } else if (frame.kind() == Kind::call) {
      line("Entering call: {}", printable(frame.label()));
    } else {
      begin_launch(frame, log);
    }
  }

  void end(const Frame& frame) override {
    ThreadLog& log = threads_.of(*frame.thread);
    if (frame.kind() == Kind::region) {
      log.regions.pop();
      line("Exiting profiling region: {}{}", printable(frame.label()),
           frame.unfinished ? " (unfinished)" : "");
    } else if (frame.kind() == Kind::call) {
      line("Exiting call: {}", printable(frame.label()));
    } else if (frame.kind() != Kind::copy) {
      end_launch(frame, log);
    }
  }

  void memory(const MemoryEvent& event) override {
    line("{}<{}> name: {} pointer: {} size: {}", event.is_free ? "Deallocate" : "Allocate",
         printable(event.space->name), printable(event.label), event.pointer, event.bytes);
  }

  void instant(const Frame& frame) override {
    if (frame.kind() == Kind::mark) return line("Event: {}", printable(frame.label()));
    line("DualView{}<{}> name: {} pointer: {}",
         frame.kind() == Kind::dual_view_sync ? "Sync" : "Modify",
         frame.path->detail != 0 ? "device" : "host", printable(frame.label()),
         pointer_text(frame.to));
  }

  void section(const Section& section, SectionStep step) override {
    constexpr std::array<const char*, 4> verbs{"Creating", "Starting", "Stopping", "Destroying"};
    line("{} profiling section: {}", verbs.at(static_cast<std::size_t>(step)),
         printable(section.label));
  }

  void metadata(const std::string& key, const std::string& value) override {
    if (logs_all_) line("Metadata: {} = {}", printable(key), printable(value));
  }

  void checkpoint(const Report& /*report*/) override {
    if (buffer_) buffer_->set_aside();
  }

  void finish_checkpoint() override {
    if (buffer_ && file_) return file_->write_what_is_set_aside();
    output().print("", true);
  }

  void report(const Report& report) override {
    if (report.occasion == Occasion::finalize) line("Kokkos library finalization called.");
    if (report.is_partial()) line("{}", kPartialNotice);
    checkpoint(report);
    finish_checkpoint();
  }

  void salvage() const override {
    if (buffer_) buffer_->salvage();
  }

 private:
  void begin_launch(const Frame& frame, ThreadLog& log) {
    const Kind kind = frame.kind();
    if (const std::pair key{kind, frame.device.bits}; log.launch_key != key) {
      log.launch_key = key;
      const std::string what = kind == Kind::fence ? "fence"
                               : kind == Kind::single
                                   ? "single kernel"
                                   : formatted("parallel-{} kernel", name_of(kind));
      log.launch = formatted("{}Executing {} on device {} with unique execution identifier ",
                             kPrefix, what, device_text(frame.device));
    }
    const std::string& label_line = log.label_lines.of(frame, [&] {
      std::string text;
      append_indented(text, 2 * log.regions.depth() + 4, frame.label());
      return text;
    });
    const std::uint64_t id =
        suppresses_counts_ ? 0 : next_id_.fetch_add(1, std::memory_order_relaxed);
    log.open_ids.push_back(id);
    const std::string& regions = log.regions.text();
    Cursor out = log.start_event(log.launch.size() + 1 + regions.size() + label_line.size());
    write(log.event_up_to(out.put(log.launch).number(id).put("\n").put(regions).put(label_line)));
  }

  void end_launch(const Frame& frame, ThreadLog& log) {
    constexpr std::size_t kLongestWords = 64;
    Cursor out = log.start_event(kLongestWords);
    out.put(kPrefix).put("Execution of ").put(frame.kind() == Kind::fence ? "fence " : "kernel ");
    out.number(log.open_ids.back())
        .put(frame.unfinished ? " was not completed.\n" : " is completed.\n");
    log.open_ids.pop_back();
    write(log.event_up_to(out));
  }

  template <class... Args>
  void line(fmt::format_string<const Args&...> pattern, const Args&... args) {
    std::string text(kPrefix);
    append(text, pattern, args...);
    write(text += '\n');
  }

  // One call for all the lines of an event keeps those of other threads out of them.
  void write(std::string_view event) {
    if (!buffer_) return output().print(event, flushes_);
    const std::lock_guard lock(buffer_lock_);
    buffer_->add(event);
    if (flushes_) buffer_->flush();
  }

  const bool suppresses_counts_ = settings().flag(kSuppressCounts);
  const bool logs_all_ = settings().flag(kAllEvents);
  bool flushes_ = settings().flag(kFlush);
  PerThread<ThreadLog> threads_;
  std::optional<LogFile> file_;
  std::optional<LogBuffer> buffer_;
  SpinLock buffer_lock_;
  std::atomic<std::uint64_t> next_id_{0};
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::KernelLogger)
