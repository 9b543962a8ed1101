#include <utility>

#include "runtime/head/entry.hpp"
#include "single/kp_select.hpp"

namespace kp {
namespace {

// A program may fetch several sets before it uses one, and a function pointer carries no state.
// So each set gets its own `init`; they are reused in turn.
constexpr std::size_t kSets = 64;

struct Selections {
  std::mutex mutex;
  std::array<Selection, kSets> slots;
  std::size_t count = 0;
};

Selections& selections() {
  static auto* const all = new Selections;
  return *all;
}

template <std::size_t Slot>
void init(int sequence, std::uint64_t version, std::uint32_t /*count*/, void* /*devices*/) {
  begin_session(sequence, version, selections().slots[Slot]);
}

// Kokkos 3.4 calls `init` only if it loaded a library, but it always sends metadata.
constexpr std::uint64_t kInterfaceWithoutInit = 20210225;

template <std::size_t Slot>
void init_then_declare(const char* key, const char* value) {
  init<Slot>(0, kInterfaceWithoutInit, 0, nullptr);
  own_callbacks().declare_metadata(key, value);
}

template <std::size_t... Slots>
void bind_to_slot(Callbacks& callbacks, std::size_t slot, std::uint64_t interface_version,
                  std::index_sequence<Slots...> /*all*/) {
  callbacks.init_library = std::array{init<Slots>...}[slot];
  if (interface_version <= kInterfaceWithoutInit) {
    callbacks.declare_metadata = std::array{init_then_declare<Slots>...}[slot];
  }
}

}  // namespace
}  // namespace kp

const char* kp_select_v1(const char* names, const char* options, std::uint64_t interface_version,
                         kp::Callbacks* callbacks) {
  *callbacks = {};
  const std::vector<std::string> tools = kp::split(names != nullptr ? names : "", ";,");
  if (tools.empty()) return nullptr;
  for (const std::string& tool : tools) {
    thread_local std::string unknown;
    if (kp_library_v1()->find(tool) == nullptr) return unknown.assign(tool).c_str();
  }
  kp::Selections& all = kp::selections();
  const std::lock_guard lock(all.mutex);
  const std::size_t slot = all.count++ % kp::kSets;
  all.slots.at(slot) = {names, options != nullptr ? options : ""};
  *callbacks = kp::own_callbacks();
  kp::bind_to_slot(*callbacks, slot, interface_version, std::make_index_sequence<kp::kSets>());
  return nullptr;
}
