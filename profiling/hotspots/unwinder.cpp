#include "unwinder.hpp"

#include <unistd.h>

#include <cstring>
#include <utility>

namespace kp {

void Unwinder::walk(const Sample& sample, const Visit& visit) {
  const std::uintptr_t address = sample.registers.program_counter;
  const LoadedCode::Mapping* mapping = address != 0 ? loaded_.find(address) : nullptr;
  if (mapping == nullptr || !visit(*mapping, address)) return;
#if KP_HAS_ELFUTILS
  if (!sample.stack.empty() && dw_.problem().empty()) visit_callers(*mapping, sample, visit);
#endif
}

#if KP_HAS_ELFUTILS
namespace {

struct DwarfRegister {
  int number;
  std::uint64_t Registers::*value;
};
#if defined(__aarch64__)
constexpr std::array<DwarfRegister, 3> kDwarfRegisters{
    {{29, &Registers::frame_pointer}, {30, &Registers::link}, {31, &Registers::stack_pointer}}};
#elif defined(__x86_64__)
constexpr std::array<DwarfRegister, 2> kDwarfRegisters{
    {{6, &Registers::frame_pointer}, {7, &Registers::stack_pointer}}};
#else
constexpr std::array<DwarfRegister, 0> kDwarfRegisters{};
#endif

}  // namespace

void Unwinder::visit_callers(const LoadedCode::Mapping& innermost, const Sample& sample,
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
  is_attached_ =
      is_attached_ || dw_.dwfl_attach_state(session_->get(), nullptr, getpid(), &kCallbacks, this);
  walk_ = {&sample, &visit, 0};
  if (is_attached_) dw_.dwfl_getthread_frames(session_->get(), 1, on_frame, this);
}

bool Unwinder::introduce(const LoadedCode::Mapping& mapping) {
  const auto known = modules_.upper_bound(mapping.start);
  if (known != modules_.end() && known->second.start < mapping.end) {
    is_stale_ = known->second.start != mapping.start || known->second.digest != mapping.digest;
    return !is_stale_;
  }
  modules_[mapping.end] = {mapping.start, mapping.digest};
  dw_.add(*session_, mapping.binary, mapping.bias);
  return true;
}

bool Unwinder::read_stack(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* unwinder) {
  const Sample& sample = *static_cast<Unwinder*>(unwinder)->walk_.sample;
  const std::uint64_t offset = address - sample.registers.stack_pointer;
  if (offset >= sample.stack.size() || sample.stack.size() - offset < sizeof(*word)) return false;
  std::memcpy(word, &sample.stack[offset], sizeof(*word));
  return true;
}

bool Unwinder::set_registers(Dwfl_Thread* thread, void* unwinder) {
  const Unwinder& self = *static_cast<Unwinder*>(unwinder);
  const Registers& registers = self.walk_.sample->registers;
  for (const DwarfRegister& it : kDwarfRegisters) {
    const Dwarf_Word value = registers.*it.value;
    if (value != 0) self.dw_.dwfl_thread_state_registers(thread, it.number, 1, &value);
  }
  self.dw_.dwfl_thread_state_register_pc(thread, registers.program_counter);
  return true;
}

int Unwinder::on_frame(Dwfl_Frame* frame, void* unwinder) {
  Unwinder& self = *static_cast<Unwinder*>(unwinder);
  if (self.walk_.frames++ == 0) return DWARF_CB_OK;
  Dwarf_Addr after_call = 0;
  self.dw_.dwfl_frame_pc(frame, &after_call, nullptr);
  const LoadedCode::Mapping* mapping = self.loaded_.find_known(after_call - 1);
  return mapping != nullptr && (*self.walk_.visit)(*mapping, after_call - 1) &&
                 self.introduce(*mapping)
             ? DWARF_CB_OK
             : DWARF_CB_ABORT;
}
#endif

}  // namespace kp
