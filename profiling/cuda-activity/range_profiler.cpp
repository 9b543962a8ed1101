#include "range_profiler.hpp"

#include <cmath>
#include <stdexcept>

#include "runtime/base/text.hpp"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

/// Declares the parameters of a call. A CUPTI that is older than its headers refuses the size of
/// fields that it does not know, so the size ends at the `last` that the call had at first.
#define KP_PARAMETERS(Type, name, last) \
  Type name{};                          \
  (name).structSize = CUPTI_PROFILER_STRUCT_SIZE(Type, last)
#define KP_CALL(function, parameters) call(KP_FIND_IN(library_, function), #function, parameters)

namespace kp {
namespace {

struct GpuMetric {
  Gauge gauge;
  const char* name;
};

constexpr std::array<GpuMetric, 7> kGpuMetrics{
    {{Gauge::dram_bytes, "dram__bytes.sum"},
     {Gauge::fp64, "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed"},
     {Gauge::l2, "lts__t_sectors.avg.pct_of_peak_sustained_elapsed"},
     {Gauge::l1, "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed"},
     {Gauge::issue, "sm__issue_active.avg.pct_of_peak_sustained_elapsed"},
     {Gauge::occupancy, "sm__warps_active.avg.pct_of_peak_sustained_active"},
     {Gauge::fp32, "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed"}}};

class CuptiRangeProfiler final : public RangeProfiler {
 public:
  CuptiRangeProfiler(const Cupti& cupti, const CudaDriver& driver)
      : library_(cupti.library), cupti_(cupti), driver_(driver) {
    CUdevice device = 0;
    driver.device(&device);
    // Two transfers in each cycle; the clock is in kilohertz and the width in bits.
    peak_bandwidth_ = 2e3 * driver.attribute_of(device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                      driver.attribute_of(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
    describe_chip(device);
    for (const GpuMetric& metric : kGpuMetrics) place(metric);
    if (groups_.empty()) throw std::runtime_error("this GPU has none of the counters");
  }

  std::size_t group_count() const override { return groups_.size(); }
  const std::vector<std::string>& missing() const override { return missing_; }
  bool serves_caller() const override { return driver_.current_context() == context_; }

  void start(std::size_t group) override {
    driver_.synchronize();
    // Starting takes eight times as long after enabling, but another group's counters stay empty
    // without it.
    if (group_ != &groups_.at(group)) disable();
    group_ = &groups_.at(group);
    if (profiler_ == nullptr) {
      KP_PARAMETERS(CUpti_RangeProfiler_Enable_Params, enable, pRangeProfilerObject);
      enable.ctx = context_;
      KP_CALL(cuptiRangeProfilerEnable, enable);
      profiler_ = enable.pRangeProfilerObject;
    }
    prepare_data();

    KP_PARAMETERS(CUpti_RangeProfiler_SetConfig_Params, config, targetNestingLevel);
    config.pRangeProfilerObject = profiler_;
    config.configSize = group_->config.size();
    config.pConfig = group_->config.data();
    config.counterDataImageSize = data_.size();
    config.pCounterDataImage = data_.data();
    config.range = CUPTI_AutoRange;
    config.replayMode = CUPTI_UserReplay;  // The one pass is all that is ever run.
    config.maxRangesPerPass = kMostKernels;
    config.numNestingLevels = config.minNestingLevel = config.targetNestingLevel = 1;
    KP_CALL(cuptiRangeProfilerSetConfig, config);
    KP_PARAMETERS(CUpti_RangeProfiler_Start_Params, begin, pRangeProfilerObject);
    begin.pRangeProfilerObject = profiler_;
    KP_CALL(cuptiRangeProfilerStart, begin);
  }

  KernelCounters stop(std::uint64_t kernels) override {
    KP_PARAMETERS(CUpti_RangeProfiler_Stop_Params, end, isAllPassSubmitted);
    end.pRangeProfilerObject = profiler_;
    KP_CALL(cuptiRangeProfilerStop, end);
    driver_.synchronize();
    KP_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params, decode, numOfRangeDropped);
    decode.pRangeProfilerObject = profiler_;
    KP_CALL(cuptiRangeProfilerDecodeData, decode);
    KP_PARAMETERS(CUpti_RangeProfiler_GetCounterDataInfo_Params, info, numTotalRanges);
    info.pCounterDataImage = data_.data();
    info.counterDataImageSize = data_.size();
    KP_CALL(cuptiRangeProfilerGetCounterDataInfo, info);

    KernelCounters counters;
    if (info.numTotalRanges != kernels || kernels == 0) return counters;
    for (std::size_t range = 0; range < kernels; ++range) counters.merge(evaluate(range));
    for (GaugeReading& it : counters.readings)
      it.launches = std::min<std::uint64_t>(it.launches, 1);
    return counters;
  }

 private:
  /// In one Kokkos launch.
  static constexpr std::size_t kMostKernels = 8;

  struct Group {
    std::vector<GpuMetric> metrics;
    std::vector<const char*> names;  ///< The duration's, and then theirs.
    CUpti_Profiler_Host_Object* evaluator = nullptr;
    std::vector<std::uint8_t> config;
  };

  void disable() {
    if (profiler_ == nullptr) return;
    KP_PARAMETERS(CUpti_RangeProfiler_Disable_Params, off, pRangeProfilerObject);
    off.pRangeProfilerObject = profiler_;
    profiler_ = nullptr;
    if (auto* const function = KP_FIND_IN(library_, cuptiRangeProfilerDisable)) function(&off);
  }

  template <class Parameters>
  void call(CUptiResult (*function)(Parameters*), const char* name, Parameters& parameters) {
    if (function == nullptr)
      throw std::runtime_error("they need the CUPTI of CUDA 12.6 Update 2 or later");
    const CUptiResult result = function(&parameters);
    if (result == CUPTI_SUCCESS) return;
    disable();
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
      throw std::runtime_error(
          "the driver lets only administrators read them. Ask yours to load the nvidia module with "
          "NVreg_RestrictProfilingToAdminUsers=0, or for your site's job option that does; a "
          "container needs --cap-add=SYS_ADMIN");
    }
    throw std::runtime_error(
        formatted("{} gave {}{}", name, cupti_.describe(result),
                  result == CUPTI_ERROR_HARDWARE_BUSY
                      ? "; another process, such as DCGM or another rank, has them"
                      : ""));
  }

  void describe_chip(CUdevice device) {
    KP_PARAMETERS(CUpti_Profiler_Initialize_Params, initialize, pPriv);
    KP_CALL(cuptiProfilerInitialize, initialize);
    KP_PARAMETERS(CUpti_Device_GetChipName_Params, chip, pChipName);
    chip.deviceIndex = static_cast<std::size_t>(device);
    KP_CALL(cuptiDeviceGetChipName, chip);
    chip_ = chip.pChipName;
    KP_PARAMETERS(CUpti_Profiler_GetCounterAvailability_Params, available,
                  pCounterAvailabilityImage);
    available.ctx = context_;
    KP_CALL(cuptiProfilerGetCounterAvailability, available);
    availability_.resize(available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = availability_.data();
    KP_CALL(cuptiProfilerGetCounterAvailability, available);
  }

  /// In the first group that has room for it, which differs from chip to chip.
  void place(const GpuMetric& metric) {
    for (Group& group : groups_) {
      std::vector<GpuMetric> metrics = group.metrics;
      metrics.push_back(metric);
      if (std::optional<Group> larger = group_of(metrics)) {
        discard(group);
        group = std::move(*larger);
        return;
      }
    }
    if (std::optional<Group> alone = group_of({metric}))
      return groups_.push_back(std::move(*alone));
    missing_.emplace_back(kGaugeNames.at(static_cast<std::size_t>(metric.gauge)));
  }

  /// Nothing if the chip lacks one, or needs more than one pass for them.
  std::optional<Group> group_of(const std::vector<GpuMetric>& metrics) {
    Group group{metrics, {"gpu__time_duration.sum"}, nullptr, {}};
    for (const GpuMetric& metric : metrics) group.names.push_back(metric.name);
    KP_PARAMETERS(CUpti_Profiler_Host_Initialize_Params, host, pHostObject);
    host.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
    host.pChipName = chip_.c_str();
    host.pCounterAvailabilityImage = availability_.data();
    KP_CALL(cuptiProfilerHostInitialize, host);
    group.evaluator = host.pHostObject;
    if (configure(group)) return group;
    discard(group);
    return std::nullopt;
  }

  void discard(const Group& group) {
    KP_PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params, host, pHostObject);
    host.pHostObject = group.evaluator;
    KP_CALL(cuptiProfilerHostDeinitialize, host);
  }

  bool configure(Group& group) try {
    KP_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add, numMetrics);
    add.pHostObject = group.evaluator;
    add.ppMetricNames = group.names.data();
    add.numMetrics = group.names.size();
    KP_CALL(cuptiProfilerHostConfigAddMetrics, add);
    KP_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, size, configImageSize);
    size.pHostObject = group.evaluator;
    KP_CALL(cuptiProfilerHostGetConfigImageSize, size);
    group.config.resize(size.configImageSize);
    KP_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, image, pConfigImage);
    image.pHostObject = group.evaluator;
    image.configImageSize = group.config.size();
    image.pConfigImage = group.config.data();
    KP_CALL(cuptiProfilerHostGetConfigImage, image);
    KP_PARAMETERS(CUpti_Profiler_Host_GetNumOfPasses_Params, passes, numOfPasses);
    passes.configImageSize = group.config.size();
    passes.pConfigImage = group.config.data();
    KP_CALL(cuptiProfilerHostGetNumOfPasses, passes);
    return passes.numOfPasses == 1;
  } catch (const std::runtime_error&) {
    return false;  // Any of these steps may be the one that refuses a counter.
  }

  void prepare_data() {
    KP_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params, size, counterDataSize);
    size.pRangeProfilerObject = profiler_;
    size.pMetricNames = group_->names.data();
    size.numMetrics = group_->names.size();
    size.maxNumOfRanges = size.maxNumRangeTreeNodes = kMostKernels;
    KP_CALL(cuptiRangeProfilerGetCounterDataSize, size);
    data_.assign(size.counterDataSize, 0);
    KP_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, image, pCounterData);
    image.pRangeProfilerObject = profiler_;
    image.counterDataSize = data_.size();
    image.pCounterData = data_.data();
    KP_CALL(cuptiRangeProfilerCounterDataImageInitialize, image);
  }

  KernelCounters evaluate(std::size_t range) {
    std::vector<double> values(group_->names.size());
    KP_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, ask, pMetricValues);
    ask.pHostObject = group_->evaluator;
    ask.pCounterDataImage = data_.data();
    ask.counterDataImageSize = data_.size();
    ask.rangeIndex = range;
    ask.ppMetricNames = group_->names.data();
    ask.numMetrics = values.size();
    ask.pMetricValues = values.data();
    KP_CALL(cuptiProfilerHostEvaluateToGpuValues, ask);

    KernelCounters counters;
    const double time = values[0] / 1e9;
    for (std::size_t i = 0; i < group_->metrics.size(); ++i) {
      const Gauge gauge = group_->metrics[i].gauge;
      const double value = values[i + 1];
      if (!std::isfinite(time + value) || time <= 0 || value < 0) continue;
      counters[gauge] = {1, time, gauge == Gauge::dram_bytes ? value : value / 100 * time};
      if (gauge == Gauge::dram_bytes && peak_bandwidth_ > 0)
        counters[Gauge::dram] = {1, time, value / peak_bandwidth_};
    }
    return counters;
  }

  VendorLibrary library_;
  const Cupti& cupti_;
  const CudaDriver& driver_;
  CUcontext context_ = driver_.current_context();
  double peak_bandwidth_ = 0;
  std::string chip_;
  std::vector<std::uint8_t> availability_;
  std::vector<Group> groups_;
  std::vector<std::string> missing_;
  Group* group_ = nullptr;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  std::vector<std::uint8_t> data_;
};

}  // namespace

std::unique_ptr<RangeProfiler> make_range_profiler(const Cupti& cupti, const CudaDriver& driver) {
  return std::make_unique<CuptiRangeProfiler>(cupti, driver);
}

}  // namespace kp

#else
std::unique_ptr<kp::RangeProfiler> kp::make_range_profiler(const Cupti&, const CudaDriver&) {
  throw std::runtime_error("the tools were built with a CUDA before 12.6 Update 2");
}
#endif
