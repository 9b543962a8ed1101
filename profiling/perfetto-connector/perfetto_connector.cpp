#include <filesystem>
#include <protozero/pbf_writer.hpp>

#include "runtime/io/output.hpp"
#include "support/timeline/timeline.hpp"

namespace kp {
namespace {

constexpr Setting kOutputFile{
    "KOKKOSP_PERFETTO_OUTPUT_FILE", Setting::Type::text, "kokkosp-perfetto.pftrace",
    "The trace. With several ranks, each adds -<rank> before the extension."};

constexpr Setting without_effect(const char* variable) {
  return {variable, Setting::Type::text, "",
          "Accepted, and without effect: the trace streams to its file."};
}
constexpr Setting kBufferSize = without_effect("KOKKOSP_PERFETTO_BUFFER_SIZE_KB");
constexpr Setting kSharedMemory = without_effect("KOKKOSP_PERFETTO_SHMEM_SIZE_HINT_KB");
constexpr Setting kFillPolicy = without_effect("KOKKOSP_PERFETTO_FILL_POLICY");
constexpr Setting kInProcess = without_effect("KOKKOSP_PERFETTO_INPROCESS_BACKEND");
constexpr Setting kSystem = without_effect("KOKKOSP_PERFETTO_SYSTEM_BACKEND");

std::string name_of_file(const Run& run) {
  const std::filesystem::path name = run.settings.text(kOutputFile);
  const Process& process = run.process;
  if (!process.is_one_of_many()) return name;
  return name.parent_path() / formatted("{}-{}{}", name.stem().string(), process.rank.value_or(0),
                                        name.extension().string());
}

using Message = protozero::pbf_writer;

// Field numbers of Perfetto's perfetto_trace.proto.
constexpr std::uint32_t kTracePacket = 1;
namespace packet {
constexpr std::uint32_t kTimestamp = 8, kSequence = 10, kTrackEvent = 11, kTrackDescriptor = 60;
}
namespace event {
constexpr std::uint32_t kAnnotation = 4, kType = 9, kTrack = 11, kCategory = 22, kName = 23,
                        kCounterValue = 44;
constexpr int kSliceBegin = 1, kSliceEnd = 2, kInstant = 3, kCounter = 4;
}  // namespace event
namespace annotation {
constexpr std::uint32_t kBool = 2, kUnsigned = 3, kString = 6, kPointer = 7, kName = 10;
}
namespace descriptor {
constexpr std::uint32_t kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5, kCounter = 8;
constexpr std::uint32_t kPid = 1, kTid = 2, kThreadName = 5, kProcessName = 6, kUnitName = 6;
}  // namespace descriptor

// Real process ids repeat from node to node, and 0 means the idle task to a viewer.
std::uint32_t process_number(const Process& process) {
  return static_cast<std::uint32_t>(process.rank.value_or(0)) + 1;
}
std::uint64_t process_uuid(const Process& process) {
  return std::uint64_t{process_number(process)} << 32U;
}

template <class Fill>
void append_packet(std::string& out, const Process& process, std::uint32_t field,
                   std::optional<Nanoseconds> time, Fill fill) {
  Message trace(out);
  Message packet(trace, kTracePacket);
  if (time) packet.add_int64(packet::kTimestamp, *time);
  packet.add_uint32(packet::kSequence, process_number(process) + 1);  // 1 is Perfetto's own.
  Message content(packet, field);
  fill(content);
}

void add_text(Message& message, std::uint32_t field, std::string_view text) {
  message.add_string(field, text.data(), text.size());
}

template <class T>
void annotate(Message& event, std::string_view name, const T& value) {
  Message note(event, event::kAnnotation);
  add_text(note, annotation::kName, name);
  if constexpr (std::is_same_v<T, bool>) {
    note.add_bool(annotation::kBool, value);
  } else if constexpr (std::is_integral_v<T>) {
    note.add_uint64(annotation::kUnsigned, value);
  } else if constexpr (std::is_pointer_v<T>) {
    note.add_uint64(annotation::kPointer, reinterpret_cast<std::uintptr_t>(value));
  } else {
    add_text(note, annotation::kString, value);
  }
}

std::string_view category_of(Kind kind) {
  constexpr std::array<std::string_view, 10> names{
      "kokkos.parallel_for",    "kokkos.parallel_reduce", "kokkos.parallel_scan",
      "kokkos.single",          "kokkos.region",          "kokkos.deep_copy",
      "kokkos.fence",           "kokkos.profile_event",   "kokkos.dual_view_sync",
      "kokkos.dual_view_modify"};
  return kind == Kind::call ? "kokkos.call" : names.at(index_of(kind));
}

/// Writes Perfetto's TracePacket and TrackEvent messages. No packet depends on an earlier one but
/// for its track, so the files of several ranks can be joined with `cat`.
class PerfettoWriter final : public TraceWriter {
 public:
  PerfettoWriter(LogFile& file, const Run& run, std::uint32_t thread)
      : TraceWriter(file), run_(run), thread_(uuid_of(thread)) {}

  void declare(const Track& track) override {
    add_packet(packet::kTrackDescriptor, std::nullopt, [&](Message& out) {
      out.add_uint64(descriptor::kUuid, uuid_of(track.number));
      if (track.type == Track::Type::thread) return describe_thread(out, track);
      out.add_uint64(descriptor::kParent, process_uuid(run_.process));
      add_text(out, descriptor::kName, track.name);
      if (track.type != Track::Type::counter) return;
      Message counter(out, descriptor::kCounter);
      add_text(counter, descriptor::kUnitName, track.unit);
    });
  }

  void begin(const Frame& frame) override {
    add_event(event::kSliceBegin, thread_, frame.start, [&](Message& out) {
      name(out, category_of(frame.kind()), name_for(frame));
      if (contains(kKernels | kFences, frame.kind())) annotate(out, "device", frame.device.bits);
      if (frame.kind() == Kind::call && frame.bytes != 0) annotate(out, "size", frame.bytes);
      if (frame.path->copy == nullptr) return;
      annotate(out, "size", frame.bytes);
      annotate(out, "dest_type", frame.path->copy->to_space);
      annotate(out, "src_type", frame.path->copy->from_space);
      annotate(out, "dest_address", frame.to);
      annotate(out, "src_address", frame.from);
    });
  }

  void end(const Frame& frame) override {
    add_event(event::kSliceEnd, thread_, frame.stop, [&](Message& out) {
      if (frame.unfinished) annotate(out, "unfinished", true);
    });
  }

  void instant(const Frame& frame) override {
    add_event(event::kInstant, thread_, frame.start, [&](Message& out) {
      name(out, category_of(frame.kind()), frame.label());
      if (frame.kind() == Kind::mark) return;
      annotate(out, "address", frame.to);
      annotate(out, "is_device", frame.path->detail != 0);
    });
  }

  void memory(const MemoryEvent& memory) override {
    add_event(event::kInstant, thread_, memory.time, [&](Message& out) {
      name(out, memory.is_free ? "kokkos.deallocate" : "kokkos.allocate", memory.label);
      annotate(out, "type", memory.space->name);
      annotate(out, "size", memory.bytes);
    });
  }

  void slice(const Track& track, const Slice& slice) override {
    add_event(event::kSliceBegin, uuid_of(track.number), slice.start, [&](Message& out) {
      name(out, "kokkos." + std::string(slice.category), slice.name);
      if (slice.bytes > 0) annotate(out, "size", slice.bytes);
    });
    add_event(event::kSliceEnd, uuid_of(track.number), slice.stop, [](Message&) {});
  }

  void counter(const Track& track, Nanoseconds time, double value) override {
    add_event(event::kCounter, uuid_of(track.number), time,
              [&](Message& out) { out.add_double(event::kCounterValue, value); });
  }

  void notice(std::string_view text, Nanoseconds time) override {
    add_event(event::kInstant, process_uuid(run_.process), time,
              [&](Message& out) { name(out, "kokkos.notice", text); });
  }

 private:
  std::uint64_t uuid_of(std::uint32_t track) const {
    return process_uuid(run_.process) + 1 + track;
  }

  static void name(Message& out, std::string_view category, std::string_view text) {
    add_text(out, event::kCategory, category);
    add_text(out, event::kName, text);
  }

  const std::string& name_for(const Frame& frame) {
    return names_.of(frame, [&] {
      return readable_name(*frame.named, run_.facts.has_mangled_names, CopyNaming::slice);
    });
  }

  void describe_thread(Message& out, const Track& track) const {
    const std::uint32_t process = process_number(run_.process);
    Message thread(out, descriptor::kThread);
    thread.add_uint32(descriptor::kPid, process);
    thread.add_uint32(descriptor::kTid, thread_id_of(run_.process, track.number));
    add_text(thread, descriptor::kThreadName, track.name);
  }

  template <class Fill>
  void add_packet(std::uint32_t field, std::optional<Nanoseconds> time, Fill fill) {
    packet_.clear();
    append_packet(packet_, run_.process, field, time, fill);
    buffer.add(packet_);
  }

  template <class Fill>
  void add_event(int type, std::uint64_t track, Nanoseconds time, Fill fill) {
    add_packet(packet::kTrackEvent, time + run_.unix_offset, [&](Message& out) {
      out.add_enum(event::kType, type);
      out.add_uint64(event::kTrack, track);
      fill(out);
    });
  }

  const Run& run_;
  std::uint64_t thread_;
  std::string packet_;
  FrameTexts names_;
};

/// The packet that starts a file.
std::string process_packet(const Process& process) {
  std::string bytes;
  append_packet(bytes, process, packet::kTrackDescriptor, std::nullopt, [&](Message& out) {
    out.add_uint64(descriptor::kUuid, process_uuid(process));
    Message description(out, descriptor::kProcess);
    description.add_uint32(descriptor::kPid, process_number(process));
    add_text(description, descriptor::kProcessName, process_title(process));
  });
  return bytes;
}

class PerfettoConnector final : public TimelineTool {
 public:
  static ToolSpec spec() {
    return {"perfetto-connector",
            "A timeline in Perfetto's format",
            {&kOutputFile, &kTraceLimit, &kBufferSize, &kSharedMemory, &kFillPolicy, &kInProcess,
             &kSystem}};
  }

  explicit PerfettoConnector(const Context& context)
      : TimelineTool(context, name_of_file(context.run)) {
    file().write(process_packet(run().process));
    output().print(banner("Perfetto Connector " + sequence_note()));
  }

  void report(const Report& report) override {
    TimelineTool::report(report);
    if (!report.is_last()) return;
    output().print(banner("Finalizing Perfetto Connector... "), true);
    if (file().is_whole())
      output().print(formatted("KokkosP: Reading trace data... Writing '{}'... Done\n", name_),
                     true);
  }

 private:
  std::unique_ptr<TraceWriter> make_writer(std::uint32_t track) override {
    return std::make_unique<PerfettoWriter>(file(), run(), track);
  }

  std::string name_ = name_of_file(run());
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::PerfettoConnector)
