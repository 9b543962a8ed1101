#include <unistd.h>

#include "buffer_pool.hpp"
#include "cupti_library.hpp"
#include "device/launch_log.hpp"
#include "runtime/io/background_thread.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {
namespace {

constexpr Setting kCuptiLibrary{"KOKKOS_TOOLS_CUPTI_LIBRARY", Setting::Type::text, "",
                                "The path of libcupti.so, if the loader does not find it."};
constexpr Setting kOptional{"KOKKOS_TOOLS_CUDA_OPTIONAL", Setting::Type::flag, "off",
                            "Gives no warning if the program turns out not to use CUDA."};

bool starts_device_work(std::string_view function) {
  return starts_with(function, "cuLaunch") || starts_with(function, "cuGraphLaunch") ||
         starts_with(function, "cuMemcpy") || starts_with(function, "cuMemset");
}

int driver_version() {
  int version = CUDA_VERSION;
  VendorLibrary driver({"libcuda.so.1"}, true);
  if (const auto ask = KP_FIND_IN(driver, cuDriverGetVersion)) ask(&version);
  return version;
}

class CudaActivity;
CudaActivity* g_tool = nullptr;  // CUPTI's buffer callbacks carry no context.

class CudaActivity final : public Tool {
 public:
  static ToolSpec spec() {
    return {"cuda-activity",
            "Gives the other tools the GPU's own times, so that they need no fences",
            {&kCuptiLibrary, &kOptional}};
  }

  explicit CudaActivity(const Context& context) : Tool(context), launches_(run()) {
    const bool uses_cuda = VendorLibrary({"libcuda.so.1"}, true).problem().empty();
    if (!uses_cuda && settings().flag(kOptional)) return;
    const std::string problem = uses_cuda ? start() : "the program does not use a CUDA GPU";
    is_recording_ = problem.empty();
    if (is_recording_) run().services.offer(source_);
    if (!is_recording_)
      run().warnings.warn("cupti", "no device times: {}. The other tools fence as usual.", problem);
  }

  void prepare_report(Occasion occasion) override {
    if (!is_recording_ || occasion == Occasion::exit) return;  // By then CUDA is gone; see `start`.
    if (occasion == Occasion::finalize) {
      run().head.fence({});
      return stop();
    }
    cupti_->flush(occasion == Occasion::fatal_signal ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  }

 private:
  /// Returns what went wrong, if anything did.
  std::string start() {
    const std::string chosen = settings().text(kCuptiLibrary);
    const std::vector<std::string> names =
        chosen.empty() ? cupti_names(driver_version()) : std::vector{chosen};
    cupti_.emplace(Cupti{VendorLibrary(names)});
    if (const std::string& problem = cupti_->library.problem(); !problem.empty()) {
      return formatted("{} (looked for {}; {} names another)", problem, joined(names, ", "),
                       kCuptiLibrary.variable);
    }

    g_tool = this;
    const SignalsBlocked blocked;  // CUPTI starts a thread.
    CUptiResult result = cupti_->subscribe(&subscriber_, on_call, this);
    if (result != CUPTI_SUCCESS)
      return "CUPTI is held by another profiler, or unusable (" + describe(result) + ')';
    result = cupti_->use_clock([] { return static_cast<std::uint64_t>(now()); });
    if (result == CUPTI_SUCCESS) result = cupti_->use_buffers(on_buffer_wanted, on_buffer_full);
    for (const CUpti_ActivityKind kind : kRecordKinds) {
      if (result == CUPTI_SUCCESS) result = cupti_->enable(kind);
    }
    if (result != CUPTI_SUCCESS) {
      stop();
      return "CUPTI refused to record (" + describe(result) + ')';
    }
    // A later CUPTI than that of the build knows more functions.
    for (std::uint32_t id = 1; id < 2 * CUPTI_DRIVER_TRACE_CBID_SIZE; ++id) {
      const char* name = nullptr;
      if (cupti_->callback_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS &&
          name != nullptr && starts_device_work(name)) {
        cupti_->enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
      }
    }
    // Registered after CUDA's own exit handlers, and so run before them.
    std::atexit([] {
      if (g_tool->is_recording_ && getpid() == g_tool->run().process.id) g_tool->stop();
    });
    return {};
  }

  void stop() {
    is_recording_ = false;
    cupti_->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    for (const CUpti_ActivityKind kind : kRecordKinds) cupti_->disable(kind);
    cupti_->unsubscribe(subscriber_);
  }

  std::string describe(CUptiResult result) const {
    const char* text = nullptr;
    cupti_->result_text(result, &text);
    return text != nullptr ? text : "unknown error";
  }

  // No exception may unwind through CUPTI; what it cost is counted as dropped.
  template <class Action>
  void guarded(Action action) {
    try {
      action();
    } catch (const std::exception&) {
      count_dropped(1);
    }
  }

  static void CUPTIAPI on_call(void* self, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                               const void* data) {
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    auto& tool = *static_cast<CudaActivity*>(self);
    if (call.callbackSite == CUPTI_API_ENTER)
      tool.guarded([&] { tool.launches_.note(call.correlationId); });
  }

  // Refusing a buffer makes CUPTI drop records and count them, which bounds our memory.
  static void CUPTIAPI on_buffer_wanted(std::uint8_t** buffer, std::size_t* size,
                                        std::size_t* most_records) {
    *buffer = g_tool->buffers_.take();
    *size = *buffer != nullptr ? BufferPool::kBufferBytes : 0;
    *most_records = 0;
  }

  static void CUPTIAPI on_buffer_full(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                                      std::size_t /*size*/, std::size_t used) {
    CudaActivity& tool = *g_tool;
    for (CUpti_Activity* record = nullptr;
         tool.cupti_->next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
      tool.guarded([&] { tool.take(*record); });
    }
    std::size_t dropped = 0;
    if (tool.cupti_->dropped(context, stream, &dropped) == CUPTI_SUCCESS && dropped > 0)
      tool.count_dropped(dropped);
    if (buffer != nullptr) tool.buffers_.give_back(buffer);
  }

  void count_dropped(std::size_t records) {
    source_.dropped_records += records;
    run().warnings.warn("dropped records",
                        "some GPU records were dropped, so device times are too low.");
  }

  void take(const CUpti_Activity& record) {
    using Type = DeviceActivity::Type;
    if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& kernel = reinterpret_cast<const KernelRecord&>(record);
      publish(kernel, Type::kernel, kernel.name != nullptr ? kernel.name : "kernel", 0);
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy&>(record);
      publish(copy, Type::copy, "copy", copy.bytes);
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
      const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpyPtoP&>(record);
      publish(copy, Type::copy, "copy between devices", copy.bytes);
    } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto& fill = reinterpret_cast<const CUpti_ActivityMemset&>(record);
      publish(fill, Type::fill, "fill", fill.bytes);
    }
  }

  template <class Record>
  void publish(const Record& record, DeviceActivity::Type type, const char* name,
               std::uint64_t bytes) {
    if (record.start == 0 || record.end < record.start)
      return count_dropped(1);  // It had not finished.
    launches_.publish(
        record.correlationId,
        {type, nullptr, nullptr, name, record.deviceId, record.streamId,
         static_cast<Nanoseconds>(record.start), static_cast<Nanoseconds>(record.end), bytes});
  }

  DeviceSource source_;
  LaunchLog launches_;
  std::optional<Cupti> cupti_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  BufferPool buffers_;
  std::atomic<bool> is_recording_{false};
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::CudaActivity)
