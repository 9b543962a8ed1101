#include <atomic>

#include "fence_timer.hpp"
#include "policies.hpp"
#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"
#include "support/cuda/gpu_presence.hpp"

namespace kp {
namespace {

using Type = Setting::Type;
constexpr Setting kEvery =
    Setting{"KOKKOS_TOOLS_SAMPLER_EVERY", Type::integer, "",
            "Passes about one launch in N of each kernel, and its first two; overrides PROB."}
        .between(1, Setting::kNoLimit);
constexpr Setting kProbability{"KOKKOS_TOOLS_SAMPLER_PROB", Type::percent, "",
                               "The chance of each launch; overrides SKIP. With no mode set, 10."};
constexpr Setting kSkip{"KOKKOS_TOOLS_SAMPLER_SKIP", Type::integer, "",
                        "Passes one launch after N held back, for each kind of kernel."};
constexpr Setting kSeed = Setting{"KOKKOS_TOOLS_RANDOM_SEED", Type::integer, "",
                                  "0 or more makes runs repeat; else the clock is the seed."}
                              .between(-Setting::kNoLimit, Setting::kNoLimit);
constexpr Setting kVerbose{"KOKKOS_TOOLS_SAMPLER_VERBOSE", Type::integer, "0",
                           "1 prints the set-up and each sample; 2 also each fence."};
constexpr Setting kOnlyWithGpu{"KOKKOS_TOOLS_SAMPLER_OPTIONAL", Type::flag, "off",
                               "Does nothing on a node without a GPU."};

/// Kokkos starts its back ends before the tools, so theirs are loaded by now.
bool has_gpu_runtime() {
  constexpr std::array kRuntimes{"libcuda.so", "libamdhip64.so", "libze_loader.so", "libsycl.so"};
  return std::any_of(kRuntimes.begin(), kRuntimes.end(), has_loaded_library);
}

struct ThreadSampler {
  ThreadSampler(std::uint64_t seed, double percent)
      : chance(static_cast<unsigned>(seed), percent), every(seed) {}

  SkipPolicy skip;
  ChancePolicy chance;
  PathVector<std::uint64_t> next_picks;
  std::vector<std::uint64_t> open_samples;  // For verbose lines; 0 for a launch held back.
  std::uint64_t ending_sample = 0;
  EveryPolicy every;
};

class Sampler final : public Tool {
 public:
  static ToolSpec spec() {
    return {"sampler",
            "Shows the tools after it only some of the kernels; under a budget, times a GPU's by "
            "fences",
            {&kEvery, &kProbability, &kSkip, &kSeed, &kVerbose, &kOnlyWithGpu}};
  }

  explicit Sampler(const Context& context)
      : Tool(context), threads_(run(), [this](const Thread& thread) {
          return std::make_unique<ThreadSampler>(seed_ + thread.index, percent_);
        }) {
    if (settings().flag(kOnlyWithGpu) && !node_may_have_a_gpu()) return;
    const double seed = settings().number(kSeed).value_or(-1);
    is_seeded_ = seed >= 0;
    seed_ = is_seeded_ ? static_cast<std::uint64_t>(seed) : static_cast<std::uint64_t>(now());
    choose_mode();
    if (mode_ == Mode::budget) {
      time_by_fences();
      return;
    }
    wants.gate = Gate::by_launch;
    sampling_.has_fixed_stride = mode_ == Mode::skip;
    run().services.offer(sampling_);
    if (context.next_entry.empty()) {
      run().warnings.warn("lone sampler", "no tool follows the sampler, so it does nothing.");
    }
    if (verbosity_ == 0) return;
    wants.events = kKernels;
    say("Next library to call: {}", printable(context.next_entry));
    say("Loading child library of sampler..");
  }

  Verdict passes_launch(Thread& thread, const Path& kernel, bool may_decide_ahead) override {
    ThreadSampler& state = threads_.of(thread);
    if (mode_ == Mode::skip) return {state.skip.passes(kernel.kind, count_)};
    if (mode_ == Mode::every)
      return {state.every.passes(kernel.calls, count_, state.next_picks[kernel])};
    const bool passes = state.chance.passes();
    return {passes, may_decide_ahead ? state.chance.draw_ahead() : 0};
  }

  void begin(const Frame& frame) override {
    if (fence_timer_) return fence_timer_->begin(frame);
    const std::uint64_t number = ++launches_;
    const bool passed = frame.reach > context().position + 1;
    threads_.of(*frame.thread).open_samples.push_back(passed ? number : 0);
    announce(frame, "begin");
  }

  void end(const Frame& frame) override {
    if (fence_timer_) return fence_timer_->end(frame);
    announce(frame, "end");
    ThreadSampler& state = threads_.of(*frame.thread);
    state.ending_sample = state.open_samples.back();
    state.open_samples.pop_back();
  }

  std::unique_ptr<Tool> make_closing_part(const Context& context) override {
    if (wants.events == 0 || fence_timer_) return nullptr;
    describe_setup();
    return std::make_unique<ClosingLines>(context, *this);
  }

 private:
  /// Says that the later tools have had a sample.
  class ClosingLines final : public Tool {
   public:
    ClosingLines(const Context& context, Sampler& sampler) : Tool(context), sampler_(sampler) {
      wants.events = kKernels;
      wants.start_time_in_begin = true;  // Those begins come last.
    }
    void begin(const Frame& frame) override {
      sampler_.say("sample {} finished with child-begin function.",
                   sampler_.threads_.of(*frame.thread).open_samples.back());
    }
    void end(const Frame& frame) override {
      sampler_.say("sample {} finished with child-end function.",
                   sampler_.threads_.of(*frame.thread).ending_sample);
    }

   private:
    Sampler& sampler_;
  };

  enum class Mode : std::uint8_t { chance, skip, every, budget };

  void choose_mode() {
    const std::optional<double> every = settings().number(kEvery);
    const std::optional<double> percent = settings().number(kProbability);
    const std::optional<double> skip = settings().number(kSkip);
    mode_ = every ? Mode::every : skip && !percent ? Mode::skip : Mode::chance;
    if (settings().number(kOverhead) && !every && !percent && !skip) mode_ = Mode::budget;
    count_ = static_cast<std::uint64_t>(every.value_or(skip.value_or(0)));
    percent_ = percent.value_or(10);
  }

  /// There is no need where the GPU reports its own times, or where every kernel is fenced anyway.
  void time_by_fences() {
    if (run().facts.budget == 0 || !has_gpu_runtime() ||
        run().services.find<DeviceSource>() != nullptr || run().head.fences_kernels() ||
        settings().number(kGlobalFences))
      return;
    fence_timer_.emplace(run());
    wants.events = wants.timed = kKernels | kFences;
    wants.takes_samples = wants.has_steady_cost = true;
  }

  void describe_setup() {
    say("Function Status:");
    for (const char* side : {"begin", "end"}) {
      for (const Kind kind : {Kind::parallel_for, Kind::parallel_scan, Kind::parallel_reduce}) {
        const bool heard =
            contains(run().head.events_from(static_cast<Reach>(context().position + 1)), kind);
        say("{:<25}{}", formatted("{}-parallel-{}:", side, name_of(kind)), heard ? "yes" : "no");
      }
    }
    say("Seeding random number generator using {} for random sampling.",
        is_seeded_ ? formatted("seed {}", seed_) : "clock");
    if (mode_ == Mode::skip) say("Sampling rate set to: {}", count_);
    if (mode_ == Mode::chance) say("Probability for the sampler set to: {:g}", percent_);
    if (mode_ == Mode::every) say("Sampling each kernel once in: {}", count_);
  }

  void announce(const Frame& frame, std::string_view side) {
    const std::uint64_t number = threads_.of(*frame.thread).open_samples.back();
    if (number == 0) return;
    say("sample {} calling child-{} function...", number, side);
    if (verbosity_ > 1 && frame.fenced) {
      say("Sampler utility successfully invoked tool-induced fence on device {}.",
          frame.device.number());
    }
  }

  template <class... Args>
  void say(fmt::format_string<const Args&...> pattern, const Args&... args) {
    const std::lock_guard lock(cout_mutex_);  // A redirected std::cout is not thread-safe.
    output().print_to_cout("KokkosP: " + formatted(pattern, args...) + '\n');
  }

  Sampling sampling_;
  Mode mode_ = Mode::chance;
  std::optional<FenceTimer> fence_timer_;
  std::uint64_t count_ = 0;
  double percent_ = 0;
  std::uint64_t seed_ = 0;
  bool is_seeded_ = false;
  const double verbosity_ = settings().number(kVerbose).value_or(0);
  PerThread<ThreadSampler> threads_;
  std::atomic<std::uint64_t> launches_{0};
  std::mutex cout_mutex_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::Sampler)
