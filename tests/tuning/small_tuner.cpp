// A tuner that puts every output at SMALL_TUNER_CHOICE, and prints what it is told.
#include <impl/Kokkos_Profiling_C_Interface.h>

#include <cstdio>
#include <cstdlib>
#include <deque>
#include <string>

namespace {

// Releases spell its name in different ways.
template <class Second>
Second second_parameter_of(void (*)(size_t, Second));
using Goal = decltype(second_parameter_of(Kokkos_Tools_optimizationGoalDeclarationFunction{}));

void declare(const char* name, Kokkos_Tools_VariableInfo* info) {
  static std::deque<std::string> names;
  info->toolProvidedInfo = names.emplace_back(name).data();
}

const char* name_of(const Kokkos_Tools_VariableValue& value) {
  return static_cast<const char*>(value.metadata->toolProvidedInfo);
}

}  // namespace

extern "C" {

void kokkosp_parse_args(int argc, char** argv) {
  if (argc > 1) std::printf("tuner: argument %s\n", argv[argc - 1]);
}

void kokkosp_declare_input_type(const char* name, size_t, Kokkos_Tools_VariableInfo* info) {
  declare(name, info);
}

void kokkosp_declare_output_type(const char* name, size_t, Kokkos_Tools_VariableInfo* info) {
  declare(name, info);
}

void kokkosp_begin_context(size_t context) { std::printf("tuner: begin %zu\n", context); }

void kokkosp_declare_optimization_goal(size_t context, Goal goal) {
  std::printf("tuner: %zu %s %zu\n", context,
              goal.goal == Kokkos_Tools_Maximize ? "maximizes" : "minimizes", goal.type_id);
}

void kokkosp_request_values(size_t, size_t input_count, const Kokkos_Tools_VariableValue* inputs,
                            size_t output_count, Kokkos_Tools_VariableValue* outputs) {
  for (size_t i = 0; i < input_count; ++i) {
    if (inputs[i].metadata->type == kokkos_value_string)
      std::printf("tuner: %s is %s\n", name_of(inputs[i]), inputs[i].value.string_value);
  }
  for (size_t i = 0; i < output_count; ++i) {
    std::printf("tuner: sets %s\n", name_of(outputs[i]));
    outputs[i].value.double_value = std::strtod(std::getenv("SMALL_TUNER_CHOICE"), nullptr);
  }
}

void kokkosp_end_context(size_t context, Kokkos_Tools_VariableValue goal) {
  std::printf("tuner: end %zu with %g\n", context, goal.value.double_value);
}
}
