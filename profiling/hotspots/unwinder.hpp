// Finds a sample's callers in the copy of its stack, so the sampled thread does none of that work.
#pragma once

#include <map>
#include <optional>

#include "sample.hpp"
#include "support/source/loaded_code.hpp"
#if KP_HAS_ELFUTILS
#include "support/source/elfutils.hpp"
#endif

namespace kp {

class Unwinder {
 public:
  /// Gets each frame's address, the innermost first, and returns whether to go on.
  using Visit = std::function<bool(const LoadedCode::Mapping&, std::uintptr_t)>;

  /// Libraries may have come or gone since the last call.
  void doubt() { loaded_.doubt(); }
  /// Without elfutils, it visits only the innermost frame.
  void walk(const Sample& sample, const Visit& visit);

 private:
  LoadedCode loaded_;

#if KP_HAS_ELFUTILS
  void visit_callers(const LoadedCode::Mapping& innermost, const Sample& sample,
                     const Visit& visit);
  /// False if it lies where another one was; the session must then start again.
  bool introduce(const LoadedCode::Mapping& mapping);

  static bool read_stack(Dwfl* session, Dwarf_Addr address, Dwarf_Word* word, void* unwinder);
  static bool set_registers(Dwfl_Thread* thread, void* unwinder);
  static int on_frame(Dwfl_Frame* frame, void* unwinder);

  struct Module {
    std::uintptr_t start;
    std::size_t digest;
  };
  struct Walk {
    const Sample* sample;
    const Visit* visit;
    std::size_t frames;
  };

  Elfutils dw_;
  std::optional<Elfutils::Session> session_;
  bool is_attached_ = false;
  bool is_stale_ = true;
  std::map<std::uintptr_t, Module> modules_;  // By their ends.
  Walk walk_{};
#endif
};

}  // namespace kp
