#include <filesystem>

#include "perfetto_writer.hpp"
#include "runtime/io/banner.hpp"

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
    file().write(perfetto_process_packet(run().process));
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
    return make_perfetto_writer(file(), run(), track);
  }

  std::string name_ = name_of_file(run());
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::PerfettoConnector)
