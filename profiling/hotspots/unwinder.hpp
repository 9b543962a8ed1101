// Finds a sample's callers in the copy of its stack, so the sampled thread does none of that work.
#pragma once

#include <unistd.h>

#include <array>
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include "runtime/state/stack_mark.hpp"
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
  void walk(const Sample& sample, const Visit& visit) {
    const std::uintptr_t address = sample.registers.program_counter;
    const LoadedCode::Mapping* mapping = address != 0 ? loaded_.find(address) : nullptr;
    if (mapping == nullptr || !visit(*mapping, address)) return;
#if KP_HAS_ELFUTILS
    if (!sample.stack.empty() && dw_.problem().empty()) visit_callers(*mapping, sample, visit);
#endif
  }

 private:
  LoadedCode loaded_;

#if KP_HAS_ELFUTILS
  void visit_callers(const LoadedCode::Mapping& innermost, const Sample& sample,
                     const Visit& visit) {
    static constexpr Dwfl_Thread_Callbacks kCallbacks{
        [](Dwfl*, void*, void**) -> pid_t { return 0; },
        [](Dwfl*, pid_t, void* unwinder, void** argument) {
          return (*argument = unwinder) != nullptr;
        },
        read_stack,
        set_registers,
        nullptr,
        nullptr};
    if (std::exchange(is_stale_, false)) {
      session_ = dw_.begin(false);
      modules_.clear();
      is_attached_ = false;
    }
    if (!introduce(innermost)) return;
    // It fails until a module has shown what processor this is.
    is_attached_ = is_attached_ ||
                   dw_.dwfl_attach_state(session_->get(), nullptr, getpid(), &kCallbacks, this);
    walk_ = {&sample, &visit, 0};
    if (is_attached_) dw_.dwfl_getthread_frames(session_->get(), 1, on_frame, this);
  }

  /// False if it lies where another one was; the session must then start again.
  bool introduce(const LoadedCode::Mapping& mapping) {
    const auto known = modules_.upper_bound(mapping.start);
    if (known != modules_.end() && known->second.start < mapping.end) {
      is_stale_ = known->second.start != mapping.start || known->second.digest != mapping.digest;
      return !is_stale_;
    }
    modules_[mapping.end] = {mapping.start, mapping.digest};
    dw_.add(*session_, mapping.binary, mapping.bias);
    return true;
  }

  static bool read_stack(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* unwinder) {
    const Sample& sample = *static_cast<Unwinder*>(unwinder)->walk_.sample;
    const std::uint64_t offset = address - sample.registers.stack_pointer();
    if (offset >= sample.stack.size() || sample.stack.size() - offset < sizeof(*word)) return false;
    std::memcpy(word, &sample.stack[offset], sizeof(*word));
    return true;
  }

  static bool set_registers(Dwfl_Thread* thread, void* unwinder) {
    const Unwinder& self = *static_cast<Unwinder*>(unwinder);
    const Registers& registers = self.walk_.sample->registers;
    for (std::size_t number = 0; number < registers.integers.size(); ++number) {
      const Dwarf_Word value = registers.integers[number];
      if (value != 0)
        self.dw_.dwfl_thread_state_registers(thread, static_cast<int>(number), 1, &value);
    }
    self.dw_.dwfl_thread_state_register_pc(thread, registers.program_counter);
    return true;
  }

  static int on_frame(Dwfl_Frame* frame, void* unwinder) {
    Unwinder& self = *static_cast<Unwinder*>(unwinder);
    if (self.walk_.frames++ == 0) return DWARF_CB_OK;
    Dwarf_Addr after_call = 0;
    self.dw_.dwfl_frame_pc(frame, &after_call, nullptr);
    after_call = without_signature(after_call);
    const LoadedCode::Mapping* mapping = self.loaded_.find_known(after_call - 1);
    return mapping != nullptr && (*self.walk_.visit)(*mapping, after_call - 1) &&
                   self.introduce(*mapping)
               ? DWARF_CB_OK
               : DWARF_CB_ABORT;
  }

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
