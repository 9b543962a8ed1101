// Stands for libcuda.so.1 under a profiler that waits to be started.
#include <cstdio>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int cuProfilerStart() { return std::puts("mock|0|resume") < 0 ? 1 : 0; }
extern "C" int cuProfilerStop() { return std::puts("mock|0|pause") < 0 ? 1 : 0; }
// NOLINTEND(readability-identifier-naming)
