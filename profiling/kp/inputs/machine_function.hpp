// The loops in one function's machine code, and how they walk through memory.
#pragma once

#include <map>

#include "inputs/machine_code.hpp"

namespace kp {

class MachineFunction {
 public:
  /// An access that changes from one iteration to the next, as seen from a sample.
  struct Sighting {
    std::uint64_t instruction;
    Access access;
    std::optional<std::uint64_t> address;  ///< Nothing if the sample's registers do not give it.
  };

  MachineFunction(const Architecture& architecture, std::vector<Decoded> instructions);

  /// Null if no instruction holds that address.
  const Decoded* holder_of(std::uint64_t address) const;
  /// Nothing if no instruction starts there.
  std::optional<Instruction> blamed_for_sample_at(std::uint64_t address) const;
  /// Where that instruction starts. One must start at `address`.
  std::uint64_t address_blamed_for_sample_at(std::uint64_t address) const;
  /// Those of the innermost loop round a sample.
  std::vector<Sighting> accesses_round(std::uint64_t address,
                                       const std::vector<std::uint64_t>& registers) const;

 private:
  using Index = std::size_t;
  struct Loop {
    std::vector<Index> members;  ///< With those of inner loops; each after those that lead to it.
    bool is_innermost = true;
    bool could_be_vectorised = false;
    int rest = 0;
    std::map<int, int> floats_by_bits = {};  ///< How many instructions.
  };

  std::optional<Index> index_of(std::uint64_t address) const;
  Index blamed_for(Index sampled) const;
  std::vector<Index> successors_of(Index index) const;
  void find_loops();
  void follow_addresses(std::size_t loop);
  bool has_recurrence(const Loop& loop) const;
  bool could_be_vectorised(const Loop& loop) const;

  const Architecture& architecture_;
  std::vector<Decoded> code_;
  /// The first stands for the whole function, which a loop elsewhere calls.
  std::vector<Loop> loops_;
  // By instruction.
  std::vector<std::vector<Index>> predecessors_;
  std::vector<std::size_t> loop_of_;
  std::vector<Access> accesses_;
};

/// Whether a function's first instructions put an argument on the stack and at once load it back,
/// which no optimiser leaves in. The code must tell, since only GCC with -g records its flags.
bool reloads_an_argument(const Architecture& architecture, const std::vector<Decoded>& start);

}  // namespace kp
