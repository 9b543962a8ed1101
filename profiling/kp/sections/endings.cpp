#include "sections/endings.hpp"

#include <algorithm>
#include <csignal>
#include <map>

#include "render/names.hpp"
#include "render/units.hpp"
#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {
namespace {

bool is_worth_telling(const End& end) {
  return end.cause != Cause::exit || end.status != 0 || end.signal != 0;
}

/// A launcher stops the other ranks once one has failed, and their handlers may then exit.
bool may_be_an_effect(const End& end) {
  return end.cause == Cause::killed || (end.signal != 0 && !is_crash(end.cause));
}

SourceList source_of(const Code& code, const End& end) {
  const auto place = end.stack ? innermost_place(code, *end.stack) : std::nullopt;
  return place ? SourceList{*place} : SourceList{};
}

std::string deed_of(const End& end, const CallTree& tree, bool are_several) {
  const std::string_view was = are_several ? "were" : "was";
  const std::string handled =
      end.signal != 0 ? formatted("got {}, whose handler ", signal_text(end.signal)) : "";
  switch (end.cause) {
    case Cause::crash:
      return (end.signal == SIGABRT ? "aborted with " : "crashed with ") + signal_text(end.signal);
    case Cause::exception:
      return formatted("threw an uncaught {}", printable(end.exception));
    case Cause::mpi_error:
      return formatted("{} ended by a fatal MPI error", was);
    case Cause::mpi_abort:
      return formatted("{}called MPI_Abort with code {}", handled, end.status);
    case Cause::exit:
    case Cause::quick_exit:
      if (is_mpi(tree[end.node]) && end.signal == 0)
        return formatted("{} ended by MPI with status {}", was, end.status);
      return formatted("{}called {}({})", handled, name_of(end.cause), end.status);
    case Cause::killed:
      return end.signal != 0 ? formatted("{} killed by {}", was, signal_text(end.signal))
                             : "ended with no warning, as by SIGKILL or exec";
    case Cause::signal:
      break;
  }
  return formatted("{} stopped by {}", was, signal_text(end.signal));
}

std::string sentence_on(const Ending& ending, const ProgramReport& report) {
  const End& end = *ending.first;
  const bool are_several = ending.ranks.size() > 1;
  std::string text = report.program.rank_count == 1 && !report.has_ranks()
                         ? "The program (rank 0)"
                         : formatted("Rank{} {}", are_several ? "s" : "", ranks_text(ending.ranks));
  append(text, " {}", deed_of(end, report.tree, are_several));
  if (end.cause == Cause::killed) {
    return end.time == 0 ? text + '.'
                         : text + formatted(". The figures are from the last checkpoint, at {}.",
                                            time_text(end.time));
  }
  if (!ending.source.empty()) append(text, " at {}", text_of(ending.source));
  if (end.node != kRoot) {
    append(text, ", in \"{}\"", shortened(report.path_of(end.node), 200));
    // With no line of its own, that of the open frame is the nearest.
    const SourceList& frame = report.sources.of(end.node);
    if (!frame.empty() && ending.source.empty()) append(text, " ({})", brief_text(frame));
  } else if (report.profile.ending == Occasion::finalize) {
    text += ", after Kokkos::finalize";
  } else {
    text += ", outside any region";
  }
  append(text, ", {} into the run.", time_text(end.time));
  if (!end.message.empty())
    append(text, " The exception said: {}", printable(replace_all(end.message, "\n", " ")));
  return text;
}

std::string live_views_of(const End& end, const ProgramReport& report) {
  // Without its message, any exception may be Kokkos's for a failed allocation.
  const bool may_lack_memory =
      end.cause == Cause::killed
          ? end.signal == 0 || end.signal == SIGKILL
          : end.message.empty() || contains(lower_case(end.exception + end.message), "alloc");
  std::vector<std::string> parts;
  for (const auto& [space, views] : end.views) {
    if (!may_lack_memory || is_kokkos_scratch(views.label)) continue;
    std::string& part = parts.emplace_back(
        formatted("\"{}\"{}, {} in {}", shortened(report.name_of_views(views), 48),
                  views.count > 1 ? formatted(" ({} of them)", views.count) : "",
                  bytes_text(static_cast<double>(views.bytes)), printable(space)));
    if (const SourceList& source = report.sources.of(views); !source.empty())
      append(part, ", from {}", brief_text(source));
  }
  return parts.empty() ? "" : formatted("The largest live Views were {}.", joined(parts, "; "));
}

}  // namespace

std::vector<Ending> endings_in(const ProgramReport& report, bool with_plain_exits) {
  std::vector<const End*> ends;
  for (const End& end : report.profile.ends) {
    if (with_plain_exits || is_worth_telling(end)) ends.push_back(&end);
  }
  const auto order = [](const End* it) {
    return std::tuple(may_be_an_effect(*it), it->cause, it->time);
  };
  std::stable_sort(ends.begin(), ends.end(),
                   [&](const End* a, const End* b) { return order(a) < order(b); });

  std::vector<Ending> endings;
  std::map<std::tuple<Cause, int, int, NodeId, SourceList>, std::size_t> known;
  for (const End* end : ends) {
    const SourceList source = source_of(report.profile.code.code, *end);
    const auto [place, is_new] = known.try_emplace(
        {end->cause, end->signal, end->status, end->node, source}, endings.size());
    if (is_new) endings.push_back({end, {}, source});
    endings[place->second].ranks.push_back(end->rank);
  }
  for (Ending& ending : endings) {
    std::sort(ending.ranks.begin(), ending.ranks.end());
    ending.sentence = sentence_on(ending, report);
    ending.live_views = live_views_of(*ending.first, report);
  }
  return endings;
}

std::vector<std::string> words_on(const std::vector<Ending>& endings) {
  constexpr std::size_t kMost = 3;
  std::vector<std::string> paragraphs;
  std::size_t untold = 0;
  for (const Ending& ending : endings) {
    if (&ending >= endings.data() + std::min(kMost, endings.size())) {
      untold += ending.ranks.size();
      continue;
    }
    paragraphs.push_back(ending.sentence);
    if (!ending.live_views.empty()) paragraphs.push_back(ending.live_views);
  }
  if (untold > 0)
    paragraphs.push_back(
        formatted("The JSON report tells how {} ended.", counted(untold, "more rank")));
  return paragraphs;
}

}  // namespace kp
