// Stands for both the driver and CUPTI of CUDA 11.8, as far as starting cuda-activity goes.
#include <cstdio>

// NOLINTBEGIN(readability-identifier-naming)
#define KP_SUCCEEDS(function) \
  int function() { return 0; }

extern "C" {

int cuDriverGetVersion(int* version) {
  *version = 11080;
  return 0;
}

int cuptiSubscribe() { return std::puts("subscribed") < 0 ? 1 : 0; }
KP_SUCCEEDS(cuptiUnsubscribe)
KP_SUCCEEDS(cuptiEnableCallback)
KP_SUCCEEDS(cuptiGetCallbackName)
KP_SUCCEEDS(cuptiGetResultString)
KP_SUCCEEDS(cuptiActivityEnable)
KP_SUCCEEDS(cuptiActivityDisable)
KP_SUCCEEDS(cuptiActivityFlushAll)
KP_SUCCEEDS(cuptiActivityGetNextRecord)
KP_SUCCEEDS(cuptiActivityGetNumDroppedRecords)
KP_SUCCEEDS(cuptiActivityRegisterCallbacks)
KP_SUCCEEDS(cuptiActivityRegisterTimestampCallback)
}
// NOLINTEND(readability-identifier-naming)
