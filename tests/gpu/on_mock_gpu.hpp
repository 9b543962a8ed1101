// Jobs in which cuda-activity records the mock of CUDA.
#pragma once

#include <dlfcn.h>

#include "kp/support.hpp"
#include "mock_cuda.hpp"

namespace kp::test {

inline MockCuda& mock() {
  static MockCuda* const it = reinterpret_cast<MockCuda* (*)()>(
      dlsym(dlopen(test_file("mock_libcuda.so").c_str(), RTLD_NOW), "mock_cuda"))();
  return *it;
}

class OnMockGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!exists(test_file("mock_libcuda.so"))) GTEST_SKIP() << "no CUDA toolkit was found";
  }

  static Job job(const std::string& tools = "kp_cuda_activity.so;kp_space_time_stack.so") {
    return profiler(Folder(), tools)
        .with_options({{}, 20240906, "Cuda"})
        .started_at(1'800'000'000'000'000'000)  // The date seeds the times of the windows.
        .set("KOKKOS_TOOLS_CUPTI_LIBRARY", test_file("mock_libcuda.so"))
        .prepared_by([] { mock().pass = pass; });
  }

  /// Also checks that CUPTI's rules were kept.
  static Outcome play(const Job& chosen, const Scenario& scenario) {
    return chosen.play([&](StandIn& kokkos) {
      scenario(kokkos);
      mock().synchronize();
      kokkos.finalize();
      if (const char* broken = mock().violation()) require(false, broken);
    });
  }

  static void launch(StandIn& kokkos, const MockKernel& kernel) {
    const std::uint64_t id = kokkos.begin(kernel.name, Kind::parallel_for, kCuda);
    mock().launch(kernel);
    kokkos.end(id);
  }

  /// Waits for each.
  static void repeat(StandIn& kokkos, int count, const MockKernel& kernel) {
    for (int i = 0; i < count; ++i) {
      launch(kokkos, kernel);
      const std::uint64_t fence = kokkos.begin("wait", Kind::fence, kCuda);
      mock().synchronize();
      kokkos.end(fence, Kind::fence);
    }
  }

  static Json kernel_in(const Json& report, const std::string& name, const char* list = "kernels") {
    return item_with(report.at(list), "name", name);
  }
};

}  // namespace kp::test
