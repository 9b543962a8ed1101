// Copies the program's code, a block at a time, into code that does the same and writes a trace of
// its accesses. Stacks hold the program's own return addresses, so exceptions work as ever.
#pragma once

#include "assembler.hpp"
#include "trace.hpp"

namespace kp::check {

/// A thread's registers, while it does not run.
struct Processor {
  std::uint64_t& operator[](ZydisRegister name) { return registers[name - ZYDIS_REGISTER_RAX]; }

  std::array<std::uint64_t, 16> registers{};
  std::uint64_t flags = 0;
  void* vectors = nullptr;  ///< For `xsave`.
  std::uintptr_t instruction = 0;
  const std::uint8_t* resumes_at = nullptr;  ///< Set only in the middle of the probe.
};

enum class Stop : std::uint8_t {
  trace_is_full,
  ended,  ///< It has returned to the address 0.
  system_call,
  spins,
  fenced,        ///< The threads that a barrier has just released are to leave it first.
  before_probe,  ///< The trace already has the probed instruction's accesses.
  after_probe,
};

class Translator {
 public:
  static constexpr std::uint64_t kLongestTrace = 32768;

  explicit Translator(const Zydis& zydis);

  /// Starts a trace, which is full at the end of the block that reaches so many words.
  void begin_trace(std::uint64_t words);
  const std::uint64_t* trace_start() const { return trace_start_; }
  const std::uint64_t* trace_end() const;
  const Block& block(std::uint64_t number) const { return blocks_[number]; }

  Stop run(Processor& processor);
  /// From now on, threads stop before and after this instruction; 0 for none.
  void probe(std::uintptr_t instruction);

 private:
  struct State;
  /// A way out of translated code.
  struct Exit {
    Stop stop = Stop::trace_is_full;
    std::uintptr_t instruction = 0;
    std::uint8_t* jump = nullptr;  ///< Unless null, no stop: it is to lead straight there.
    const std::uint8_t* resumes_at = nullptr;
  };
  struct Entries {
    const std::uint8_t* direct;
    const std::uint8_t* from_table;
  };
  using Body = CopyVector<Instruction>;

  void write_switches();
  const Entries& entries_of(std::uintptr_t instruction);
  /// Returns the registers that the body uses, a bit for each. A branch comes last in it.
  unsigned decode(std::uintptr_t start);
  Entries write_entries(std::uintptr_t start);
  void write_body(unsigned used, bool is_probe);
  void write_copy(const Instruction& instruction, ZydisRegister spare);
  void write_end(const Instruction& last, Block& block);
  void write_target(const Instruction& branch);
  void write_exit(Exit exit);
  void write_link(std::uintptr_t instruction);

  const Zydis& zydis_;
  ZydisDecoder decoder_{};
  State* state_;
  Assembler out_;
  void (*enter_)() = nullptr;
  const std::uint8_t* leave_ = nullptr;
  const std::uint8_t* miss_ = nullptr;
  const std::uint8_t* look_up_ = nullptr;
  std::uint64_t* trace_limit_;
  const std::uint64_t* trace_start_ = nullptr;
  std::uintptr_t probe_ = 0;

  Body body_;
  CopyVector<Block> blocks_;
  CopyVector<Exit> exits_{1};  // The first is for a computed target that is not in the table.
  CopyMap<std::uintptr_t, Entries> entries_;
};

}  // namespace kp::check
