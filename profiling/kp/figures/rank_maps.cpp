#include "figures/rank_maps.hpp"

#include <algorithm>
#include <map>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr std::size_t kMostGroups = 64;

Account account_of(const RankProfile& rank, const ProgramReport& report) {
  const Amount& mean_transfer = report.account()[Part::mpi_transfer];
  const double kernels = std::min(rank.kernel_time, rank.time);
  const double mpi = mean_transfer.is_known() ? std::min(rank.mpi_time, rank.time - kernels) : 0;
  const double files = std::min(rank.mpi_io_time, mpi);
  const double transfer = std::min(mean_transfer.value, mpi - files);
  Account account;
  account[Part::kernels] = {kernels, report.account()[Part::kernels].basis};
  account[Part::mpi_transfer] = {transfer, mean_transfer.basis};
  account[Part::mpi_wait] = {mpi - files - transfer, mean_transfer.basis};
  account[Part::io] = {files};
  account[Part::other] = {rank.time - kernels - mpi, account[Part::kernels].basis};
  return account;
}

}  // namespace

RankMaps::RankMaps(const ProgramReport& report) {
  if (!report.has_ranks()) return;
  const std::vector<RankProfile>& ranks = report.profile.ranks;
  const std::size_t count =
      std::max<std::size_t>(report.program.rank_count, ranks.back().rank + std::size_t{1});
  const std::size_t in_each = (count + kMostGroups - 1) / kMostGroups;
  for (std::size_t first = 0; first < count; first += in_each) {
    const std::size_t last = std::min(first + in_each, count) - 1;
    groups.push_back(
        {first == last ? formatted("rank {}", first) : formatted("ranks {}-{}", first, last), {}});
  }

  std::vector<double> members(groups.size());
  std::map<std::pair<std::size_t, std::size_t>, std::pair<double, double>> sent;
  for (const RankProfile& rank : ranks) {
    const std::size_t from = rank.rank / in_each;
    ++members[from];
    groups[from].time += rank.time;
    groups[from].account.add(account_of(rank, report));
    for (const Messages& messages : rank.sent) {
      if (messages.to < 0 || static_cast<std::size_t>(messages.to) >= count) {
        bytes_to_others += static_cast<double>(messages.bytes);
        continue;
      }
      auto& [bytes, number] = sent[{from, messages.to / in_each}];
      bytes += static_cast<double>(messages.bytes);
      number += static_cast<double>(messages.count);
    }
  }
  for (std::size_t group = 0; group < groups.size(); ++group) {
    groups[group].time = Amount{groups[group].time}.over(members[group]).value;
    for (Amount& part : groups[group].account.parts) part = part.over(members[group]);
  }
  for (const auto& [pair, sums] : sent)
    exchanges.push_back({pair.first, pair.second, sums.first, sums.second});
}

}  // namespace kp
