#pragma once

#include <nvtx3/nvToolsExt.h>

#include "runtime/base/system.hpp"
#include "runtime/kokkos/kind.hpp"

namespace kp {

inline nvtxEventAttributes_t nvtx_attributes(Kind kind, const char* name) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.category = static_cast<std::uint32_t>(index_of(kind)) + 1;  // 0 means none.
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  return attributes;
}

inline void name_main_thread_in_nvtx() {
  nvtxNameOsThreadA(static_cast<std::uint32_t>(this_thread()), "Application Main Thread");
}

}  // namespace kp
