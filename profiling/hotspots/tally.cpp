#include "tally.hpp"

#include <algorithm>

#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/owners.hpp"

namespace kp {
namespace {

/// Through these an OpenMP runtime yields, sleeps and reads the clock.
bool serves_openmp(std::string_view path) {
  const std::string_view name = file_name_of(path);
  return starts_with(name, "libc.") || starts_with(name, "libc-") ||
         starts_with(name, "libpthread") || name == "[vdso]";
}

}  // namespace

// Where callers are not wanted, it only leaves the libraries, to reach the line that called them.
Tally::Trace Tally::trace(const Sample& sample, bool with_callers) {
  constexpr std::size_t kMostFrames = 32;
  Trace found;
  bool may_serve_openmp = true;
  unwinder_.walk(sample, [&](const LoadedCode::Mapping& mapping, std::uintptr_t address) {
    const std::string& path = mapping.binary.path;
    found.frames.emplace_back(code_.add(mapping.binary), address - mapping.bias);
    found.is_in_openmp = may_serve_openmp && is_openmp_runtime(path);
    may_serve_openmp = may_serve_openmp && serves_openmp(path);
    return !found.is_in_openmp && found.frames.size() < kMostFrames &&
           (with_callers || owner_of_binary(path) != Owner::user);
  });
  return found;
}

StackId Tally::keep(Trace found) {
  const std::size_t room = times_.size() >= 2 * kMostSpots ? 0 : is_full() ? 1 : SIZE_MAX;
  found.frames.resize(std::min(found.frames.size(), room));
  Stack stack;
  stack.reserve(found.frames.size());
  for (const auto& [binary, offset] : found.frames) stack.push_back(code_.add(binary, offset));
  return code_.add(stack);
}

void Tally::add(const Sample& sample, Open open, Subject& subject) {
  const bool is_host_work =
      open.path == nullptr || contains(kRegions | bit(Kind::root), open.path->kind);
  Trace found = trace(sample, is_host_work);
  if (!found.frames.empty()) subject.was_spinning = found.is_in_openmp;
  const Activity activity = subject.was_spinning ? Activity::spinning : sample.activity;
  if (subject.was_spinning) found.frames.clear();
  times_[{open.thread, open.path, keep(std::move(found)), activity, subject.is_launcher}] +=
      sample.weight;
  total_ += sample.weight;

  const Path* kernel = open.path != nullptr ? open.path->outermost_host_kernel() : nullptr;
  if (kernel != nullptr && kernel->host_kernel == HostKernel::threaded && subject.number_in_team &&
      activity != Activity::spinning)
    work_[{open.thread, kernel}][*subject.number_in_team] += sample.weight;
}

void Tally::add_to(CodeProfile& profile, const CodeSource::NodeOf& node_of,
                   std::size_t team_size) const {
  const std::vector<StackId> moved = profile.code.merge(code_);
  for (const auto& [key, time] : times_) {
    const auto& [thread, path, stack, activity, is_launcher] = key;
    const NodeId node = path != nullptr ? node_of(*thread, *path) : kRoot;
    profile.samples[{node, moved[stack], activity, is_launcher}] += seconds(time);
  }
  for (const auto& [kernel, by_number] : work_) {
    const auto& [thread, path] = kernel;
    const NodeId node = node_of(*thread, *path);
    if (node == node_of(*thread, *path->parent)) continue;  // A gate kept it out of the profile.
    std::vector<double> work(team_size);
    for (const auto& [number, time] : by_number) work[number] = seconds(time);
    profile.add_work(node, work);
  }
}

}  // namespace kp
