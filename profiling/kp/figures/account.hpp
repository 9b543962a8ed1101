// The parts that a rank's time falls into. They do not overlap, and add up to the whole.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "figures/amount.hpp"
#include "formats/profile/profile.hpp"

namespace kp {

enum class Part : std::uint8_t {
  kernels,
  copies,
  device_wait,
  mpi_wait,
  mpi_transfer,
  io,
  tools,
  other
};

struct PartName {
  Part part;
  const char* key;      ///< In JSON and CSV.
  const char* heading;  ///< Over a column.
  const char* phrase;   ///< After a figure.
};
inline constexpr std::array<PartName, 8> kParts{{
    {Part::kernels, "kernels", "kernels", "in kernels"},
    {Part::copies, "copies", "copies", "in copies"},
    {Part::device_wait, "device_wait", "wait", "waiting for the device"},
    {Part::mpi_wait, "mpi_wait", "MPI wait", "waiting in MPI"},
    {Part::mpi_transfer, "mpi_transfer", "MPI", "in MPI's transfers"},
    {Part::io, "io", "I/O", "in I/O"},
    {Part::tools, "tools", "tools", "in the tools"},
    {Part::other, "other", "other", "elsewhere"},
}};

template <class T>
struct ByPart {
  std::array<T, kParts.size()> parts{};

  T& operator[](Part part) { return parts.at(static_cast<std::size_t>(part)); }
  const T& operator[](Part part) const { return parts.at(static_cast<std::size_t>(part)); }
};

/// Seconds, as means per rank.
struct Account : ByPart<Amount> {
  void add(const Account& other, double factor = 1);
};

/// For each part that was not measured, why; else empty.
ByPart<std::string> unmeasured_parts(const Profile& profile);

/// Each node's time, children included, divided into the parts.
std::vector<Account> accounts_by_node(const Profile& profile);

}  // namespace kp
