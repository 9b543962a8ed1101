#include "runtime/head/allocations.hpp"

#include "runtime/head/table_watch.hpp"
#include "runtime/kokkos/names.hpp"

namespace kp {

// The clocks of two threads may disagree by nanoseconds, but a space's events have one order.
Nanoseconds Allocations::time_if_wanted(Thread& thread, MemorySpace& space) const {
  if (run_.chain.route(Kind::allocation).first_timed == Route::kNobody) return 0;
  return space.latest_time = std::max(space.latest_time, thread.clock.read());
}

void Allocations::tell(const MemoryEvent& event) const {
  run_.chain.tell(Kind::allocation, [&](Tool& tool) { tool.memory(event); });
}

[[gnu::always_inline]] inline bool Allocations::release(Thread& thread, MemorySpace& space,
                                                        const char* label, const void* pointer,
                                                        bool is_late) {
  const std::optional<Block> block = space.remove(pointer);
  if (!block) return false;
  tell({&thread, &space, label, pointer, block->bytes, time_if_wanted(thread, space), true,
        block->site.thread == &thread ? block->site.path : nullptr, is_late});
  return true;
}

[[gnu::always_inline]] inline Site Allocations::count_site(Thread& thread, const MemorySpace& space,
                                                           const char* label, std::uint64_t bytes,
                                                           bool is_new) {
  if (!run_.chain.wants_allocation_sites()) return {};
  Path& before = thread.paths.latest();
  Path& path = frames_.path(thread, Kind::allocation, space.index, label);
  if (is_new) {
    frames_.count(thread, before, path, __builtin_frame_address(0));
  } else {
    ++path.calls;
  }
  path.bytes += bytes;
  return {&thread, &path};
}

// Needs the family's lock, and lets go of it for a moment.
void Allocations::release_older(Thread& thread, MemorySpace& space, const char* label,
                                const void* pointer) {
  release(thread, space, "", pointer, true);
  space.family.lock.unlock();
  const bool is_explained = gap_explains(pointer);
  space.family.lock.lock();
  if (is_explained) return;
  space.has_reused_an_address = true;
  run_.warnings.warn("address reused",
                     "{} was allocated in {} at an address still in use; the older block now "
                     "counts as freed.",
                     in_quotes(label), printable(space.name));
}

void Allocations::allocate(Thread& thread, const SpaceHandle& handle, const char* label,
                           const void* pointer, std::uint64_t bytes) {
  if (pointer == nullptr) return;
  MemorySpace& space = run_.memory.space(handle);
  const Site site = count_site(thread, space, label, bytes, true);
  const std::lock_guard lock(space.family.lock);
  if (space.blocks.find(pointer) != nullptr) release_older(thread, space, label, pointer);
  Nanoseconds time = time_if_wanted(thread, space);
  space.add(pointer, bytes, site, time);
  tell({&thread, &space, label, pointer, bytes, time, false, site.path});
}

void Allocations::deallocate(Thread& thread, const SpaceHandle& handle, const char* label,
                             const void* pointer) {
  if (pointer == nullptr) return;
  MemorySpace& space = run_.memory.space(handle);
  {
    const std::lock_guard lock(space.family.lock);
    // Back ends allocate their first scratch before any tool is loaded.
    if (release(thread, space, label, pointer, false) || is_kokkos_scratch(label) ||
        label == kUnlabelledBlock)
      return;
    ++space.unknown_frees;
  }
  if (gap_explains(pointer)) return;
  run_.warnings.warn("unknown free",
                     "{} was freed in {}, but its allocation was never seen; ignoring it.",
                     in_quotes(label), printable(space.name));
}

void Allocations::adopt(Thread& thread, std::string_view space_name, const char* label,
                        const void* pointer, std::uint64_t bytes, bool is_new,
                        const std::function<bool()>& is_live) {
  MemorySpace& space = run_.memory.space(handle_for(space_name));
  const std::lock_guard lock(space.family.lock);
  if (space.blocks.find(pointer) != nullptr || !is_live()) return;
  const Site site = count_site(thread, space, label, bytes, is_new);
  Nanoseconds time = time_if_wanted(thread, space);
  space.add(pointer, bytes, site, time);
  tell({&thread, &space, label, pointer, bytes, time, false, site.path, true});
}

void Allocations::drop(Thread& thread, std::string_view space_name, const char* label,
                       const Block& block) {
  MemorySpace& space = run_.memory.space(handle_for(space_name));
  const std::lock_guard lock(space.family.lock);
  const Block* present = space.blocks.find(block.pointer);
  if (present != nullptr && present->serial == block.serial)
    release(thread, space, label, block.pointer, true);
}

}  // namespace kp
