// Says how an instruction touches memory, and writes the code that logs where.
#pragma once

#include "assembler.hpp"
#include "trace.hpp"

namespace kp::check {

bool is_fence(const Instruction& instruction);

/// Fills one block's part of the trace. It may use two registers, and changes no flag.
class SiteLogger {
 public:
  SiteLogger(const Zydis& zydis, Assembler& out, ZydisRegister cursor, ZydisRegister spare,
             Block& block)
      : zydis_(zydis), out_(out), cursor_(cursor), spare_(spare), block_(block) {}

  /// The thread's stack and thread-local variables are left out, and so are global variables.
  void log(const Instruction& instruction);
  /// With the block's number.
  unsigned words() const { return words_; }

 private:
  Operand next_word(unsigned bytes = 8);
  void log_operand(const Instruction& instruction, const ZydisDecodedOperand& operand, Site& site);
  void log_lanes(const Instruction& instruction, const ZydisDecodedOperand& operand, Site& site);
  void log_indices(const Instruction& instruction, const ZydisDecodedOperand& operand, Site& site);

  const Zydis& zydis_;
  Assembler& out_;
  const ZydisRegister cursor_;
  const ZydisRegister spare_;
  Block& block_;
  unsigned words_ = 1;
};

}  // namespace kp::check
