// What only a GPU or many threads bring about, played by the stand-in; and the same on a real GPU.
#include <dlfcn.h>

#include <cmath>

#include "view-checker/pretend_view.hpp"
#include "view-checker/support.hpp"

namespace kp::test {
namespace {

Job with_mock_driver() {
  return Job("kp_view_checker.so").prepared_by([] {
    dlopen(test_file("libmock_driver.so").c_str(), RTLD_NOW);
  });
}

TEST(GpuCrash, TheGuiltyKernelIsNamedAndNotTheLaterFence) {
  const Outcome run = with_mock_driver().play([](StandIn& kokkos) {
    kokkos.kernel("before", 1, Kind::parallel_for, kCuda);
    const std::uint64_t guilty = kokkos.begin("scatter", Kind::parallel_for, kCuda);
    setenv("KP_GPU_HAS_CRASHED", "1", 1);
    kokkos.end(guilty);
    kokkos.kernel("after", 1, Kind::parallel_for, kCuda);
  });
  EXPECT_THAT(
      lines_with(run.err, "KokkosP: check"),
      ElementsAre(EndsWith(
          R"(Kernel "scatter" crashed the GPU: an illegal memory access was encountered.)")));
}

TEST(GpuCrash, WorkFromOutsideKokkosIsNotBlamedOnTheNextKernel) {
  const Outcome run = with_mock_driver().play([](StandIn& kokkos) {
    kokkos.kernel("before", 1, Kind::parallel_for, kCuda);
    setenv("KP_GPU_HAS_CRASHED", "1", 1);
    kokkos.kernel("after", 1, Kind::parallel_for, kCuda);
  });
  EXPECT_THAT(run.err, AllOf(HasSubstr("launched outside Kokkos between kernels crashed the GPU"),
                             HasSubstr(R"(After: kernel "before")")));
}

TEST(GpuCrash, OnAnotherBackEndKokkosFencesInsideTheKernel) {
  constexpr std::uint32_t kHip = 0x03000001;
  const Outcome run =
      Job("kp_view_checker.so").set("KOKKOS_TOOLS_SIGNALS", "1").play([](StandIn& kokkos) {
        const std::uint64_t guilty = kokkos.begin("scatter", Kind::parallel_for, kHip);
        kokkos.during_fence = [] { std::abort(); };
        kokkos.end(guilty);
      });
  EXPECT_THAT(run.err, HasSubstr("innermost first:\nKokkosP:   [for] scatter"));
}

TEST(GpuCrash, WithoutTheCheckerTheKernelsSinceTheLastFenceAreListed) {
  const auto crash = [](StandIn& kokkos) {
    const auto launch = [&](const char* label, std::uint32_t device) {
      kokkos.kernel(label, 1, Kind::parallel_for, device);
    };
    launch("fenced", kCuda);
    launch("on another stream", kCuda + 1);
    kokkos.kernel("fence", 1, Kind::fence, kCuda);
    launch("on the host", kSerial);
    launch("scatter", kCuda);
    launch("scatter", kCuda);
    kokkos.begin("noticed", Kind::fence, kCuda);
    std::abort();
  };
  const auto under = [&](const char* tools) {
    return Job(tools).set("KOKKOS_TOOLS_SIGNALS", "1").play(crash).err;
  };
  EXPECT_THAT(under("kp_watch.so"),
              EndsWith("since the last fence:\nKokkosP:   1 x on another stream\n"
                       "KokkosP:   2 x scatter\n"
                       "KokkosP: to name the guilty one, run the program under `kp check`\n"));
  EXPECT_THAT(under("kp_view_checker.so"), Not(HasSubstr("kp check")));
}

TEST(ViewChecker, MemoryInAnUnknownSpaceIsCountedAndNotTouched) {
  const Outcome run = Job("kp_view_checker.so").play([](StandIn& kokkos) {
    const PretendView view(kokkos, "x", 100, "HIP");
    std::fill_n(view.data(), 100, std::nan(""));
    kokkos.allocate("wild", 0x1000, kMiB);
    kokkos.kernel("k");
  });
  EXPECT_TRUE(is_clean(run));
  EXPECT_THAT(run.out, AllOf(HasSubstr("faults found: 0"), HasSubstr("no View's header: 1"),
                             HasSubstr(R"(in "HIP", which cannot be read: 1)")));
}

TEST(ViewChecker, KernelsThatOverlapOnTwoThreadsAreNotBlamedByName) {
  const Outcome run = Job("kp_view_checker.so").play([](StandIn& kokkos) {
    const PretendView view(kokkos, "x", 100);
    const std::uint64_t innocent = kokkos.begin("innocent");
    on_threads(1, [&](int) {
      const std::uint64_t guilty = kokkos.begin("guilty");
      view.data()[3] = made_nan();
      kokkos.end(guilty);
    });
    kokkos.end(innocent);
  });
  EXPECT_THAT(run.err, HasSubstr("check: Something between the start and just after launch 2 put"));
}

TEST(ViewChecker, ItsMemoryDoesNotGrowWithTheRun) {
  const Folder record;
  for (const char* variable : {"KOKKOS_TOOLS_CHECK_RECORD", "KOKKOS_TOOLS_CHECK_AGAINST"}) {
    const Outcome run =
        Job("kp_view_checker.so").set(variable, record.path()).play([](StandIn& kokkos) {
          const auto heap_after = [&](int steps) {
            for (; steps > 0; --steps) {
              const PretendView view(kokkos, "temporary", 4);
              const std::uint64_t kernel = kokkos.begin("step");
              view.data()[0] = steps;
              kokkos.end(kernel);
            }
            return heap_bytes();
          };
          const std::size_t warm = heap_after(1000);
          require(heap_after(3000) <= warm + 1024, "memory stays flat");
        });
    EXPECT_TRUE(is_clean(run));
    EXPECT_THAT(run.out, HasSubstr("faults found: 0; launches checked: 4000 of 4000"));
  }
}

TEST(RealGpu, TheKernelThatCrashedItIsNamed) {
  if (!has_cuda()) GTEST_SKIP() << "needs a GPU and a Kokkos with CUDA";
  EXPECT_TRUE(
      finds_one(check_planted({"crash"}),
                {R"(Kernel "scatter" crashed the GPU: an illegal)", "its launch 3, and launch 8"}));
  EXPECT_TRUE(finds_nothing(check_planted({"crash", "cured"})));
  EXPECT_THAT(Job().run({program("kp"), "run", "--", test_file("wrong_answers"), "crash"}).err,
              AllOf(HasSubstr(" x scatter"), HasSubstr("under `kp check`")));
}

}  // namespace
}  // namespace kp::test
