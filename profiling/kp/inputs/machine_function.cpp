#include "inputs/machine_function.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "formats/profile/host_profile.hpp"

namespace kp {
namespace {

using Flow = Decoded::Flow;

/// The integer registers, and above them the floating-point ones, from which an index may come.
using AllRegisters = std::uint64_t;
constexpr int kRegisters = 64;
constexpr AllRegisters only(int number) { return AllRegisters{1} << number; }
AllRegisters data_read_by(const Decoded& it) {
  return it.reads | AllRegisters{it.float_reads} << 32U;
}
AllRegisters written_by(const Decoded& it) {
  return it.writes | AllRegisters{it.float_writes} << 32U;
}
RegisterSet addressing_of(const Decoded& it) { return it.memory ? it.memory->registers() : 0; }

/// How each register changes from one iteration to the next, in the terms of an address in it.
class RegisterStates {
 public:
  Access worst_of(AllRegisters set) const {
    Access worst = Access::none;
    for (int number = 0; number < kRegisters; ++number) {
      if ((set & only(number)) != 0) worst = std::max(worst, states_[number]);
    }
    return worst;
  }
  void set(AllRegisters set, Access state) {
    for (int number = 0; number < kRegisters; ++number) {
      if ((set & only(number)) != 0) states_[number] = state;
    }
  }

  /// Returns the instruction's own access.
  Access follow(const Decoded& it) {
    const Access access =
        it.memory && it.memory->is_gather ? Access::indirect : worst_of(addressing_of(it));
    Access result = worst_of(data_read_by(it));
    if (it.growth == Decoded::Growth::by_a_product && result == Access::sequential)
      result = Access::strided;
    if (access != Access::none) result = std::max({result, Access::indirect, access});
    set(written_by(it) & ~AllRegisters{it.steps}, result);
    return access;
  }

 private:
  std::array<Access, kRegisters> states_{};
};

/// Whether each iteration multiplies or divides a register's own value, as a bisection or a
/// generator of random numbers does.
bool jumps_about(AllRegisters carried, const std::vector<Decoded>& code,
                 const std::vector<std::size_t>& members) {
  AllRegisters derived = carried;
  AllRegisters scaled = 0;
  for (const std::size_t member : members) {
    const Decoded& it = code[member];
    const auto pass_on = [&](AllRegisters& set, bool holds) {
      set = holds ? set | written_by(it) : set & ~(written_by(it) & ~AllRegisters{it.steps});
    };
    const bool is_derived = (data_read_by(it) & derived) != 0;
    pass_on(scaled, (data_read_by(it) & scaled) != 0 ||
                        (is_derived && it.growth > Decoded::Growth::by_a_sum));
    pass_on(derived, is_derived);
  }
  return (scaled & carried) != 0;
}

}  // namespace

MachineFunction::MachineFunction(const Architecture& architecture,
                                 std::vector<Decoded> instructions)
    : architecture_(architecture),
      code_(std::move(instructions)),
      predecessors_(code_.size()),
      loop_of_(code_.size()),
      accesses_(code_.size()) {
  if (code_.empty()) return;
  find_loops();
  for (std::size_t loop = 0; loop < loops_.size(); ++loop) follow_addresses(loop);
  for (Index i = 0; i < code_.size(); ++i) {
    Loop& loop = loops_[loop_of_[i]];
    if (accesses_[i] == Access::none) ++loop.rest;
    if (code_[i].bits > 0) ++loop.floats_by_bits[code_[i].bits];
  }
  for (std::size_t loop = 1; loop < loops_.size(); ++loop)
    loops_[loop].could_be_vectorised = could_be_vectorised(loops_[loop]);
}

const Decoded* MachineFunction::holder_of(std::uint64_t address) const {
  const auto found = std::partition_point(code_.begin(), code_.end(), [&](const Decoded& it) {
    return it.address + it.size <= address;
  });
  return found != code_.end() && found->address <= address ? &*found : nullptr;
}

std::optional<MachineFunction::Index> MachineFunction::index_of(std::uint64_t address) const {
  const Decoded* holder = holder_of(address);
  if (holder == nullptr || holder->address != address) return std::nullopt;
  return holder - code_.data();
}

std::vector<MachineFunction::Index> MachineFunction::successors_of(Index index) const {
  const Flow flow = code_[index].flow;
  std::vector<Index> all;
  if (flow == Flow::branch || flow == Flow::jump) {
    if (const std::optional<Index> target = index_of(code_[index].target)) all.push_back(*target);
  }
  if (flow != Flow::jump && flow != Flow::leave && index + 1 < code_.size())
    all.push_back(index + 1);
  return all;
}

void MachineFunction::find_loops() {
  // A search in depth: an edge to an instruction that is still open closes a loop.
  constexpr std::size_t kNotYet = SIZE_MAX;
  std::vector<std::size_t> entered(code_.size(), kNotYet);
  std::vector<std::size_t> left(code_.size(), kNotYet);
  std::map<Index, std::vector<Index>> ends_by_head;
  std::vector<Index> order;
  std::vector<std::pair<Index, std::vector<Index>>> open{{0, successors_of(0)}};
  entered[0] = 0;
  for (std::size_t count = 1; !open.empty();) {
    const Index from = open.back().first;
    if (open.back().second.empty()) {
      left[from] = order.size();
      order.push_back(from);
      open.pop_back();
      continue;
    }
    const Index to = open.back().second.back();
    open.back().second.pop_back();
    predecessors_[to].push_back(from);
    if (entered[to] == kNotYet) {
      entered[to] = count++;
      open.emplace_back(to, successors_of(to));
    } else if (left[to] == kNotYet) {
      ends_by_head[to].push_back(from);
    }
  }

  loops_.push_back({{order.rbegin(), order.rend()}});
  for (auto& [head, pending] : ends_by_head) {
    std::set<Index> members{head};
    while (!pending.empty()) {
      const Index next = pending.back();
      pending.pop_back();
      const bool is_under_head = entered[next] > entered[head] && left[next] < left[head];
      if (is_under_head && members.insert(next).second)
        pending.insert(pending.end(), predecessors_[next].begin(), predecessors_[next].end());
    }
    std::vector<Index>& sorted = loops_.emplace_back().members;
    sorted.assign(members.begin(), members.end());
    std::sort(sorted.begin(), sorted.end(), [&](Index a, Index b) { return left[a] > left[b]; });
  }
  std::stable_sort(loops_.begin(), loops_.end(), [](const Loop& a, const Loop& b) {
    return a.members.size() > b.members.size();
  });
  for (std::size_t loop = 1; loop < loops_.size(); ++loop) {
    loops_[loop_of_[loops_[loop].members[0]]].is_innermost = false;
    for (const Index member : loops_[loop].members) loop_of_[member] = loop;
  }
}

void MachineFunction::follow_addresses(std::size_t loop) {
  const std::vector<Index>& members = loops_[loop].members;
  RegisterStates states;
  if (loop == 0) {
    // The functor stays, and the indices that come after it change.
    states.set(architecture_.arguments & ~set_of(architecture_.first_argument), Access::sequential);
  } else {
    // What an iteration reads before it writes it, it has from the one before.
    AllRegisters read_first = 0;
    AllRegisters written = 0;
    RegisterSet summed = 0;
    for (const Index member : members) {
      const Decoded& it = code_[member];
      read_first |= (data_read_by(it) | addressing_of(it)) & ~written;
      written |= written_by(it);
      if (it.growth == Decoded::Growth::by_a_sum) summed |= it.writes & it.reads;
    }
    const AllRegisters carried = read_first & written & ~only(architecture_.stack_pointer);
    states.set(carried, Access::sequential);
    RegisterStates after_one = states;
    for (const Index member : members) after_one.follow(code_[member]);
    states.set(carried & summed, Access::strided);
    for (int number = 0; number < kRegisters; ++number) {
      const AllRegisters it = carried & only(number);
      if (it != 0 && jumps_about(it, code_, members)) states.set(it, Access::indirect);
      if (after_one.worst_of(it) >= Access::indirect) states.set(it, Access::chained);
    }
  }
  for (const Index member : members) {
    const Access access = states.follow(code_[member]);
    if (loop_of_[member] == loop) accesses_[member] = access;
  }
}

/// Whether a number from the iteration before is more than a running sum, which can be split.
bool MachineFunction::has_recurrence(const Loop& loop) const {
  RegisterSet read_first = 0;
  RegisterSet written = 0;
  RegisterSet used = 0;
  for (const Index member : loop.members) {
    const Decoded& it = code_[member];
    read_first |= it.float_reads & ~written;
    written |= it.float_writes;
    used |= it.float_reads & ~(it.addends & it.float_writes);
  }
  return (read_first & written & used) != 0;
}

bool MachineFunction::could_be_vectorised(const Loop& loop) const {
  // One branch ends the loop. Each square root has another, round the call that sets errno.
  int spare_branches = 1;
  int spare_calls = 0;
  for (const Index member : loop.members) {
    const Decoded& it = code_[member];
    if (accesses_[member] > Access::sequential || it.operation == Operation::locked) return false;
    const int roots = it.operation == Operation::square_root ? 1 : 0;
    spare_branches += roots - (it.flow == Flow::branch ? 1 : 0);
    spare_calls += roots - (it.flow == Flow::call ? 1 : 0);
  }
  return loop.is_innermost && spare_branches >= 0 && spare_calls >= 0 && !has_recurrence(loop);
}

MachineFunction::Index MachineFunction::blamed_for(Index sampled) const {
  // Where ways meet, the one from within the innermost loop is taken most often.
  const auto likelihood = [&](Index it) { return std::pair(loop_of_[it], it + 1 == sampled); };
  const std::vector<Index>& before = predecessors_[sampled];
  Index blamed = sampled;
  if (!before.empty()) {
    blamed = *std::max_element(before.begin(), before.end(),
                               [&](Index a, Index b) { return likelihood(a) < likelihood(b); });
  }
  const auto cost = [&](Index it) {
    const Operation operation = code_[it].operation;
    return std::tuple(operation > Operation::arithmetic, accesses_[it], operation);
  };
  return !architecture_.samples_follow && cost(sampled) > cost(blamed) ? sampled : blamed;
}

std::uint64_t MachineFunction::address_blamed_for_sample_at(std::uint64_t address) const {
  return code_[blamed_for(index_of(address).value())].address;
}

std::optional<Instruction> MachineFunction::blamed_for_sample_at(std::uint64_t address) const {
  const std::optional<Index> sampled = index_of(address);
  if (!sampled) return std::nullopt;
  const Index blamed = blamed_for(*sampled);
  const Loop& loop = loops_[loop_of_[blamed]];
  const auto usual =
      std::max_element(loop.floats_by_bits.begin(), loop.floats_by_bits.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  const bool has_many_floats = usual != loop.floats_by_bits.end() && 8 * usual->second >= loop.rest;
  return Instruction{code_[blamed].operation,
                     code_[blamed].bits,
                     accesses_[blamed],
                     code_[loop.members[0]].address,
                     loop.rest,
                     has_many_floats ? usual->first : 0,
                     loop.is_innermost,
                     loop.could_be_vectorised};
}

std::vector<MachineFunction::Sighting> MachineFunction::accesses_round(
    std::uint64_t address, const std::vector<std::uint64_t>& registers) const {
  const std::optional<Index> sampled = index_of(address);
  if (!sampled) return {};
  const std::size_t loop = loop_of_[*sampled];
  const std::vector<Index>& members = loops_[loop].members;
  const std::size_t count = members.size();
  const auto start = static_cast<std::size_t>(std::find(members.begin(), members.end(), *sampled) -
                                              members.begin());
  if (start == count) return {};

  // A register keeps its meaning, forwards and backwards, up to an instruction that overwrites it.
  std::map<Index, std::optional<std::uint64_t>> addresses;
  const auto value_of = [&](int number) { return number >= 0 ? registers[number] : 0; };
  for (const bool is_forwards : {true, false}) {
    RegisterSet known = 0;
    for (std::size_t number = 0; number < std::min<std::size_t>(registers.size(), 32); ++number)
      known |= set_of(static_cast<int>(number));
    for (std::size_t step = 0; step < count; ++step) {
      const Index member = members[(is_forwards ? start + step : start + count - 1 - step) % count];
      const Decoded& it = code_[member];
      const RegisterSet after = it.flow == Flow::call ? 0 : known & ~(it.writes & ~it.steps);
      if (it.memory && loop_of_[member] == loop && accesses_[member] != Access::none) {
        const MemoryOperand& memory = *it.memory;
        std::optional<std::uint64_t>& found = addresses[member];
        if (!found && !memory.is_gather &&
            (memory.registers() & ~(is_forwards ? known : after)) == 0)
          found = (value_of(memory.base) + value_of(memory.index) * memory.scale +
                   memory.displacement) &
                  RegisterSnapshot::kMask;
      }
      // A call that a square root makes only for errno does not count.
      if (it.flow != Flow::call || !loops_[loop].could_be_vectorised) known = after;
    }
  }
  std::vector<Sighting> all;
  all.reserve(addresses.size());
  for (const auto& [member, found] : addresses)
    all.push_back({code_[member].address, accesses_[member], found});
  return all;
}

bool reloads_an_argument(const Architecture& architecture, const std::vector<Decoded>& start) {
  RegisterSet arguments = architecture.arguments;
  std::set<std::pair<int, std::int64_t>> slots;
  for (const Decoded& it : start) {
    if (it.flow != Flow::next) break;
    if (it.memory && (it.memory->registers() == set_of(architecture.stack_pointer) ||
                      it.memory->registers() == set_of(architecture.frame_pointer))) {
      const std::pair slot(it.memory->base, it.memory->displacement);
      if (!it.memory->is_store && slots.count(slot) != 0) return true;
      if (it.memory->is_store && (it.reads & arguments) != 0) slots.insert(slot);
    }
    arguments &= ~it.writes;
  }
  return false;
}

}  // namespace kp
