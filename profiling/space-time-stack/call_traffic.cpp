#include "call_traffic.hpp"

namespace kp {

void CallTraffic::add(const Frame& call) {
  if (call.unfinished) return;
  OfThread& thread = threads_.of(*call.thread);
  std::vector<Durations>& by_size = thread.by_size[*call.path];
  const std::size_t bits = call.bytes == 0 ? 0 : 64 - __builtin_clzll(call.bytes);
  if (bits >= by_size.size()) by_size.resize(bits + 1);
  Durations& durations = by_size[bits];
  ++durations.calls;
  durations.total += call.duration();
  durations.least = std::min(durations.least, call.duration());

  const std::optional<int> peer = call.peer();
  if (!peer) return;
  auto known = thread.by_peer.find(*peer);
  if (known == thread.by_peer.end())
    known =
        thread.by_peer.try_emplace(thread.by_peer.size() < kMostPeers ? *peer : Messages::kOthers)
            .first;
  ++known->second.count;
  known->second.bytes += call.bytes;
}

void CallTraffic::add_to(MergedPaths& paths) const {
  run_.threads.for_each([&](const Thread& thread) {
    const OfThread* own = threads_.find(thread);
    if (own == nullptr) return;
    for (const Path& path : thread.paths.all()) {
      const std::vector<Durations>* by_size = own->by_size.find(path);
      for (std::size_t bits = 0; by_size != nullptr && bits < by_size->size(); ++bits) {
        const auto& [calls, total, least] = (*by_size)[bits];
        if (calls > 0)
          paths.tree[paths.node_of(thread, path)].add_size(
              {static_cast<int>(bits), calls, seconds(total), seconds(least)});
      }
    }
  });
}

std::vector<Messages> CallTraffic::sent() const {
  std::map<int, Messages> by_peer;
  threads_.for_each([&](const OfThread& thread) {
    for (const auto& [peer, messages] : thread.by_peer) {
      Messages& sum = by_peer[peer];
      sum = {peer, sum.count + messages.count, sum.bytes + messages.bytes};
    }
  });
  std::vector<Messages> all;
  all.reserve(by_peer.size());
  for (const auto& [peer, messages] : by_peer) all.push_back(messages);
  return all;
}

}  // namespace kp
