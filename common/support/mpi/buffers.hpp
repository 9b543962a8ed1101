// The memory that an MPI call is given, for a tool that checks it.
#pragma once

#include <cstdint>
#include <string_view>

namespace kp::mpi {

/// Where the buffers start; 0 for none.
struct Buffers {
  std::uintptr_t sent = 0;
  std::uintptr_t received = 0;
  /// The call starts transfers whose buffers were named earlier, or by another rank.
  bool has_unknown_ones = false;
};

/// Offered by a tool that wants to know. It hears of a call just after its frame has begun, on the
/// calling thread and outside any event handler.
class BufferListener {
 public:
  static constexpr std::string_view kName = "mpi-buffer-listener/2";

  virtual ~BufferListener() = default;
  virtual void buffers_given(const Buffers& buffers) = 0;
  /// After a call from which on MPI may write the buffer at any time, and after the one that ends
  /// that. For a window's memory, or where no request tells the end, none comes.
  virtual void buffer_awaited(std::uintptr_t buffer) = 0;
  virtual void buffer_complete(std::uintptr_t buffer) = 0;
};

}  // namespace kp::mpi
