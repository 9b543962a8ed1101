// Ways of using MPI that cost more than the data needs.
#include "figures/mpi_time.hpp"
#include "findings/rules.hpp"

namespace kp {

Finding tiny_messages(const ProgramReport& report, Savings& savings) {
  constexpr double kTinyMessageBytes = 256;
  constexpr double kLongestGap = 5e-6;  // With more between two of them, they could hardly be one.
  Finding finding{"Many tiny messages", "Pack what goes to one rank into one message."};
  for (const NodeId id : report.mpi_calls) {
    const Node& node = report.tree[id];
    const std::optional<mpi::Role> role = mpi_role_of(node);
    if (role != mpi::Role::send && role != mpi::Role::receive && role != mpi::Role::exchange &&
        role != mpi::Role::start)
      continue;
    if (node.calls_of_unknown_size > 0 || messages_of(node) == 0) continue;
    const auto calls = static_cast<double>(node.calls);
    const double each = static_cast<double>(node.bytes) / static_cast<double>(messages_of(node));
    const bool comes_in_bursts =
        node.lead.least < kLongestGap && node.lead.total / calls < kLongestGap;
    if (calls < 1000.0 * node.rank_time.ranks || each == 0 || each > kTinyMessageBytes ||
        !comes_in_bursts)
      continue;
    // The longest call waited for the other rank to arrive, which one message would too.
    const double arrival = node.timed.max * report.per_rank(node.rank_time.ranks);
    const double seconds =
        savings.take(id, savings.left_at(id) - arrival) + savings.take_overhead(id);
    if (seconds == 0) continue;
    finding.add({id, seconds, report.paths[id].bytes}, "{} is called {} times {}, for {} each",
                node.name, count_text(calls / node.rank_time.ranks), within(report, node.parent),
                bytes_text(each));
  }
  return finding;
}

Finding polling(const ProgramReport& report, Savings& savings) {
  Finding finding{
      "Polling for messages",
      "Do work between the polls, or have the message sent earlier. MPI_Wait would be no quicker."};
  finding.is_upper_bound = true;
  for (const NodeId id : report.mpi_calls) {
    const Node& node = report.tree[id];
    const double calls = static_cast<double>(node.calls) / std::max(node.rank_time.ranks, 1U);
    if (mpi_role_of(node) != mpi::Role::poll || calls < 10000) continue;
    const double seconds = savings.take(id) + savings.take_overhead(id);
    if (seconds == 0) continue;
    finding.add({id, seconds}, "{} is called {} times {}", node.name, count_text(calls),
                within(report, node.parent));
  }
  return finding;
}

}  // namespace kp
