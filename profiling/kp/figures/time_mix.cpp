#include "figures/time_mix.hpp"

#include <algorithm>

#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/resolver.hpp"

namespace kp {
namespace {

/// What the samples in one loop show together.
struct LoopSamples {
  bool has_body = false;
  bool has_lock = false;
  double beside_accesses = 0;  ///< The time of the instructions that touch no changing address.
};
using LoopKey = std::pair<std::uint32_t, std::uint64_t>;

/// A sample with all that is known of its innermost address.
struct Hit {
  Hit(const Code& code, const Spot& spot) : activity(spot.activity) {
    const Stack& stack = code.stacks()[spot.stack];
    if (stack.empty()) return;
    const Address& address = code.addresses()[stack[0]];
    library = file_name_of(code.binary_of(stack[0]).path);
    owner = owner_of(code, stack[0]);
    if (!address.symbol) return;
    role = address.symbol->role;
    instruction = address.symbol->instruction;
    if (instruction) loop = {address.binary, instruction->loop};
    callee = address.symbol->function;
    const std::optional<Symbol>& caller = code.addresses()[stack.back()].symbol;
    if (caller && !caller->callee.empty() && stack.size() > 1) callee = caller->callee;
    // A barrier yields and sleeps through the C library.
    if (caller && caller->role == Role::barrier) role = Role::barrier;
  }

  bool is_in(std::initializer_list<std::string_view> libraries) const {
    return std::any_of(libraries.begin(), libraries.end(),
                       [&](std::string_view name) { return starts_with(library, name); });
  }

  Activity activity;
  std::string_view library;
  Owner owner = Owner::user;
  Role role = Role::unknown;
  std::optional<Instruction> instruction;
  LoopKey loop;
  std::string callee;
};

/// Where the code's owner or job settles it, whatever the instruction.
std::optional<Spent> spent_by_place(const Hit& hit, const LoopSamples& loop) {
  if (hit.activity == Activity::spinning) return Spent::openmp;
  if (hit.role == Role::barrier) return Spent::team_barriers;
  if (hit.activity != Activity::running) return Spent::system;
  if (hit.role == Role::reference_count) return Spent::reference_counts;
  if (hit.is_in({"libm.", "libm-", "libmvec", "libimf", "libsvml"})) return Spent::mathematics;
  if (hit.is_in({"libc.", "libc-", "libstdc++", "libc++", "ld-linux"}))
    return contains(hit.callee, "mem") ? Spent::sequential_wait : Spent::libraries;
  if (!hit.instruction) return Spent::unknown;
  const Instruction& it = *hit.instruction;
  // A Kokkos with only the Serial back end makes atomics of plain instructions.
  const bool is_near_a_lock = loop.has_lock || starts_with(hit.callee, "__aarch64_");
  if (it.operation == Operation::locked || (hit.role == Role::atomic && is_near_a_lock))
    return hit.role == Role::container ? Spent::container_atomics : Spent::atomics;
  // The counter of the loop round the body is Kokkos's too, but any loop has one.
  if (it.bits > 0 || (it.is_innermost && loop.has_body)) return std::nullopt;
  if (hit.role == Role::tiles) return Spent::tiles;
  if (hit.role == Role::teams) return Spent::teams;
  if (hit.role == Role::launch || hit.is_in({"libkokkoscore", "libtrilinos_kokkoscore"}))
    return Spent::launch;
  return std::nullopt;
}

Spent spent_by_operation(const Instruction& it) {
  return it.operation == Operation::division      ? Spent::division
         : it.operation == Operation::square_root ? Spent::square_root
         : it.operation != Operation::arithmetic  ? Spent::integers
         : is_vector(it.bits)                     ? Spent::vector
                                                  : Spent::scalar;
}

/// In a loop that waits for nothing, time falls on all instructions much alike. So an access has
/// waited for as long as it took beyond twice the others.
double waiting_in(double time, const Instruction& it, const LoopSamples& loop) {
  if (it.access == Access::none || it.operation > Operation::arithmetic) return 0;
  return std::max(time - 2 * ratio(loop.beside_accesses, it.loop_rest), 0.0);
}

Spent spent_by_access(Access access) {
  return access == Access::sequential ? Spent::sequential_wait
         : access == Access::chained  ? Spent::chained_wait
                                      : Spent::scattered_wait;
}

}  // namespace

TimeMix::TimeMix(const Profile& profile, const std::vector<NodeId>& nodes) {
  const Code& code = profile.code.code;
  const std::map<Spot, double>& samples = profile.code.samples;
  std::map<Spot, double> by_stack;
  for (const NodeId id : nodes) {
    for (auto it = samples.lower_bound({id, 0, Activity::running, false});
         it != samples.end() && it->first.node == id; ++it)
      by_stack[{kRoot, it->first.stack, it->first.activity, false}] += it->second;
  }
  std::map<LoopKey, LoopSamples> loops;
  for (const auto& [spot, time] : by_stack) {
    const Hit hit(code, spot);
    if (!hit.instruction || hit.activity != Activity::running) continue;
    LoopSamples& loop = loops[hit.loop];
    const Instruction& it = *hit.instruction;
    loop.has_body =
        loop.has_body || hit.role == Role::body || hit.role == Role::container || it.bits > 0;
    loop.has_lock = loop.has_lock || it.operation == Operation::locked;
    if (it.access == Access::none) loop.beside_accesses += time;
  }

  for (const auto& [spot, time] : by_stack) {
    const Hit hit(code, spot);
    if (hit.owner == Owner::tools) continue;
    const LoopSamples& loop = loops[hit.loop];
    if (const std::optional<Spent> part = spent_by_place(hit, loop)) {
      add(*part, time, code, spot.stack);
      if ((part == Spent::mathematics || part == Spent::libraries) && !hit.callee.empty())
        calls[hit.callee] += time;
      continue;
    }
    const Instruction& it = *hit.instruction;
    const double waiting = waiting_in(time, it, loop);
    add(spent_by_access(it.access), waiting, code, spot.stack);
    add(spent_by_operation(it), time - waiting, code, spot.stack);
    if (it.bits > 0) floats_by_bits[it.bits] += time;
    if (it.loop_bits > 0) (is_vector(it.loop_bits) ? in_vector_loops : in_scalar_loops) += time;
    if (it.could_be_vectorised && it.loop_bits > 0 && !is_vector(it.loop_bits))
      in_plain_scalar_loops += time;
    if (hit.role == Role::unknown && hit.owner != Owner::system && it.bits == 0)
      without_lines += time - waiting;
  }
}

void TimeMix::add(Spent part, double time, const Code& code, StackId stack) {
  if (time <= 0) return;
  total_ += time;
  times_[part] += time;
  if (const std::optional<SourcePlace> place = innermost_place(code, stack);
      place && place->has_line())
    lines_[{part, *place}] += time;
}

double TimeMix::share(SpentParts parts) const {
  double sum = 0;
  for (const Spent part : parts) sum += times_.count(part) != 0 ? times_.at(part) : 0;
  return ratio(sum, total_);
}

std::optional<SourcePlace> TimeMix::hottest_line(SpentParts parts) const {
  std::map<SourcePlace, double> sums;
  for (const auto& [key, time] : lines_) {
    if (std::count(parts.begin(), parts.end(), key.first) != 0) sums[key.second] += time;
  }
  const auto most = std::max_element(
      sums.begin(), sums.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return most != sums.end() ? std::optional(most->first) : std::nullopt;
}

}  // namespace kp
