#include "snapshot_service.hpp"

#include <deque>

#include "kp_snapshot.h"

namespace kp {
namespace {

constexpr KindSet kKindsOfVersion1 = kKernels | kRegions | kCopies;

kp_node_v1 c_node(const Node& node) {
  kp_node_v1 plain{};
  plain.name = node.name.c_str();
  plain.kind = name_of(node.kind).data();
  plain.parent = node.parent;
  plain.calls = node.calls;
  plain.seconds = node.time;
  plain.estimated = node.estimated ? 1 : 0;
  if (const auto& copy = node.copy) {
    plain.to_label = copy->to_label.c_str();
    plain.to_space = copy->to_space.c_str();
    plain.from_label = copy->from_label.c_str();
    plain.from_space = copy->from_space.c_str();
    plain.is_fill = copy->type == CopyType::fill ? 1 : 0;
    plain.is_onto_itself = copy->type == CopyType::onto_itself ? 1 : 0;
    plain.bytes = node.bytes;
  }
  return plain;
}

/// Labels and space names last as long as the run, so only the figures are copied.
class Snapshot {
 public:
  /// Needs a pause.
  Snapshot(const Run& run, const CallTimes& times)
      : paths_(times.merge(kKindsOfVersion1, now(), CallTimes::Names::stack)) {
    if (const Thread* caller = run.threads.caller()) {
      current_ = paths_.node_of(*caller, *caller->position());
    }
    run.memory.for_each([&](const MemorySpace& space) {
      std::vector<kp_allocation_v1>& live = lists_.emplace_back();
      space.blocks.for_each([&](const Block& block) { live.push_back(c_allocation(block)); });
      std::vector<kp_allocation_v1>& peak = lists_.emplace_back();
      for (const Block& block : run.memory.blocks_at_peak(space.usage))
        peak.push_back(c_allocation(block));
      spaces_.push_back({space.name.c_str(), live.data(), live.size(), peak.data(), peak.size()});
    });
  }

  void send(const kp_snapshot_request_v1& request) const {
    std::vector<kp_node_v1> nodes;
    for (NodeId id = kRoot; id < paths_.tree.size(); ++id) nodes.push_back(c_node(paths_.tree[id]));
    const kp_snapshot_v1 snapshot{nodes.data(), nodes.size(), current_, spaces_.data(),
                                  spaces_.size()};
    request.receive(request.context, &snapshot);
  }

 private:
  kp_allocation_v1 c_allocation(const Block& block) const {
    return {block.site.path->text, block.pointer, block.bytes,
            paths_.node_of(*block.site.thread, *block.site.path)};
  }

  MergedPaths paths_;
  NodeId current_ = kRoot;
  std::deque<std::vector<kp_allocation_v1>> lists_;
  std::vector<kp_space_v1> spaces_;
};

}  // namespace

void offer_snapshots(const Run& run, const CallTimes& times) {
  run.services.offer(KP_SNAPSHOT_SERVICE_V1, [&](void* request) {
    std::optional<Snapshot> snapshot;
    run.head.while_paused([&] { snapshot.emplace(run, times); });
    if (snapshot) snapshot->send(*static_cast<const kp_snapshot_request_v1*>(request));
    return snapshot ? 0 : 1;
  });
}

}  // namespace kp
