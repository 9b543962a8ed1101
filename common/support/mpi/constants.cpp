#include "support/mpi/constants.hpp"

#include <link.h>

#include <algorithm>
#include <string>

#include "runtime/base/text.hpp"
#include "runtime/base/vendor_library.hpp"

namespace kp::mpi {
namespace {

enum class Family : std::uint8_t { unknown, open_mpi, mpich, standard };

Family family_of(void* scope) {
  int (*get_version)(char*, int*) = find_symbol(scope, "PMPI_Get_library_version");
  if (get_version == nullptr) return Family::unknown;
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(get_version), &library);

  // The standard ABI goes by its vendor's name too, and so did its drafts.
  if (void* ask = find_symbol(scope, "PMPI_Abi_get_version");
      are_in_one_object(ask, reinterpret_cast<void*>(get_version))) {
    int major = -1;
    int minor = -1;
    reinterpret_cast<int (*)(int*, int*)>(ask)(&major, &minor);
    if (major >= 0) return major == 1 ? Family::standard : Family::unknown;
  }
  if (library.dli_fname != nullptr && contains(library.dli_fname, "libmpi_abi"))
    return Family::unknown;

  std::string name(1U << 14U, '\0');
  int length = 0;
  get_version(name.data(), &length);
  name.resize(std::min(name.find('\n'), name.find('\0')));
  if (contains(name, "trampoline")) return Family::unknown;  // It names the MPI behind it.
  if (contains(name, "Open MPI")) return Family::open_mpi;
  const bool is_mpich =
      contains(name, "MPICH") || contains(name, "MVAPICH") || contains(name, "Intel(R) MPI");
  return is_mpich ? Family::mpich : Family::unknown;
}

/// A program may have its own copy of a library's variable, which is then the one in use.
Word address_of(const char* variable, void* scope) {
  void* global = find_symbol(RTLD_DEFAULT, variable);
  Dl_info ignored{};
  void* owner = nullptr;
  const bool is_a_copy = global != nullptr &&
                         dladdr1(global, &ignored, &owner, RTLD_DL_LINKMAP) != 0 &&
                         static_cast<link_map*>(owner)->l_prev == nullptr;
  return reinterpret_cast<Word>(is_a_copy ? global : find_symbol(scope, variable).address);
}

}  // namespace

Constants constants_of(void* scope) {
  const Family family = family_of(scope);
  if (family == Family::standard)
    return {0x101, 0x102, 0x247, 1, 0, sizeof(Word), 32, -3, 211, 212};
  if (family == Family::mpich)
    return {0x44000000, 0x44000001, 0x4c00010d, ~Word{0}, 1, 4, 20, -1, 2, 1};
  if (family != Family::open_mpi) return {};
  const Word world = address_of("ompi_mpi_comm_world", scope);
  const Word self = address_of("ompi_mpi_comm_self", scope);
  const Word byte = address_of("ompi_mpi_byte", scope);
  if (world == 0 || self == 0 || byte == 0) return {};
  return {world, self, byte, 1, 0, sizeof(Word), 24, -2, 1, 2};
}

}  // namespace kp::mpi
