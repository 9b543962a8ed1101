#include "runtime/base/spin_lock.hpp"
#include "support/memory-log/usage_log.hpp"

namespace kp {
namespace {

class MemoryEvents final : public UsageLog {
 public:
  static ToolSpec spec() {
    return {"memory-events", "Each allocation and free, among the regions"};
  }

  explicit MemoryEvents(const Context& context)
      : UsageLog(context), file_(output(), output().file_name(".mem_events")) {
    wants.events = wants.timed = kMemory | kRegions;
    wants.start_time_in_begin = true;
    file_.write(
        "# Memory Events\n# Time     Ptr                  Size        MemSpace      Op         "
        "Name\n");
    output().print(formatted("KokkosP: MemoryEvents loaded (sequence: {}, version: {})\n",
                             context.sequence, run().facts.interface_version));
  }

  void memory(const MemoryEvent& event) override {
    constexpr std::size_t kRoomBesideNames = 128;
    UsageLog::memory(event);
    const std::lock_guard lock(lock_);
    text_.clear();
    append_printable(text_, event.space->name);
    const std::size_t space_size = text_.size();
    append_printable(text_, event.label);
    const std::string_view names = text_;

    Cursor row = buffer_.reserve(kRoomBesideNames + names.size());
    char* column = row.seconds(event.time - run().start).put(" ").at();
    column = row.pointer(event.pointer).align_right(column, 16).put(" ").at();
    row.put(event.is_free && event.bytes > 0 ? "-" : "");
    column = row.number(event.bytes).align_right(column, 14).put(" ").at();
    row.put(names.substr(0, space_size)).align_right(column, 16);
    row.put(event.is_free ? " DeAllocate " : " Allocate   ")
        .put(names.substr(space_size))
        .put("\n");
    buffer_.commit(row);
  }

  void begin(const Frame& frame) override {
    add_row(frame.start, " PushRegion " + printable(frame.label()) + " {\n");
  }
  void end(const Frame& frame) override { add_row(frame.stop, " } PopRegion \n"); }

  void checkpoint(const Report& report) override {
    UsageLog::checkpoint(report);
    buffer_.set_aside();
  }

  void finish_checkpoint() override {
    UsageLog::finish_checkpoint();
    file_.write_what_is_set_aside();
  }

  void report(const Report& report) override {
    UsageLog::report(report);
    if (report.is_partial()) buffer_.add(formatted("# {}\n", kPartialNotice));
    buffer_.flush();
  }

  void salvage() const override {
    UsageLog::salvage();
    buffer_.salvage();
  }

 private:
  void add_row(Nanoseconds time, std::string_view rest) {
    const std::lock_guard lock(lock_);
    buffer_.commit(
        buffer_.reserve(Cursor::kNumberRoom + rest.size()).seconds(time - run().start).put(rest));
  }

  LogFile file_;
  LogBuffer buffer_{file_};
  SpinLock lock_;
  std::string text_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::MemoryEvents)
