#include <fstream>

#include "cuda_kernels.hpp"

/// Writes the checker's GPU kernels to the file `argv[1]`, for an assembler.
int main(int /*argc*/, char** argv) {
  return (std::ofstream(argv[1]) << kp::check::cuda_kernels()).flush().good() ? 0 : 1;
}
