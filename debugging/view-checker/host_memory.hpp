#pragma once

#include <malloc.h>

#include <algorithm>
#include <mutex>

#include "host_scan.hpp"
#include "memory.hpp"
#include "runtime/base/own_memory.hpp"
#include "runtime/base/spin_lock.hpp"
#include "runtime/base/vendor_library.hpp"
#include "team.hpp"

namespace kp::check {

class HostMemory final : public Memory {
 public:
  explicit HostMemory(const Team& team) : team_(team) {}

  std::uint64_t room_at(std::uintptr_t block) override {
    std::uint64_t before = 0;
    if (!read(block - 8, &before, 8)) before = 0;
    // Up to 3.7, Kokkos aligns what malloc gave it, and keeps that pointer before the block.
    constexpr std::uint64_t kMostPadding = 72;
    const std::uintptr_t start = before < block && block - before <= kMostPadding ? before : block;
    if (char byte = 0; !read(start, &byte, 1)) return 0;
    // glibc trusts the size before a block, which is junk if the program has its own `new`.
    if (has_glibc_allocator_) {
      std::uint64_t size = 0;
      if (!read(start - 8, &size, 8)) return 0;
      const bool is_mapped_alone = (size & 2U) != 0;
      if (!read(start + (size & ~7ULL) - (is_mapped_alone ? 24 : 8), &size, 8)) return 0;
    }
    const std::uint64_t usable = malloc_usable_size(pointer_to<void>(start));
    return usable - std::min(usable, std::uint64_t{block - start});
  }

  bool read(std::uintptr_t from, void* to, std::size_t bytes) override {
    return own_.read(from, to, bytes);
  }

  void fill(Span span, std::uint64_t word) override {
    auto* words = pointer_to<std::uint64_t>(span.start);
    team_.share(8 * span.words, [&](unsigned member, unsigned size) {
      std::fill(words + start_of_part(span.words, member, size),
                words + start_of_part(span.words, member + 1, size), word);
    });
  }

  void replace(Span span, std::uint32_t old_half, std::uint32_t new_half) override {
    auto* halves = pointer_to<std::uint32_t>(span.start);
    team_.share(8 * span.words, [&](unsigned member, unsigned size) {
      std::replace(halves + 2 * start_of_part(span.words, member, size),
                   halves + 2 * start_of_part(span.words, member + 1, size), old_half, new_half);
    });
  }

  // Passes take turns in their direction, so each starts with what the last one left in the cache.
  bool scan(const std::vector<Scan*>& scans) override {
    constexpr std::uint64_t kSmallestPart = 1024;
    std::uint64_t words = 0;
    for (const Scan* scan : scans) words += scan->span.words;
    const bool backwards = goes_backwards_ = !goes_backwards_;
    team_.share(8 * words, [&](unsigned member, unsigned size) {
      // The caller has just written these, and fetching them one by one takes as long as small
      // Views.
      for (const Scan* scan : scans) {
        __builtin_prefetch(&scan->span);
        __builtin_prefetch(&scan->wants_sums);
      }
      for (std::size_t turn = 0; turn < scans.size(); ++turn) {
        const std::size_t index = backwards ? scans.size() - 1 - turn : turn;
        Scan& whole = *scans[index];
        const std::uint64_t count = whole.span.words;
        if (size == 1 || count < kSmallestPart * size) {
          if (index % size == member) scan_pieces(whole, 0, count, backwards);
          continue;
        }
        Scan part{whole.span,       whole.element,   whole.rules,     whole.own_mark,
                  whole.wants_hash, whole.addresses, whole.wants_sums};
        scan_pieces(part, start_of_part(count, member, size),
                    start_of_part(count, member + 1, size), backwards);
        if (part.signs == 0 && !part.wants_hash && !part.wants_sums) continue;
        const std::lock_guard lock(results_lock_);
        whole.signs |= part.signs;
        whole.moved_marks += part.moved_marks;
        whole.hash += part.hash;
        if (part.wants_sums) whole.sums.add(part.sums);
      }
    });
    return true;
  }

  const OwnMemory& own() const { return own_; }

 private:
  template <class T>
  static T* pointer_to(std::uintptr_t address) {
    return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Where a member's part of `words` starts: on a cache line, and where OpenMP's static schedule
  /// would put it.
  static std::uint64_t start_of_part(std::uint64_t words, unsigned member, unsigned size) {
    return member == size ? words : words / size * member / 8 * 8;
  }

  /// Each piece is read forwards, as the processor's prefetcher likes it.
  static void scan_pieces(Scan& scan, std::uint64_t first, std::uint64_t last, bool backwards) {
    constexpr std::uint64_t kPieceWords = 16U << 10U;
    for (; backwards && last - first > kPieceWords; last -= kPieceWords)
      scan_words(scan, last - kPieceWords, last);
    scan_words(scan, first, last);
  }

  static bool allocator_is_glibcs() {
    const char* symbol = "malloc_usable_size";
    return dlsym(RTLD_DEFAULT, symbol) == VendorLibrary({"libc.so.6"}, true)[symbol].address;
  }

  const Team& team_;
  OwnMemory own_;
  const bool has_glibc_allocator_ = allocator_is_glibcs();
  bool goes_backwards_ = false;
  SpinLock results_lock_;
};

}  // namespace kp::check
