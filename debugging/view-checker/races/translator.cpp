#include "translator.hpp"

#include <algorithm>

#include "guards.hpp"
#include "sites.hpp"

namespace kp::check {

/// What translated code reads and writes. It lies just before that code.
struct Translator::State {
  Processor processor;
  std::uint64_t* cursor;
  std::uint64_t exit;
  std::uintptr_t target;  ///< Of a computed jump.
  std::uint64_t own_stack;
  std::uint64_t clock;  ///< Stands for the cycle counter, from which Kokkos picks tokens.
  std::array<std::uint64_t, 2> saved;
  /// By the low bits of a target: how far from `miss_` its translation is.
  std::array<std::int32_t, 1U << 16U> table;
};

namespace {

constexpr std::uint64_t kStateBytes = 1U << 20U;
constexpr std::uint64_t kCodeBytes = 255U << 20U;
/// The trace is full once the third byte of its end's address is 0, which takes no flag to test.
constexpr std::uint64_t kTraceAlignment = 1U << 24U;
/// For `xsave`: x87, SSE, AVX and AVX-512.
constexpr std::int64_t kVectorParts = 0xe7;

constexpr ZydisRegister kRax = ZYDIS_REGISTER_RAX;
constexpr ZydisRegister kRcx = ZYDIS_REGISTER_RCX;
constexpr ZydisRegister kRsp = ZYDIS_REGISTER_RSP;

ZydisRegister register_number(unsigned number) { return static_cast<ZydisRegister>(kRax + number); }

bool is_branch(const Instruction& instruction) {
  const ZydisInstructionCategory category = instruction.code.meta.category;
  return category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
         category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
         category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT ||
         instruction.code.mnemonic == ZYDIS_MNEMONIC_PAUSE;
}

bool is_beside_code(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RIP;
}

}  // namespace

Translator::Translator(const Zydis& zydis)
    : zydis_(zydis),
      state_(static_cast<State*>(map_in_copy(kStateBytes + kCodeBytes, true))),
      out_(zydis, reinterpret_cast<std::uint8_t*>(state_) + kStateBytes, kCodeBytes),
      trace_limit_(pointer_to<std::uint64_t>(
          rounded_up(reinterpret_cast<std::uintptr_t>(map_in_copy(3 * kTraceAlignment)),
                     kTraceAlignment) +
          kTraceAlignment)) {
  static_assert(sizeof(State) <= kStateBytes);
  zydis.start_decoder(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  write_switches();
}

void Translator::write_switches() {
  Processor& processor = state_->processor;
  std::array kept{ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_R12,
                  ZYDIS_REGISTER_R13, ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R15};
  const auto switch_vectors = [&](ZydisMnemonic mnemonic) {
    constexpr unsigned kSmallestArea = 576;
    out_.move(reg(kRcx), nearby(&processor.vectors));
    out_.move(reg(kRax), number(kVectorParts));
    out_.move(reg(ZYDIS_REGISTER_RDX), number(0));
    out_.write(mnemonic, {memory_at(kRcx, 0, kSmallestArea)});
  };

  enter_ = reinterpret_cast<void (*)()>(out_.here());
  for (const ZydisRegister name : kept) out_.write(ZYDIS_MNEMONIC_PUSH, {reg(name)});
  out_.move(nearby(&state_->own_stack), reg(kRsp));
  switch_vectors(ZYDIS_MNEMONIC_XRSTOR64);
  out_.write(ZYDIS_MNEMONIC_PUSH, {nearby(&processor.flags)});
  out_.write(ZYDIS_MNEMONIC_POPFQ);
  for (unsigned at = 0; at < processor.registers.size(); ++at)
    out_.move(reg(register_number(at)), nearby(&processor.registers[at]));
  out_.write(ZYDIS_MNEMONIC_JMP, {nearby(&processor.resumes_at)});

  leave_ = out_.here();
  for (unsigned at = 0; at < processor.registers.size(); ++at)
    out_.move(nearby(&processor.registers[at]), reg(register_number(at)));
  out_.move(reg(kRsp), nearby(&state_->own_stack));
  out_.write(ZYDIS_MNEMONIC_PUSHFQ);
  out_.write(ZYDIS_MNEMONIC_POP, {nearby(&processor.flags)});
  switch_vectors(ZYDIS_MNEMONIC_XSAVE64);
  if (__builtin_cpu_supports("avx")) out_.write(ZYDIS_MNEMONIC_VZEROUPPER);
  std::reverse(kept.begin(), kept.end());
  for (const ZydisRegister name : kept) out_.write(ZYDIS_MNEMONIC_POP, {reg(name)});
  out_.write(ZYDIS_MNEMONIC_RET);

  miss_ = out_.here();
  out_.move(reg(kRcx), nearby(&state_->saved[0]));
  out_.move(reg(kRax), nearby(&state_->saved[1]));
  out_.move(nearby(&state_->exit), number(0));
  out_.jump(leave_);

  look_up_ = out_.here();  // The target is in rcx, whose own value is saved.
  out_.move(nearby(&state_->saved[1]), reg(kRax));
  out_.move(nearby(&state_->target), reg(kRcx));
  out_.write(ZYDIS_MNEMONIC_MOVZX, {reg(kRax), reg(ZYDIS_REGISTER_CX)});
  out_.load_address(kRcx, nearby(state_->table.data()));
  out_.write(ZYDIS_MNEMONIC_MOVSXD, {reg(kRax), memory_at(kRcx, 0, 4, kRax, 4)});
  out_.load_address(kRcx, nearby(miss_));
  out_.load_address(kRax, memory_at(kRax, 0, 8, kRcx, 1));
  out_.write(ZYDIS_MNEMONIC_JMP, {reg(kRax)});
}

void Translator::begin_trace(std::uint64_t words) {
  state_->clock += words;
  trace_start_ = state_->cursor = trace_limit_ - words;
}

const std::uint64_t* Translator::trace_end() const { return state_->cursor; }

void Translator::probe(std::uintptr_t instruction) {
  probe_ = instruction;
  entries_.clear();
  state_->table.fill(0);
}

Stop Translator::run(Processor& processor) {
  for (;;) {
    if (processor.resumes_at == nullptr)
      processor.resumes_at = entries_of(processor.instruction).direct;
    state_->processor = processor;
    enter_();
    processor = state_->processor;
    const Exit exit = exits_[state_->exit];
    const bool is_computed = state_->exit == 0;
    processor.instruction = is_computed ? state_->target : exit.instruction;
    processor.resumes_at = exit.resumes_at;
    if (processor.instruction == 0) return Stop::ended;
    if (is_computed) {
      state_->table[processor.instruction % state_->table.size()] =
          static_cast<std::int32_t>(entries_of(processor.instruction).from_table - miss_);
    } else if (exit.jump != nullptr) {
      Assembler::aim(exit.jump, entries_of(processor.instruction).direct);
    } else {
      return exit.stop;
    }
  }
}

const Translator::Entries& Translator::entries_of(std::uintptr_t instruction) {
  const auto [known, is_new] = entries_.try_emplace(instruction);
  if (!is_new) return known->second;
  const unsigned used = decode(instruction);
  known->second = write_entries(instruction);
  write_body(used, instruction == probe_);
  return known->second;
}

unsigned Translator::decode(std::uintptr_t start) {
  constexpr std::size_t kLongestBlock = 64;
  constexpr int kMostUsed = 14;
  unsigned used = 1U << static_cast<unsigned>(kRsp - kRax);
  body_.clear();
  for (Instruction it{start, {}, {}}; body_.size() < kLongestBlock; it.address = it.next()) {
    if (it.address == probe_ && !body_.empty()) break;
    if (ZYAN_FAILED(zydis_.decode(&decoder_, pointer_to(it.address), ZYDIS_MAX_INSTRUCTION_LENGTH,
                                  &it.code, it.operands.data())))
      break;
    unsigned more = used;
    const auto use = [&](ZydisRegister name) {
      const unsigned number = zydis_.widest(ZYDIS_MACHINE_MODE_LONG_64, name) - kRax;
      if (number < 16) more |= 1U << number;
    };
    for (const ZydisDecodedOperand& operand : it) {
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) use(operand.reg.value);
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) use(operand.mem.base), use(operand.mem.index);
    }
    if (__builtin_popcount(more) > kMostUsed) break;
    used = more;
    body_.push_back(it);
    if (is_branch(it) || is_fence(it) || it.address == probe_) break;
  }
  if (body_.empty()) end_copy(Ending::unknown_code);
  return used;
}

Translator::Entries Translator::write_entries(std::uintptr_t start) {
  const Operand saved_rcx = nearby(&state_->saved[0]);
  const std::uint8_t* when_full = out_.here();
  out_.move(reg(kRcx), saved_rcx);
  write_exit({Stop::trace_is_full, start});

  const std::uint8_t* from_table = out_.here();  // Other targets have the same low bits.
  out_.move(reg(kRax), number(-static_cast<std::int64_t>(start)));
  out_.move(reg(kRcx), nearby(&state_->target));
  out_.load_address(kRcx, memory_at(kRcx, 0, 8, kRax, 1));
  std::uint8_t* is_meant = out_.hop(Assembler::kJumpIfRcxIsZero);
  out_.jump(miss_);
  out_.land(is_meant);
  out_.move(reg(kRax), nearby(&state_->saved[1]));
  out_.move(reg(kRcx), saved_rcx);

  const std::uint8_t* direct = out_.here();
  out_.move(saved_rcx, reg(kRcx));
  out_.write(ZYDIS_MNEMONIC_MOVZX,
             {reg(kRcx), nearby(reinterpret_cast<const char*>(&state_->cursor) + 2, 1)});
  std::uint8_t* is_full = out_.hop(Assembler::kJumpIfRcxIsZero);
  is_full[-1] = static_cast<std::uint8_t>(when_full - is_full);
  out_.move(reg(kRcx), saved_rcx);
  return {direct, from_table};
}

void Translator::write_body(unsigned used, bool is_probe) {
  const unsigned first_free = __builtin_ctz(~used);
  const ZydisRegister cursor = register_number(first_free);
  const ZydisRegister spare = register_number(__builtin_ctz(~(used | 1U << first_free)));
  out_.move(nearby(&state_->saved[0]), reg(cursor));
  out_.move(nearby(&state_->saved[1]), reg(spare));
  out_.move(reg(cursor), nearby(&state_->cursor));
  out_.move(memory_at(cursor, 0), number(static_cast<std::int64_t>(blocks_.size())));

  Block& block = blocks_.emplace_back();
  SiteLogger logger(zydis_, out_, cursor, spare, block);
  for (const Instruction& instruction : body_) {
    if (is_branch(instruction)) break;
    logger.log(instruction);
    if (!is_probe) write_copy(instruction, spare);
  }

  out_.load_address(cursor, memory_at(cursor, 8 * logger.words()));
  out_.move(nearby(&state_->cursor), reg(cursor));
  out_.move(reg(cursor), nearby(&state_->saved[0]));
  out_.move(reg(spare), nearby(&state_->saved[1]));
  const Instruction& last = body_.back();
  if (!is_probe) return write_end(last, block);
  write_exit({Stop::before_probe, last.address});
  exits_.back().resumes_at = out_.here();
  out_.copy(pointer_to(last.address), last.code.length);
  write_exit({Stop::after_probe, last.next()});
}

void Translator::write_copy(const Instruction& instruction, ZydisRegister spare) {
  if (instruction.code.mnemonic == ZYDIS_MNEMONIC_RDTSC) {
    out_.move(reg(ZYDIS_REGISTER_EAX), nearby(&state_->clock, 4));
    return out_.move(reg(ZYDIS_REGISTER_EDX), number(0));
  }
  const auto* near = std::find_if(instruction.begin(), instruction.end(), is_beside_code);
  if (near == instruction.end())
    return out_.copy(pointer_to(instruction.address), instruction.code.length);
  // What lies beside the original is out of the copy's reach.
  ZydisEncoderRequest request{};
  if (ZYAN_FAILED(zydis_.request_for(&instruction.code, instruction.begin(),
                                     instruction.code.operand_count_visible, &request)))
    end_copy(Ending::unknown_code);
  out_.move(reg(spare),
            number(static_cast<std::int64_t>(instruction.next()) + near->mem.disp.value));
  Operand& operand = request.operands[near - instruction.begin()];
  operand = memory_at(spare, 0, operand.mem.size);
  out_.write(request);
}

/// Saves rcx, and puts the target of a computed jump, call or return there.
void Translator::write_target(const Instruction& branch) {
  const ZydisDecodedOperand& target = branch.operands[0];
  out_.move(nearby(&state_->saved[0]), reg(kRcx));
  if (branch.code.meta.category == ZYDIS_CATEGORY_RET) {
    if (branch.code.operand_count_visible != 0) end_copy(Ending::unknown_code);
    out_.write(ZYDIS_MNEMONIC_POP, {reg(kRcx)});
  } else if (target.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    out_.move(reg(kRcx), reg(target.reg.value));
  } else if (is_beside_code(target)) {
    out_.move(reg(kRcx), number(static_cast<std::int64_t>(branch.next()) + target.mem.disp.value));
    out_.move(reg(kRcx), memory_at(kRcx, 0));
  } else if (target.type == ZYDIS_OPERAND_TYPE_MEMORY && target.mem.segment != ZYDIS_REGISTER_FS) {
    const auto& place = target.mem;
    out_.move(reg(kRcx), memory_at(place.base, place.disp.value, 8, place.index, place.scale));
  } else {
    end_copy(Ending::unknown_code);
  }
}

void Translator::write_end(const Instruction& last, Block& block) {
  if (is_fence(last)) return write_exit({Stop::fenced, last.next()});
  if (!is_branch(last)) return write_link(last.next());
  if (last.code.mnemonic == ZYDIS_MNEMONIC_PAUSE) return write_exit({Stop::spins, last.next()});
  if (last.code.mnemonic == ZYDIS_MNEMONIC_SYSCALL)
    return write_exit({Stop::system_call, last.next()});
  const ZydisInstructionCategory category = last.code.meta.category;
  const ZydisDecodedOperand& first = last.operands[0];
  const bool is_direct = first.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first.imm.is_relative != 0;
  const std::uintptr_t target = is_direct ? last.next() + first.imm.value.s : 0;
  if (category == ZYDIS_CATEGORY_INTERRUPT || last.code.meta.isa_ext == ZYDIS_ISA_EXT_RTM)
    return out_.write(ZYDIS_MNEMONIC_UD2);
  if (category == ZYDIS_CATEGORY_COND_BR) {
    const bool is_short = last.code.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
    std::uint8_t* taken =
        out_.hop(static_cast<std::uint8_t>(last.code.opcode - (is_short ? 0 : 0x10)));
    write_link(last.next());
    out_.land(taken);
    return write_link(target);
  }
  if (!is_direct) write_target(last);
  block.returns = category == ZYDIS_CATEGORY_RET;
  if (category == ZYDIS_CATEGORY_CALL) {
    block.call = last.address;
    out_.write(ZYDIS_MNEMONIC_PUSH, {number(static_cast<std::int32_t>(last.next()))});
    out_.move(memory_at(kRsp, 4, 4), number(static_cast<std::int64_t>(last.next() >> 32U)));
  }
  if (is_direct) return write_link(target);
  out_.jump(look_up_);
}

void Translator::write_exit(Exit exit) {
  out_.move(nearby(&state_->exit), number(static_cast<std::int64_t>(exits_.size())));
  out_.jump(leave_);
  exits_.push_back(exit);
}

void Translator::write_link(std::uintptr_t instruction) {
  std::uint8_t* jump = out_.jump(nullptr);
  Assembler::aim(jump, jump);
  write_exit({{}, instruction, jump});
}

}  // namespace kp::check
