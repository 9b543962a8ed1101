#include "sites.hpp"

#include <algorithm>

namespace kp::check {
namespace {

bool is_locked(const Instruction& instruction) {
  return (instruction.code.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
         instruction.code.mnemonic == ZYDIS_MNEMONIC_XCHG;
}

bool is_in_memory(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
         (operand.mem.type == ZYDIS_MEMOP_TYPE_MEM || operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB);
}

bool only_hints(const Instruction& instruction) {
  const ZydisInstructionCategory category = instruction.code.meta.category;
  return category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_NOP ||
         category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_PREFETCHWT1;
}

bool may_reach_view(const Instruction& instruction, const ZydisDecodedOperand& operand) {
  return is_in_memory(operand) && instruction.code.address_width == 64 &&
         operand.mem.base != ZYDIS_REGISTER_RSP && operand.mem.base != ZYDIS_REGISTER_RIP &&
         operand.mem.segment != ZYDIS_REGISTER_FS && operand.mem.segment != ZYDIS_REGISTER_GS;
}

Access access_by(const Instruction& instruction, const ZydisDecodedOperand& operand) {
  if (is_locked(instruction)) return Access::atomic;
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) return Access::read;
  const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_READ) != 0;
  // A masked store is said to read what it leaves alone.
  return reads && instruction.code.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? Access::update
                                                                                 : Access::write;
}

bool has_mask_register(const Instruction& instruction) {
  const ZydisRegister mask = instruction.code.avx.mask.reg;
  return mask >= ZYDIS_REGISTER_K1 && mask <= ZYDIS_REGISTER_K7;
}

/// Before AVX-512, the signs of a vector chose the lanes. Null if the instruction has none.
const ZydisDecodedOperand* mask_vector_of(const Instruction& instruction) {
  if (instruction.code.meta.category == ZYDIS_CATEGORY_AVX2GATHER) return &instruction.operands[2];
  for (const ZydisMnemonic masked : {ZYDIS_MNEMONIC_VMASKMOVPS, ZYDIS_MNEMONIC_VMASKMOVPD,
                                     ZYDIS_MNEMONIC_VPMASKMOVD, ZYDIS_MNEMONIC_VPMASKMOVQ}) {
    if (instruction.code.mnemonic == masked) return &instruction.operands[1];
  }
  return nullptr;
}

}  // namespace

// GCC's fence is a locked instruction on the stack.
bool is_fence(const Instruction& instruction) {
  const ZydisDecodedOperand& first = instruction.operands[0];
  return instruction.code.mnemonic == ZYDIS_MNEMONIC_MFENCE ||
         (is_locked(instruction) && is_in_memory(first) && first.mem.base == ZYDIS_REGISTER_RSP);
}

Operand SiteLogger::next_word(unsigned bytes) {
  return memory_at(cursor_, 8 * std::exchange(words_, words_ + (bytes + 7) / 8), bytes);
}

void SiteLogger::log(const Instruction& instruction) {
  if (only_hints(instruction)) return;
  if (is_fence(instruction))
    return block_.sites.push_back({instruction.address, Access::fence, Site::Shape::single, 0});
  // What is read comes first.
  for (int at = instruction.code.operand_count - 1; at >= 0; --at) {
    const ZydisDecodedOperand& operand = instruction.operands[at];
    if (!may_reach_view(instruction, operand)) continue;
    Site site{instruction.address, access_by(instruction, operand)};
    const unsigned earlier = words_;
    log_operand(instruction, operand, site);
    site.words = words_ - earlier;
    block_.sites.push_back(site);
  }
}

void SiteLogger::log_operand(const Instruction& instruction, const ZydisDecodedOperand& operand,
                             Site& site) {
  const auto& place = operand.mem;
  const bool is_indexed = place.type == ZYDIS_MEMOP_TYPE_VSIB;
  out_.load_address(
      spare_, is_indexed ? memory_at(place.base, place.disp.value)
                         : memory_at(place.base, place.disp.value, 8, place.index, place.scale));
  out_.move(next_word(), reg(spare_));
  site.bytes = operand.size / 8;
  if ((instruction.code.attributes & ZYDIS_ATTRIB_HAS_REP) != 0) {
    site.shape = Site::Shape::repeated;
    out_.move(next_word(), reg(ZYDIS_REGISTER_RCX));
  } else if (has_mask_register(instruction) || mask_vector_of(instruction) != nullptr) {
    log_lanes(instruction, operand, site);
    if (is_indexed) log_indices(instruction, operand, site);
  }
}

void SiteLogger::log_lanes(const Instruction& instruction, const ZydisDecodedOperand& operand,
                           Site& site) {
  const ZydisInstructionCategory category = instruction.code.meta.category;
  const bool is_packed = category == ZYDIS_CATEGORY_COMPRESS || category == ZYDIS_CATEGORY_EXPAND;
  site.shape = is_packed ? Site::Shape::packed : Site::Shape::masked;
  site.bytes = operand.element_size / 8;
  site.lanes = operand.element_count;
  if (const ZydisDecodedOperand* mask = mask_vector_of(instruction)) {
    const auto low_half =
        static_cast<ZydisRegister>(ZYDIS_REGISTER_EAX + (spare_ - ZYDIS_REGISTER_RAX));
    out_.write(site.bytes == 8 ? ZYDIS_MNEMONIC_VMOVMSKPD : ZYDIS_MNEMONIC_VMOVMSKPS,
               {reg(low_half), reg(mask->reg.value)});
    return out_.move(next_word(), reg(spare_));
  }
  // Only processors that have the narrow lanes have the wide masks.
  const bool is_wide = site.lanes > 16;
  out_.write(is_wide ? ZYDIS_MNEMONIC_KMOVQ : ZYDIS_MNEMONIC_KMOVW,
             {next_word(is_wide ? 8 : 2), reg(instruction.code.avx.mask.reg)});
}

void SiteLogger::log_indices(const Instruction& instruction, const ZydisDecodedOperand& operand,
                             Site& site) {
  const unsigned vector_bytes = zydis_.width(ZYDIS_MACHINE_MODE_LONG_64, operand.mem.index) / 8;
  site.shape = Site::Shape::indexed;
  site.scale = operand.mem.scale;
  site.index_bytes = (instruction.code.opcode & 1U) != 0 ? 8 : 4;
  site.lanes = instruction.code.avx.vector_length / 8 / std::max(site.index_bytes, site.bytes);
  if (has_mask_register(instruction)) {
    return out_.write(ZYDIS_MNEMONIC_VMOVDQU32,
                      {next_word(vector_bytes), reg(ZYDIS_REGISTER_K0), reg(operand.mem.index)});
  }
  out_.write(ZYDIS_MNEMONIC_VMOVDQU, {next_word(vector_bytes), reg(operand.mem.index)});
}

}  // namespace kp::check
