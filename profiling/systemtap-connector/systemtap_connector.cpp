#include <sys/sdt.h>

#include "runtime/tool/foreign_tool.hpp"

namespace kp {
namespace {

using Id = std::uint64_t;
using SectionId = std::uint32_t;

std::atomic<Id> g_latest_id{0};

// A probe's name must be spelt out where it fires.
#define KP_KERNEL_PROBES(kind)                                                \
  probes.begin_##kind = [](const char* label, std::uint32_t device, Id* id) { \
    *id = ++g_latest_id;                                                      \
    DTRACE_PROBE3(kokkos, begin_##kind, label, device, id);                   \
  };                                                                          \
  probes.end_##kind = [](Id id) { DTRACE_PROBE1(kokkos, end_##kind, id); }
#define KP_MEMORY_PROBE(event)                                                             \
  probes.event = [](SpaceHandle space, const char* label, const void* pointer, Id bytes) { \
    DTRACE_PROBE4(kokkos, event, space.name.data(), label, pointer, bytes);                \
  }
#define KP_SECTION_PROBE(event) \
  probes.event = [](SectionId id) { DTRACE_PROBE1(kokkos, event, id); }

/// The probes have the callbacks' names and arguments, so they are driven like a library.
Callbacks probe_callbacks() {
  Callbacks probes;
  probes.init_library = [](int sequence, Id version, std::uint32_t count, void* devices) {
    DTRACE_PROBE4(kokkos, init_library, sequence, version, count, devices);
  };
  probes.finalize_library = [] { DTRACE_PROBE(kokkos, finalize_library); };
  KP_KERNEL_PROBES(parallel_for);
  KP_KERNEL_PROBES(parallel_reduce);
  KP_KERNEL_PROBES(parallel_scan);
  KP_KERNEL_PROBES(single);
  probes.push_profile_region = [](const char* label) {
    DTRACE_PROBE1(kokkos, push_profile_region, label);
  };
  probes.pop_profile_region = [] { DTRACE_PROBE(kokkos, pop_profile_region); };
  KP_MEMORY_PROBE(allocate_data);
  KP_MEMORY_PROBE(deallocate_data);
  probes.begin_deep_copy = [](SpaceHandle to_space, const char* to_label, const void* to,
                              SpaceHandle from_space, const char* from_label, const void* from,
                              Id bytes) {
    DTRACE_PROBE7(kokkos, begin_deep_copy, to_space.name.data(), to_label, to,
                  from_space.name.data(), from_label, from, bytes);
  };
  probes.end_deep_copy = [] { DTRACE_PROBE(kokkos, end_deep_copy); };
  probes.create_profile_section = [](const char* label, SectionId* id) {
    *id = static_cast<SectionId>(++g_latest_id);
    DTRACE_PROBE2(kokkos, create_profile_section, label, id);
  };
  KP_SECTION_PROBE(start_profile_section);
  KP_SECTION_PROBE(stop_profile_section);
  KP_SECTION_PROBE(destroy_profile_section);
  probes.profile_event = [](const char* label) { DTRACE_PROBE1(kokkos, profile_event, label); };
  return probes;
}

class SystemtapConnector final : public ForeignTool {
 public:
  static ToolSpec spec() {
    return {"systemtap-connector", "Static probes for SystemTap, perf and bpftrace"};
  }

  explicit SystemtapConnector(const Context& context) : ForeignTool(context, probe_callbacks()) {}
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::SystemtapConnector)
