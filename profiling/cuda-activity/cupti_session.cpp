#include "cupti_session.hpp"

#include <unistd.h>

#include <utility>

#include "runtime/io/background_thread.hpp"

namespace kp {
namespace {

CuptiSession* g_cupti_session = nullptr;

// The driver pays this on a thread of its own, where we cannot time it.
constexpr Nanoseconds kMigrationCost = 5000;  // For each record.
// It takes several trips of a large View to show that its pages go back and forth.
constexpr Nanoseconds kMigrationAllowance = 1'000'000'000;

constexpr std::uint32_t kFirstCuptiThatDetachesWithGraphs = 23;  // That of CUDA 12.5.
// Before 13.1 Update 1, a graph's records may name the wrong call in any window but the first.
constexpr std::uint32_t kFirstCuptiThatCorrelatesGraphs = 130101;

}  // namespace

CuptiSession::CuptiSession(const Run& run, CudaDriver driver, const std::vector<std::string>& names,
                           DeviceDetails& details, double budget, Nanoseconds fixed_length)
    : run_(run),
      driver_(std::move(driver)),
      is_shared_(has_loaded_library("libcupti")),
      cupti_{VendorLibrary(names)},
      launches_(run),
      queue_(run),
      windows(run, *this, details, budget, fixed_length),
      kernels(driver_) {}

CuptiSession::Role CuptiSession::role_of(std::string_view function) {
  const auto is = [&](std::string_view start) { return starts_with(function, start); };
  if (function == "cuLaunchKernel" || function == "cuLaunchKernel_ptsz") return Role::launch;
  if (is("cuLaunch") && !is("cuLaunchHostFunc")) return Role::other_kernel;
  if (is("cuGraphLaunch")) return Role::graph_launch;
  if (is("cuGraph") && !is("cuGraphics")) return Role::graph_use;
  if (is("cuMemcpy") || is("cuMemset")) return Role::other_work;
  if (is("cuStreamBeginCapture")) return Role::begin_capture;
  if (is("cuStreamEndCapture")) return Role::end_capture;
  return is("cuCtxDestroy") || is("cuDevicePrimaryCtxReset") ? Role::end_context : Role::none;
}

std::string CuptiSession::start() {
  g_cupti_session = this;
  cupti_.version(&version_);
  roles_.resize(2 *
                std::size_t{CUPTI_DRIVER_TRACE_CBID_SIZE});  // A later CUPTI knows more functions.
  for (std::uint32_t id = 1; id < roles_.size(); ++id) {
    const char* name = nullptr;
    if (cupti_.callback_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS &&
        name != nullptr)
      roles_[id] = role_of(name);
  }
  const std::lock_guard lock(attachment_);
  if (const CUptiResult result = subscribe(); result != CUPTI_SUCCESS)
    return "CUPTI is held by another profiler, or unusable (" + cupti_.describe(result) + ')';
  queue_.start();
  // Registered after CUDA's own exit handlers, and so run before them.
  std::atexit([] {
    if (getpid() == g_cupti_session->run_.process.id) g_cupti_session->stop();
  });
  return {};
}

// Two faults in CUPTI's release notes are kept clear of. Records are never disabled, which can
// deadlock before 13.0 Update 1. It gets no timestamp callback, with which times can be zero.
CUptiResult CuptiSession::subscribe() {
  const SignalsBlocked blocked;  // CUPTI starts a thread.
  const CUpti_CallbackFunc on_any_call = [](void* self, CUpti_CallbackDomain /*domain*/,
                                            CUpti_CallbackId id, const void* data) {
    auto& it = *static_cast<CuptiSession*>(self);
    const Role role = id < it.roles_.size() ? it.roles_[id] : Role::none;
    it.guarded([&] { it.on_call(role, *static_cast<const CUpti_CallbackData*>(data)); });
  };
  CUpti_SubscriberHandle subscriber = nullptr;
  CUptiResult result = cupti_.subscribe(&subscriber, on_any_call, this);
  if (result != CUPTI_SUCCESS) return result;
  result = cupti_.use_buffers(
      // Refusing a buffer makes CUPTI drop records and count them, which bounds our memory.
      [](std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
        *buffer = g_cupti_session->buffers_.take();
        *size = *buffer != nullptr ? BufferPool::kBufferBytes : 0;
        *most_records = 0;
      },
      [](CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
         std::size_t used) { g_cupti_session->on_buffer_full(context, stream, buffer, used); });
  for (const CUpti_ActivityKind kind : kRecordKinds) {
    if (result == CUPTI_SUCCESS) result = cupti_.enable(kind);
  }
  if (result != CUPTI_SUCCESS) {
    cupti_.unsubscribe(subscriber);
    return result;
  }
  subscriber_ = subscriber;
  if (follows_migrations_) enable_migrations();
  // To detach, we must know of every thread that is in the driver.
  if (windows.is_limited()) cupti_.enable_domain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  for (std::uint32_t id = 1; id < roles_.size() && !windows.is_limited(); ++id) {
    if (roles_[id] != Role::none)
      cupti_.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  return CUPTI_SUCCESS;
}

void CuptiSession::enable_migrations() {
  const auto counter = [](CUpti_ActivityUnifiedMemoryCounterKind kind) {
    return CUpti_ActivityUnifiedMemoryCounterConfig{
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1};
  };
  std::array counters{counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD),
                      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH)};
  CUptiResult result = cupti_.choose_migrations(counters.data(), counters.size());
  if (result == CUPTI_SUCCESS) result = cupti_.enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  if (result != CUPTI_SUCCESS) {
    run_.warnings.warn("migrations", "the pages that unified memory moves cannot be counted ({}).",
                       cupti_.describe(result));
  }
}

void CuptiSession::follow_migrations() {
  if (follows_migrations()) return;
  const std::lock_guard lock(attachment_);
  const SignalsBlocked blocked;
  if (!follows_migrations_.exchange(true) && subscriber_ != nullptr) enable_migrations();
}

void CuptiSession::flush(bool is_forced) {
  std::unique_lock lock(attachment_);
  if (subscriber_ != nullptr) cupti_.flush(is_forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  lock.unlock();
  queue_.publish_all();
}

void CuptiSession::stop() {
  std::unique_lock lock(attachment_);
  is_stopped_ = true;
  if (subscriber_ != nullptr) {
    cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    cupti_.unsubscribe(std::exchange(subscriber_, nullptr));
  }
  lock.unlock();
  queue_.publish_all();
  windows.finish();
}

bool CuptiSession::is_capturing() const {
  int status = 0;
  // For the legacy stream, this fails while any stream that waits for it is being captured.
  return open_captures_ > 0 || (driver_.current_context() != nullptr &&
                                driver_.is_capturing(nullptr, &status) != CUDA_SUCCESS);
}

bool CuptiSession::attach() {
  const std::unique_lock lock(attachment_, std::try_to_lock);
  if (!lock || is_stopped_ || is_capturing()) return false;
  const CUptiResult result = subscribe();
  if (result != CUPTI_SUCCESS) {
    run_.warnings.warn("cupti",
                       "CUPTI refused a further window ({}); estimates rest on earlier ones.",
                       cupti_.describe(result));
  }
  return result == CUPTI_SUCCESS;
}

std::string CuptiSession::reason_to_stay() {
  if (uses_graphs_ && version_ < kFirstCuptiThatDetachesWithGraphs)
    return "that can crash a program with graphs, with a CUPTI before CUDA 12.5";
  if (is_shared_) return "the program uses CUPTI itself";
  const char* hazard = hazard_;
  return hazard != nullptr ? hazard : "";
}

void CuptiSession::drain() {
  std::array<CUcontext, 16> used{};
  {
    const std::lock_guard lock(seen_lock_);
    std::copy_n(contexts_.begin(), std::min(contexts_.size(), used.size()), used.begin());
  }
  for (CUcontext context : used) {
    if (context != nullptr && driver_.set_context(context) == CUDA_SUCCESS) driver_.synchronize();
  }
}

void CuptiSession::detach() {
  const std::lock_guard lock(attachment_);
  if (subscriber_ == nullptr) return;
  cupti_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  // CUPTI's manual asks that this be done as a driver call returns, or else after the above.
  is_to_finalize_ = true;
  driver_.synchronize();
  if (is_to_finalize_.exchange(false)) cupti_.finalize();
  subscriber_ = nullptr;
  launches_.clear();
  const std::lock_guard seen(seen_lock_);
  graph_launches_.clear();
  contexts_.clear();
  ++window_;
}

std::uint64_t CuptiSession::end_leaving_out() {
  left_out_thread_ = nullptr;
  return left_out_kernels_.exchange(0);
}

// No exception may unwind through CUPTI; what it cost is counted as dropped.
template <class Action>
void CuptiSession::guarded(Action action) {
  try {
    action();
  } catch (const std::exception&) {
    count_dropped(1);
  }
}

void CuptiSession::count_dropped(std::size_t records) {
  source.dropped_records += records;
  run_.warnings.warn("dropped records",
                     "some GPU records were dropped, so device times are too low.");
}

void CuptiSession::on_call(Role role, const CUpti_CallbackData& call) {
  const bool is_entering = call.callbackSite == CUPTI_API_ENTER;
  const Thread* thread = run_.threads.caller();
  ApiCallers::Caller& caller = windows.callers.caller();
  if (caller.is_ours) {
    if (!is_entering && is_to_finalize_.exchange(false)) cupti_.finalize();
    return;
  }
  windows.callers.note_call(caller, is_entering, thread != nullptr);
  if (const Nanoseconds began = std::exchange(caller.launch_began, 0); began != 0 && !is_entering)
    windows.count_launch(now() - began);
  if (role == Role::launch) on_launch(call);
  if (role == Role::none || !is_entering) return;
  if (role == Role::graph_launch || role == Role::graph_use) uses_graphs_ = true;
  if (role == Role::begin_capture || role == Role::end_capture) {
    open_captures_ = std::max(open_captures_ + (role == Role::begin_capture ? 1 : -1), 0);
    hazard_ = "waiting for the GPU would break the program's stream captures";
  } else if (role == Role::end_context) {
    hazard_ = "the program destroys CUDA contexts";
  } else if (role != Role::graph_use) {
    const bool is_left_out =
        thread != nullptr && thread == left_out_thread_.load(std::memory_order_relaxed);
    if (is_left_out && (role == Role::launch || role == Role::other_kernel)) ++left_out_kernels_;
    const LaunchLog::Launch launch = launches_.note(
        call.correlationId,
        static_cast<std::uint32_t>(is_left_out ? WorkLedger::Part::left_out : windows.part()));
    if (!is_left_out) caller.launch_began = now();
    if (!windows.is_limited()) return;
    const std::lock_guard lock(seen_lock_);
    contexts_.insert(call.context);
    if (role == Role::graph_launch) note_graph_launch(launch);
  }
}

// CUPTI instruments a function anew in each window, which is timed as a cost of that window.
void CuptiSession::on_launch(const CUpti_CallbackData& call) {
  std::uint64_t& entered = *call.correlationData;
  if (call.callbackSite == CUPTI_API_EXIT) {
    // A call that began before the window did has no note of ours.
    const Nanoseconds time = entered != 0 ? now() - static_cast<Nanoseconds>(entered) : 0;
    if (time > 0 && time < now() - run_.start) windows.add_switching_cost(time);
    return;
  }
  const auto& launch = *static_cast<const cuLaunchKernel_params*>(call.functionParams);
  std::unique_lock lock(seen_lock_);
  const std::uint64_t latest = std::exchange(latest_windows_[launch.f], window_);
  entered = latest != 0 && latest != window_ ? static_cast<std::uint64_t>(now()) : 0;
  lock.unlock();
  if (latest != 0 || call.symbolName == nullptr) return;
  // A library's own kernel may be unloaded before a frame ends.
  const Thread* thread = run_.threads.caller();
  if (thread != nullptr && is_kernel(thread->position()->kind))
    kernels.note_function(launch.f, call.symbolName);
}

void CuptiSession::on_buffer_full(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                                  std::size_t used) {
  // CUPTI's clock differs from ours by a constant. Of a few readings, the least delayed is taken.
  Nanoseconds offset = INT64_MAX;
  for (int i = 0; i < 3; ++i) {
    std::uint64_t theirs = 0;
    cupti_.read_clock(&theirs);
    offset = std::min(offset, now() - static_cast<Nanoseconds>(theirs));
  }
  for (CUpti_Activity* record = nullptr;
       cupti_.next_record(buffer, used, &record) == CUPTI_SUCCESS;)
    guarded([&] { take(*record, offset); });
  queue_.wake();
  std::size_t dropped = 0;
  if (cupti_.dropped(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0)
    count_dropped(dropped);
  if (buffer != nullptr) buffers_.give_back(buffer);
}

void CuptiSession::take(const CUpti_Activity& record, Nanoseconds offset) {
  using Type = DeviceActivity::Type;
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = reinterpret_cast<const KernelRecord&>(record);
    const auto done =
        publish(kernel, Type::kernel, kernel.name != nullptr ? kernel.name : "kernel", 0, offset);
    if (!done) return;
    kernels.add(kernel, done->thread, done->path);
    if (follows_migrations())
      migrations.add_kernel(done->start, done->stop, done->thread, done->path);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = reinterpret_cast<const CopyRecord&>(record);
    publish(copy, Type::copy, "copy", copy.bytes, offset);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    const auto& copy = reinterpret_cast<const PeerCopyRecord&>(record);
    publish(copy, Type::copy, "copy between devices", copy.bytes, offset);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& fill = reinterpret_cast<const FillRecord&>(record);
    publish(fill, Type::fill, "fill", fill.bytes, offset);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) {
    take_migration(reinterpret_cast<const MigrationRecord&>(record), offset);
  }
}

void CuptiSession::take_migration(const MigrationRecord& pages, Nanoseconds offset) {
  migrations.add(
      {static_cast<Nanoseconds>(pages.start) + offset,
       static_cast<Nanoseconds>(std::max(pages.start, pages.end)) + offset, pages.address,
       pages.value,
       pages.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
       kMigrationCost});
  const bool is_allowed = (migration_cost_ += kMigrationCost) <= kMigrationAllowance;
  is_allowed ? windows.add_allowed_cost(kMigrationCost) : windows.add_launch_cost(kMigrationCost);
}

void CuptiSession::note_graph_launch(const LaunchLog::Launch& launch) {
  if (window_ == 1 || version_ >= kFirstCuptiThatCorrelatesGraphs) return;
  if (!graph_launches_.insert_or_assign(launch.path, launch).second || graph_launches_.size() == 1)
    return;
  for (const auto& [path, it] : graph_launches_) windows.ledger.doubt(it.thread, path);
}

std::optional<LaunchLog::Launch> CuptiSession::launch_of(std::uint32_t call_number,
                                                         bool is_in_graph) {
  if (is_in_graph && version_ < kFirstCuptiThatCorrelatesGraphs) {
    const std::lock_guard lock(seen_lock_);
    if (window_ > 1 && graph_launches_.size() != 1) return std::nullopt;
    if (window_ > 1) return graph_launches_.begin()->second;
  }
  return launches_.find(call_number);
}

template <class Record>
std::optional<DeviceActivity> CuptiSession::publish(const Record& record, DeviceActivity::Type type,
                                                    const char* name, std::uint64_t bytes,
                                                    Nanoseconds offset) {
  const std::optional<LaunchLog::Launch> found =
      launch_of(record.correlationId, record.graphNodeId != 0);
  if (!found) return std::nullopt;
  const LaunchLog::Launch& launch = *found;
  const auto part = static_cast<WorkLedger::Part>(launch.tag);
  if (part == WorkLedger::Part::left_out) return std::nullopt;
  if (record.start == 0 || record.end < record.start) {  // It had not finished.
    count_dropped(1);
    return std::nullopt;
  }
  const DeviceActivity activity{type,
                                launch.thread,
                                launch.path,
                                name,
                                record.deviceId,
                                record.streamId,
                                static_cast<Nanoseconds>(record.start) + offset,
                                static_cast<Nanoseconds>(record.end) + offset,
                                bytes};
  windows.ledger.add_record(launch.thread, launch.path, part, record.deviceId,
                            seconds(activity.stop - activity.start));
  if (!queue_.add(activity)) count_dropped(1);
  return activity;
}

}  // namespace kp
