// Sets callbacks of its own, or pauses the tools, and prints what its callbacks get.
#include <Kokkos_Core.hpp>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace Kokkos {
class SYCLPretendSpace;

/// Laid out as the record of a View on a device, whose header the host cannot read.
template <>
class Impl::SharedAllocationRecord<SYCLPretendSpace, int> {
 public:
  virtual ~SharedAllocationRecord() { *static_cast<volatile int*>(&count) = -1; }
  std::uintptr_t block = 0x1000;
  std::size_t bytes = 128 + (3 << 20);
  void (*deallocate)() = [] {};
  int count = 1;
  std::string label = "on the device";
};
}  // namespace Kokkos

namespace {

namespace tools = Kokkos::Tools::Experimental;
using Vector = Kokkos::View<double*, Kokkos::HostSpace>;
using Range = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>;
using Space = Kokkos_Profiling_SpaceHandle;

constexpr std::size_t kMebibyte = 1 << 17;  // In elements.
/// Enough for the C library to give it back to the system, so that a late read crashes.
constexpr std::size_t kHuge = 40 * kMebibyte;

void on_allocation(Space space, const char* label, const void* /*block*/, std::uint64_t bytes) {
  std::printf("allocate %s %s %" PRIu64 "\n", space.name, label, bytes);
}
void on_free(Space space, const char* label, const void* /*block*/, std::uint64_t bytes) {
  // With any tool that finalizes, Kokkos tells nobody of the scratch that it frees after that.
  if (std::string(label) == "[unlabeled]" || std::string(label).rfind("Kokkos::", 0) == 0) return;
  std::printf("free %s %s %" PRIu64 "\n", space.name, label, bytes);
}
void on_begin(const char* label, std::uint32_t /*device*/, std::uint64_t* id) {
  static std::uint64_t next = 1000;
  std::printf("begin %s, which came with %" PRIu64 "\n", label, *id);
  *id = next++;
}
void on_end(std::uint64_t id) { std::printf("end %" PRIu64 "\n", id); }

void count_memory() {
  tools::set_allocate_data_callback(on_allocation);
  tools::set_deallocate_data_callback(on_free);
}

void launch(const char* label, int times = 1) {
  for (int time = 0; time < times; ++time) Kokkos::parallel_for(label, Range(0, 1), [](int) {});
}

void divide(const Vector& view) {
  Kokkos::parallel_for("divide", Range(0, 1), [=](int) { view(7) /= view(8); });
}

void three_views() {
  for (int index = 0; index < 3; ++index) {
    const Vector view("temporary", kMebibyte);
    launch("step");
  }
}

void nan_in_first_view() {
  count_memory();
  const Vector first("first", kMebibyte);
  const Vector second("second", 2 * kMebibyte);
  divide(first);
}

void free_after_replacing() {
  Vector huge("huge", kHuge);
  launch("step");
  count_memory();
  huge = Vector();
  three_views();
}

void replace_only_frees() {
  tools::set_deallocate_data_callback(on_free);
  const Vector first("first", kMebibyte);
  const Vector second("second", kMebibyte);
}

void free_while_paused() {
  Vector huge("huge", kHuge);
  launch("step");
  tools::pause_tools();
  huge = Vector();
  launch("hidden");
  tools::resume_tools();
  three_views();
}

void allocate_while_paused() {
  tools::pause_tools();
  const Vector first("first", kMebibyte);
  void* block = Kokkos::kokkos_malloc<Kokkos::HostSpace>("block", 1000);
  static_cast<void>(Vector("gone again", 5 * kMebibyte));
  tools::resume_tools();
  divide(first);
  Kokkos::kokkos_free<Kokkos::HostSpace>(block);
}

void pause_at_every_step() {
  Vector field;
  for (int step = 0; step < 300; ++step) {
    tools::pause_tools();
    field = Vector("field", step % 2 == 0 ? kMebibyte : 100);
    tools::resume_tools();
    launch("step");
  }
}

void leak_after_a_pause() {
  tools::pause_tools();
  static const Vector* const kept = new Vector("kept", 2 * kMebibyte);
  static_cast<void>(kept);
  tools::resume_tools();
}

void replace_late() {
  Vector huge("huge", kHuge);
  launch("step", 5000);
  count_memory();
  const Vector first("first", kMebibyte);
  launch("step", 1000);
  huge = Vector();
}

void replace_late_and_briefly_allocate() {
  launch("step", 5000);
  count_memory();
  const Vector huge("huge", kHuge);
  launch("step", 3);
}

void device_views() {
  using Record = Kokkos::Impl::SharedAllocationRecord<Kokkos::SYCLPretendSpace, int>;
  tools::pause_tools();
  auto record = std::make_unique<Record>();
  tools::resume_tools();
  launch("step");
  tools::pause_tools();
  record.reset();
  tools::resume_tools();
  launch("step");
}

tools::EventSet g_saved;

void chain() {
  static Kokkos::Tools::allocateDataFunction earlier = nullptr;
  g_saved = tools::get_callbacks();
  tools::set_allocate_data_callback(
      [](Space in, const char* label, const void* at, std::uint64_t n) {
        on_allocation(in, label, at, n);
        if (g_saved.allocate_data != nullptr) g_saved.allocate_data(in, label, at, n);
      });
  tools::set_begin_parallel_for_callback(
      [](const char* label, std::uint32_t on, std::uint64_t* id) {
        on_begin(label, on, id);
        if (g_saved.begin_parallel_for != nullptr) g_saved.begin_parallel_for(label, on, id);
      });
  tools::set_end_parallel_for_callback([](std::uint64_t id) {
    if (g_saved.end_parallel_for != nullptr) g_saved.end_parallel_for(id);
    on_end(id);
  });
  launch("step");
  earlier = tools::get_callbacks().allocate_data;
  tools::set_allocate_data_callback(
      [](Space in, const char* label, const void* at, std::uint64_t n) {
        std::puts("the second callback");
        earlier(in, label, at, n);
      });
  three_views();
  tools::set_allocate_data_callback(earlier);
  three_views();
  tools::set_callbacks(g_saved);
  three_views();
}

void install_unless_there() {
  static Kokkos::Tools::allocateDataFunction earlier = nullptr;
  const Kokkos::Tools::allocateDataFunction own = [](Space in, const char* label, const void* at,
                                                     std::uint64_t n) {
    on_allocation(in, label, at, n);
    if (earlier != nullptr) earlier(in, label, at, n);
  };
  for (int round = 0; round < 3; ++round) {
    if (tools::get_callbacks().allocate_data != own) {
      earlier = tools::get_callbacks().allocate_data;
      tools::set_allocate_data_callback(own);
    }
    three_views();
  }
}

void set_to_null() {
  count_memory();
  three_views();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  three_views();
  three_views();
}

void only_the_end() {
  tools::set_end_parallel_for_callback(on_end);
  launch("step", 3);
}

void every_kind() {
  tools::EventSet all = tools::get_callbacks();
  all.begin_parallel_for = all.begin_fence = on_begin;
  all.end_parallel_for = all.end_fence = on_end;
  all.push_region = [](const char* label) { std::printf("push %s\n", label); };
  all.pop_region = [] { std::puts("pop"); };
  all.create_profile_section = [](const char* /*label*/, std::uint32_t* id) { *id = 77; };
  all.start_profile_section = [](std::uint32_t id) { std::printf("start %" PRIu32 "\n", id); };
  all.finalize = [] { std::puts("finalize"); };
  tools::set_callbacks(all);
  // Kokkos's fences before these events are not made while we are out of the table.
  Kokkos::Profiling::markEvent("now");
  std::uint32_t section = 0;
  Kokkos::Profiling::createProfileSection("section", &section);
  Kokkos::Profiling::startSection(section);
  Kokkos::Profiling::pushRegion("region");
  three_views();
  Kokkos::Profiling::popRegion();
  Kokkos::Profiling::stopSection(section);
}

void replace_all() {
  tools::EventSet own{};
  own.begin_parallel_for = on_begin;
  tools::set_callbacks(own);
  nan_in_first_view();
}

/// Nothing shows this gap: the table is as it was before the next event.
void free_between_two_sets() {
  Vector huge("huge", kHuge);
  launch("step");
  const tools::EventSet saved = tools::get_callbacks();
  tools::set_callbacks(tools::EventSet{});
  huge = Vector();
  tools::set_callbacks(saved);
  launch("step");
}

void on_threads() {
  static std::atomic<int> count{0};
  tools::set_allocate_data_callback(
      [](Space, const char*, const void*, std::uint64_t) { ++count; });
  launch("step");
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([] {
      for (int block = 0; block < 500; ++block)
        Kokkos::kokkos_free<Kokkos::HostSpace>(
            Kokkos::kokkos_malloc<Kokkos::HostSpace>("block", 64));
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("%d allocations\n", count.load());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> all{{"plain", three_views},
                                              {"no-views", [] { launch("step"); }},
                                              {"only-frees", replace_only_frees},
                                              {"nan", nan_in_first_view},
                                              {"free-replaced", free_after_replacing},
                                              {"free-paused", free_while_paused},
                                              {"allocate-paused", allocate_while_paused},
                                              {"pause-often", pause_at_every_step},
                                              {"leak-paused", leak_after_a_pause},
                                              {"late", replace_late},
                                              {"late-and-brief", replace_late_and_briefly_allocate},
                                              {"device", device_views},
                                              {"chain", chain},
                                              {"unless-there", install_unless_there},
                                              {"null", set_to_null},
                                              {"only-end", only_the_end},
                                              {"every-kind", every_kind},
                                              {"replace-all", replace_all},
                                              {"free-between", free_between_two_sets},
                                              {"threads", on_threads}};
  const Kokkos::ScopeGuard kokkos(argc, argv);
  all.at(argc > 1 ? argv[1] : "")();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
