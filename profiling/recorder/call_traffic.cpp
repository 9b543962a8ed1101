#include "call_traffic.hpp"

#include "support/mpi/calls.hpp"

namespace kp {

void CallTraffic::add(const Frame& call) {
  if (KP_RARELY(call.unfinished)) {
    const mpi::Call* known = mpi::call_named(call.label());
    if (known != nullptr && known->moves_data()) ++tally_of(call).calls_of_unknown_size;
    return;
  }
  OfThread& thread = threads_.of(*call.thread);
  std::vector<Durations>& by_size = thread.by_size[*call.path];
  const std::size_t bits = call.bytes == 0 ? 0 : 64 - __builtin_clzll(call.bytes);
  if (bits >= by_size.size()) by_size.resize(bits + 1);
  Durations& durations = by_size[bits];
  ++durations.calls;
  if (call.pick == Pick::timed || call.pick == Pick::late) {
    durations.stood_for += call.stands_for;
    durations.total += call.stands_for * call.duration();
    durations.least = std::min(durations.least, call.duration());
  }

  if (const std::optional<int> peer = call.peer()) add_message(call, *peer, call.bytes);
}

mpi::Tally& CallTraffic::tally_of(const Frame& call) {
  OfThread& thread = threads_.of(*call.thread);
  mpi::Tally*& tally = thread.tally_by_path[*call.path];
  if (tally == nullptr) tally = &thread.tallies.emplace_back();
  return *tally;
}

void CallTraffic::add_message(const Frame& call, int peer, std::uint64_t bytes) {
  static_assert(kSomePeer == Messages::kOthers);
  auto& by_peer = threads_.of(*call.thread).by_peer;
  auto known = by_peer.find(peer);
  if (known == by_peer.end())
    known = by_peer.try_emplace(by_peer.size() < kMostPeers ? peer : Messages::kOthers).first;
  ++known->second.count;
  known->second.bytes += bytes;
}

void CallTraffic::add_to(MergedPaths& paths) const {
  run_.threads.for_each([&](const Thread& thread) {
    const OfThread* own = threads_.find(thread);
    if (own == nullptr) return;
    for (const Path& path : thread.paths.all()) {
      if (path.kind != Kind::call) continue;
      if (const auto* tally = own->tally_by_path.find(path);
          tally != nullptr && *tally != nullptr) {
        Node& node = paths.tree[paths.node_of(thread, path)];
        node.bytes += (*tally)->later_bytes;
        paths.times_of(thread, path).bytes += (*tally)->later_bytes;
        node.calls_of_unknown_size += (*tally)->calls_of_unknown_size;
        if (starts_with(path.label(), "MPI_Start"))
          node.messages = node.messages.value_or(0) + (*tally)->started_messages;
      }
      const std::vector<Durations>* by_size = own->by_size.find(path);
      for (std::size_t bits = 0; by_size != nullptr && bits < by_size->size(); ++bits) {
        const auto& [calls, stood_for, total, least] = (*by_size)[bits];
        if (calls == 0) continue;
        Node& node = paths.tree[paths.node_of(thread, path)];
        const double each =
            stood_for > 0 ? seconds(total) / static_cast<double>(stood_for) : node.timed.mean;
        node.add_size({static_cast<int>(bits), calls, each * static_cast<double>(calls),
                       stood_for > 0 ? seconds(least) : each});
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
