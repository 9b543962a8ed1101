#include "thread_sites.hpp"

#include "runtime/kokkos/names.hpp"
#include "runtime/tool/common_services.hpp"

namespace kp {
namespace {

constexpr std::size_t kMostRoutes = 256;
constexpr std::size_t kMostRoutesOfLambdas = 4096;
constexpr std::size_t kManySampledStacks = 48;

bool may_be_several_lambdas(const Path& path) {
  return is_kernel(path.kind) && !path.is_folded() && may_name_several_lambdas(path.label());
}

}  // namespace

Path& ThreadSites::look(Path& asked, const void* base) {
  OfPath& known = paths_[asked];
  const bool tells_apart = known.rest == nullptr && contains(kTimedByStack, asked.kind);
  Route* route = tells_apart ? route_at(asked, base) : nullptr;
  if (route == nullptr) {
    route = &rest_of(asked);
    sample_stack(known, base);
  }
  route->mark.unloads_seen = unloads();
  asked.mark = &route->mark;
  return *route->mark.path;
}

// Null if the stack cannot be recognised again, or there is no room for it.
ThreadSites::Route* ThreadSites::route_at(Path& asked, const void* base) {
  const auto fits = [&](const Route* it) {
    return it != nullptr && it->asked == &asked && it->mark.has_words_at(base);
  };
  std::vector<Route*>& routes = paths_[asked].routes;
  Route* route = latest_route_ != nullptr ? latest_route_->successor : nullptr;
  if (!fits(route)) {
    const auto found = std::find_if(routes.begin(), routes.end(), fits);
    route = found != routes.end() ? *found : nullptr;
  }
  if (route == nullptr || route->mark.unloads_seen != unloads()) {
    if (routes.size() >= (may_be_several_lambdas(asked) ? kMostRoutesOfLambdas : kMostRoutes))
      return nullptr;
    Seen& seen = stack_at(base, routes.empty());
    const auto [words, end] = seen.first.proof(seen.second.entry.depth);
    Path* own = words != end ? path_for(asked, seen.second.entry.stack) : nullptr;
    if (own == nullptr) return nullptr;
    if (route == nullptr) route = routes.emplace_back(&add_route(asked, *own));
    route->mark.path = own;
    route->mark.words = words;
    route->mark.word_count = static_cast<std::uint32_t>(end - words);
  }
  if (latest_route_ != nullptr) latest_route_->successor = route;
  return latest_route_ = route;
}

ThreadSites::Route& ThreadSites::rest_of(Path& asked) {
  Route*& rest = paths_[asked].rest;
  if (rest != nullptr) return *rest;
  Path* own = unused_path(asked, nullptr);
  rest = &add_route(asked, own != nullptr ? *own : asked);
  const std::lock_guard lock(mutex_);
  if (contains(kTimedByStack, asked.kind)) all_.mix(*rest->mark.path);
  return *rest;
}

ThreadSites::Route& ThreadSites::add_route(const Path& asked, Path& own) {
  return routes_.emplace_back(Route{{{nullptr, &unloads_}, &own}, &asked});
}

Path* ThreadSites::path_for(Path& asked, StackId stack) {
  Path*& own = paths_[asked].twins[stack];
  if (own != nullptr) return own;
  const std::lock_guard lock(mutex_);
  own = unused_path(asked,
                    may_be_several_lambdas(asked) ? all_.label_of_lambda(asked, stack) : nullptr);
  if (own != nullptr) all_.link(thread_, *own, stack);
  return own;
}

Path* ThreadSites::unused_path(Path& asked, const char* label) {
  if (label == nullptr && !std::exchange(paths_[asked].is_taken, true)) return &asked;
  return run_.head.add_twin(thread_, asked, label);
}

// It looks again ever more rarely, and at no fixed stride that a second place could hide in.
void ThreadSites::sample_stack(OfPath& known, const void* base) {
  Path& own = *known.rest->mark.path;
  std::vector<Seen*>& stacks = known.stacks_of_rest;
  own.next_look = SiteWatcher::kNever;
  std::uint64_t longest_gap = std::min<std::uint64_t>(own.calls / 16, 2048);
  const auto is_here = [&](const Seen* it) { return it->first.is_at(base); };
  if (known.rest->mark.unloads_seen != unloads()) stacks.clear();
  const auto found = std::find_if(stacks.begin(), stacks.end(), is_here);
  Seen& seen = found != stacks.end() ? **found : stack_at(base, stacks.empty());
  if (found == stacks.end()) {
    const bool is_new = std::count(stacks.begin(), stacks.end(), &seen) == 0;
    // Each such look takes an unwinding, so beyond a point there are only a few more.
    if (!is_new || stacks.size() >= kManySampledStacks) longest_gap = own.calls;
    if (is_new) {
      stacks.push_back(&seen);
      const std::lock_guard lock(mutex_);
      all_.link(thread_, own, seen.second.entry.stack);
    }
  }
  if (own.kind == Kind::allocation) {
    const std::uint64_t since = own.calls + 1 - std::exchange(known.calls_sampled, own.calls + 1);
    const std::lock_guard lock(mutex_);
    all_.add_allocations(thread_, own, seen.second.entry.stack, since);
  }
  own.next_look = own.calls + 1 + hash_of("", ++looks_) % (longest_gap + 1);
}

ThreadSites::Seen& ThreadSites::stack_at(const void* base, bool is_for_a_new_path) {
  // Where nobody counts the unloads, a new label is the only sign of one.
  const bool may_be_stale = is_for_a_new_path && process_hooks() == nullptr;
  for (Seen* seen : latest_stacks_) {
    if (seen == nullptr || seen->second.unloads != unloads() || !seen->first.is_at(base)) continue;
    if (may_be_stale) explain(*seen);
    return *seen;
  }
  const Nanoseconds began = now();
  const auto [seen, is_new] = stacks_.try_emplace(KnownStack::unwind(base));
  if (is_new || may_be_stale || seen->second.unloads != unloads()) explain(*seen);
  latest_stacks_.at(unwound_++ % latest_stacks_.size()) = &*seen;
  if (run_.facts.metering == Metering::some_events)
    thread_.stall(*thread_.position(), {now() - began});
  return *seen;
}

void ThreadSites::explain(Seen& seen) {
  const std::lock_guard lock(mutex_);
  seen.second = {all_.add(seen.first), unloads()};
}

}  // namespace kp
