#include <algorithm>
#include <numeric>

#include "formats/profile/code_json.hpp"
#include "formats/profile/gpu_json.hpp"
#include "formats/json/writer.hpp"
#include "formats/profile/profile_json.hpp"
#include "formats/profile/series_json.hpp"
#include "runtime/base/clock.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

class ProfileWriter {
 public:
  explicit ProfileWriter(const Profile& profile) : profile_(profile) {}

  std::string write() {
    json_.object([&] {
      json_.field("format", kProfileFormat).field("version", kProfileVersion);
      json_.key("run").object([&] { run(); });
      json_.key("ranks").objects(profile_.ranks, [&](const RankProfile& it) { rank(it); });
      nodes();
      json_.key("sections").objects(profile_.sections, [&](const auto& section) {
        json_.field("name", section.first);
        totals(section.second);
      });
      json_.key("spaces").objects(profile_.spaces, [&](const SpaceProfile& it) { space(it); });
      json_.key("devices").objects(profile_.devices, [&](const auto& entry) {
        const DeviceProfile& device = entry.second;
        json_.field("name", entry.first).field("busy", device.busy).field("span", device.span);
        json_.field("unattributed", device.unattributed).field("dropped", device.dropped);
        if (is_merged()) json_.field("ranks", device.ranks);
        if (device.estimated) json_.field("estimated", true);
      });
      if (!profile_.counters.empty()) counters();
      if (!profile_.histories.empty()) histories();
      if (!profile_.code.is_empty())
        json_.key("code").object([&] { write_code(json_, profile_.code); });
      if (!profile_.gpu.is_empty())
        json_.key("gpu").object([&] { write_gpu(json_, profile_.gpu); });
      if (!profile_.ends.empty())
        json_.key("ends").objects(profile_.ends, [&](const End& it) { end(it); });
    });
    return json_.take();
  }

 private:
  void run() {
    json_.key("command").array(profile_.command).key("chain").array(profile_.chain);
    json_.field("pid", profile_.pid).field("rank_count", profile_.rank_count);
    json_.field("started", profile_.started).field("timing", name_of(profile_.timing));
    json_.field("sampled", profile_.sampled).field("ending", name_of(profile_.ending));
    json_.field("partial", profile_.is_partial()).key("metadata").map(profile_.metadata);
    json_.key("warnings").objects(profile_.warnings, [&](const auto& warning) {
      const Warning& given = warning.second;
      json_.field("text", warning.first).field("count", given.count);
      if (is_merged() && given.ranks > 0)
        json_.field("ranks", given.ranks).field("first_rank", given.first_rank);
    });
    if (const std::optional<Identity>& identity = profile_.identity) {
      json_.field("id", identity->run).field("launch", identity->launch);
      json_.field("program", identity->program);
    }
    if (profile_.tool_time != ToolTime::unknown)
      json_.field("tool_time", kToolTimeNames.at(static_cast<std::size_t>(profile_.tool_time)));
    if (profile_.has_device_idle) json_.field("device_idle", true);
    if (profile_.has_mpi) json_.field("mpi", true);
    if (const std::optional<MissedEvents>& missed = profile_.missed) {
      json_.key("missed").object([&] {
        json_.field("paused", missed->was_paused);
        kinds("interrupted", missed->interrupted);
        json_.field("interrupted_time", missed->interrupted_time);
        kinds("lost", missed->lost);
      });
    }
  }

  void kinds(std::string_view key, KindSet set) {
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < kKindCount; ++i) {
      if (const auto kind = static_cast<Kind>(i); contains(set, kind))
        names.push_back(name_of(kind));
    }
    json_.key(key).array(names);
  }

  void rank(const RankProfile& rank) {
    json_.field("rank", rank.rank).field("host", rank.host).field("time", rank.time);
    json_.field("kernel_time", rank.kernel_time);
    json_.field("process_peak_bytes", rank.process_peak_bytes);
    if (rank.threads > 0) json_.field("threads", rank.threads);
    json_.key("devices").array(rank.devices);
    if (rank.device_time > 0) json_.field("device_time", rank.device_time);
    if (rank.time_without_core) json_.field("time_without_core", *rank.time_without_core);
    if (rank.mpi_time > 0) json_.field("mpi_time", rank.mpi_time);
    if (!rank.cpus.empty()) json_.key("cpus").array(rank.cpus);
    if (!rank.cores.empty()) json_.key("cores").array(rank.cores);
    if (rank.sent.empty()) return;
    json_.key("sent").array(rank.sent, [&](const Messages& it) {
      json_.object([&] {
        if (it.to != Messages::kOthers) json_.field("to", it.to);
        json_.field("count", it.count).field("bytes", it.bytes);
      });
    });
  }

  void counters() {
    json_.key("counters").objects(profile_.counters, [&](const auto& entry) {
      const CounterProfile& it = entry.second;
      json_.field("name", entry.first).field("unit", it.unit).field("count", it.count);
      json_.field("min", it.min).field("max", it.max).field("mean", it.mean).field("last", it.last);
    });
  }

  void histories() {
    json_.key("series").objects(profile_.histories, [&](const auto& entry) {
      write_history(json_.field("node", entry.first), entry.second);
    });
  }

  bool is_merged() const { return profile_.ranks.size() > 1; }

  void spread(const Spread& spread, std::string_view leader) {
    const std::size_t all = profile_.ranks.size();
    json_.field("count", spread.ranks).field("min", spread.min_over(all));
    json_.field("mean", ratio(spread.sum, static_cast<double>(all)));
    json_.field("max", spread.max).field(leader, spread.max_rank);
  }

  void totals(const Totals& totals) {
    json_.field("calls", totals.calls).field("time", totals.time);
    const CallStatistics& timed = totals.timed;
    json_.field("timed_calls", timed.count);
    if (timed.count > 0) {
      json_.field("min", timed.min).field("max", timed.max).field("mean", timed.mean);
      json_.field("deviation", timed.deviation());
    }
    if (totals.unfinished > 0) json_.field("unfinished", totals.unfinished);
    if (totals.unlabelled) json_.field("unlabelled", true);
    if (totals.estimated) estimate(totals);
    if (!totals.devices.empty()) json_.key("devices").array(totals.devices);
    if (!totals.metrics.empty()) json_.key("metrics").map(totals.metrics);
    if (!totals.facts.empty()) json_.key("facts").map(totals.facts);
    if (totals.device.operations > 0 || totals.device.estimated)
      json_.key("on_device").object([&] { write_device_use(json_, totals.device); });
  }

  void estimate(const Totals& totals) {
    json_.field("estimated", true).key("interval");
    if (!totals.margin) {
      json_.null();
      return;
    }
    const double measured = totals.timed.mean * static_cast<double>(totals.timed.count);
    json_.array(std::array{std::max(totals.time - *totals.margin, std::min(measured, totals.time)),
                           totals.time + *totals.margin});
  }

  void nodes() {
    const CallTree& tree = profile_.tree;
    const std::vector<double> self = tree.self_times();
    std::vector<NodeId> ids(tree.size());
    std::iota(ids.begin(), ids.end(), kRoot);
    json_.key("nodes").objects(ids, [&](NodeId id) {
      const Node& node = tree[id];
      if (id != kRoot) json_.field("parent", node.parent);
      json_.field("kind", name_of(node.kind)).field("name", node.name);
      totals(node);
      json_.field("self", self[id]);
      if (node.copy) copy(*node.copy, node.bytes);
      if (!node.copy && node.bytes > 0) json_.field("bytes", node.bytes);
      if (node.calls_of_unknown_size > 0)
        json_.field("calls_of_unknown_size", node.calls_of_unknown_size);
      if (node.messages) json_.field("messages", *node.messages);
      if (!node.sizes.empty()) sizes(node.sizes);
      if (node.tool_time > 0) json_.field("tool_time", node.tool_time);
      if (node.device_idle > 0) json_.field("device_idle", node.device_idle);
      if (const Lead& lead = node.lead; lead.total > 0)
        json_.key("lead").array(std::array{lead.total, lead.first, lead.least});
      if (!is_merged()) return;
      json_.key("ranks").object([&] {
        spread(node.rank_time, "slowest");
        json_.field("first", node.first_rank).field("first_calls", node.first_rank_calls);
      });
      if (node.rank_self.ranks > 0)
        json_.key("self_by_rank").object([&] { spread(node.rank_self, "slowest"); });
      if (node.rank_device.max > 0)
        json_.key("device_by_rank").object([&] { spread(node.rank_device, "slowest"); });
    });
  }

  void sizes(const std::vector<SizeClass>& all) {
    json_.key("sizes").array(all, [&](const SizeClass& it) {
      json_.object([&] {
        json_.field("bits", it.bits)
            .field("calls", it.calls)
            .field("time", it.time)
            .field("least", it.least);
      });
    });
  }

  void copy(const CopyRoute& route, std::uint64_t bytes) {
    json_.key("copy").object([&] {
      json_.field("to", route.to_label).field("to_space", route.to_space);
      json_.field("from", route.from_label).field("from_space", route.from_space);
      json_.field("type", kCopyTypeNames.at(static_cast<std::size_t>(route.type)));
      json_.field("bytes", bytes);
    });
  }

  void view(const ViewGroup& group) {
    json_.field("label", group.label).field("node", group.node);
    json_.field("count", group.count).field("bytes", group.bytes);
    if (is_kokkos_scratch(group.label)) json_.field("scratch", true);
    if (group.time > 0) json_.field("time", group.time);
  }

  void views(std::string_view name, const std::vector<ViewGroup>& groups) {
    json_.key(name).objects(groups, [&](const ViewGroup& it) { view(it); });
  }

  void end(const End& end) {
    json_.field("rank", end.rank).field("cause", name_of(end.cause));
    json_.field("time", end.time).field("node", end.node);
    if (end.signal != 0) json_.field("signal", end.signal);
    if (end.has_status()) json_.field("status", end.status);
    if (end.stack) json_.field("stack", *end.stack);
    if (!end.exception.empty()) json_.field("exception", end.exception);
    if (!end.message.empty()) json_.field("message", end.message);
    if (end.views.empty()) return;
    json_.key("views").array(end.views, [&](const End::LiveViews& it) {
      json_.object([&] {
        view(it.group);
        json_.field("space", it.space);
      });
    });
  }

  void space(const SpaceProfile& space) {
    json_.field("name", space.name).field("category", category_of_space(space.name));
    json_.key("peak").object([&] {
      json_.field("bytes", space.peak.bytes).field("time", space.peak.time);
      json_.field("node", space.peak.node);
      views("views", space.peak.views);
    });
    if (is_merged()) json_.key("ranks").object([&] { spread(space.rank_peak, "highest"); });
    json_.key("timeline").array(space.peak.timeline, [&](const MemoryPoint& point) {
      json_.array(std::array{point.time, static_cast<double>(point.bytes)});
    });
    views("allocations", space.allocations);
    views("unfreed", space.unfreed);
    json_.field("unknown_frees", space.unknown_frees);
  }

  const Profile& profile_;
  JsonWriter json_;
};

}  // namespace

std::string to_json(const Profile& profile) { return ProfileWriter(profile).write(); }

}  // namespace kp
