#include "inputs/examination.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "inputs/block_use.hpp"
#include "inputs/elf_file.hpp"
#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/owners.hpp"
#include "support/source/resolver.hpp"

namespace kp {
namespace {

/// Opens each binary, and decodes each function, once.
class MachineCode {
 public:
  explicit MachineCode(const Code& code) : code_(code) {}

  ElfFile& file_of(AddressId id) {
    const std::uint32_t binary = code_.addresses()[id].binary;
    const auto known = files_.find(binary);
    if (known != files_.end()) return known->second;
    return files_.try_emplace(binary, open_binary(code_.binary_of(id))).first->second;
  }

  /// Null if it cannot be decoded, which `problem` then explains.
  const Architecture* architecture_of(AddressId id) {
    static const Architecture other{nullptr, "kp decodes only x86-64 and Arm"};
    const ElfFile& file = file_of(id);
    if (!file) return nullptr;
    const Architecture& it = file.machine() == EM_X86_64    ? x86_64_architecture()
                             : file.machine() == EM_AARCH64 ? arm_architecture()
                                                            : other;
    if (it.decode == nullptr) problem = it.problem;
    return it.decode != nullptr ? &it : nullptr;
  }

  /// The first `most_bytes` of the function round an address.
  std::vector<Decoded> instructions_round(AddressId id, std::uint64_t most_bytes) {
    const Architecture* architecture = architecture_of(id);
    if (architecture == nullptr) return {};
    const auto [start, end] = file_of(id).function_at(code_.addresses()[id].offset);
    return architecture->decode(file_of(id).code_in({start, std::min(end, start + most_bytes)}),
                                start);
  }

  const MachineFunction* function_at(AddressId id) {
    constexpr std::uint64_t kLongestFunction = 1U << 20U;
    const Architecture* architecture = architecture_of(id);
    if (architecture == nullptr) return nullptr;
    const Address& address = code_.addresses()[id];
    const std::pair key(address.binary, file_of(id).function_at(address.offset).start);
    if (functions_.count(key) == 0)
      functions_.try_emplace(key, *architecture, instructions_round(id, kLongestFunction));
    return &functions_.at(key);
  }

  std::string problem = "the binaries that ran are not at hand";

 private:
  const Code& code_;
  std::map<std::uint32_t, ElfFile> files_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, MachineFunction> functions_;
};

/// It is a template of the functor, and so was compiled with the loop body.
bool is_launch_function(const std::optional<Symbol>& symbol) {
  return symbol && starts_with(symbol->function, "Kokkos::parallel_");
}

class Examination {
 public:
  explicit Examination(Profile& profile) : profile_(profile), code_(profile.code.code) {}

  void look_at_launches() {
    Coverage coverage;
    std::set<NodeId> named;
    for (const auto& [site, times] : profile_.code.sites) {
      if (site.allocation || !is_host_kernel(profile_.tree[site.node])) continue;
      for (const AddressId id : code_.stacks()[site.stack]) {
        if (symbol_at(id) && symbol_at(id)->owner == Owner::user &&
            !symbol_at(id)->function.empty())
          named.insert(site.node);
        if (is_launch_function(symbol_at(id)) && !judge_build(id))
          coverage = {Basis::unknown, machine_.problem};
      }
    }
    const std::vector<Node>& nodes = profile_.tree.nodes();
    if (named.empty() && std::any_of(nodes.begin(), nodes.end(), is_host_kernel))
      coverage = {Basis::unknown, "the functions that launched the kernels are not known"};
    profile_.coverage[key::kBuild] = checks_bounds(profile_) ? Coverage{} : coverage;
  }

  void look_at_samples() {
    double all = 0;
    double decoded = 0;
    std::set<AddressId> outermost;
    for (const auto& [spot, time] : profile_.code.samples) {
      const Stack& stack = code_.stacks()[spot.stack];
      if (stack.empty() || !is_host_kernel(profile_.tree[spot.node])) continue;
      all += time;
      decoded += decode_sample(stack[0]) ? time : 0;
      if (stack.size() > 1) name_callee(stack.back());
      outermost.insert(stack.back());
    }
    take_lines_of_locks();
    for (const AddressId id : outermost) note_source_files(id);
    profile_.coverage[key::kInstructions] =
        decoded >= all / 2 ? Coverage{} : Coverage{Basis::unknown, machine_.problem};
  }

  void look_at_snapshots() {
    HostProfile& host = profile_.host;
    for (auto it = host.snapshots.begin(); it != host.snapshots.end();) {
      std::vector<std::vector<MachineFunction::Sighting>> samples;
      for (const RegisterSnapshot& snapshot : it->second) add_sightings(snapshot, samples);
      if (samples.empty()) {
        ++it;
        continue;
      }
      for (Footprint& footprint : host.footprints) {
        if (footprint.node == it->first) judge_use(footprint.blocks, samples);
      }
      it = host.snapshots.erase(it);
      has_learnt = true;
    }
  }

  bool has_learnt = false;

 private:
  const std::optional<Symbol>& symbol_at(AddressId id) const {
    return code_.addresses()[id].symbol;
  }

  template <class Change>
  void learn(AddressId id, Change change) {
    Symbol symbol = *symbol_at(id);
    change(symbol);
    code_.explain(id, std::move(symbol));
    has_learnt = true;
  }

  bool judge_build(AddressId id) {
    if (symbol_at(id)->is_optimised) return true;
    const std::vector<Decoded> start = machine_.instructions_round(id, 256);
    if (start.empty()) return false;
    const bool reloads = reloads_an_argument(*machine_.architecture_of(id), start);
    learn(id, [&](Symbol& it) { it.is_optimised = !reloads; });
    return true;
  }

  bool decode_sample(AddressId id) {
    if (!symbol_at(id) || symbol_at(id)->instruction) return symbol_at(id).has_value();
    const MachineFunction* function = machine_.function_at(id);
    const std::uint64_t offset = code_.addresses()[id].offset;
    // A stub has no symbol, and its time is part of the price of the call.
    if (const std::string name = machine_.file_of(id).import_at(offset); !name.empty())
      learn(id, [&](Symbol& it) { it.role = role_of_function(function_named_by(name)); });
    const std::optional<Instruction> blamed =
        function != nullptr ? function->blamed_for_sample_at(offset) : std::nullopt;
    if (!blamed) return false;
    learn(id, [&](Symbol& it) { it.instruction = blamed; });
    if (blamed->operation == Operation::locked) {
      blamed_at_[id] = blamed_code_.add(blamed_code_.add(code_.binary_of(id)),
                                        function->address_blamed_for_sample_at(offset));
    }
    return true;
  }

  /// A sample lands after the instruction that took the time. For a lock, that would put all of
  /// its time on the next line.
  void take_lines_of_locks() {
    resolve(blamed_code_);
    for (const auto& [sampled, blamed] : blamed_at_) {
      const std::optional<Symbol>& cause = blamed_code_.addresses()[blamed].symbol;
      if (cause && !cause->lines.empty())
        learn(sampled, [&](Symbol& it) { it.lines = cause->lines; });
    }
  }

  void name_callee(AddressId caller) {
    if (!symbol_at(caller) || !symbol_at(caller)->callee.empty() || !callers_.insert(caller).second)
      return;
    const MachineFunction* function = machine_.function_at(caller);
    const Decoded* call =
        function != nullptr ? function->holder_of(code_.addresses()[caller].offset) : nullptr;
    const std::string name =
        call != nullptr ? machine_.file_of(caller).import_at(call->target) : "";
    if (!name.empty()) learn(caller, [&](Symbol& it) { it.callee = function_named_by(name); });
  }

  void note_source_files(AddressId id) {
    if (!symbol_at(id) || symbol_at(id)->lines.empty()) return;
    const std::string& path = symbol_at(id)->lines[0].file;
    std::map<std::string, std::string>& checksums = profile_.code.source_checksums;
    if (checksums.count(path) != 0 || !sources_.insert(path).second) return;
    const std::optional<std::string> text = read_source(path);
    if (!text || !is_older_than(path, code_.binary_of(id))) return;
    checksums[path] = checksum_of(*text);
    has_learnt = true;
  }

  void add_sightings(const RegisterSnapshot& snapshot,
                     std::vector<std::vector<MachineFunction::Sighting>>& samples) {
    const Stack& stack = code_.stacks()[snapshot.stack];
    const MachineFunction* function = stack.empty() ? nullptr : machine_.function_at(stack[0]);
    if (function == nullptr) return;
    const std::uint64_t offset = code_.addresses()[stack[0]].offset;
    std::vector<MachineFunction::Sighting> seen =
        function->accesses_round(offset, snapshot.registers);
    // A timer's signal that waited for a page fault would make every walk seem to go by pages.
    const auto has_faulted = [&](const MachineFunction::Sighting& it) {
      return it.instruction == offset && it.address && *it.address % 4096 < 64;
    };
    if (std::none_of(seen.begin(), seen.end(), has_faulted)) samples.push_back(std::move(seen));
  }

  Profile& profile_;
  Code& code_;
  MachineCode machine_{code_};
  Code blamed_code_;
  std::map<AddressId, AddressId> blamed_at_;  // From `code_` to `blamed_code_`.
  // Those that have been tried.
  std::set<AddressId> callers_;
  std::set<std::string> sources_;
};

}  // namespace

bool examine(Profile& profile) {
  Examination examination(profile);
  examination.look_at_launches();
  examination.look_at_samples();
  examination.look_at_snapshots();
  set_limits(profile, profile.host.limits);
  return examination.has_learnt;
}

bool is_unoptimised(const Profile& profile, NodeId kernel) {
  const Code& code = profile.code.code;
  for (const auto& [site, times] : profile.code.sites_of(kernel)) {
    for (const AddressId id : code.stacks()[site.stack]) {
      const std::optional<Symbol>& symbol = code.addresses()[id].symbol;
      if (symbol && !symbol->is_optimised.value_or(true)) return true;
    }
  }
  return false;
}

bool checks_bounds(const Profile& profile) {
  const auto found = profile.metadata.find("KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK");
  return found != profile.metadata.end() && found->second == "yes";
}

void set_limits(Profile& profile, std::vector<MachineLimits> limits) {
  profile.host.limits = std::move(limits);
  profile.coverage[key::kMachineLimits] =
      profile.host.limits.empty()
          ? Coverage{Basis::unknown,
                     "the machine's limits were not measured, as by kp run --counters on one of "
                     "the job's nodes"}
          : Coverage{};
}

}  // namespace kp
