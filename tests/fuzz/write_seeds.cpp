// Runs the tools, and puts their files where the fuzzers start from: write_seeds FOLDER.
#include <filesystem>
#include <fstream>

#include "formats/flight/flight_file.hpp"
#include "support/job.hpp"

namespace kp::test {
namespace {

void varied_run(StandIn& kokkos) {
  kokkos.raw.start_profile_section(kokkos.create_section("section"));
  kokkos.allocate("view", 0x100, kMiB, "Cuda");
  kokkos.push("solve");
  for (int step = 0; step < 20; ++step) {
    kokkos.kernel("N2ns1FE", 1, Kind::parallel_for, kCuda);
    kokkos.kernel("sum", 1, Kind::parallel_reduce);
  }
  kokkos.copy("view", "Cuda", "mirror", "Host", kMiB);
  kokkos.kernel("wait", 1, Kind::fence);
  kokkos.raw.profile_event("mark");
}

void write_seeds(const std::filesystem::path& folder) {
  std::filesystem::remove_all(folder);
  int count = 0;
  const auto keep = [&](const char* reader, const std::string& bytes) {
    std::filesystem::create_directories(folder / reader);
    std::ofstream(folder / reader / std::to_string(++count), std::ios::binary) << bytes;
  };
  const std::string tools = "kp_space_time_stack.so;kp_kernel_timer.so;kp_flight_recorder.so";
  for (const std::string& list :
       {tools, "kp_source_lines.so;kp_hotspots.so;kp_sampler.so;" + tools}) {
    const Outcome run = Job(list)
                            .set("KOKKOS_TOOLS_METRICS", "cpu")
                            .set("KOKKOS_TOOLS_SAMPLER_EVERY", "4")
                            .set("KOKKOS_TOOLS_FLIGHT_KEEP", "1")
                            .play(varied_run);
    keep("profile", run.file(".kp.json"));
    keep("dat", run.file(".dat"));
    // The fuzzer puts its input at the start of each of these parts.
    const std::string flight = run.file(".kp_flight");
    keep("flight", flight.substr(flight::kMagic.size() + sizeof(flight::kVersion), 256));
    keep("flight", flight.substr(offsetof(flight::File, spaces), 256));
    keep("flight", flight.substr(offsetof(flight::File, threads), 8192));
    keep("flight", flight.substr(offsetof(flight::File, blocks), 256));
  }
  keep("profile", read(source_file("tests/space-time-stack/version-1.kp.json")));
  keep("end", read(source_file("tests/endings/version-1.kp_end")));
  keep("position", read(source_file("tests/watch/version-1.kp_position")));
  keep("check", read(source_file("tests/view-checker/version-1.kp_check")));
  for (const char* text : {"0-3,17", "'12.5%'", "--ranks=0-3 --checkpoint=1e2 --globalfences 10"})
    keep("settings", text);
}

}  // namespace
}  // namespace kp::test

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  kp::test::write_seeds(argv[1]);
}
