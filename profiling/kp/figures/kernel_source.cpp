#include "figures/kernel_source.hpp"

#include <algorithm>
#include <set>

#include "figures/ranking.hpp"
#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"

namespace kp {
namespace {

using Shares = std::map<int, double>;

bool is_as_compiled(const CodeProfile& profile, const std::string& path, std::string_view text) {
  if (const auto known = profile.source_checksums.find(path);
      known != profile.source_checksums.end())
    return known->second == checksum_of(text);
  std::set<std::uint32_t> binaries;
  for (const Address& address : profile.code.addresses()) {
    const auto is_in_file = [&](const SourceLine& it) { return it.file == path; };
    if (address.symbol &&
        std::any_of(address.symbol->lines.begin(), address.symbol->lines.end(), is_in_file))
      binaries.insert(address.binary);
  }
  return std::all_of(binaries.begin(), binaries.end(), [&](std::uint32_t binary) {
    return is_older_than(path, profile.code.binaries()[binary]);
  });
}

std::vector<std::string_view> lines_of(std::string_view text) {
  if (starts_with(text, "\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view& line = lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (ends_with(line, "\r")) line.remove_suffix(1);
  }
  return lines;
}

/// `after` is how many lines follow one that is there for its own sake.
SourceExcerpt excerpt_of(const CodeProfile& profile, const std::string& path, const Shares& shares,
                         int after, bool with_text) {
  constexpr double kLeastShare = 0.01;
  constexpr int kBefore = 2;
  SourceExcerpt excerpt{path, {}, {}};
  const std::optional<std::string> text = with_text ? read_source(path) : std::nullopt;
  excerpt.why_no_text = !with_text ? "a page has source only with --with-source"
                        : !text    ? "the file is not at hand"
                        : !is_as_compiled(profile, path, *text)
                            ? "it may have changed, or its binary is gone"
                            : "";
  const std::vector<std::string_view> lines =
      excerpt.why_no_text.empty() ? lines_of(*text) : std::vector<std::string_view>();
  std::set<int> shown;
  for (const auto& [number, share] : shares) {
    if (share > 0 && share < kLeastShare) continue;
    if (lines.empty() && share > 0) shown.insert(number);
    const int last = std::min(number, static_cast<int>(lines.size()) - after) + after;
    for (int near = std::max(number - kBefore, 1); near <= last; ++near) shown.insert(near);
  }
  for (const int number : shown) {
    excerpt.lines.push_back({number, shares.count(number) != 0 ? shares.at(number) : 0,
                             lines.empty() ? "" : std::string(lines[number - 1])});
  }
  return excerpt;
}

}  // namespace

std::vector<SourceExcerpt> excerpts_of(const ProgramReport& report, const Label& kernel,
                                       bool with_text) {
  std::map<std::string, Shares> by_file;
  if (const HotKernel* hot = report.samples_of(kernel)) {
    for (const HotLine& it : hot->lines) {
      if (it.source && it.source->has_line())
        by_file[it.source->file][it.source->line] += it.time / hot->cpu_time;
    }
  }
  const int after = by_file.empty() ? 12 : 3;
  for (const SourcePlace& it : by_file.empty() ? kernel.sources : SourceList()) {
    if (it.has_line()) by_file[it.file][it.line] = 0;
  }
  std::vector<SourceExcerpt> all;
  for (const auto& [path, shares] : by_file) {
    const auto matters = [](const auto& it) { return it.second == 0 || it.second >= 0.01; };
    if (std::any_of(shares.begin(), shares.end(), matters))
      all.push_back(excerpt_of(report.profile.code, path, shares, after, with_text));
  }
  sort_largest_first(all, [](const SourceExcerpt& excerpt) {
    double sum = 0;
    for (const SourceExcerpt::Line& it : excerpt.lines) sum += it.share;
    return sum;
  });
  return all;
}

}  // namespace kp
