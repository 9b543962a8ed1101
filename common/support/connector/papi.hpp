#pragma once

#include <papi.h>

#include "runtime/base/text.hpp"
#include "runtime/base/vendor_library.hpp"

namespace kp {

inline VendorLibrary open_papi() {
  return VendorLibrary(
      {KP_PAPI_PATH, formatted("libpapi.so.{}.{}", PAPI_VERSION_MAJOR(PAPI_VERSION),
                               PAPI_VERSION_MINOR(PAPI_VERSION))});
}

}  // namespace kp
