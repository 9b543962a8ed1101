// By Capstone. It goes by the assembler's text, which unlike Capstone's tables of operands is the
// same in each release.
#include "inputs/machine_code.hpp"

#if KP_HAS_CAPSTONE
#include <capstone/capstone.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "runtime/base/text.hpp"
#include "runtime/base/vendor_library.hpp"

namespace kp {
namespace {

#if CS_API_MAJOR >= 6
constexpr cs_arch kArm = CS_ARCH_AARCH64;
#else
constexpr cs_arch kArm = CS_ARCH_ARM64;
#endif
constexpr int kArmStackPointer = 31;

struct Capstone {
  VendorLibrary library{{KP_CAPSTONE_PATH, formatted("libcapstone.so.{}", CS_API_MAJOR)}};
  KP_BIND(library, open, cs_open);
  KP_BIND(library, close, cs_close);
  KP_BIND(library, decode, cs_disasm);
  KP_BIND(library, free, cs_free);
};

const Capstone& capstone() {
  static const Capstone library;
  return library;
}

/// The mnemonic and operands of one instruction.
class ArmText {
 public:
  explicit ArmText(const cs_insn& raw) : name_(raw.mnemonic) {
    const std::string_view text = raw.op_str;
    // The brackets of `v0.d[1]` pick a lane, and hold no address.
    const std::size_t open = std::min(text.find(" ["), text.size());
    const std::size_t close = std::min(text.find(']', open), text.size());
    operands_ = split(text.substr(0, open), ", {}");
    address_ = split(text.substr(open, close - open), ", [");
    after_address_ = split(text.substr(close), ", ]");
  }

  void describe(Decoded& it) const {
    using Flow = Decoded::Flow;
    it.flow = is({"b.", "cbz", "cbnz", "tbz", "tbnz"}) ? Flow::branch
              : name_ == "b" || name_ == "br"          ? Flow::jump
              : name_ == "bl" || name_ == "blr"        ? Flow::call
              : is({"ret", "brk"})                     ? Flow::leave
                                                       : Flow::next;
    if (it.flow != Flow::next && !operands_.empty()) it.target = constant_in(operands_.back());
    add_registers(it);
    if (!address_.empty()) add_memory(it);
    add_operation(it);
  }

 private:
  bool is(std::initializer_list<std::string_view> starts) const {
    return std::any_of(starts.begin(), starts.end(),
                       [&](std::string_view start) { return starts_with(name_, start); });
  }
  static int register_in(const std::string& word) {
    if (word == "sp") return kArmStackPointer;
    if (word == "fp" || word == "lr") return word == "fp" ? 29 : 30;
    const bool is_numbered = contains("xw", word.substr(0, 1)) && std::isdigit(word[1]) != 0;
    return is_numbered ? static_cast<int>(std::strtol(&word[1], nullptr, 10)) : kNoRegister;
  }
  static RegisterSet float_in(const std::string& word) {
    const bool is_float = contains("vzqds", word.substr(0, 1)) && std::isdigit(word[1]) != 0;
    return is_float ? set_of(static_cast<int>(std::strtol(&word[1], nullptr, 10))) : 0;
  }
  static std::int64_t constant_in(const std::string& word) {
    return word[0] == '#' ? std::strtoll(&word[1], nullptr, 0) : 0;
  }
  static bool is_small(std::int64_t step) {
    return step >= -kLargestSmallStep && step <= kLargestSmallStep;
  }

  void add_registers(Decoded& it) const {
    const bool has_no_result =
        it.flow != Decoded::Flow::next || is({"st", "cmp", "cmn", "tst", "ccm", "prf"});
    const std::size_t results = has_no_result ? 0 : is({"ldp"}) ? 2 : 1;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      (i < results ? it.writes : it.reads) |= set_of(register_in(operands_[i]));
      (i < results ? it.float_writes : it.float_reads) |= float_in(operands_[i]);
    }
    if (is({"fadd", "fsub", "fmin", "fmax"})) it.addends = it.float_reads;
    if (is({"fmadd", "fmsub"})) it.addends = float_in(operands_.back());
    if (it.flow == Decoded::Flow::call) it.writes = set_of(0);
    const std::int64_t constant = operands_.size() > 2 ? constant_in(operands_[2]) : 0;
    if (is({"incd", "incw", "incb"})) {
      it.steps = it.reads = it.writes;
    } else if (is({"add", "sub"})) {
      if (it.reads == it.writes && operands_.size() == 3 && constant != 0 && is_small(constant))
        it.steps = it.writes;
      if (it.steps == 0) it.growth = Decoded::Growth::by_a_sum;
    } else if (is({"mul", "madd", "smadd", "umadd", "smull", "umull"}) ||
               (is({"lsl"}) && constant > 6)) {
      it.growth = Decoded::Growth::by_a_product;
    } else if (is({"lsr", "asr"})) {
      it.growth = Decoded::Growth::by_a_quotient;
    }
  }

  void add_memory(Decoded& it) const {
    MemoryOperand memory{register_in(address_[0])};
    memory.is_store = is({"st"});
    memory.is_gather = std::any_of(address_.begin(), address_.end(),
                                   [](const std::string& word) { return word[0] == 'z'; });
    if (address_.size() > 1) {
      memory.index = register_in(address_[1]);
      memory.displacement = constant_in(address_[1]);
    }
    if (memory.index != kNoRegister) memory.scale <<= constant_in(address_.back()) & 7;
    // `[x0, #8]!` and `[x0], #8` move the base on.
    if (!after_address_.empty()) it.steps = set_of(memory.base);
    it.writes |= it.steps;
    it.memory = memory;
  }

  void add_operation(Decoded& it) const {
    if (is({"ldxr", "ldaxr", "stxr", "stlxr", "ldadd", "stadd", "ldclr", "ldset", "cas", "swp",
            "dmb"})) {
      it.operation = Operation::locked;
    } else if (is({"fdiv", "sdiv", "udiv"})) {
      it.operation = Operation::division;
    } else if (is({"fsqrt"})) {
      it.operation = Operation::square_root;
    } else if (is({"f", "scvtf", "ucvtf"}) && !is({"fmov"})) {
      it.operation = Operation::arithmetic;
    }
    if (it.operation == Operation::other || !is({"f", "scvtf", "ucvtf"})) return;
    // The width of SVE's registers is known only at run time, and is at least that of Neon's.
    for (const std::string& word : operands_) {
      const int bits = word[0] == 'v' || word[0] == 'z' ? 128 : word[0] == 'd' ? 64 : 32;
      if (contains("vzds", word.substr(0, 1))) it.bits = std::max(it.bits, bits);
    }
  }

  std::string name_;
  std::vector<std::string> operands_;
  std::vector<std::string> address_;
  std::vector<std::string> after_address_;
};

std::vector<Decoded> decode_arm(std::string_view code, std::uint64_t address) {
  constexpr std::size_t kSize = 4;
  csh session = 0;
  if (capstone().open(kArm, CS_MODE_LITTLE_ENDIAN, &session) != CS_ERR_OK) return {};
  std::vector<Decoded> all;
  for (std::size_t at = 0; at + kSize <= code.size(); at += kSize) {
    Decoded& it = all.emplace_back(Decoded{address + at, kSize});
    // One that is newer than this Capstone counts as plain work.
    cs_insn* raw = nullptr;
    if (capstone().decode(session, reinterpret_cast<const std::uint8_t*>(&code[at]), kSize,
                          it.address, 1, &raw) == 0)
      continue;
    ArmText(*raw).describe(it);
    capstone().free(raw, 1);
  }
  capstone().close(&session);
  return all;
}

}  // namespace

const Architecture& arm_architecture() {
  const std::string& problem = capstone().library.problem();
  static const Architecture it{
      problem.empty() ? decode_arm : nullptr, problem, kArmStackPointer, 29, 0, 0xff, false};
  return it;
}

}  // namespace kp
#else
const kp::Architecture& kp::arm_architecture() {
  static const Architecture it{nullptr, "kp was built without Capstone"};
  return it;
}
#endif
