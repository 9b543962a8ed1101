// The kinds of event that Kokkos sends, and the devices it names.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kp {

/// Flight records store these numbers, so a new kind goes at the end.
enum class Kind : std::uint8_t {
  parallel_for,
  parallel_reduce,
  parallel_scan,
  single,
  region,
  copy,
  fence,
  mark,
  dual_view_sync,
  dual_view_modify,
  allocation,
  section,
  root,
  call,  ///< A frame that a tool opened, such as a call to MPI.
};
static_assert(static_cast<int>(Kind::region) == 4 && static_cast<int>(Kind::root) == 12);

constexpr std::size_t index_of(Kind kind) { return static_cast<std::size_t>(kind); }
inline constexpr std::size_t kKindCount = index_of(Kind::call) + 1;

using KindSet = std::uint32_t;
constexpr KindSet bit(Kind kind) { return KindSet{1} << index_of(kind); }
constexpr bool contains(KindSet set, Kind kind) { return (set & bit(kind)) != 0; }

inline constexpr KindSet kKernels = bit(Kind::parallel_for) | bit(Kind::parallel_reduce) |
                                    bit(Kind::parallel_scan) | bit(Kind::single);
inline constexpr KindSet kRegions = bit(Kind::region);
inline constexpr KindSet kCopies = bit(Kind::copy);
inline constexpr KindSet kFences = bit(Kind::fence);
inline constexpr KindSet kMarks = bit(Kind::mark);
inline constexpr KindSet kDualViews = bit(Kind::dual_view_sync) | bit(Kind::dual_view_modify);
inline constexpr KindSet kMemory = bit(Kind::allocation);
inline constexpr KindSet kSections = bit(Kind::section);
inline constexpr KindSet kCalls = bit(Kind::call);
/// Those with a begin and an end on one thread.
inline constexpr KindSet kFrames = kKernels | kRegions | kCopies | kFences | kCalls;
inline constexpr KindSet kEverything = (bit(Kind::root) - 1) | kCalls;

constexpr bool is_kernel(Kind kind) { return contains(kKernels, kind); }

/// The words for those in reports and files.
inline constexpr std::array<std::string_view, kKindCount> kKindNames{
    "for",   "reduce", "scan",           "single",           "region",     "copy",
    "fence", "mark",   "dual-view-sync", "dual-view-modify", "allocation", "section",
    "root",  "call"};
constexpr std::string_view name_of(Kind kind) { return kKindNames[index_of(kind)]; }

constexpr std::optional<Kind> kind_named(std::string_view name) {
  for (std::size_t i = 0; i < kKindCount; ++i) {
    if (name_of(static_cast<Kind>(i)) == name) return static_cast<Kind>(i);
  }
  return std::nullopt;
}

/// Kokkos's packed device id: back end in bits 31-24, device in 23-17, instance in 16-0.
struct DeviceId {
  std::uint32_t bits = 0;

  /// From Kokkos 3.6.00, which adds the rest to the back end shifted by 17 bits.
  static constexpr DeviceId from_narrow(std::uint32_t narrow) {
    constexpr std::uint32_t kDeepCopyResource = 0xffffffU;
    const std::uint32_t rest = narrow >= kDeepCopyResource ? kDeepCopyResource : narrow & 0x1ffffU;
    return {(narrow - rest) >> 17U << 24U | rest};
  }

  constexpr std::uint32_t back_end() const { return bits >> 24U; }
  constexpr std::uint32_t number() const { return (bits >> 17U) & 0x7fU; }
  constexpr std::uint32_t instance() const { return bits & 0x1ffffU; }
  constexpr bool is_deep_copy_resource() const { return (bits & 0xffffffU) == 0xffffffU; }
  constexpr DeviceId without_instance() const {
    return {bits & (is_deep_copy_resource() ? 0xff000000U : 0xfffe0000U)};
  }

  /// Serial, OpenMP and Threads finish a kernel before its launch returns.
  constexpr bool is_asynchronous() const { return back_end() > 1 && back_end() != 6; }

  /// Empty for a back end that we do not know.
  constexpr std::string_view back_end_name() const {
    constexpr std::array<std::string_view, 10> names{
        "Serial", "OpenMP",  "Cuda", "HIP",     "OpenMPTarget",
        "HPX",    "Threads", "SYCL", "OpenACC", "NextSilicon"};
    return back_end() < names.size() ? names[back_end()] : std::string_view{};
  }

  /// Such as `Cuda:1`; an unknown back end shows its number.
  std::string name() const {
    const std::string_view known = back_end_name();
    return (known.empty() ? std::to_string(back_end()) : std::string(known)) + ':' +
           std::to_string(number());
  }
};

}  // namespace kp
