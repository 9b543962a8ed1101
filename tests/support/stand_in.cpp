#include "support/stand_in.hpp"

#include <dlfcn.h>

#include <stdexcept>

#include "support/test_clock.hpp"

namespace kp::test {
namespace {

std::atomic<int> g_fences{0};
const StandIn* g_current = nullptr;

template <class Function, class... Args>
void call(Function function, Args... args) {
  if (function != nullptr) function(args...);
}

void fence(const char* label) {
  ++g_fences;
  std::uint64_t id = 0;
  call(g_current->raw.begin_fence, label, kSerial, &id);
  if (g_current->during_fence) g_current->during_fence();
  call(g_current->raw.end_fence, id);
}

void fence_on_request(std::uint32_t /*device*/) {
  fence("Kokkos::Tools::Experimental::Impl::tool_invoked_fence: Tool Requested Fence");
}

}  // namespace

SpaceHandle space(const std::string& name) {
  SpaceHandle handle{};
  name.copy(handle.name.data(), handle.name.size() - 1);
  handle.name.back() = 'X';  // Kokkos leaves this byte as it finds it.
  return handle;
}

const void* address(std::uintptr_t number) {
  return reinterpret_cast<const void*>(number);  // NOLINT(performance-no-int-to-ptr)
}

StandIn::StandIn(const std::string& list, const Options& options) {
  g_current = this;
  void* library = dlopen(list.substr(0, list.find(';')).c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  raw = Callbacks::found_by([&](const char* symbol) { return dlsym(library, symbol); });

  call(raw.init_library, 0, options.version, 0U, nullptr);
  ToolSettings settings{true, {}};
  call(raw.request_tool_settings, 1U, &settings);
  fences_automatically_ = settings.requires_global_fencing;
  call(raw.provide_tool_programming_interface, 1U, ToolProgrammingInterface{fence_on_request, {}});
  if (options.before_arguments) options.before_arguments();

  std::vector<std::string> words = options.arguments;
  words.insert(words.begin(), "program");
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  for (int round = 0; round < 2; ++round) {
    call(raw.parse_args, static_cast<int>(words.size()), argv.data());
  }
  call(raw.declare_metadata, "Default Device", options.default_device.c_str());
  call(raw.declare_metadata, "Kokkos Version", options.kokkos_version.c_str());
}

int StandIn::fences() { return g_fences; }

void StandIn::automatic_fence() const {
  if (fences_automatically_)
    fence("Kokkos::Tools::invoke_kokkosp_callback: Kokkos Profile Tool Fence");
}

std::uint64_t StandIn::begin(const std::string& label, Kind kind, std::uint32_t device) const {
  const BeginCallback callback = pair_for(raw, kind).first;
  if (callback != nullptr && kind != Kind::fence) automatic_fence();
  std::uint64_t id = 0;
  call(callback, label.c_str(), device, &id);
  return id;
}

void StandIn::end(std::uint64_t id, Kind kind) const {
  const EndCallback callback = pair_for(raw, kind).second;
  if (callback != nullptr && kind != Kind::fence) automatic_fence();
  call(callback, id);
}

void StandIn::push(const std::string& label) const {
  if (raw.push_profile_region != nullptr) automatic_fence();
  call(raw.push_profile_region, label.c_str());
}

void StandIn::pop() const {
  if (raw.pop_profile_region != nullptr) automatic_fence();
  call(raw.pop_profile_region);
}

void StandIn::allocate(const std::string& label, std::uintptr_t at, std::uint64_t bytes,
                       const std::string& in) const {
  call(raw.allocate_data, space(in), label.c_str(), address(at), bytes);
}

void StandIn::free(const std::string& label, std::uintptr_t at, std::uint64_t bytes,
                   const std::string& in) const {
  call(raw.deallocate_data, space(in), label.c_str(), address(at), bytes);
}

void StandIn::begin_copy(const std::string& to, const std::string& to_space,
                         const std::string& from, const std::string& from_space,
                         std::uint64_t bytes) const {
  call(raw.begin_deep_copy, space(to_space), to.c_str(), address(0xd000), space(from_space),
       from.c_str(), address(to == from ? 0xd000 : 0xf000), bytes);
}

std::uint32_t StandIn::create_section(const std::string& label) const {
  std::uint32_t id = 0;
  call(raw.create_profile_section, label.c_str(), &id);
  return id;
}

void StandIn::finalize() {
  finalized = true;
  call(raw.finalize_library);
}

void StandIn::kernel(const std::string& label, double milliseconds, Kind kind,
                     std::uint32_t device) const {
  const std::uint64_t id = begin(label, kind, device);
  pass(milliseconds);
  end(id, kind);
}

void StandIn::copy(const std::string& to, const std::string& to_space, const std::string& from,
                   const std::string& from_space, std::uint64_t bytes, double milliseconds) const {
  begin_copy(to, to_space, from, from_space, bytes);
  pass(milliseconds);
  call(raw.end_deep_copy);
}

}  // namespace kp::test
