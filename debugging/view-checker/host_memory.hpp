#pragma once

#include "memory.hpp"
#include "runtime/base/own_memory.hpp"
#include "runtime/base/spin_lock.hpp"
#include "team.hpp"

namespace kp::check {

class HostMemory final : public Memory {
 public:
  explicit HostMemory(const Team& team);

  std::uint64_t room_at(std::uintptr_t block) override;
  bool read(std::uintptr_t from, void* to, std::size_t bytes) override;
  void fill(Span span, std::uint64_t word) override;
  void replace(Span span, std::uint32_t old_half, std::uint32_t new_half) override;
  bool scan(const std::vector<Scan*>& scans) override;

  const OwnMemory& own() const { return own_; }

 private:
  const Team& team_;
  OwnMemory own_;
  bool has_glibc_allocator_;
  bool goes_backwards_ = false;
  SpinLock results_lock_;
};

}  // namespace kp::check
