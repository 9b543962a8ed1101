// A measurement as data: what it is, and how far it can be trusted.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace kp {

/// From the best to the worst.
enum class Basis : std::uint8_t { measured, estimated, unknown };
inline constexpr std::array<std::string_view, 3> kBasisNames{"measured", "estimated", "unknown"};
constexpr std::string_view name_of(Basis basis) {
  return kBasisNames.at(static_cast<std::size_t>(basis));
}

/// What the recorder of a measurement saw of it.
struct Coverage {
  Basis basis = Basis::measured;
  std::string why = {};  ///< Unless it was measured: a clause that can follow "since".

  bool is_known() const { return basis != Basis::unknown; }
  bool is_exact() const { return basis == Basis::measured; }
  /// The worse one stays.
  void merge(const Coverage& other) {
    if (other.basis > basis) *this = other;
  }
};

enum class Unit : std::uint8_t { number, time, share, count, bytes, rate, energy, power };
inline constexpr std::array<std::string_view, 8> kUnitNames{"",      "seconds", "share",  "count",
                                                            "bytes", "bytes/s", "joules", "watts"};

/// Over threads, ranks and the paths of a label. A mean is weighted by calls.
enum class Combine : std::uint8_t { sum, min, max, mean };
inline constexpr std::array<std::string_view, 4> kCombineNames{"sum", "min", "max", "mean"};

enum class Scope : std::uint8_t {
  self,       ///< Without the path's children, which reports combine with it.
  inclusive,  ///< With them. A path that has no value is unknown.
  property,   ///< Of the path alone.
};
inline constexpr std::array<std::string_view, 3> kScopeNames{"self", "inclusive", "property"};

/// What `kp diff` makes of growth.
enum class Judge : std::uint8_t {
  listed,  ///< It is shown, and is no regression.
  noisy,   ///< It is a regression if it stands clear of the noise, as for a time.
  exact,   ///< It is a regression beyond the tolerance.
};
inline constexpr std::array<std::string_view, 3> kJudgeNames{"listed", "noisy", "exact"};

struct Measure {
  std::string key;      ///< In JSON and CSV.
  std::string heading;  ///< For people.
  Unit unit = Unit::number;
  Combine combine = Combine::sum;
  Scope scope = Scope::self;
  Judge judge = Judge::listed;

  /// A unit that is none of ours stands in the heading.
  bool has_unit_of(const Measure& other) const {
    return unit == other.unit && (unit != Unit::number || heading == other.heading);
  }
};

/// One or more readings of a Measure, combined.
struct Metric {
  double value = 0;
  double calls = 0;  ///< That it stands for; 0 while there is no reading.
  Combine combine = Combine::sum;

  void merge(const Metric& other) {
    if (other.calls == 0) return;
    if (calls == 0) {
      *this = other;
      return;
    }
    calls += other.calls;
    if (combine == Combine::sum) value += other.value;
    if (combine == Combine::min && other.value < value) value = other.value;
    if (combine == Combine::max && other.value > value) value = other.value;
    if (combine == Combine::mean) value += (other.value - value) * (other.calls / calls);
  }
};

}  // namespace kp
