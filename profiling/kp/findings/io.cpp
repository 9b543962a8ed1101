// Time in which the program reads, writes or syncs its files.
#include "findings/rules.hpp"

namespace kp {
namespace {

const char* cure_for(const Node& node) {
  constexpr std::uint64_t kSmallCall = 1024;
  if (ends_with(node.name, "sync"))
    return "Sync less often, such as once for each checkpoint, or not at all.";
  if (contains(node.name, "open") || contains(node.name, "close"))
    return "Keep the files open, or use fewer of them.";
  if (node.calls >= 1000 && node.bytes < kSmallCall * node.calls)
    return "Move whole arrays in one call, in binary and not as text, or print less.";
  return contains(node.name, "read")
             ? "Read less, or read it once and keep it."
             : "Write less or less often, or from another thread while the kernels go on.";
}

}  // namespace

Finding input_and_output(const ProgramReport& report, Savings& savings) {
  Finding finding{"Time in I/O", ""};
  finding.is_upper_bound = true;
  for (const NodeId id : report.io_calls) {
    const Node& node = report.tree[id];
    const PathFigures& path = report.paths[id];
    const double seconds = report.share_of_run(path.time.value) >= 0.005 ? savings.take(id) : 0;
    if (seconds == 0) continue;
    if (finding.places.empty()) finding.cure = cure_for(node);
    const bool knows_bytes = node.bytes > 0 && node.calls_of_unknown_size == 0;
    finding.add({id, seconds, knows_bytes ? path.bytes : 0}, "{} takes {} {}, in {} call{}{}",
                named(node.name), text_of(path.time, Unit::time), within(report, node.parent),
                count_text(path.calls), path.calls == 1 ? "" : "s",
                knows_bytes ? " for " + bytes_text(path.bytes) : "");
  }
  return finding;
}

}  // namespace kp
