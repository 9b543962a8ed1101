#include "runtime/base/shelter.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "runtime/base/spin_lock.hpp"

namespace kp {
namespace {

constexpr std::size_t kSmallestBlock = 128;  // Two threads never share a cache line.
constexpr std::size_t kBlockSizes = 11;      // Each twice the one before.
constexpr std::size_t kLargestBlock = kSmallestBlock << (kBlockSizes - 1);
constexpr std::size_t kChunk = 8 * kLargestBlock;

struct FreeBlock {
  FreeBlock* next;
};

SpinLock g_shelter_lock;
std::array<FreeBlock*, kBlockSizes> g_free_blocks{};
char* g_chunk = nullptr;
std::size_t g_left_in_chunk = 0;

std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

std::size_t with_guards(std::size_t bytes) {
  return ((bytes + page_size() - 1) / page_size() + 2) * page_size();
}

std::size_t size_class_of(std::size_t bytes) {
  std::size_t size_class = 0;
  while (kSmallestBlock << size_class < bytes) ++size_class;
  return size_class;
}

// A leak checker would report what only the shelter points to, and its heap is safe from overruns
// anyway. One that is linked statically exports nothing to tell it by, but only checkers give
// blocks of the very size that was asked for.
bool is_heap_checked() {
  static const bool is = [] {
    void* probe = std::malloc(1);
    const bool is_exact = malloc_usable_size(probe) == 1;
    std::free(probe);
    return is_exact;
  }();
  return is;
}

char* map_shelter(std::size_t bytes) {
  void* pages = map_between_guards(bytes);
  if (pages == nullptr) throw std::bad_alloc();
  madvise(pages, bytes, MADV_NOHUGEPAGE);  // Much of it is room to grow, and is never touched.
  return static_cast<char*>(pages);
}

}  // namespace

void* map_between_guards(std::size_t bytes) {
  void* all = mmap(nullptr, with_guards(bytes), PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (all == MAP_FAILED) return nullptr;
  char* pages = static_cast<char*>(all) + page_size();
  if (mprotect(pages, bytes, PROT_READ | PROT_WRITE) == 0) return pages;
  munmap(all, with_guards(bytes));
  return nullptr;
}

void unmap_between_guards(void* pages, std::size_t bytes) {
  munmap(static_cast<char*>(pages) - page_size(), with_guards(bytes));
}

void* take_shelter(std::size_t bytes) {
  if (is_heap_checked()) return operator new (bytes, std::align_val_t{kSmallestBlock});
  if (bytes > kLargestBlock) return map_shelter(bytes);
  const std::size_t size_class = size_class_of(bytes);
  const std::size_t size = kSmallestBlock << size_class;
  const std::lock_guard lock(g_shelter_lock);
  if (FreeBlock*& first = g_free_blocks[size_class]; first != nullptr)
    return std::exchange(first, first->next);
  if (g_left_in_chunk < size) {
    g_chunk = map_shelter(kChunk);
    g_left_in_chunk = kChunk;
  }
  g_left_in_chunk -= size;
  return std::exchange(g_chunk, g_chunk + size);
}

void leave_shelter(void* block, std::size_t bytes) noexcept {
  if (is_heap_checked()) return operator delete (block, std::align_val_t{kSmallestBlock});
  if (bytes > kLargestBlock) return unmap_between_guards(block, bytes);
  const std::lock_guard lock(g_shelter_lock);
  FreeBlock*& first = g_free_blocks[size_class_of(bytes)];
  first = new (block) FreeBlock{first};
}

}  // namespace kp
