#include "local_scope.hpp"

#include <sys/mman.h>

#include "preload.hpp"

namespace kp::mpi {

LocalScope::~LocalScope() {
  if (entries_ != nullptr) munmap(entries_, capacity_ * sizeof(Entry));
}

void LocalScope::enqueue(std::size_t index) {
  if (entries_[index].is_queued) return;
  entries_[index].is_queued = true;
  entries_[queue_size_++].queue = index;
}

void LocalScope::clear_queue() {
  for (; queue_size_ > 0; --queue_size_)
    entries_[entries_[queue_size_ - 1].queue].is_queued = false;
}

void LocalScope::prepare() {
  if (capacity_ > 0) return;
  capacity_ = LoadedObject::count();
  // Not `malloc`, which may be that of a library whose constructors have not run.
  void* memory = mmap(nullptr, capacity_ * sizeof(Entry), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;  // NOLINT(performance-no-int-to-ptr)
  entries_ = static_cast<Entry*>(memory);
  for_each_loaded_object([&](const dl_phdr_info& info) {
    if (count_ == capacity_) return;
    entries_[count_].object = LoadedObject(info);
    if (info.dlpi_name == member_.path()) enqueue(count_);
    ++count_;
  });
  if (queue_size_ == 0) return;

  // Of all that need the member, the one that was loaded first has brought it in.
  std::size_t root = entries_[0].queue;
  for (std::size_t place = 0; place < queue_size_; ++place) {
    if (entries_[place].queue < root) root = entries_[place].queue;
    for (std::size_t i = 0; i < entries_[place].queue; ++i) {
      entries_[i].object.for_each_needed([&](const char* name) {
        if (queued(place).answers_to(name) && first_named(name) == entries_[place].queue)
          enqueue(i);
      });
    }
  }

  clear_queue();
  enqueue(root);
  for (std::size_t place = 0; place < queue_size_; ++place) {
    queued(place).for_each_needed([&](const char* name) {
      if (const std::size_t index = first_named(name); index < count_) enqueue(index);
    });
  }
}

std::size_t LocalScope::first_named(const char* name) const {
  std::size_t index = 0;
  while (index < count_ && !entries_[index].object.answers_to(name)) ++index;
  return index;
}

void* LocalScope::find(const char* symbol) {
  prepare();
  for (std::size_t place = 0; place < queue_size_; ++place) {
    void* found = queued(place).definition(symbol);
    if (found != nullptr && queued(place).definition(kPreloadSymbol) == nullptr) return found;
  }
  return nullptr;
}

bool LocalScope::holds(const void* address) {
  prepare();
  for (std::size_t place = 0; place < queue_size_; ++place) {
    if (queued(place).holds(address)) return true;
  }
  return false;
}

}  // namespace kp::mpi
