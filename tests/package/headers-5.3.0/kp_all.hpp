// For programs that link the tools in, instead of having Kokkos load them.
#pragma once

#include <impl/Kokkos_Profiling_Interface.hpp>
#include <stdexcept>
#include <string>

#include "kp_callbacks.hpp"
#include "kp_config.hpp"
#include "kp_select.hpp"

namespace KokkosTools {  // NOLINT(readability-identifier-naming)

/// The callbacks of a tool, or of a chain such as `"sampler;kernel-timer"`, to hand to
/// `Kokkos::Tools::Experimental::set_callbacks` before `Kokkos::initialize`. `options` are tool
/// arguments, as in `--kokkos-tools-args`. An empty name gives an empty set; an unknown one throws.
inline Kokkos::Tools::Experimental::EventSet get_event_set(const char* profiler,
                                                           const char* options = nullptr) {
  kp::Callbacks callbacks;
  if (const char* unknown =
          kp_select_v1(profiler, options, KOKKOSP_INTERFACE_VERSION, &callbacks)) {
    throw std::runtime_error(std::string("Profiler not supported: ") + unknown + " (unknown tool)");
  }
  // Filled by name, since releases order the fields differently and lack some.
  Kokkos::Tools::Experimental::EventSet events{};
  const auto if_present = [&](auto assign) {
    if constexpr (std::is_invocable_v<decltype(assign), decltype(events)&>) assign(events);
  };
#define KP_FILL(name, field, parameters, arguments)                                          \
  if_present([&](auto& set) -> decltype(void(set.field)) {                                   \
    set.field =                                                                              \
        reinterpret_cast<decltype(set.field)>(reinterpret_cast<void (*)()>(callbacks.name)); \
  });
  KP_CALLBACKS(KP_FILL)
#undef KP_FILL
  return events;
}

}  // namespace KokkosTools
