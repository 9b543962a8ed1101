// Stands for an allocator that a site preloads.
#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
// readability-identifier-naming)
extern "C" void* __libc_malloc(std::size_t bytes);
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp,
// readability-identifier-naming)

[[gnu::visibility("default")]] void* own_malloc(std::size_t bytes) asm("malloc");
void* own_malloc(std::size_t bytes) { return __libc_malloc(bytes); }
