#include "fatal_errors.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "loaded_object.hpp"
#include "preload.hpp"

namespace kp::mpi {
namespace {

/// A function that MPI calls on its way out, and the argument with the exit code.
struct WayOut {
  std::string_view symbol;
  int code;
};
constexpr std::array<WayOut, 5> kWaysOut{
    {{"ompi_mpi_abort", 1}, {"PMIx_Abort", 0}, {"PMI_Abort", 0}, {"PMI2_Abort", -1}, {"exit", 0}}};

Head* g_head = nullptr;
std::atomic<bool> g_has_aborted{false};
std::array<void*, kWaysOut.size()> g_ways_out{};
ssize_t (*g_write)(int, const void*, std::size_t) = nullptr;

template <std::size_t Index>
Word leave(Word a, Word b, Word c, Word d) {
  constexpr int kCode = kWaysOut[Index].code;
  note_first_abort(*g_head, Cause::mpi_error, kCode < 0 ? 1 : as_int(kCode == 0 ? a : b));
  return reinterpret_cast<Word (*)(Word, Word, Word, Word)>(g_ways_out[Index])(a, b, c, d);
}

// MPICH's own client of the launcher exports nothing, but sends it a line of text.
ssize_t write_or_leave(int descriptor, const void* bytes, std::size_t size) {
  const int saved = errno;
  struct stat file {};
  if (fstat(descriptor, &file) == 0 && S_ISSOCK(file.st_mode)) {
    constexpr std::string_view kCode = "exitcode=";
    const std::string_view line(static_cast<const char*>(bytes), std::min<std::size_t>(size, 64));
    if (contains(line.substr(0, 16), "cmd=abort")) {
      int code = 1;
      if (const std::size_t at = line.find(kCode); at != std::string_view::npos)
        std::from_chars(line.data() + at + kCode.size(), line.data() + line.size(), code);
      note_first_abort(*g_head, Cause::mpi_error, code);
    }
  }
  errno = saved;
  return g_write(descriptor, bytes, size);
}

}  // namespace

void note_first_abort(Head& head, Cause cause, int code) {
  if (!g_has_aborted.exchange(true)) head.note_abort(cause, code);
}

// Only the library's own references are changed, so the program's calls of these cost nothing more.
void watch_for_fatal_errors(const void* function, void* scope, Head& head) {
  constexpr std::array kStandIns{leave<0>, leave<1>, leave<2>, leave<3>, leave<4>};
  static_assert(kStandIns.size() == kWaysOut.size());
  g_head = &head;
  const LoadedObject library = LoadedObject::at(function);
  library.for_each_slot([&](const Slot& slot) {
    const auto target = [&] {
      if (!slot.is_for_calls || !library.holds(*slot.place)) return *slot.place;
      void* global = dlsym(RTLD_DEFAULT, slot.symbol);  // The slot may not be filled yet.
      return global != nullptr ? global : dlsym(scope, slot.symbol);
    };
    if (slot.symbol == std::string_view("write") && g_write == nullptr) {
      g_write = reinterpret_cast<decltype(g_write)>(target());
      if (g_write != nullptr) library.fill(slot, reinterpret_cast<void*>(write_or_leave));
    }
    for (std::size_t i = 0; i < kWaysOut.size(); ++i) {
      if (slot.symbol != kWaysOut[i].symbol || g_ways_out[i] != nullptr) continue;
      g_ways_out[i] = target();
      if (g_ways_out[i] != nullptr) library.fill(slot, reinterpret_cast<void*>(kStandIns[i]));
    }
  });
  dlerror();
}

}  // namespace kp::mpi
