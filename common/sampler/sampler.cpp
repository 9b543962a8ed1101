#include <atomic>

#include "runtime/tool/per_thread.hpp"
#include "runtime/tool/tool.hpp"
#include "sampler/policies.hpp"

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

struct ThreadSampler {
  ThreadSampler(std::uint64_t seed, double percent)
      : chance(static_cast<unsigned>(seed), percent), every(seed) {}

  SkipPolicy skip;
  ChancePolicy chance;
  PathVector<std::uint64_t> next_picks;
  std::vector<std::uint64_t> open_samples;  // For verbose lines; 0 for a launch held back.
  EveryPolicy every;
};

class Sampler final : public Tool {
 public:
  static ToolSpec spec() {
    return {"sampler",
            "Shows the tools after it only some of the kernels",
            {&kEvery, &kProbability, &kSkip, &kSeed, &kVerbose}};
  }

  explicit Sampler(const Context& context)
      : Tool(context), threads_(run(), [this](const Thread& thread) {
          return std::make_unique<ThreadSampler>(seed_ + thread.index, percent_);
        }) {
    wants.to_sample = true;
    const double seed = settings().number(kSeed).value_or(-1);
    is_seeded_ = seed >= 0;
    seed_ = is_seeded_ ? static_cast<std::uint64_t>(seed) : static_cast<std::uint64_t>(now());
    choose_mode();
    wants.samples_at_fixed_stride = mode_ == Mode::skip;
    if (context.next_entry.empty()) {
      run().warnings.warn("lone sampler", "no tool follows the sampler, so it does nothing.");
    }
    if (verbosity_ == 0) return;
    wants.events = kKernels;
    wants.to_wrap_frames = true;
    say("Next library to call: {}", printable(context.next_entry));
    say("Loading child library of sampler..");
  }

  bool samples(Thread& thread, const Path& kernel) override {
    ThreadSampler& state = threads_.of(thread);
    if (mode_ == Mode::skip) return state.skip.passes(kernel.kind, count_);
    if (mode_ == Mode::every)
      return state.every.passes(kernel.calls, count_, state.next_picks[kernel]);
    const bool passes = state.chance.passes();
    if (const Reach position = context().position; !run().chain.is_behind_sampler(position)) {
      thread.held_back = {state.chance.draw_ahead(), static_cast<Reach>(position + 1)};
    }
    return passes;
  }

  void begin(const Frame& frame) override {
    const std::uint64_t number = ++launches_;
    const bool passed = frame.reach > context().position + 1;
    threads_.of(*frame.thread).open_samples.push_back(passed ? number : 0);
    announce(frame, "begin");
  }

  void end(const Frame& frame) override { announce(frame, "end"); }

  void after_successors(Step step, const Frame* frame) override {
    if (step == Step::start && verbosity_ > 0) describe_setup();
    if (frame == nullptr) return;
    std::vector<std::uint64_t>& open = threads_.of(*frame->thread).open_samples;
    if (open.back() != 0) {
      say("sample {} finished with child-{} function.", open.back(),
          step == Step::begin ? "begin" : "end");
    }
    if (step == Step::end) open.pop_back();
  }

 private:
  enum class Mode : std::uint8_t { chance, skip, every };

  void choose_mode() {
    const std::optional<double> every = settings().number(kEvery);
    const std::optional<double> percent = settings().number(kProbability);
    const std::optional<double> skip = settings().number(kSkip);
    mode_ = every ? Mode::every : skip && !percent ? Mode::skip : Mode::chance;
    count_ = static_cast<std::uint64_t>(every.value_or(skip.value_or(0)));
    percent_ = percent.value_or(10);
  }

  void describe_setup() {
    say("Function Status:");
    for (const char* side : {"begin", "end"}) {
      for (const Kind kind : {Kind::parallel_for, Kind::parallel_scan, Kind::parallel_reduce}) {
        const bool heard = run().chain.route(kind).all.back().position > context().position;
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

  Mode mode_ = Mode::chance;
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
