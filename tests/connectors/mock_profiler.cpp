// Plays each vendor's profiler through that vendor's own hook, and prints what it receives.
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <mutex>
#include <string>

#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#endif

namespace {

/// Laid out as ITT's domains are: the first field switches one on.
struct Domain {
  int enabled;
  const char* name;
};

int say(const char* what, const std::string& text = "") {
  std::printf("mock|%d|%s|%s\n", gettid(), what, text.c_str());
  return 0;
}

std::uint64_t start_range(const char* text) {
  static std::atomic<std::uint64_t> latest{100};
  const std::uint64_t id = ++latest;
  say("start", std::to_string(id) + ' ' + text);
  return id;
}

Domain* make_domain(const char* name) {
  static std::mutex mutex;
  static auto* const kept = new std::deque<std::pair<std::string, Domain>>;
  const std::lock_guard lock(mutex);
  auto& [text, domain] = kept->emplace_back(name, Domain{});
  domain = {1, text.c_str()};
  return &domain;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the vendors chose these names.
extern "C" {

int roctxRangePushA(const char* text) { return say("push", text); }
int roctxRangePop() { return say("pop"); }
std::uint64_t roctxRangeStartA(const char* text) { return start_range(text); }
void roctxRangeStop(std::uint64_t id) { say("stop", std::to_string(id)); }
void roctxMarkA(const char* text) { say("mark", text); }

// ITT's static part looks these up by name in the library that INTEL_LIBITTNOTIFY64 gives.
const char* __itt_api_version() { return "mock"; }
Domain* __itt_domain_create(const char* name) { return make_domain(name); }
void __itt_frame_begin_v3(const Domain* domain, void* /*id*/) { say("push", domain->name); }
void __itt_frame_end_v3(const Domain* /*domain*/, void* /*id*/) { say("pop"); }
int __itt_event_create(const char* name, int size) { return say("mark", std::string(name, size)); }
void __itt_pause() { say("pause"); }
void __itt_resume() { say("resume"); }
void __itt_detach() { say("detach"); }

#ifdef NVTX_VERSION
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* exports =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  const auto hook = [&](int id, auto function) {
    *table[id] = reinterpret_cast<NvtxFunctionPointer>(+function);
  };
  using Attributes = const nvtxEventAttributes_t*;

  exports->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  hook(NVTX_CBID_CORE_RangePushEx, [](Attributes it) {
    return say("category", std::to_string(it->category)) + say("push", it->message.ascii);
  });
  hook(NVTX_CBID_CORE_RangePop, roctxRangePop);
  hook(NVTX_CBID_CORE_RangeStartEx, [](Attributes it) { return start_range(it->message.ascii); });
  hook(NVTX_CBID_CORE_RangeEnd, roctxRangeStop);
  hook(NVTX_CBID_CORE_MarkA, roctxMarkA);
  hook(NVTX_CBID_CORE_NameOsThreadA, [](std::uint32_t, const char* name) { say("thread", name); });

  exports->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  hook(NVTX_CBID_CORE2_DomainCreateA, make_domain);
  hook(NVTX_CBID_CORE2_DomainRangePushEx, [](Domain* domain, Attributes it) {
    return say("text", it->message.ascii) + say("push", domain->name);
  });
  hook(NVTX_CBID_CORE2_DomainRangePop, [](Domain*) { return say("pop"); });
  return 1;
}
#endif
}
// NOLINTEND(readability-identifier-naming)
