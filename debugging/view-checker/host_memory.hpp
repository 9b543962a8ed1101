#pragma once

#include <malloc.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "guards.hpp"
#include "host_scan.hpp"
#include "lazy_fill.hpp"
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
    constexpr std::size_t kLargestHeader = 256;
    if (bytes > kLargestHeader || !OwnMemory::is_in_heap(from, bytes))
      return own_.read(from, to, bytes);
    std::memcpy(to, pointer_to(from), bytes);
    return true;
  }

  void fill(Span span, std::uint64_t word) override {
    auto* words = pointer_to<std::uint64_t>(span.start);
    team_.share(8 * span.words, [&](unsigned member, unsigned size) {
      std::fill(words + start_of_part(span.words, member, size),
                words + start_of_part(span.words, member + 1, size), word);
    });
  }

  /// For the data of a guarded block, whose pages are its own.
  void fill_lazily(Span span, std::uint64_t word) {
    const Span inner = lazy_.fill(span, word);
    fill(span_between(span.start, inner.start), word);
    fill(span_between(inner.end(), span.end()), word);
  }
  /// Before such a block is freed.
  void forget(Span span) { lazy_.forget(span); }

  void replace_halves(Span span, std::uint32_t old_half, std::uint32_t new_half) override {
    const auto replace = [&](std::uint32_t* first, std::uint32_t* last) {
      std::replace(first, last, old_half, new_half);
    };
    share_units<std::uint32_t>(span, replace);
    share_units<std::uint32_t>(lazy_.pattern_of(span), replace);
  }
  void exchange(Span span, bool in_halves, std::uint64_t old_bits,
                std::uint64_t new_bits) override {
    if (in_halves) return exchange_units(span, low_half(old_bits), low_half(new_bits));
    exchange_units(span, old_bits, new_bits);
  }

  std::vector<Span> written_parts(Span span) override {
    std::vector<Span> parts;
    lazy_.for_each_part(span, [&](Span part, std::uintptr_t source) {
      if (source == part.start) parts.push_back(part);
    });
    return parts;
  }

  // Passes take turns in their direction, so each starts with what the last one left in the cache.
  bool scan(const std::vector<Scan*>& scans) override {
    constexpr std::uint64_t kSmallestPart = 1024;
    const std::vector<Piece> pieces = pieces_of(scans);
    std::uint64_t words = 0;
    for (const Piece& piece : pieces) words += piece.words;
    const bool backwards = goes_backwards_ = !goes_backwards_;
    team_.share(8 * words, [&](unsigned member, unsigned size) {
      for (std::size_t turn = 0; turn < pieces.size(); ++turn) {
        const std::size_t index = backwards ? pieces.size() - 1 - turn : turn;
        const auto [whole, first, count, source] = pieces[index];
        const bool is_shared = count >= kSmallestPart * size;
        if (!is_shared && index % size != member) continue;
        Scan part{{source - 8 * first}, whole->element,   whole->rules,     whole->own_mark,
                  whole->wants_hash,    whole->addresses, whole->wants_sums};
        scan_pieces(part, first + (is_shared ? start_of_part(count, member, size) : 0),
                    first + (is_shared ? start_of_part(count, member + 1, size) : count),
                    backwards);
        if (part.signs == 0 && !part.wants_hash && !part.wants_sums) continue;
        const std::lock_guard lock(results_lock_);
        whole->signs |= part.signs;
        whole->moved_marks += part.moved_marks;
        whole->hash += part.hash;
        if (part.wants_sums) whole->sums.add(part.sums);
      }
    });
    return true;
  }

  const OwnMemory& own() const { return own_; }

 private:
  /// Calls `work(first, last)` for all that has been written of a span, on several threads.
  template <class Unit, class Work>
  void share_units(Span whole, Work work) {
    for (const Span span : written_parts(whole)) {
      team_.share(8 * span.words, [&](unsigned member, unsigned size) {
        work(pointer_to<Unit>(span.start + 8 * start_of_part(span.words, member, size)),
             pointer_to<Unit>(span.start + 8 * start_of_part(span.words, member + 1, size)));
      });
    }
  }

  template <class Unit>
  void exchange_units(Span span, Unit old_unit, Unit new_unit) {
    share_units<Unit>(span, [&](Unit* at, Unit* last) {
      for (; (at = std::find(at, last, old_unit)) != last; ++at)
        __sync_bool_compare_and_swap(at, old_unit, new_unit);
    });
  }

  /// Some of a View's words, which lie at `source` if they are still to be mapped.
  struct Piece {
    Scan* whole;
    std::uint64_t first;
    std::uint64_t words;
    std::uintptr_t source;
  };

  std::vector<Piece> pieces_of(const std::vector<Scan*>& scans) {
    std::vector<Piece> pieces;
    pieces.reserve(scans.size());
    for (Scan* scan : scans) {
      // The View's own mark shows no sign, and is left out of sums.
      const bool needs_unwritten = scan->wants_hash || (scan->own_mark == 0 && !scan->wants_sums);
      lazy_.for_each_part(scan->span, [&](Span part, std::uintptr_t source) {
        if (source == part.start || needs_unwritten)
          pieces.push_back({scan, (part.start - scan->span.start) / 8, part.words, source});
      });
    }
    return pieces;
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
  LazyFill lazy_;
  const bool has_glibc_allocator_ = allocator_is_glibcs();
  bool goes_backwards_ = false;
  SpinLock results_lock_;
};

}  // namespace kp::check
