// What Kokkos writes before a View's data, and what that tells of the View.
#pragma once

#include <optional>
#include <unordered_map>

#include "host_memory.hpp"
#include "runtime/kokkos/allocation_record.hpp"

namespace kp::check {

struct ElementType {
  Element element = Element::unknown;
  unsigned bytes = 0;  ///< Of an element, which may be a complex number; 0 if unknown.
  bool lacks_rtti = false;
};

/// From a name such as `Kokkos::complex<float>`.
ElementType type_named(std::string_view name);
/// The element's name within that of the record's class; empty if it has none.
std::string_view element_name_in(std::string_view record_class);

struct Header {
  Span data;
  ElementType type;
  std::uintptr_t record = 0;
  std::uintptr_t record_class = 0;  ///< Its table of virtual functions.
  std::uint64_t record_bytes = 0;
  /// Without what Kokkos adds to round the size up to 8, where the record tells that.
  std::uint64_t data_bytes = 0;
};

/// A header holds the label and points to a record on the host, which points back. The record's
/// class is a template of the element type, so its run-time type information tells that.
class Headers {
 public:
  explicit Headers(HostMemory& host) : host_(host) {}

  /// Nothing unless the block starts with a header that fits what Kokkos said of it.
  std::optional<Header> verify(Memory& memory, std::uintptr_t block, std::uint64_t bytes,
                               std::string_view label);
  /// Whether the last reference to the View is gone, though Kokkos has not said so yet.
  bool is_being_destroyed(const Header& header) const;

 private:
  ElementType type_of(std::uintptr_t record_class);
  bool has_odd_length(const Header& header) const;

  HostMemory& host_;
  std::unordered_map<std::uintptr_t, ElementType> types_;
};

}  // namespace kp::check
