#pragma once

#include <dlfcn.h>

#include <cstdint>

namespace kp::test {

struct PretendRecord {
  std::uint32_t number;
  double start_ms;
  double stop_ms;
  std::uint32_t stream = 7;
  std::uint64_t bytes = 0;
  std::uint32_t device = 0;
};

inline void call_service(const char* name, void* request) {
  reinterpret_cast<int (*)(const char*, void*)>(dlsym(RTLD_DEFAULT, "kp_service_v1"))(name,
                                                                                      request);
}
inline void pretend_launch(std::uint32_t number) { call_service("pretend/launch", &number); }
inline void pretend_record(PretendRecord record) { call_service("pretend/record", &record); }

}  // namespace kp::test
