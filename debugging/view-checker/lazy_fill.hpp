// Fills a large View without making it resident. Its pages are mapped, over and over, from a small
// file of marks in memory, and the system gives the View a page of its own at the first write.
#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>
#include <set>
#include <vector>

#include "guards.hpp"
#include "memory.hpp"
#include "runtime/base/file.hpp"

namespace kp::check {

class LazyFill {
 public:
  /// Returns the part of `span` that it has filled, which may be empty. The pages that lie wholly
  /// within `span` must be the View's own mapping.
  Span fill(Span span, std::uint64_t word) {
    constexpr std::uint64_t kSmallest = 1U << 20U;
    constexpr std::uint64_t kMostMappings = 32;
    constexpr std::size_t kMostViews = 512;
    // The last word stays out, so that the page with the View's end is always a plain one.
    const Span inner =
        span_between(rounded_up(span.start, page_), rounded_down(span.end() - 1, page_));
    if (8 * span.words < kSmallest || views_.size() == kMostViews || pagemap_ < 0)
      return {span.start};
    // Its pages can then be used again, which those of a file cannot.
    if (8 * span.words <= kLargestReused && used_up_.count(word) != 0) return {span.start};
    const std::uint64_t bytes = rounded_up(8 * inner.words / kMostMappings, kSmallest / 8);
    rlimit limit{};  // A larger file would bring a signal.
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < bytes) return {span.start};
    const int file = static_cast<int>(syscall(SYS_memfd_create, "kp check", 1U));
    void* const pattern = ftruncate(file, static_cast<off_t>(bytes)) == 0
                              ? mmap(nullptr, bytes, kRights, MAP_SHARED | MAP_POPULATE, file, 0)
                              : MAP_FAILED;
    std::uintptr_t end = inner.start;
    if (pattern != MAP_FAILED) {
      std::fill_n(static_cast<std::uint64_t*>(pattern), bytes / 8, word);
      while (end < inner.end() && mmap(pointer_to(end), std::min(bytes, inner.end() - end), kRights,
                                       MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED)
        end = std::min(end + bytes, inner.end());
      views_[inner.start] = {end, word, {reinterpret_cast<std::uintptr_t>(pattern), bytes / 8}};
    }
    close(file);
    return span_between(inner.start, end);
  }

  void forget(Span span) {
    const auto view = within(span);
    if (view == views_.end()) return;
    std::uint64_t unwritten = 0;
    for (const Span part : unwritten_parts(view->first, view->second.end))
      unwritten += 8 * part.words;
    if (unwritten < (view->second.end - view->first) / 2) used_up_.insert(view->second.word);
    munmap(pointer_to(view->second.pattern.start), 8 * view->second.pattern.words);
    views_.erase(view);
  }

  /// What the unwritten pages show; empty if `span` has none.
  Span pattern_of(Span span) {
    const auto view = within(span);
    return view != views_.end() ? view->second.pattern : Span{};
  }

  /// Calls `visit(part, source)` for all of `span`, in order. `source` is the part's start if it
  /// has been written, and else where the same words can be read without mapping its pages.
  template <class Visit>
  void for_each_part(Span span, Visit visit) {
    const auto view = within(span);
    if (view == views_.end()) return visit(span, span.start);
    const Span pattern = view->second.pattern;
    const std::vector<Span> unwritten = unwritten_parts(view->first, view->second.end);
    if (unwritten.empty()) forget(span);
    std::uintptr_t at = span.start;
    for (const Span part : unwritten) {
      if (at < part.start) visit(span_between(at, part.start), at);
      for (at = part.start; at < part.end(); at = std::min(at + 8 * pattern.words, part.end()))
        visit({at, std::min(pattern.words, (part.end() - at) / 8)}, pattern.start);
    }
    visit(span_between(at, span.end()), at);
  }

 private:
  static constexpr int kRights = PROT_READ | PROT_WRITE;

  struct Filled {
    std::uintptr_t end;
    std::uint64_t word;
    Span pattern;
  };

  std::map<std::uintptr_t, Filled>::iterator within(Span span) {
    const auto view = views_.lower_bound(span.start);
    return view != views_.end() && view->first < span.end() ? view : views_.end();
  }

  std::vector<Span> unwritten_parts(std::uintptr_t start, std::uintptr_t end) const {
    // From Linux's pagemap.rst: a page is present or swapped, and not a file's.
    const auto is_written = [](std::uint64_t entry) {
      return entry >> 62U != 0 && (entry >> 61U & 1U) == 0;
    };
    constexpr std::uint64_t kPagesAtOnce = 1U << 13U;
    std::vector<Span> parts;
    std::vector<std::uint64_t> entries;
    while (start < end) {
      entries.resize(std::min(kPagesAtOnce, (end - start) / page_));
      const auto bytes = static_cast<ssize_t>(8 * entries.size());
      if (pread(pagemap_, entries.data(), bytes, static_cast<off_t>(start / page_ * 8)) != bytes)
        break;
      for (const std::uint64_t entry : entries) {
        if (!is_written(entry)) {
          if (parts.empty() || parts.back().end() != start) parts.push_back({start, 0});
          parts.back().words += page_ / 8;
        }
        start += page_;
      }
    }
    return parts;
  }

  const std::uint64_t page_ = getpagesize();
  const OwnFile pagemap_{"/proc/self/pagemap", O_RDONLY};
  std::map<std::uintptr_t, Filled> views_;
  std::set<std::uint64_t> used_up_;  // The marks of Views that the program mostly wrote.
};

}  // namespace kp::check
