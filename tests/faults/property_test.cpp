// Random event streams, well-formed or not, on several threads, against a naive model.
#include <rapidcheck.h>

#include <deque>
#include <map>
#include <numeric>

#include "subjects.hpp"

namespace kp::test {
namespace {

enum class Op : std::uint8_t {
  push,
  pop,
  begin,
  end_latest,
  end_oldest,
  copy,
  allocate,
  free,
  count
};
using Move = std::tuple<int, int>;  // An Op, and a small number that picks its label.
using Streams = std::vector<std::vector<Move>>;

struct Expected {
  std::map<std::string, std::uint64_t> kernel_calls;
  std::uint64_t copied = 0;
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> live_and_peak;
};

// Each thread has a space of its own, so that peaks do not depend on how threads interleave.
Expected model_of(const Streams& streams) {
  Expected expected;
  for (std::size_t thread = 0; thread < streams.size(); ++thread) {
    std::set<int> blocks;
    for (const auto& [op, pick] : streams[thread]) {
      if (Op(op) == Op::begin) ++expected.kernel_calls[std::to_string(pick)];
      if (Op(op) == Op::copy) expected.copied += pick;
      if (Op(op) == Op::free) blocks.erase(pick);
      if (Op(op) == Op::allocate) blocks.insert(pick);
      if (Op(op) != Op::allocate && Op(op) != Op::free) continue;
      auto& [live, peak] = expected.live_and_peak["space " + std::to_string(thread)];
      live = std::accumulate(blocks.begin(), blocks.end(), 0);
      peak = std::max(peak, live);
    }
  }
  return expected;
}

void send_stream(const StandIn& kokkos, const std::vector<Move>& stream, const std::string& in) {
  std::deque<std::uint64_t> ids;
  for (const auto& [code, pick] : stream) {
    const std::string label = std::to_string(pick);
    const auto op = Op(code);
    pass(pick);
    if (op == Op::push) kokkos.push(label);
    if (op == Op::pop) kokkos.pop();
    if (op == Op::begin) ids.push_back(kokkos.begin(label));
    if (op == Op::copy) kokkos.copy(label, "Host", "source", "Host", pick);
    if (op == Op::allocate) kokkos.allocate(label, 0x100 * pick, pick, in);
    if (op == Op::free) kokkos.free(label, 0x100 * pick, pick, in);
    if (op == Op::end_oldest) std::reverse(ids.begin(), ids.end());
    if (op != Op::end_latest && op != Op::end_oldest) continue;
    kokkos.end(ids.empty() ? 12345 : ids.back());
    if (!ids.empty()) ids.pop_back();
  }
}

Json profile_for(const Subject& subject, const Streams& streams) {
  const Outcome run = subject.job().play([&](StandIn& kokkos) {
    on_threads(static_cast<int>(streams.size()), [&](int thread) {
      send_stream(kokkos, streams[thread], "space " + std::to_string(thread));
    });
  });
  RC_ASSERT(run.status == 0);
  return profile_of(run);
}

Streams random_streams(std::size_t threads) {
  const auto move =
      rc::gen::tuple(rc::gen::inRange(0, static_cast<int>(Op::count)), rc::gen::inRange(1, 5));
  return *rc::gen::container<Streams>(
      threads, rc::gen::container<std::vector<Move>>(rc::gen::resize(100, move)));
}

template <class Property>
bool holds(Property property) {
  setenv("RC_PARAMS", KP_IS_SANITIZED ? "seed=1 max_success=10" : "seed=1 max_success=100", 0);
  return rc::check(property);
}

TEST(Properties, CountsAndBytesAreExactAndChildrenFitTheirParent) {
  EXPECT_TRUE(holds([] {
    const Streams streams =
        random_streams(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 5)));
    const Json profile = profile_for({"", {"kp_space_time_stack"}}, streams);
    Expected found;
    std::map<std::size_t, double> childrens_time;
    for (const Json& node : profile["nodes"]) {
      if (node["kind"] == "for")
        found.kernel_calls[node["name"]] += node["calls"].get<std::uint64_t>();
      if (node["kind"] == "copy") found.copied += node["copy"]["bytes"].get<std::uint64_t>();
      if (node.contains("parent")) childrens_time[node["parent"]] += node["time"].get<double>();
    }
    for (const auto& [parent, time] : childrens_time) {
      const bool spans_threads = parent == 0 && streams.size() > 1;
      RC_ASSERT(spans_threads || time <= profile["nodes"][parent]["time"].get<double>() + 1e-9);
    }
    for (const Json& space : profile["spaces"]) {
      if (space["name"] == "Host") continue;
      auto& [live, peak] = found.live_and_peak[space["name"]];
      for (const Json& views : space["unfreed"]) live += views["bytes"].get<std::uint64_t>();
      for (const Json& views : space["peak"]["views"]) peak += views["bytes"].get<std::uint64_t>();
      RC_ASSERT(space["peak"]["bytes"].get<std::uint64_t>() == peak);
    }
    const Expected expected = model_of(streams);
    RC_ASSERT(found.kernel_calls == expected.kernel_calls);
    RC_ASSERT(found.copied == expected.copied);
    RC_ASSERT(found.live_and_peak == expected.live_and_peak);
  }));
}

TEST(Properties, AToolGivesTheSameAloneInAChainAndFromTheSingleLibrary) {
  EXPECT_TRUE(holds([] {
    const Streams streams = random_streams(1);
    const auto figures = [&](const Subject& subject) {
      const Json profile = profile_for(subject, streams);
      return Json({profile["nodes"], profile["spaces"]}).dump();
    };
    const std::vector<std::string> chain{"kp_kernel_logger", "kp_memory_usage",
                                         "kp_space_time_stack", "kp_chrome_tracing"};
    const std::string alone = figures({"", {"kp_space_time_stack"}});
    RC_ASSERT(figures({"", chain}) == alone);
    RC_ASSERT(figures({"", chain, true}) == alone);
  }));
}

}  // namespace
}  // namespace kp::test
