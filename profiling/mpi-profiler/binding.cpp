#include "binding.hpp"

#include <cerrno>
#include <cstring>

#include "local_scope.hpp"
#include "runtime/base/vendor_library.hpp"

namespace kp::mpi {
namespace {

/// Every MPI has this, and serial stubs have no profiling interface.
constexpr const char* kMarkOfMpi = "PMPI_Initialized";

// These two change only in a library's start-up code, and so under the loader's lock.
std::size_t g_objects_at_start = 0;
std::uint64_t g_loads_seen = 0;

bool is_still_loaded(const void* address, const char* symbol) {
  return address != nullptr && LoadedObject::at(address).definition(symbol) == address;
}

/// Makes `library` the one that is observed, unless another is.
bool adopt(void* library) {
  void* earlier = kp_mpi_preload_v2.library;
  if (earlier == library) return true;
  if (is_still_loaded(earlier, kMarkOfMpi)) {
    kp_mpi_preload_v2.has_second_library = true;
    return false;
  }
  if (earlier != nullptr) {
    for (std::atomic<void*>& destination : g_destinations) destination = nullptr;
  }
  kp_mpi_preload_v2.library = library;
  return true;
}

/// The loader would not unload a library while another is bound to it.
void keep_loaded(const void* definition, LocalScope& scope) {
  const LoadedObject owner = LoadedObject::at(definition);
  std::size_t index = 0;
  bool was_opened = false;
  for_each_loaded_object([&](const dl_phdr_info& info) {
    if (index++ >= g_objects_at_start && info.dlpi_name == owner.path()) was_opened = true;
  });
  if (was_opened && !scope.holds(definition)) dlopen(owner.path(), RTLD_LAZY | RTLD_NOLOAD);
}

class Binder {
 public:
  explicit Binder(const LoadedObject& object) : object_(object), scope_(object) {}

  void bind(const Slot& slot) {
    const bool is_shifted = slot.symbol[0] == 'P';
    const char* unshifted = slot.symbol + (is_shifted ? 1 : 0);
    const Call* call = std::strncmp(unshifted, "MPI_", 4) == 0 ? call_named(unshifted) : nullptr;
    if (call == nullptr || !leads_to_us(slot)) return;

    void* global = find_symbol(RTLD_NEXT, slot.symbol);
    void* definition = global != nullptr ? global : scope_.find(slot.symbol);
    if (definition == nullptr) {
      if (slot.is_weak && !slot.is_for_calls) object_.fill(slot, nullptr);
      return;
    }
    if (global != nullptr && is_opened_) keep_loaded(global, scope_);
    const Name name{static_cast<Number>(call - kTable.data()), is_shifted};
    if (!passes_through(name, slot.symbol, definition, global != nullptr))
      object_.fill(slot, definition);
  }

 private:
  bool leads_to_us(const Slot& slot) const {
    void* bound = nullptr;
    std::memcpy(&bound, slot.place, sizeof(bound));
    if (own_.holds(bound)) return true;
    const bool is_unbound =
        slot.is_for_calls && object_.holds(bound) && bound != object_.definition(slot.symbol);
    return is_unbound && own_.holds(find_symbol(RTLD_DEFAULT, slot.symbol));
  }

  /// Whether the wrapper has that destination, or can be given it.
  bool passes_through(Name name, const char* symbol, void* definition, bool is_global) {
    void* library = find_symbol(RTLD_NEXT, kMarkOfMpi);
    if (library == nullptr && !is_global) library = scope_.find(kMarkOfMpi);
    if (library == nullptr || !(is_global || LoadedObject::at(library).holds(definition)))
      return false;
    // A tool that was built with MPI brings its own, which need not be the program's.
    const bool is_the_program = !object_.holds(library) && !is_a_tool();
    if (library != kp_mpi_preload_v2.library && !(is_the_program && adopt(library))) return false;
    std::atomic<void*>& destination = g_destinations[name.index()];
    if (destination != definition && is_still_loaded(destination, symbol)) return false;
    destination = definition;
    return true;
  }

  bool is_a_tool() const {
    return is_opened_ && object_.definition("kokkosp_init_library") != nullptr;
  }

  const LoadedObject& object_;
  const LoadedObject own_ = LoadedObject::at(&g_loads_seen);
  const bool is_opened_ = LoadedObject::count() > g_objects_at_start;
  LocalScope scope_;
};

void bind_slots(const LoadedObject& object) {
  if (object.holds(&g_loads_seen)) return;
  Binder binder(object);
  object.for_each_slot([&](const Slot& slot) { binder.bind(slot); });
}

/// Those without start-up code are bound along with the next that has some.
void bind_silent_objects() {
  std::size_t count = 0;
  std::uint64_t loads = 0;
  for_each_loaded_object([&](const dl_phdr_info& info) {
    ++count;
    loads = info.dlpi_adds;
  });
  if (g_objects_at_start == 0) g_objects_at_start = count;
  const std::uint64_t news = loads - g_loads_seen;
  g_loads_seen = loads;
  for (std::size_t wanted = news < count ? count - news : 0; wanted < count; ++wanted) {
    LoadedObject object;
    std::size_t index = 0;
    for_each_loaded_object([&](const dl_phdr_info& info) {
      if (index++ == wanted) object = LoadedObject(info);
    });
    if (!object.has_start_up_code()) bind_slots(object);
  }
}

}  // namespace

void* bind_late(Name name, const char* symbol, const void* caller) {
  const LoadedObject object = LoadedObject::at(caller);
  LocalScope scope(object);
  if (void* global = find_symbol(RTLD_NEXT, symbol)) {
    void* library = find_symbol(RTLD_NEXT, kMarkOfMpi);
    if (library != nullptr && adopt(library)) {
      keep_loaded(global, scope);
      g_destinations[name.index()] = global;
    }
    return global;
  }
  void* found = scope.find(symbol);
  // A tail call hides its caller.
  for_each_loaded_object([&](const dl_phdr_info& info) {
    if (found != nullptr) return;
    if (const LoadedObject other(info); !other.holds(&g_loads_seen))
      found = other.definition(symbol);
  });
  return found;
}

// The C library's start-up code, which is linked into each program and library, calls this hook of
// gprof's if anything defines it: after the object's relocation, and before its constructors. To
// wrap `dlopen` instead would change where that looks for files.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  const int saved = errno;
  bind_silent_objects();
  bind_slots(LoadedObject::at(__builtin_return_address(0)));
  errno = saved;
}

}  // namespace kp::mpi
