// A third-party tool that passes every event on to the entry after its own, so that Kokkos's table
// holds no address of that one.
#include <dlfcn.h>

#include <cstdlib>
#include <sstream>
#include <string>

#include "runtime/kokkos/kp_callbacks.hpp"

namespace {

const kp::Callbacks& child() {
  static const kp::Callbacks callbacks = [] {
    const char* variable = std::getenv("KOKKOS_TOOLS_LIBS");
    std::istringstream list(variable != nullptr ? variable : "");
    std::string entry;
    std::getline(std::getline(list, entry, ';'), entry, ';');
    void* library = dlopen(entry.c_str(), RTLD_NOW | RTLD_LOCAL);
    return kp::Callbacks::found_by([&](const char* symbol) { return dlsym(library, symbol); });
  }();
  return callbacks;
}

template <class Function>
auto forward_to(Function function) {
  return function;
}

auto forward_to(decltype(kp::Callbacks::init_library) init) {
  return [=](int sequence, auto... rest) { init(sequence + 1, rest...); };
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists of parameters and arguments.
#define KP_FORWARD(name, field, parameters, arguments) \
  extern "C" void kokkosp_##name parameters { forward_to(child().name) arguments; }
KP_CALLBACKS(KP_FORWARD)
// NOLINTEND(bugprone-macro-parentheses)
