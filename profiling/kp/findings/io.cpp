// Time in which the program reads, writes or syncs its files.
#include "findings/rules.hpp"

namespace kp {
namespace {

const char* cure_for(const Node& node, const CallPlace& call) {
  constexpr double kSmallCall = 1024;
  if (ends_with(node.name, "sync"))
    return "Sync less often, such as once for each checkpoint, or not at all.";
  if (contains(node.name, "open") || contains(node.name, "close"))
    return "Keep the files open, or use fewer of them.";
  if (call.calls >= 1000 && call.bytes.value < kSmallCall * call.calls)
    return "Move whole arrays in one call, in binary and not as text; or print less, and flush "
           "less often, as std::endl does each time.";
  return contains(node.name, "read")
             ? "Read less, or read it once and keep it."
             : "Write less or less often, or from another thread while the kernels go on.";
}

}  // namespace

Finding input_and_output(const ProgramReport& report, Savings& savings) {
  Finding finding{"Time in I/O", ""};
  finding.is_upper_bound = true;
  for (const CallPlace& call : report.places_of_calls(report.io_calls)) {
    const Node& node = report.tree[call.node];
    if (report.share_of_run(call.time.value) < 0.005) break;
    const double seconds = savings.take_stretch(call.node, call.time.value);
    if (seconds == 0) continue;
    if (finding.places.empty()) finding.cure = cure_for(node, call);
    const double bytes = call.bytes.is_known() ? call.bytes.value : 0;
    finding.add({call.node, seconds, bytes, nullptr, call.sources},
                "{} takes {} {}, in {} call{}{}", named(node.name), text_of(call.time, Unit::time),
                within(report, node.parent), count_text(call.calls), call.calls == 1 ? "" : "s",
                bytes > 0 ? " for " + bytes_text(bytes) : "");
  }
  return finding;
}

}  // namespace kp
