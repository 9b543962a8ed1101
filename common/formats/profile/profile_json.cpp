#include "formats/profile/profile_json.hpp"

#include <cfloat>
#include <cmath>

#include "formats/json/archive.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

/// Each call operator describes the keys of one object.
template <class Archive>
class ProfileFormat {
  template <class T>
  using Ref = typename Archive::template Ref<T>;
  static constexpr bool kReads = Archive::kReads;

 public:
  ProfileFormat(Archive& io, Ref<Profile> profile, const Code* known = nullptr)
      : io_(io), profile_(profile), known_(known) {}

  void heading() {
    io_.object("run", [&] { run(); });
    io_.objects("ranks", profile_.ranks, *this);
    io_.expect("ranks", !profile_.ranks.empty(), "filled");
  }

  void whole() {
    heading();
    named("coverage", "key", profile_.coverage);
    named("measures", "key", profile_.measures);
    nodes();
    named("sections", "name", profile_.sections, true);
    io_.objects("spaces", profile_.spaces, *this);
    named("devices", "name", profile_.devices, true);
    named("counters", "name", profile_.counters);
    if (io_.has("series", !profile_.histories.empty())) by_node("series", profile_.histories);
    if (io_.has("code", !profile_.code.is_empty())) object("code", profile_.code);
    if (io_.has("gpu", !profile_.gpu.is_empty())) object("gpu", profile_.gpu);
    if (io_.has("host", profile_.host.was_counted)) object("host", profile_.host);
    if (io_.has("ends", !profile_.ends.empty())) io_.objects("ends", profile_.ends, *this);
  }

  void operator()(Ref<RankProfile> it) {
    io_.field("rank", it.rank).field("host", it.host).field("time", it.time);
    io_.field("kernel_time", it.kernel_time).field("process_peak_bytes", it.process_peak_bytes);
    io_.optional("threads", it.threads).optional("gpus", it.gpus);
    if (io_.has("devices", true)) io_.field("devices", it.devices);
    io_.optional("device_time", it.device_time).optional("time_without_core", it.time_without_core);
    io_.optional("mpi_time", it.mpi_time).optional("cpus", it.cpus).optional("cores", it.cores);
    io_.optional("host_cpus", it.host_cpus).optional("mpi_io_time", it.mpi_io_time);
    io_.optional("core_pace", it.core_pace).optional("best_core_pace", it.best_core_pace);
    if (io_.has("growth", !it.growth.empty())) timeline("growth", it.growth);
    if (!io_.has("sent", !it.sent.empty())) return;
    io_.objects("sent", it.sent, [&](auto& sent) {
      if (io_.has("to", sent.to != Messages::kOthers)) io_.field("to", sent.to);
      io_.field("count", sent.count).field("bytes", sent.bytes);
    });
  }

  void operator()(Ref<Warning> it) {
    io_.field("count", it.count);
    if (io_.has("ranks", is_merged() && it.ranks > 0))
      io_.field("ranks", it.ranks).field("first_rank", it.first_rank);
  }

  void operator()(Ref<MissedEvents> it) {
    io_.field("paused", it.was_paused).field("interrupted_time", it.interrupted_time);
    kinds("interrupted", it.interrupted);
    kinds("lost", it.lost);
  }

  void operator()(Ref<Overhead> it) {
    io_.field("budget", it.budget).field("counting_time", it.counting_time);
    io_.optional("exacting_tool", it.exacting_tool);
  }

  void operator()(Ref<Coverage> it) {
    io_.word("basis", it.basis, kBasisNames).optional("why", it.why);
  }

  void operator()(Ref<Declaration> it) {
    io_.field("heading", it.heading).word("unit", it.unit, kUnitNames);
    io_.word("combine", it.combine, kCombineNames).word("scope", it.scope, kScopeNames);
    io_.word("judge", it.judge, kJudgeNames).field("ranks", it.ranks, 1);
  }

  void operator()(Ref<Totals> it) {
    io_.field("calls", it.calls).field("time", it.time).field("timed_calls", it.timed.count);
    if (auto& timed = it.timed; timed.count > 0) {
      double deviation = timed.deviation();
      io_.field("min", timed.min).field("max", timed.max).field("mean", timed.mean);
      io_.field("deviation", deviation);
      if constexpr (kReads)
        timed.squared_deviations = deviation * deviation * static_cast<double>(timed.count);
    }
    io_.optional("unfinished", it.unfinished).optional("unlabelled", it.unlabelled);
    io_.optional("estimated", it.estimated).optional("devices", it.devices);
    io_.optional("facts", it.facts);
    if (it.estimated) interval(it);
    if (io_.has("on_device", it.device.operations > 0 || it.device.estimated))
      object("on_device", it.device);
  }

  void operator()(Ref<DeviceUse> it) {
    io_.field("operations", it.operations).field("time", it.time);
    io_.field("transfer_time", it.transfer_time).field("bytes", it.bytes);
    io_.optional("estimated", it.estimated);
    if (it.estimated) nullable("margin", it.margin);
  }

  void operator()(Ref<SizeClass> it) {
    io_.field("bits", it.bits).field("calls", it.calls).field("time", it.time);
    io_.field("least", it.least).expect("bits", it.bits <= 64, "in range");
  }

  void operator()(Ref<ViewGroup> it) {
    io_.field("label", it.label).index("node", it.node, nodes_);
    io_.field("count", it.count).field("bytes", it.bytes).optional("time", it.time);
    if (!kReads && is_kokkos_scratch(it.label)) io_.derived("scratch", true);
  }

  void operator()(Ref<SpaceProfile> it) {
    io_.field("name", it.name).derived("category", category_of_space(it.name));
    io_.object("peak", [&] {
      io_.field("bytes", it.peak.bytes).field("time", it.peak.time);
      io_.index("node", it.peak.node, nodes_).objects("views", it.peak.views, *this);
      if (io_.has("replaced", it.peak.replaced)) object("replaced", *it.peak.replaced);
    });
    if (is_merged()) {
      io_.object("ranks", [&] { spread(it.rank_peak, "highest"); });
    } else if constexpr (kReads) {
      it.rank_peak = Spread::of(static_cast<double>(it.peak.bytes), profile_.ranks[0].rank);
    }
    timeline("timeline", it.peak.timeline);
    io_.objects("allocations", it.allocations, *this);
    io_.field("unknown_frees", it.unknown_frees).objects("unfreed", it.unfreed, *this);
  }

  void operator()(Ref<DeviceProfile> it) {
    io_.field("busy", it.busy).field("span", it.span).field("unattributed", it.unattributed);
    io_.field("dropped", it.dropped).optional("estimated", it.estimated);
    if (io_.has("ranks", is_merged())) io_.field("ranks", it.ranks, 1);
  }

  void operator()(Ref<CounterProfile> it) {
    io_.field("unit", it.unit).field("count", it.count);
    io_.field("min", it.min, -DBL_MAX).field("max", it.max, -DBL_MAX);
    io_.field("mean", it.mean, -DBL_MAX).field("last", it.last, -DBL_MAX);
  }

  void operator()(Ref<History> it) {
    io_.field("ranks", it.ranks, 1);
    if (io_.has("host", !it.host.slices().empty())) object("host", it.host);
    if (io_.has("device", !it.device.slices().empty())) object("device", it.device);
    if (io_.has("slow", it.slow.calls > 0)) object("slow", it.slow);
  }

  void operator()(Ref<Series> it) {
    int width = it.width_log2();
    std::vector<std::array<double, 5>> rows;
    for (const std::size_t index : it.filled()) {
      const auto& [calls, time, least, most] = it.slices()[index];
      // Sums of nanoseconds need no more digits, and these rows are much of a small profile.
      rows.push_back({static_cast<double>(index), static_cast<double>(calls),
                      std::round(time * 1e9) / 1e9, least, most});
    }
    io_.field("width_log2", width, Series::kNarrowest).field("slices", rows);
    io_.expect("width_log2", width <= Series::kWidest, "in range");
    if constexpr (kReads) {
      it.widen_to(width);
      for (const auto& [index, calls, time, least, most] : rows) {
        io_.expect("slices", index < Series::kMostSlices, "in range");
        it.add(static_cast<Nanoseconds>(index) << width,
               {static_cast<std::uint64_t>(calls), time, least, most});
      }
    }
  }

  void operator()(Ref<SlowCalls> it) {
    std::vector<std::array<double, 2>> longest;
    longest.reserve(it.longest.size());
    for (const auto& [number, time] : it.longest)
      longest.push_back({static_cast<double>(number), time});
    io_.field("calls", it.calls).field("bursts", it.bursts).field("time", it.time);
    io_.field("longest", longest);
    if constexpr (kReads) {
      for (const auto& [number, time] : longest)
        it.keep_if_long({static_cast<std::uint64_t>(number), time});
    }
  }

  void operator()(Ref<CodeProfile> it) {
    stacks(it.code);
    io_.objects("sites", it.sites, [&](auto& entry) {
      auto& [site, times] = entry;
      io_.index("node", site.node, nodes_).index("stack", site.stack, stacks_);
      io_.optional("allocation", site.allocation);
      io_.optional("calls", times.calls).optional("time", times.time);
      io_.optional("device_time", times.device_time).optional("bytes", times.bytes);
    });
    if (!io_.has("sample_period", it.sample_period > 0)) return;
    const auto sample = [&](auto& entry) {
      auto& spot = entry.first;
      io_.index("node", spot.node, nodes_).index("stack", spot.stack, stacks_);
      io_.field("time", entry.second).word("activity", spot.activity, kActivityNames);
      io_.field("launcher", spot.is_on_launcher);
    };
    const auto work = [&](auto& entry) {
      io_.index("node", entry.first, nodes_).field("work", entry.second);
      io_.expect("work", !entry.second.empty(), "filled");
    };
    io_.field("sample_period", it.sample_period).optional("source_checksums", it.source_checksums);
    io_.objects("samples", it.samples, sample,
                [&](auto read) { it.samples[read.first] += read.second; });
    io_.objects("threads", it.work_by_thread, work,
                [&](const auto& read) { it.add_work(read.first, read.second); });
  }

  void operator()(Ref<Address> it) {
    io_.index("binary", it.binary, binaries_).field("offset", it.offset);
    if (known_ != nullptr && known_->explains(profile_.code.code.binaries()[it.binary], it.offset))
      return;
    if (!io_.has("owner", it.symbol)) return;
    (*this)(*it.symbol);
  }

  void operator()(Ref<Symbol> it) {
    io_.field("function", it.function).word("owner", it.owner, kOwnerNames);
    if (io_.has("role", it.role != Role::unknown)) io_.word("role", it.role, kRoleNames);
    if (io_.has("instruction", it.instruction)) object("instruction", *it.instruction);
    io_.optional("callee", it.callee).optional("optimised", it.is_optimised);
    if (!io_.has("lines", !it.lines.empty())) return;
    io_.objects("lines", it.lines, [&](auto& line) {
      io_.field("function", line.function).field("file", line.file).field("line", line.line);
      if (io_.has("body", line.body)) io_.word("body", *line.body, kBodyNames);
    });
  }

  void operator()(Ref<Instruction> it) {
    io_.word("operation", it.operation, kOperationNames).optional("bits", it.bits);
    io_.word("access", it.access, kAccessNames).field("loop", it.loop);
    io_.field("loop_rest", it.loop_rest).optional("loop_bits", it.loop_bits);
    io_.optional("innermost", it.is_innermost);
    io_.optional("could_be_vectorised", it.could_be_vectorised);
  }

  void operator()(Ref<HostProfile> it) {
    if constexpr (kReads) it.was_counted = true;
    io_.objects("footprints", it.footprints, *this);
    io_.objects("limits", it.limits, *this);
    const auto kernel = [&](auto& entry) {
      io_.index("node", entry.first, nodes_).objects("samples", entry.second, [&](auto& sample) {
        io_.index("stack", sample.stack, stacks_).field("registers", sample.registers);
      });
    };
    io_.objects("snapshots", it.snapshots, kernel,
                [&](const auto& read) { it.snapshots.insert(read); });
  }

  void operator()(Ref<Footprint> it) {
    io_.index("node", it.node, nodes_).field("calls", it.calls).field("threads", it.threads, 1);
    io_.field("time", it.time).objects("blocks", it.blocks, [&](auto& block) {
      io_.optional("label", block.label).field("address", block.address).field("size", block.size);
      io_.field("bytes", block.bytes).optional("huge_page", block.huge_page);
      io_.field("least_use", block.least_use).field("most_use", block.most_use);
    });
    if (!io_.has("hardware", it.hardware)) return;
    io_.object("hardware", [&, &counts = *it.hardware] {
      io_.field("cycles", counts.cycles).field("instructions", counts.instructions);
      io_.field("cache_misses", counts.cache_misses);
    });
  }

  void operator()(Ref<MachineLimits> it) {
    io_.field("threads", it.threads, 1).objects("bandwidths", it.bandwidths, [&](auto& step) {
      io_.field("bytes", step.bytes).field("rate", step.rate);
    });
    io_.expect("bandwidths", !it.bandwidths.empty(), "filled");
    io_.field("scalar_rate", it.scalar_rate).field("vector_rate", it.vector_rate);
    io_.field("vector_bits", it.vector_bits);
  }

  void operator()(Ref<GpuProfile> it) {
    by_node("resources", it.resources);
    by_node("counters", it.counters);
    io_.objects("migrations", it.migrations, [&](auto& entry) {
      auto& moved = entry.second;
      io_.index("node", entry.first.first, nodes_).field("view", entry.first.second);
      io_.field("to_device", moved.to_device).field("to_host", moved.to_host);
      io_.field("time", moved.time).field("view_bytes", moved.view_bytes);
    });
    io_.optional("fence_latency", it.fence_latency);
    if (io_.has("recording", it.recording)) object("recording", *it.recording);
  }

  void operator()(Ref<KernelResources> it) {
    io_.field("time", it.time).field("registers", it.registers);
    io_.optional("local_bytes", it.local_bytes).field("shared_bytes", it.shared_bytes);
    io_.field("block_threads", it.block_threads).field("occupancy", it.occupancy);
    io_.word("limit", it.limit, kOccupancyLimitNames).field("multiprocessors", it.multiprocessors);
    io_.field("blocks", it.blocks).field("spread", it.spread).field("fill", it.fill);
    io_.expect("occupancy", it.occupancy <= 1, "in range");
  }

  void operator()(Ref<KernelCounters> it) {
    for (std::size_t gauge = 0; gauge < kGaugeNames.size(); ++gauge) {
      auto& reading = it.readings.at(gauge);
      if (!io_.has(kGaugeNames.at(gauge), reading.launches > 0)) continue;
      io_.object(kGaugeNames.at(gauge), [&] {
        io_.field("launches", reading.launches).field("time", reading.time);
        io_.field("sum", reading.sum);
      });
    }
  }

  void operator()(Ref<GpuRecording> it) {
    io_.field("budget", it.budget).field("windows", it.windows);
    io_.field("unrecorded_time", it.unrecorded_time);
    io_.field("switching_time", it.switching_time).field("launch_time", it.launch_time);
  }

  void operator()(Ref<End> it) {
    io_.field("rank", it.rank).word("cause", it.cause, kCauseNames).field("time", it.time);
    io_.index("node", it.node, nodes_).optional("signal", it.signal);
    if (io_.has("status", it.has_status())) io_.field("status", it.status, INT_MIN);
    if (io_.has("stack", it.stack)) io_.index("stack", *it.stack, stacks_);
    io_.optional("exception", it.exception).optional("message", it.message);
    if (!io_.has("views", !it.views.empty())) return;
    io_.objects("views", it.views, [&](auto& live) {
      (*this)(live.group);
      io_.field("space", live.space);
    });
  }

 private:
  bool is_merged() const { return profile_.ranks.size() > 1; }

  template <class T>
  void object(std::string_view key, T& value) {
    io_.object(key, [&] { (*this)(value); });
  }
  template <class Map>
  void named(std::string_view key, std::string_view name, Map& map, bool is_required = false) {
    if (!is_required && !io_.has(key, !map.empty())) return;
    io_.objects(key, map, [&](auto& entry) {
      io_.field(name, entry.first);
      (*this)(entry.second);
    });
  }
  template <class Map>
  void by_node(std::string_view key, Map& map) {
    io_.objects(key, map, [&](auto& entry) {
      io_.index("node", entry.first, nodes_);
      (*this)(entry.second);
    });
  }
  template <class Optional>
  void nullable(std::string_view key, Optional& value) {
    if constexpr (kReads) value.reset();
    kReads ? io_.optional(key, value) : io_.field(key, value);
  }

  void timeline(std::string_view key, Ref<std::vector<MemoryPoint>> points) {
    std::vector<std::array<double, 2>> rows;
    rows.reserve(points.size());
    for (const auto& [time, bytes] : points) rows.push_back({time, static_cast<double>(bytes)});
    io_.field(key, rows);
    if constexpr (kReads) {
      for (const auto& [time, bytes] : rows)
        points.push_back({time, static_cast<std::uint64_t>(bytes)});
    }
  }

  void run() {
    auto& it = profile_;
    io_.field("command", it.command).field("chain", it.chain).field("pid", it.pid);
    io_.field("rank_count", it.rank_count).field("started", it.started);
    io_.word("timing", it.timing, kTimingNames).field("sampled", it.sampled);
    io_.word("ending", it.ending, kOccasionNames).derived("partial", it.is_partial());
    io_.field("metadata", it.metadata).optional("tags", it.tags);
    named("warnings", "text", it.warnings, true);
    if (io_.has("id", true)) describe_identity(io_, it.identity);
    if (io_.has("overhead", it.overhead)) object("overhead", *it.overhead);
    if (io_.has("missed", it.missed)) object("missed", *it.missed);
    if (const Coverage& tools = it.coverage_of(key::kToolTime); tools.is_known())
      io_.derived("tool_time", name_of(tools.basis));
    if (it.knows(key::kDeviceIdle)) io_.derived("device_idle", true);
    if (it.knows(key::kMpiCalls)) io_.derived("mpi", true);
  }

  void kinds(std::string_view key, Ref<KindSet> set) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < kKindCount; ++i) {
      if (contains(set, static_cast<Kind>(i))) names.emplace_back(kKindNames.at(i));
    }
    io_.field(key, names);
    if constexpr (kReads) {
      for (const std::string& name : names) {
        if (const std::optional<Kind> kind = kind_named(name)) set |= bit(*kind);
      }
    }
  }

  void interval(Ref<Totals> it) {
    const double timed = std::min(it.timed.mean * static_cast<double>(it.timed.count), it.time);
    std::optional<std::array<double, 2>> ends;
    if (it.margin) ends = {std::max(it.time - *it.margin, timed), it.time + *it.margin};
    nullable("interval", ends);
    if constexpr (kReads)
      it.margin = ends ? std::optional(std::max((*ends)[1] - it.time, 0.0)) : std::nullopt;
  }

  void spread(Ref<Spread> it, std::string_view leader) {
    const auto all = static_cast<double>(profile_.ranks.size());
    double least = it.min_over(profile_.ranks.size());
    double mean = it.sum / all;
    io_.field("count", it.ranks).field("min", least).field("mean", mean);
    io_.field("max", it.max).field(leader, it.max_rank);
    if constexpr (kReads) it = {it.ranks, mean * all, least, it.max, it.max_rank};
  }

  void nodes() {
    auto& tree = profile_.tree;
    const std::vector<double> self = tree.self_times();
    std::size_t index = 0;
    const auto describe = [&](auto& it) {
      if (index > 0) io_.index("parent", it.parent, nodes_);
      io_.word("kind", it.kind, kKindNames).field("name", it.name);
      io_.expect("kind", (it.kind == Kind::root) == (index == 0), "a kind that fits there");
      node(it);
      io_.derived("self", kReads ? 0 : self[index]);
      ++index;
    };
    io_.objects("nodes", tree.nodes(), describe,
                [&](auto read) { nodes_.push_back(tree.add(std::move(read))); });
    io_.expect("nodes", index > 0, "filled");
    if constexpr (kReads) {
      if (!is_merged()) tree.assign_to_rank(profile_.ranks[0].rank);
    }
  }

  void node(Ref<Node> it) {
    (*this)(static_cast<Ref<Totals>>(it));
    if (it.kind == Kind::copy && io_.has("copy", it.copy)) {
      io_.object("copy", [&, &route = *it.copy] {
        io_.field("to", route.to_label).field("to_space", route.to_space);
        io_.field("from", route.from_label).field("from_space", route.from_space);
        io_.word("type", route.type, kCopyTypeNames).field("bytes", it.bytes);
      });
    } else {
      io_.optional("bytes", it.bytes);
    }
    io_.optional("calls_of_unknown_size", it.calls_of_unknown_size);
    io_.optional("messages", it.messages).optional("tool_time", it.tool_time);
    io_.optional("wait_time", it.wait_time).optional("new_blocks", it.new_blocks);
    if (it.kind == Kind::call && io_.has("sizes", !it.sizes.empty()))
      io_.objects("sizes", it.sizes, *this, [&](auto read) { it.add_size(read); });
    std::array lead{it.lead.total, it.lead.first, it.lead.least};
    io_.optional("lead", lead);
    if constexpr (kReads) it.lead = {lead[0], lead[1], lead[2]};
    metrics(it);
    if (!is_merged()) return;
    io_.object("ranks", [&] {
      spread(it.rank_time, "slowest");
      io_.field("first", it.first_rank).field("first_calls", it.first_rank_calls);
    });
    if (io_.has("self_by_rank", true))
      io_.object("self_by_rank", [&] { spread(it.rank_self, "slowest"); });
    if (io_.has("quickest_by_rank", is_kernel(it.kind) && it.rank_quickest.max > 0))
      io_.object("quickest_by_rank", [&] { spread(it.rank_quickest, "slowest"); });
    if (io_.has("device_by_rank", it.rank_device.max > 0))
      io_.object("device_by_rank", [&] { spread(it.rank_device, "slowest"); });
  }

  void metrics(Ref<Node> it) {
    std::map<std::string, double> values;
    for (const auto& [name, metric] : it.metrics) values[name] = metric.value;
    if (io_.has("metrics", !values.empty())) io_.field("metrics", values, -DBL_MAX);
    double idle = values.count(key::kDeviceIdle) != 0 ? values[key::kDeviceIdle] : 0;
    io_.optional("device_idle", idle);  // Scripts know it by this key too.
    if constexpr (kReads) {
      if (idle > 0) values.emplace(key::kDeviceIdle, idle);
      for (const auto& [name, value] : values) {
        const auto known = profile_.measures.find(name);
        it.metrics[name] = {
            value, std::max(static_cast<double>(it.calls), 1.0),
            known != profile_.measures.end() ? known->second.combine : Combine::sum};
      }
    }
  }

  void stacks(Ref<Code> code) {
    constexpr std::size_t kDeepestStack = 256;
    io_.objects(
        "binaries", code.binaries(),
        [&](auto& it) { io_.field("path", it.path).field("identity", it.identity); },
        [&](const auto& read) { binaries_.push_back(code.add(read)); });
    json::Numbers addresses;
    io_.objects("addresses", code.addresses(), *this,
                [&](auto read) { addresses.push_back(code.add(std::move(read))); });
    std::conditional_t<kReads, std::vector<Stack>, const std::vector<Stack>&> all = code.stacks();
    io_.index("stacks", all, addresses);
    if constexpr (kReads) {
      for (Stack& stack : all) {
        io_.expect("stacks", stack.size() <= kDeepestStack, "within the limit of 256 frames");
        stacks_.push_back(code.add(std::move(stack)));
      }
    }
  }

  Archive& io_;
  Ref<Profile> profile_;
  const Code* known_;

  json::Numbers nodes_;
  json::Numbers binaries_;
  json::Numbers stacks_;
};

}  // namespace

std::string to_json(const Profile& profile) {
  return json::Out::text_of(
      kProfileFormat, [&](json::Out& out) { ProfileFormat<json::Out>(out, profile).whole(); });
}

Profile profile_in(const json::Field& file, const Code* known) {
  json::In in(file);
  Profile profile;
  ProfileFormat<json::In>(in, profile, known).whole();
  for (auto& [key, declaration] : profile.measures) declaration.key = key;
  if (profile.ranks.size() > 1) return profile;
  for (auto& [text, warning] : profile.warnings)
    warning = {warning.count, 1, profile.ranks[0].rank};
  return profile;
}

Profile profile_heading_from_json(std::istream& in) {
  const json::Document document(in, kProfileFormat, {"format", "version", "run", "ranks"},
                                {"coverage", "measures", "nodes", "sections", "spaces", "devices",
                                 "counters", "series", "code", "gpu", "host", "ends"});
  json::In archive(document.root());
  Profile profile;
  ProfileFormat<json::In>(archive, profile).heading();
  return profile;
}

}  // namespace kp
