#include "cuda_memory.hpp"

#include <algorithm>
#include <utility>

#include "cuda_kernels.hpp"
#include "runtime/base/scope.hpp"

namespace kp::check {
namespace {

using Handle = CudaDriver::Handle;
using DevicePointer = CudaDriver::Pointer;

// From cuda.h, so that the build needs no toolkit.
constexpr int kDeinitialized = 4;
constexpr int kDeviceOrdinal = 9;
constexpr int kRangeStart = 11;
constexpr int kRangeSize = 12;
constexpr int kMultiprocessorCount = 16;

/// The errors that a kernel causes as it runs, and that end the context.
bool is_crash(int result) {
  return result == 700 || result == 702 || result == 710 || (result >= 714 && result <= 719);
}

constexpr std::size_t kMostScans = DeviceScans{}.size();
constexpr std::size_t kMostRules = 4;

/// What we keep in a GPU's memory.
struct Workspace {
  std::array<DeviceResult, kMostScans> results;
  std::array<Rules, kMostRules> rules;
};

template <class... Arguments>
int launch(const CudaDriver& driver, Handle kernel, unsigned blocks, Arguments&... arguments) {
  std::array<void*, sizeof...(arguments)> pointers{&arguments...};
  return driver.launch_kernel(kernel, blocks, 1, 1, kThreadsInBlock, 1, 1, 0, nullptr,
                              pointers.data(), nullptr);
}

/// Makes `context` the thread's for a scope, and then gives the program its own back.
auto make_current(const CudaDriver& driver, CudaDriver::Context context) {
  return AtScopeEnd([&driver, is_pushed = driver.push(context) == 0] {
    if (CudaDriver::Context ours = nullptr; is_pushed) driver.pop(&ours);
  });
}

}  // namespace

unsigned CudaMemory::Device::blocks_for(std::uint64_t words, std::uint64_t each) const {
  return static_cast<unsigned>(std::clamp<std::uint64_t>(
      (words + each - 1) / each, 1, 4 * static_cast<std::uint64_t>(multiprocessors)));
}

bool CudaMemory::is_usable() {
  if (driver_ == nullptr) driver_ = std::make_unique<CudaDriver>();
  // A driver that has this, the latest of our calls, has them all.
  return !has_failed_ && driver_->primary_context != nullptr;
}

bool CudaMemory::succeeds(int result, const char* what) {
  if (result == 0) return true;
  has_failed_ = true;
  const char* text = nullptr;
  driver_->error_text(result, &text);
  const std::string cause = text != nullptr ? text : formatted("error {}", result);
  if (is_crash(result)) {
    crash_ = cause;
  } else if (result != kDeinitialized) {
    warnings_.warn("check on gpu", "the GPU is not checked from here on: {} failed ({}).", what,
                   cause);
  }
  return false;
}

std::string CudaMemory::wait() {
  if (is_usable() && devices_.empty()) {
    // The thread may have no context, which is no fault.
    if (const int result = driver_->synchronize(); is_crash(result)) succeeds(result, "waiting");
  }
  for (const auto& [ordinal, device] : devices_) {
    if (has_failed_) break;
    const auto current = make_current(*driver_, device.context);
    succeeds(driver_->synchronize(), "waiting for it");
  }
  return std::exchange(crash_, {});
}

CudaMemory::Device* CudaMemory::device_of(std::uintptr_t address) {
  int ordinal = -1;
  int attribute = kDeviceOrdinal;
  void* answer = &ordinal;
  if (!is_usable() || driver_->pointer_attributes(1, &attribute, &answer, address) != 0 ||
      ordinal < 0) {
    return nullptr;
  }
  if (const auto known = devices_.find(ordinal); known != devices_.end()) return &known->second;
  Device device;
  int handle = 0;
  // Kokkos works in the primary context, as all that use CUDA's runtime do.
  if (!succeeds(driver_->get_device(&handle, ordinal), "finding it") ||
      !succeeds(driver_->primary_context(&device.context, handle), "finding its context")) {
    return nullptr;
  }
  driver_->device_attribute(&device.multiprocessors, kMultiprocessorCount, handle);
  return &(devices_[ordinal] = std::move(device));
}

bool CudaMemory::load_kernels(Device& device) {
  if (device.workspace != 0) return true;
  const char* what = "loading the checker's kernels";
  Handle kernels = nullptr;
  return succeeds(driver_->load_module(&kernels, cuda_kernels().c_str()), what) &&
         succeeds(driver_->get_function(&device.fill, kernels, "fill"), what) &&
         succeeds(driver_->get_function(&device.scan, kernels, "scan"), what) &&
         succeeds(driver_->get_function(&device.sum, kernels, "sum"), what) &&
         succeeds(driver_->allocate(&device.workspace, sizeof(Workspace)), what);
}

std::uint64_t CudaMemory::room_at(std::uintptr_t block) {
  DevicePointer start = 0;
  std::size_t size = 0;
  std::array attributes{kRangeStart, kRangeSize};
  std::array<void*, 2> answers{&start, &size};
  if (!is_usable() || driver_->pointer_attributes(2, attributes.data(), answers.data(), block) != 0)
    return 0;
  return start == block ? size : 0;
}

bool CudaMemory::read(std::uintptr_t from, void* to, std::size_t bytes) {
  const Device* device = device_of(from);
  if (device == nullptr) return false;
  const auto current = make_current(*driver_, device->context);
  return driver_->copy_out(to, from, bytes) == 0;
}

// The program's next step may be on any stream, or on the host, so the writing must be over.
void CudaMemory::write(Span span, std::uint64_t word, std::uint64_t old, std::uint32_t unit) {
  Device* device = device_of(span.start);
  if (device == nullptr) return;
  const auto current = make_current(*driver_, device->context);
  if (load_kernels(*device) &&
      succeeds(launch(*driver_, device->fill, device->blocks_for(span.words, kThreadsInBlock),
                      span.start, span.words, word, old, unit),
               "filling a View")) {
    succeeds(driver_->synchronize(), "filling a View");
  }
}

bool CudaMemory::scan_on(Device& device, Scan* const* scans, std::size_t count) {
  const char* what = "reading the Views";
  const auto current = make_current(*driver_, device.context);
  if (!load_kernels(device)) return false;
  if (!device.has_clear_results &&
      !succeeds(driver_->set_bytes(device.workspace, 0, sizeof(Workspace::results)), what)) {
    return false;
  }
  const auto address_of = [&](const Rules* rules) -> DevicePointer {
    if (rules == nullptr) return 0;
    const auto index = static_cast<std::size_t>(
        std::find(device.rules.begin(), device.rules.end(), rules) - device.rules.begin());
    const DevicePointer at = device.workspace + offsetof(Workspace, rules) + index * sizeof(Rules);
    if (index == device.rules.size()) {
      device.rules.push_back(rules);
      succeeds(driver_->copy_in(at, rules, sizeof(Rules)), what);
    }
    return at;
  };

  DeviceScans table{};
  unsigned blocks = 0;
  for (std::size_t index = 0; index < count && !has_failed_; ++index) {
    Scan& scan = *scans[index];
    auto element = static_cast<std::uint32_t>(scan.element);
    if (scan.wants_sums) {
      DevicePointer result = device.workspace + index * sizeof(DeviceResult);
      succeeds(launch(*driver_, device.sum, device.blocks_for(scan.span.words, 4 * kThreadsInBlock),
                      result, scan.span.start, scan.span.words, element),
               what);
    }
    if (scan.rules == nullptr && !scan.wants_hash) continue;
    const unsigned own_blocks = device.blocks_for(scan.span.words, 4 * kThreadsInBlock);
    table[index] = {scan.span.start,
                    scan.span.words,
                    address_of(scan.rules),
                    scan.own_mark,
                    blocks,
                    own_blocks,
                    scan.wants_hash ? 1 + static_cast<std::uint32_t>(scan.addresses) : 0,
                    0};
    blocks += own_blocks;
  }
  std::array<DeviceResult, kMostScans> results{};
  if (has_failed_ ||
      (blocks > 0 &&
       !succeeds(launch(*driver_, device.scan, blocks, device.workspace, table), what)) ||
      !succeeds(driver_->copy_out(results.data(), device.workspace, count * sizeof(DeviceResult)),
                what)) {
    return false;
  }
  device.has_clear_results = true;
  for (std::size_t index = 0; index < count; ++index) {
    Scan& scan = *scans[index];
    scan.signs = static_cast<Signs>(results[index].signs);
    scan.moved_marks = results[index].moved_marks;
    scan.hash = results[index].hash;
    scan.sums = results[index].sums;
    if (scan.signs != 0 || scan.wants_hash || scan.wants_sums) device.has_clear_results = false;
  }
  return true;
}

// Neighbours in the list that lie on one GPU share a launch.
bool CudaMemory::scan(const std::vector<Scan*>& scans) {
  for (std::size_t first = 0, last = 0; first < scans.size(); first = last) {
    Device* device = device_of(scans[first]->span.start);
    for (last = first + 1; last < std::min(scans.size(), first + kMostScans); ++last) {
      if (devices_.size() > 1 && device_of(scans[last]->span.start) != device) break;
    }
    if (device == nullptr || !scan_on(*device, &scans[first], last - first)) return false;
  }
  return true;
}

}  // namespace kp::check
