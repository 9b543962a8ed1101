#pragma once

#include <dlfcn.h>

#include "runtime/base/process_hooks.hpp"

namespace kp {

/// The definition that a call would have reached without us.
template <class Function>
struct Next {
  const char* name;
  std::atomic<Function> known{nullptr};

  Function operator*() {
    if (known == nullptr) known = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
    return known;
  }
};

extern ProcessHooks g_hooks;

}  // namespace kp
