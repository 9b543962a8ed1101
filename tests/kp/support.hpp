// For tests of `kp`: jobs that stand for ranks and GPU programs, and `kp`'s output.
#pragma once

#include "gpu/pretend_device.hpp"
#include "support/testing.hpp"

namespace kp::test {

inline Outcome kp(const Folder& folder, std::vector<std::string> words,
                  const char* columns = "120") {
  words.insert(words.begin(), program("kp"));
  return Job().in(folder).set("COLUMNS", columns).run(words);
}

inline std::vector<std::string> kp_run(std::vector<std::string> options,
                                       const std::vector<std::string>& command) {
  options.insert(options.begin(), {program("kp"), "run"});
  options.emplace_back("--");
  options.insert(options.end(), command.begin(), command.end());
  return options;
}

/// Wide enough that no sentence is wrapped.
inline std::string text_report(const Folder& folder) {
  return kp(folder, {"report", "."}, "1000").out;
}
inline Json json_report(const Folder& folder) {
  return Json::parse(kp(folder, {"report", ".", "--format", "json"}).out);
}

inline Json finding(const Json& report, const std::string& id) {
  return item_with(report.at("findings"), "id", id);
}

inline Job profiler(const Folder& folder, const std::string& tools = "kp_space_time_stack.so") {
  return Job(tools).with_profile().in(folder).set("KOKKOS_TOOLS_STACK_REPORT", "off");
}

inline Job as_rank(Job job, int rank, int size, const std::string& launch = "1") {
  return job.set("OMPI_COMM_WORLD_RANK", std::to_string(rank))
      .set("OMPI_COMM_WORLD_SIZE", std::to_string(size))
      .set("PMIX_NAMESPACE", launch);
}

inline Folder on_ranks(int size, const std::function<void(StandIn&, int)>& scenario,
                       const Folder& folder = Folder(), const std::string& launch = "1") {
  for (int rank = 0; rank < size; ++rank)
    as_rank(profiler(folder), rank, size, launch).play([&](StandIn& kokkos) {
      scenario(kokkos, rank);
    });
  return folder;
}

/// The same run, with each of its profiles edited.
inline Folder edited(const Folder& run, const std::function<void(Json&)>& edit) {
  Folder folder;
  for (const std::string& file : run.files(".kp.json")) {
    Json profile = Json::parse(read(file));
    edit(profile);
    folder.write(file.substr(file.rfind('/') + 1), profile.dump());
  }
  return folder;
}

/// Other tests run beside this one, and their load would have its findings withheld.
inline Folder as_if_quiet(const Folder& run) {
  return edited(run, [](Json& profile) {
    for (const char* key : {"time_without_core", "core_pace"}) profile["ranks"][0].erase(key);
  });
}

/// With the remarks.
inline std::vector<std::string> findings_of(const Folder& folder) {
  const Json report = json_report(as_if_quiet(folder));
  std::vector<std::string> ids;
  for (const char* key : {"findings", "remarks"}) {
    for (const Json& found : report[key]) ids.push_back(found["id"]);
  }
  return ids;
}

/// The same run, without what profile version 2 added.
inline std::string as_version_1(const std::string& text) {
  Json profile = Json::parse(text);
  profile["version"] = 1;
  profile.erase("coverage");
  profile.erase("measures");
  for (Json& rank : profile["ranks"]) {
    if (!rank.contains("cores")) rank.erase("cpus");
    for (const char* key : {"host_cpus", "core_pace", "best_core_pace", "mpi_io_time", "growth"})
      rank.erase(key);
  }
  for (Json& node : profile["nodes"]) {
    if (node.contains("metrics")) node["metrics"].erase("device_idle");
  }
  return profile.dump();
}

/// What release 5.3.0 would have written for the same run.
inline std::string as_first_release(const std::string& text) {
  Json profile = Json::parse(as_version_1(text));
  for (const char* key : {"id", "launch", "program", "tool_time", "device_idle"})
    profile["run"].erase(key);
  for (Json& rank : profile["ranks"]) {
    for (const char* key : {"threads", "devices", "device_time", "time_without_core"})
      rank.erase(key);
  }
  for (Json& node : profile["nodes"]) {
    for (const char* key : {"tool_time", "device_idle", "lead"}) node.erase(key);
  }
  return profile.dump();
}

inline void host_work(StandIn& kokkos, const std::string& region, double milliseconds) {
  kokkos.push(region);
  pass(milliseconds);
  kokkos.pop();
}

/// The cells of each line, with the numbers from CSV as numbers.
inline std::vector<Json> csv_rows(const std::string& text) {
  std::vector<std::string> columns;
  std::vector<Json> rows;
  for (const std::string& line : lines(text)) {
    std::vector<std::string> cells(1);
    bool is_quoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
      if (line[at] == '"' && (is_quoted = !is_quoted) && at > 0 && line[at - 1] == '"')
        cells.back() += '"';
      if (line[at] == ',' && !is_quoted) {
        cells.emplace_back();
      } else if (line[at] != '"') {
        cells.back() += line[at];
      }
    }
    if (columns.empty()) {
      columns = cells;
      continue;
    }
    Json& row = rows.emplace_back();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::optional<double> number = parse_number(cells.at(i));
      row[columns[i]] = number ? Json(*number) : Json(cells[i]);
    }
  }
  return rows;
}

inline void solver_steps(StandIn& kokkos, int rank) {
  pass(87);
  kokkos.push("solve");
  for (int step = 0; step < 200; ++step) {
    kokkos.kernel("sweep", 2 + rank + step % 3);
    kokkos.kernel("dot", 0.5, Kind::parallel_reduce);
    kokkos.copy("mirror", "Host", "field", "Host", kMiB, 0.25);
    pass(0.1);
  }
  kokkos.pop();
  kokkos.kernel("finish", 30);
}

/// A run on a CPU, on three ranks, behind the sampler, or from `samples`.
inline Folder profile_named(const std::string& name) {
  if (name == "mpi") return on_ranks(3, solver_steps);
  Folder folder;
  if (name == "cpu" || name == "sampled") {
    profiler(folder,
             name == "cpu" ? "kp_space_time_stack.so" : "kp_sampler.so;kp_space_time_stack.so")
        .set("KOKKOS_TOOLS_SAMPLER_EVERY", "10")
        .set("KOKKOS_TOOLS_RANDOM_SEED", "1")
        .play([](StandIn& kokkos) { solver_steps(kokkos, 0); });
  } else {
    folder.write("h100.kp.json",
                 read(source_file("tests/kp/samples/" + replaced(name, "_", "-") + ".kp.json")));
  }
  return folder;
}

/// A GPU with one stream, on the test clock.
class PretendGpu {
 public:
  static Job job(const Folder& folder) {
    return profiler(folder, "kp_space_time_stack.so;" + test_file("gpu/libkp_pretend_device.so"));
  }

  explicit PretendGpu(StandIn& kokkos, std::uint32_t device = 0)
      : kokkos_(kokkos), device_(device) {}

  /// The work starts when the launch returns, or when the work before it is done.
  void kernel(const std::string& label, double launch_ms, double work_ms) {
    const std::uint64_t id = kokkos_.begin(label, Kind::parallel_for, kCuda + (device_ << 17U));
    pretend_launch(++launches_);
    pass(launch_ms);
    kokkos_.end(id);
    const double start = std::max(now_ms(), busy_until_);
    busy_until_ = start + work_ms;
    pretend_record({launches_, start, busy_until_, 7, 0, device_});
  }

  void fence(double latency_ms = 0) {
    kokkos_.kernel("Kokkos::fence: Unnamed Global Fence",
                   std::max(busy_until_ - now_ms(), 0.0) + latency_ms, Kind::fence, kCuda);
  }

 private:
  double now_ms() const { return static_cast<double>(stopped_time() - start_) / 1e6; }

  StandIn& kokkos_;
  std::uint32_t device_;
  std::uint32_t launches_ = 0;
  std::int64_t start_ = stopped_time();
  double busy_until_ = 0;
};

/// 650 ms of set-up on the host, then a loop of 1,540 ms with 1,470 ms on the device.
inline void fenced_stages(StandIn& kokkos, bool set_up_has_a_region = true) {
  PretendGpu gpu(kokkos);
  gpu.kernel("Kokkos::View::initialization [field]", 0, 0.001);
  set_up_has_a_region ? host_work(kokkos, "set-up", 650) : pass(650);
  kokkos.push("loop");
  for (int stage = 0; stage < 100; ++stage) {
    gpu.kernel("stage", 0.3, 14.7);
    gpu.fence(0.4);
  }
  kokkos.pop();
}

}  // namespace kp::test
