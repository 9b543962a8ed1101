// Reads and writes x86-64 instructions with Zydis, which is opened at run time so that a node
// without it still gets the other checks.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <cstring>
#include <initializer_list>

#include "process_copy.hpp"
#include "runtime/base/vendor_library.hpp"

namespace kp::check {

struct Instruction {
  std::uintptr_t next() const { return address + code.length; }
  const ZydisDecodedOperand* begin() const { return operands.data(); }
  const ZydisDecodedOperand* end() const { return operands.data() + code.operand_count; }

  std::uintptr_t address;
  ZydisDecodedInstruction code;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

class Zydis {
  VendorLibrary library_{{KP_ZYDIS_PATH, KP_ZYDIS_NAME}};

 public:
  /// Empty if it can be used.
  const std::string& problem() const { return library_.problem(); }

  KP_BIND(library_, start_decoder, ZydisDecoderInit);
  KP_BIND(library_, decode, ZydisDecoderDecodeFull);
  KP_BIND(library_, request_for, ZydisEncoderDecodedInstructionToEncoderRequest);
  KP_BIND(library_, encode, ZydisEncoderEncodeInstructionAbsolute);
  KP_BIND(library_, widest, ZydisRegisterGetLargestEnclosing);
  KP_BIND(library_, width, ZydisRegisterGetWidth);
};

using Operand = ZydisEncoderOperand;

inline Operand reg(ZydisRegister name) {
  Operand it{};
  it.type = ZYDIS_OPERAND_TYPE_REGISTER;
  it.reg.value = name;
  return it;
}
inline Operand number(std::int64_t value) {
  Operand it{};
  it.type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
  it.imm.s = value;
  return it;
}
inline Operand memory_at(ZydisRegister base, std::int64_t offset, unsigned bytes = 8,
                         ZydisRegister index = ZYDIS_REGISTER_NONE, unsigned scale = 0) {
  Operand it{};
  it.type = ZYDIS_OPERAND_TYPE_MEMORY;
  it.mem = {base, index, static_cast<ZyanU8>(scale), offset, static_cast<ZyanU16>(bytes)};
  return it;
}
/// For a place within 2 GiB of the code.
inline Operand nearby(const void* place, unsigned bytes = 8) {
  return memory_at(ZYDIS_REGISTER_RIP, reinterpret_cast<std::int64_t>(place), bytes);
}

/// Works in a copy of the process, and ends it on what it cannot write.
class Assembler {
 public:
  static constexpr std::uint8_t kJumpIfRcxIsZero = 0xe3;

  Assembler(const Zydis& zydis, std::uint8_t* start, std::uint64_t bytes)
      : zydis_(zydis), here_(start), end_(start + bytes) {}

  std::uint8_t* here() const { return here_; }

  void copy(const void* from, std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(end_ - here_)) end_copy(Ending::too_long);
    std::memcpy(here_, from, bytes);
    here_ += bytes;
  }

  void write(ZydisEncoderRequest request) {
    std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> code{};
    ZyanUSize bytes = code.size();
    if (ZYAN_FAILED(zydis_.encode(&request, code.data(), &bytes, reinterpret_cast<ZyanU64>(here_))))
      end_copy(Ending::unknown_code);
    copy(code.data(), bytes);
  }
  void write(ZydisMnemonic mnemonic, std::initializer_list<Operand> operands = {}) {
    ZydisEncoderRequest request{};
    request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
    request.mnemonic = mnemonic;
    for (const Operand& operand : operands) request.operands[request.operand_count++] = operand;
    write(request);
  }
  void move(const Operand& to, const Operand& from) { write(ZYDIS_MNEMONIC_MOV, {to, from}); }
  /// Unlike `add`, it leaves the flags alone.
  void load_address(ZydisRegister to, const Operand& place) {
    write(ZYDIS_MNEMONIC_LEA, {reg(to), place});
  }

  /// Returns the jump's end, for `aim`.
  std::uint8_t* jump(const std::uint8_t* to) {
    constexpr std::array<std::uint8_t, 5> kNearJump{0xe9};
    copy(kNearJump.data(), kNearJump.size());
    aim(here_, to);
    return here_;
  }
  static void aim(std::uint8_t* jump_end, const std::uint8_t* to) {
    const auto distance = static_cast<std::int32_t>(to - jump_end);
    std::memcpy(jump_end - sizeof(distance), &distance, sizeof(distance));
  }

  /// A branch over at most 127 bytes, up to the call of `land`.
  std::uint8_t* hop(std::uint8_t opcode) {
    const std::array<std::uint8_t, 2> code{opcode};
    copy(code.data(), code.size());
    return here_;
  }
  void land(std::uint8_t* hop_end) { hop_end[-1] = static_cast<std::uint8_t>(here_ - hop_end); }

 private:
  const Zydis& zydis_;
  std::uint8_t* here_;
  std::uint8_t* end_;
};

}  // namespace kp::check
