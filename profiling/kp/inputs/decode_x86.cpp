// By Zydis, since Capstone lacks much of AVX-512.
#include "inputs/machine_code.hpp"

#if KP_HAS_ZYDIS
#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "runtime/base/text.hpp"
#include "runtime/base/vendor_library.hpp"

namespace kp {
namespace {

struct Zydis {
  VendorLibrary library{{KP_ZYDIS_PATH, KP_ZYDIS_NAME}};
  KP_BIND(library, start, ZydisDecoderInit);
  KP_BIND(library, decode, ZydisDecoderDecodeFull);
  KP_BIND(library, name_of, ZydisMnemonicGetString);
  KP_BIND(library, whole_of, ZydisRegisterGetLargestEnclosing);
};

const Zydis& zydis() {
  static const Zydis library;
  return library;
}

int number_of(ZydisRegister part) {
  constexpr std::array<int, 16> kInDwarf{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto index = static_cast<std::size_t>(zydis().whole_of(ZYDIS_MACHINE_MODE_LONG_64, part) -
                                              ZYDIS_REGISTER_RAX);
  return index < kInDwarf.size() ? kInDwarf[index] : kNoRegister;
}

RegisterSet float_in(const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) return 0;
  const int number =
      zydis().whole_of(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) - ZYDIS_REGISTER_ZMM0;
  return number < 32 ? set_of(number) : 0;
}

void add_operation(Decoded& it, const ZydisDecodedInstruction& raw, int widest_operand) {
  std::string_view name = zydis().name_of(raw.mnemonic);
  if (starts_with(name, "v")) name.remove_prefix(1);
  const bool is_scalar = ends_with(name, "sd") || ends_with(name, "ss");
  const bool is_vector = ends_with(name, "pd") || ends_with(name, "ps");
  const auto is_one_of = [&](std::initializer_list<std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(),
                       [&](std::string_view start) { return starts_with(name, start); });
  };
  if ((raw.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || (name == "xchg" && it.memory) ||
      name == "mfence") {
    it.operation = Operation::locked;
  } else if (is_one_of({"div", "idiv"})) {
    it.operation = Operation::division;
  } else if (is_one_of({"sqrt"})) {
    it.operation = Operation::square_root;
  } else if ((is_scalar || is_vector) &&
             is_one_of({"add", "sub", "mul", "fm", "fnm", "min", "max", "hadd", "rcp", "rsqrt",
                        "round", "rndscale", "cvt", "comi", "ucomi"})) {
    it.operation = Operation::arithmetic;
  }
  // These keep at most the upper lanes of their result, or clear it.
  if (is_one_of({"cvt", "mov", "xor", "pxor"})) it.float_reads &= ~it.float_writes;
  if (is_one_of({"add", "sub", "min", "max"})) it.addends = it.float_reads;
  if (contains(name, "231")) it.addends = it.float_writes;
  if (it.operation != Operation::other && (is_scalar || is_vector))
    it.bits = is_vector ? widest_operand : ends_with(name, "d") ? 64 : 32;
}

void add_flow(Decoded& it, const ZydisDecodedInstruction& raw, const ZydisDecodedOperand& first) {
  using Flow = Decoded::Flow;
  const ZydisInstructionCategory category = raw.meta.category;
  it.flow = category == ZYDIS_CATEGORY_COND_BR                                     ? Flow::branch
            : category == ZYDIS_CATEGORY_UNCOND_BR                                 ? Flow::jump
            : category == ZYDIS_CATEGORY_CALL                                      ? Flow::call
            : category == ZYDIS_CATEGORY_RET || raw.mnemonic == ZYDIS_MNEMONIC_UD2 ? Flow::leave
                                                                                   : Flow::next;
  if (it.flow == Flow::next || it.flow == Flow::leave) return;
  if (first.type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
    it.target = it.address + it.size + first.imm.value.u;
  if (first.type == ZYDIS_OPERAND_TYPE_MEMORY && first.mem.base == ZYDIS_REGISTER_RIP)
    it.target = it.address + it.size + first.mem.disp.value;
  if (it.flow == Flow::call) it.writes = set_of(0);
}

Decoded translated(std::uint64_t address, const ZydisDecodedInstruction& raw,
                   const ZydisDecodedOperand* operands) {
  Decoded it{address, raw.length};
  if (raw.mnemonic == ZYDIS_MNEMONIC_NOP) return it;
  int widest = 0;
  std::int64_t constant = 0;
  for (const ZydisDecodedOperand* operand = operands; operand != operands + raw.operand_count;
       ++operand) {
    const bool is_written = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    widest = std::max<int>(widest, operand->size);
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const RegisterSet its = set_of(number_of(operand->reg.value));
      if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) {
        it.reads |= its;
        it.float_reads |= float_in(*operand);
      }
      if (is_written) {
        it.writes |= its;
        it.float_writes |= float_in(*operand);
      }
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      constant = operand->imm.value.s;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
      const auto& memory = operand->mem;
      it.memory = {number_of(memory.base),
                   number_of(memory.index),
                   std::max<std::uint64_t>(memory.scale, 1),
                   memory.disp.value,
                   memory.type == ZYDIS_MEMOP_TYPE_VSIB,
                   is_written};
    }
  }
  const ZydisMnemonic name = raw.mnemonic;
  if (name == ZYDIS_MNEMONIC_LEA) {
    it.reads |= it.memory->registers();
    constant = it.memory->displacement;
    it.memory.reset();
  }
  const bool is_on_itself = it.reads == it.writes && !it.memory;
  const bool has_one_input = is_on_itself && operands[1].type != ZYDIS_OPERAND_TYPE_REGISTER;
  if (name == ZYDIS_MNEMONIC_XOR && is_on_itself && !has_one_input) it.reads = 0;
  if (name == ZYDIS_MNEMONIC_INC || name == ZYDIS_MNEMONIC_DEC) {
    it.steps = it.writes;
  } else if (name == ZYDIS_MNEMONIC_ADD || name == ZYDIS_MNEMONIC_SUB ||
             name == ZYDIS_MNEMONIC_LEA) {
    const bool is_small = constant >= -kLargestSmallStep && constant <= kLargestSmallStep;
    if (has_one_input && is_small) it.steps = it.writes;
    if (it.steps == 0) it.growth = Decoded::Growth::by_a_sum;
  } else if (name == ZYDIS_MNEMONIC_IMUL || (name == ZYDIS_MNEMONIC_SHL && constant > 6)) {
    it.growth = Decoded::Growth::by_a_product;
  } else if (name == ZYDIS_MNEMONIC_SHR || name == ZYDIS_MNEMONIC_SAR ||
             name == ZYDIS_MNEMONIC_SHRX || name == ZYDIS_MNEMONIC_SARX) {
    it.growth = Decoded::Growth::by_a_quotient;
  }
  add_operation(it, raw, widest);
  add_flow(it, raw, operands[0]);
  return it;
}

std::vector<Decoded> decode_x86(std::string_view code, std::uint64_t address) {
  ZydisDecoder decoder;
  zydis().start(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<Decoded> all;
  ZydisDecodedInstruction raw;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  for (std::size_t at = 0; at < code.size(); at += raw.length) {
    if (!ZYAN_SUCCESS(zydis().decode(&decoder, &code[at], code.size() - at, &raw, operands.data())))
      break;
    all.push_back(translated(address + at, raw, operands.data()));
  }
  return all;
}

}  // namespace

const Architecture& x86_64_architecture() {
  const std::string& problem = zydis().library.problem();
  static const Architecture it{
      problem.empty() ? decode_x86 : nullptr, problem, 7, 6, 5, 0b11'0011'0110, true};
  return it;
}

}  // namespace kp
#else
const kp::Architecture& kp::x86_64_architecture() {
  static const Architecture it{nullptr, "kp was built without Zydis"};
  return it;
}
#endif
