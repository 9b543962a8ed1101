#include "runtime/base/process_hooks.hpp"

extern "C" [[gnu::weak, gnu::visibility("default")]] kp::ProcessHooks* kp_process_hooks_v1();

namespace kp {

ProcessHooks* process_hooks() {
  return kp_process_hooks_v1 != nullptr ? kp_process_hooks_v1() : nullptr;
}

}  // namespace kp
