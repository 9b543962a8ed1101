// A CUDA GPU's memory, through the driver that the program has loaded.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "memory.hpp"
#include "runtime/io/warnings.hpp"
#include "support/cuda/driver.hpp"

namespace kp::check {

/// After the first error nothing is done any more, and every call fails.
class CudaMemory final : public Memory {
 public:
  explicit CudaMemory(Warnings& warnings) : warnings_(warnings) {}

  /// False if the program has no driver loaded, or after an error.
  bool is_usable();
  /// Waits for all work on the GPUs. Returns why one has crashed, once, or else an empty text.
  std::string wait();

  std::uint64_t room_at(std::uintptr_t block) override;
  bool read(std::uintptr_t from, void* to, std::size_t bytes) override;
  void fill(Span span, std::uint64_t word) override { write(span, word, 0, 0); }
  void replace_halves(Span span, std::uint32_t old_half, std::uint32_t new_half) override {
    write(span, new_half, old_half, 4);
  }
  void exchange(Span span, bool in_halves, std::uint64_t old_bits,
                std::uint64_t new_bits) override {
    write(span, new_bits, old_bits, in_halves ? 4 : 8);
  }
  bool scan(const std::vector<Scan*>& scans) override;

 private:
  struct Device {
    /// As many as the GPU runs at once, or as have `each` words to work on.
    unsigned blocks_for(std::uint64_t words, std::uint64_t each) const;

    CudaDriver::Context context = nullptr;
    int multiprocessors = 1;
    CudaDriver::Handle fill = nullptr;
    CudaDriver::Handle scan = nullptr;
    CudaDriver::Handle sum = nullptr;
    CudaDriver::Pointer workspace = 0;
    std::vector<const Rules*> rules;  // Those in the workspace.
    bool has_clear_results = false;
  };

  bool succeeds(int result, const char* what);
  /// Null if the driver does not know the address.
  Device* device_of(std::uintptr_t address);
  bool load_kernels(Device& device);
  void write(Span span, std::uint64_t word, std::uint64_t old, std::uint32_t unit);
  bool scan_on(Device& device, Scan* const* scans, std::size_t count);

  Warnings& warnings_;
  std::unique_ptr<CudaDriver> driver_;
  std::map<int, Device> devices_;
  bool has_failed_ = false;
  std::string crash_;
};

}  // namespace kp::check
