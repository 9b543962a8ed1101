// The tuning callbacks, which only kp_tuning_chain.so has. Kokkos makes them one at a time.
#include <algorithm>
#include <deque>
#include <utility>

#include "runtime/head/entry.hpp"

namespace kp {
namespace {

/// Kokkos declares its first variables before it sends the arguments that the tools are made with.
struct EarlyDeclaration {
  TuningCallbacks::Declare TuningCallbacks::*callback;
  std::string name;
  std::size_t variable;
  VariableInfo info;
  bool is_passed_on = false;
};

std::deque<EarlyDeclaration>& early_declarations() {
  static auto* const all = new std::deque<EarlyDeclaration>;  // Kokkos may outlive our statics.
  return *all;
}

/// Gives Kokkos's copy of an early declaration what the tuner has since put into ours.
void complete(const VariableValue& value) {
  for (const EarlyDeclaration& it : early_declarations()) {
    if (it.variable == value.variable && value.info != nullptr)
      value.info->tuners_own = it.info.tuners_own;
  }
}

template <class Action>
void with_tuner(Action action) {
  with_session([&](Session& session) {
    if (!session.is_running()) start_now();
    ForeignTool* tuner = session.is_running() ? session.tuner() : nullptr;
    if (tuner == nullptr) return;
    for (EarlyDeclaration& it : early_declarations()) {
      if (!std::exchange(it.is_passed_on, true))
        tuner->call(tuner->tuning().*it.callback, it.name.c_str(), it.variable, &it.info);
    }
    action(*tuner);
  });
}

template <auto Member, class... Args>
void pass_on(Args... args) {
  with_tuner([&](ForeignTool& tuner) { tuner.call(tuner.tuning().*Member, args...); });
}

template <auto Member>
void declare(const char* name, std::size_t variable, VariableInfo* info) {
  with_session([&](Session& session) {
    if (!session.is_waiting()) return pass_on<Member>(name, variable, info);
    early_declarations().push_back({Member, text(name), variable, *info});
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void kokkosp_declare_input_type(const char* name, std::size_t variable, VariableInfo* info) {
  declare<&TuningCallbacks::declare_input_type>(name, variable, info);
}

void kokkosp_declare_output_type(const char* name, std::size_t variable, VariableInfo* info) {
  declare<&TuningCallbacks::declare_output_type>(name, variable, info);
}

void kokkosp_request_values(std::size_t context, std::size_t input_count,
                            const VariableValue* inputs, std::size_t output_count,
                            VariableValue* outputs) {
  with_tuner([&](ForeignTool& tuner) {
    std::for_each(inputs, inputs + input_count, complete);
    std::for_each(outputs, outputs + output_count, complete);
    tuner.call(tuner.tuning().request_values, context, input_count, inputs, output_count, outputs);
  });
}

void kokkosp_begin_context(std::size_t context) {
  pass_on<&TuningCallbacks::begin_context>(context);
}

void kokkosp_end_context(std::size_t context, VariableValue goal) {
  with_tuner([&](ForeignTool& tuner) {
    complete(goal);
    tuner.call(tuner.tuning().end_context, context, goal);
  });
}

void kokkosp_declare_optimization_goal(std::size_t context, OptimizationGoal goal) {
  pass_on<&TuningCallbacks::declare_optimization_goal>(context, goal);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace kp
