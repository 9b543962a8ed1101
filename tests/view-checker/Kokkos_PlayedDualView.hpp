// On a CPU a real DualView has one allocation. This has two, and sends the events of a GPU build.
// The file's name makes its lines count as Kokkos's.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <string>

class PlayedDualView {
 public:
  using Side = Kokkos::View<double*, Kokkos::HostSpace>;

  PlayedDualView(const std::string& label, int size)
      : marks_("DualView::modified_flags", 2),
        device_(label, size),
        host_(label + "_mirror", size) {}

  const Side& view_device() const { return device_; }
  const Side& view_host() const { return host_; }
  void modify_host() { modify(false); }
  void modify_device() { modify(true); }
  void sync_host() {
    if (marks_(1) > marks_(0)) copy(false);
  }
  void sync_device() {
    if (marks_(0) > marks_(1)) copy(true);
  }
  void clear_sync_state() { marks_(0) = marks_(1) = 0; }

 private:
  const void* header_of(bool is_device) const {
    return reinterpret_cast<const char*>((is_device ? device_ : host_).data()) - 128;
  }
  void modify(bool is_device) {
    marks_(is_device ? 1 : 0) = std::max(marks_(0), marks_(1)) + 1;
    Kokkos::Tools::modifyDualView(device_.label(), header_of(is_device), is_device);
  }
  void copy(bool to_device) {
    Kokkos::deep_copy(to_device ? device_ : host_, to_device ? host_ : device_);
    clear_sync_state();
    Kokkos::Tools::syncDualView(device_.label(), header_of(to_device), to_device);
  }

  Kokkos::View<unsigned*, Kokkos::HostSpace> marks_;
  Side device_;
  Side host_;
};
