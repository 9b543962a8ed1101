// The report for scripts. Keys keep their order and meaning; new ones come after them.
#include "figures/mpi_time.hpp"
#include "findings/findings.hpp"
#include "formats/json/writer.hpp"
#include "formats/profile/profile_json.hpp"
#include "sections/gpu.hpp"
#include "sections/json_parts.hpp"
#include "sections/views.hpp"
#include "studies/hang.hpp"

namespace kp {
namespace {

class ReportWriter {
 public:
  explicit ReportWriter(const ProgramReport& report) : report_(report) {}

  std::string write() {
    const Findings found = findings_in(report_);
    json_.object([&] {
      json_.field("format", "kokkos-tools-report")
          .field("version", 1)
          .key("notes")
          .array(report_.notes);
      json_.field("time", report_.time).field("kernel_time", report_.kernel_time);
      findings("findings", found.findings);
      labels("kernels", report_.kernels);
      labels("regions", report_.regions);
      directions("copies", CopyType::transfer);
      json_.key("leaks").objects(report_.memory.leaks, [&](const Leak& it) {
        json_.field("name", report_.name_of_views(*it.views)).field("space", it.space->name);
        json_.field("path", report_.path_of(it.views->node)).field("bytes", it.bytes);
        sources(report_.sources.of(*it.views));
      });
      json_.key("profile").document(to_json(report_.profile));
      json_.field("run", report_.program.run).field("program", report_.program.name);
      account(report_.account());
      caveats();
      findings("remarks", found.remarks);
      directions("fills", CopyType::fill);
      directions("self_copies", CopyType::onto_itself);
      devices_and_memory();
      mpi();
      sources_by_node();
      hot_spots();
      write_gpu_report(json_, report_);
      endings();
    });
    return json_.take();
  }

 private:
  void amount(std::string_view key, const Amount& it) { write_amount(json_, key, it); }
  void sources(const SourceList& list) { write_sources(json_, list); }

  void endings() {
    json_.key("endings").objects(report_.endings, [&](const Ending& it) {
      json_.key("ranks").array(it.ranks).field("cause", name_of(it.first->cause));
      json_.field("path", report_.path_of(it.first->node)).field("node", it.first->node);
      sources(it.source);
      json_.field("text", it.live_views.empty() ? it.sentence : it.sentence + ' ' + it.live_views);
    });
  }

  void sources_by_node() {
    std::vector<NodeId> nodes;
    for (NodeId id = 1; id < report_.tree.size(); ++id) {
      if (!report_.sources.of(id).empty()) nodes.push_back(id);
    }
    json_.key("node_sources").objects(nodes, [&](NodeId id) {
      json_.field("node", id);
      sources(report_.sources.of(id));
    });
    json_.field("source_advice", report_.sources.advice());
  }

  void source(const std::optional<SourcePlace>& place) {
    sources(place ? SourceList{*place} : SourceList{});
  }

  void hot_functions(std::string_view key, const std::vector<HotFunction>& all) {
    json_.key(key).objects(all, [&](const HotFunction& it) {
      json_.field("name", it.name).field("path", report_.path_of(it.node)).field("node", it.node);
      json_.field("activity", kActivityNames.at(static_cast<std::size_t>(it.activity)));
      json_.field("time", it.time).field("share", report_.share_of_run(it.time));
      json_.key("callers").array(it.callers);
      source(it.source);
    });
  }

  void hot_spots() {
    const HotSpots& spots = report_.hot_spots;
    json_.key("hotspots");
    if (!spots.is_sampled) return static_cast<void>(json_.null());
    json_.object([&] {
      hot_functions("functions", spots.functions);
      hot_functions("other_threads", spots.functions_of_other_threads);
      json_.key("kernels").objects(spots.kernels, [&](const HotKernel& kernel) {
        json_.field("name", report_.tree[kernel.node].name).field("cpu_time", kernel.cpu_time);
        json_.key("work_by_thread").array(kernel.work_by_thread);
        json_.key("lines").objects(kernel.lines, [&](const HotLine& it) {
          json_.field("cpu_time", it.time).field("callee", it.callee);
          source(it.source);
        });
      });
    });
  }

  void account(const Account& parts) { write_account(json_, "account", parts); }

  void caveats() {
    std::vector<std::string_view> estimated;
    json_.key("account_unknown").object([&] {
      for (const PartName& name : kParts) {
        const Amount& part = report_.account()[name.part];
        if (!part.is_known()) json_.field(name.key, report_.unmeasured[name.part]);
        if (part.is_known() && part.is_estimate()) estimated.emplace_back(name.key);
      }
    });
    json_.key("account_estimated").array(estimated);
  }

  void findings(std::string_view key, const std::vector<Finding>& all) {
    json_.key(key).objects(all, [&](const Finding& it) {
      json_.field("id", it.id).field("title", it.title).field("stake", it.stake);
      json_.field("seconds", it.seconds).field("bytes", it.bytes);
      json_.field("evidence", it.evidence).field("cure", it.cure).field("share", it.share);
      json_.field("upper_bound", it.is_upper_bound).field("estimated", it.is_estimate);
      json_.key("places").objects(it.places, [&](const Place& place) {
        json_.field("path", report_.path_of(place.node)).field("node", place.node);
        json_.field("seconds", place.seconds)
            .field("bytes", place.bytes)
            .field("evidence", place.evidence);
        sources(place.sources(report_));
      });
    });
  }

  void labels(std::string_view key, const std::vector<Label>& all) {
    json_.key(key).objects(all, [&](const Label& it) {
      json_.field("name", it.name).field("kind", name_of(it.kind)).field("calls", it.calls);
      json_.field("time", it.time.value).field("share", it.share.value);
      json_.field("device_time", it.device_time).field("estimated", it.time.is_estimate());
      json_.field("shown_name", it.shown_name).field("clock", name_of(it.clock));
      amount("work_time", it.work);
      amount("work_share", it.work_share);
      amount("each", it.each);
      amount("margin", it.margin);
      if (it.kind == Kind::region) account(it.account);
      sources(it.sources);
      json_.field("device_estimated", it.on_device().is_estimate());
      amount("device_margin", it.device_margin);
    });
  }

  void directions(std::string_view key, CopyType type) {
    std::vector<CopyDirection> chosen;
    for (const CopyDirection& it : report_.directions) {
      if (it.type == type) chosen.push_back(it);
    }
    json_.key(key).objects(chosen, [&](const CopyDirection& it) {
      if (type != CopyType::fill) json_.field("from_space", it.from_space);
      json_.field("to_space", it.to_space).field("calls", it.calls).field("bytes", it.bytes);
      json_.field("time", it.time).field("clock", name_of(it.clock));
    });
  }

  void devices_and_memory() {
    json_.key("devices").objects(report_.devices, [&](const DeviceFigures& it) {
      json_.field("name", it.name).field("busy", it.busy).field("idle", it.idle);
      json_.field("idle_between", it.idle_between).field("busy_share", it.busy_share);
      json_.field("estimated", it.basis != Amount::Basis::measured);
    });
    const MemoryUse& memory = report_.memory;
    json_.key("memory").object([&] {
      json_.field("process_peak_bytes", memory.process_peak);
      json_.field("allocations_seen", memory.has_peaks && !memory.misses_allocations);
      json_.field("frees_seen", !memory.misses_frees);
    });
  }

  void mpi() {
    json_.key("mpi_calls").objects(report_.mpi_calls, [&](NodeId id) {
      const PathFigures& call = report_.paths[id];
      json_.field("name", report_.tree[id].name)
          .field("path", report_.path_of(id))
          .field("node", id);
      json_.field("calls", call.calls).field("time", call.time.value);
      amount("bytes", bytes_of(report_.profile, id));
      amount("wait", call.account[Part::mpi_wait]);
      sources(report_.sources.of(id));
    });
    amount("certain_mpi_wait", {report_.certain_mpi_wait, report_.account()[Part::mpi_wait].basis});
    if (report_.program.positions.empty()) return;
    const HangAnalysis hang(report_.program);
    json_.key("positions").array(hang.groups).field("verdict", hang.verdict);
  }

  const ProgramReport& report_;
  JsonWriter json_;
};

}  // namespace

std::string json_of(const ProgramReport& report) { return ReportWriter(report).write(); }

std::string json_view(const std::vector<std::string>& programs) {
  const std::string& last = programs.back();
  return formatted("{},\"other_programs\":[{}]}}\n",
                   std::string_view(last).substr(0, last.rfind('}')),
                   joined({programs.begin(), programs.end() - 1}, ","));
}

}  // namespace kp
