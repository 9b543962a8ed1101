// Kokkos's tuning interface, as far as passing it on needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kp {

struct VariableInfo {
  std::array<std::uint64_t, 27> description;
  void* tuners_own;  ///< The tuner may set it when the variable is declared.
};

struct VariableValue {
  std::size_t variable;
  std::array<std::uint64_t, 8> value;
  VariableInfo* info;
};

struct OptimizationGoal {
  std::size_t variable;
  int direction;
};

static_assert(sizeof(VariableInfo) == 224 && sizeof(VariableValue) == 80);

/// The one whose presence makes Kokkos believe that a tuner is there.
inline constexpr const char* kTunersSymbol = "kokkosp_request_values";

/// One library's callbacks; those it lacks are null.
struct TuningCallbacks {
  using Declare = void (*)(const char*, std::size_t, VariableInfo*);

  Declare declare_input_type{};
  Declare declare_output_type{};
  void (*request_values)(std::size_t, std::size_t, const VariableValue*, std::size_t,
                         VariableValue*){};
  void (*begin_context)(std::size_t){};
  void (*end_context)(std::size_t, VariableValue){};
  void (*declare_optimization_goal)(std::size_t, OptimizationGoal){};

  template <class Find>
  static TuningCallbacks found_by(Find find) {
    TuningCallbacks found;
    const auto fill = [&](auto& member, const char* symbol) {
      member = reinterpret_cast<std::remove_reference_t<decltype(member)>>(find(symbol));
    };
    fill(found.declare_input_type, "kokkosp_declare_input_type");
    fill(found.declare_output_type, "kokkosp_declare_output_type");
    fill(found.request_values, kTunersSymbol);
    fill(found.begin_context, "kokkosp_begin_context");
    fill(found.end_context, "kokkosp_end_context");
    fill(found.declare_optimization_goal, "kokkosp_declare_optimization_goal");
    return found;
  }
};

}  // namespace kp
