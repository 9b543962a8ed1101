#include "formats/check/result.hpp"

#include <algorithm>

#include "formats/json/archive.hpp"
#include "runtime/base/text.hpp"

namespace kp::check {
namespace {

constexpr json::Format kResultFormat{"kokkos-tools-check", 1, "a result of kp check"};

template <class Archive>
void describe(Archive& io, typename Archive::template Ref<Result> it) {
  describe_identity(io, it.identity);
  io.field("rank", it.rank).field("rank_count", it.rank_count);
  io.field("started", it.started).field("ended", it.has_ended);
  io.field("launches", it.launches).field("checked_launches", it.checked_launches);
  io.field("compared_launches", it.compared_launches).field("checked_views", it.checked_views);
  io.optional("host", it.host).optional("pid", it.pid).optional("parent", it.parent);
  io.optional("cut", it.was_cut).optional("graph_runs", it.graph_runs);
  io.optional("cuda", it.uses_cuda).optional("filled_integers", it.has_filled_integers);
  io.optional("sought", it.sought).optional("not_sought", it.not_sought);
  io.optional("remarks", it.remarks).optional("scanned_bytes", it.scanned_bytes);
  io.optional("dual_views", it.dual_views);
  if (io.has("races", it.races)) {
    io.object("races", [&] {
      io.field("kernels", it.races->kernels).field("unchecked", it.races->unchecked);
      io.field("obstacle", it.races->obstacle).field("advice", it.races->advice);
    });
  }
  io.field("skipped", it.skipped).field("notes", it.notes).field("problems", it.problems);
  io.objects("faults", it.faults, [&](auto& fault) {
    io.field("check", fault.check).field("culprit", fault.culprit).field("view", fault.view);
    io.optional("index", fault.index).field("launch", fault.launch).field("time", fault.time);
    if (io.has("from", fault.suspects))
      io.field("from", fault.suspects->first).field("to", fault.suspects->last);
    io.field("text", fault.text).field("details", fault.details);
  });
}

}  // namespace

std::uint64_t RaceCoverage::checked() const {
  std::uint64_t left = kernels;
  for (const auto& [why, count] : unchecked) left -= std::min(left, count);
  return left;
}

void RaceCoverage::add(const RaceCoverage& other) {
  kernels += other.kernels;
  for (const auto& [why, count] : other.unchecked) unchecked[why] += count;
  if (obstacle.empty()) obstacle = other.obstacle;
  if (advice.empty()) advice = other.advice;
}

std::vector<std::string> RaceCoverage::sentences() const {
  if (kernels == 0) return {};
  std::vector<std::string> lines{formatted("Kernels checked for races: {} of {} ({}%).", checked(),
                                           kernels, 100 * checked() / kernels)};
  for (const auto& [why, count] : unchecked)
    lines.push_back(formatted("Kernels not checked for races, since {}: {}.", why, count));
  if (!advice.empty()) lines.push_back(advice);
  return lines;
}

std::string to_json(const Result& result) {
  return json::Out::text_of(kResultFormat, [&](json::Out& out) { describe(out, result); });
}

Result result_from_json(std::string_view text) {
  const json::Document document(std::string(text), kResultFormat);
  json::In in(document.root());
  Result result;
  describe(in, result);
  return result;
}

}  // namespace kp::check
