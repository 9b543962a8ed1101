#include "support/source/binary_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

std::string stamp_in(const struct stat& status) {
  return formatted("{}@{}.{:09}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string head_in(int descriptor) {
  std::string head(kHeadOfBinary, '\0');
  head.resize(std::max<ssize_t>(pread(descriptor, head.data(), head.size(), 0), 0));
  return head;
}

bool is_build(int descriptor, const std::string& identity) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  return identity == stamp_in(status) || identity == build_id_in(head_in(descriptor));
}

}  // namespace

std::string build_id_in(std::string_view head) {
  constexpr std::string_view kVendor("GNU\0", 4);
  for (std::size_t at = head.find(kVendor, sizeof(Elf64_Nhdr)); at != std::string_view::npos;
       at = head.find(kVendor, at + 1)) {
    Elf64_Nhdr note{};
    std::memcpy(&note, head.data() + at - sizeof(note), sizeof(note));
    if (note.n_namesz != kVendor.size() || note.n_type != NT_GNU_BUILD_ID) continue;
    std::string id;
    for (const char byte : head.substr(at + kVendor.size(), note.n_descsz))
      append(id, "{:02x}", static_cast<unsigned char>(byte));
    return id;
  }
  return {};
}

std::string head_of_file(const char* path) {
  return head_in(OwnFile(path, O_RDONLY | O_NONBLOCK | O_NOCTTY));
}

std::string stamp_of(const char* path) {
  struct stat status {};
  return stat(path, &status) == 0 ? stamp_in(status) : "";
}

int open_binary(const Binary& binary) {
  if (binary.identity.empty()) return -1;
  for (const char* path : {binary.path.c_str(), "/proc/self/exe"}) {
    // The path may come from anyone's profile, and name a pipe.
    const int descriptor = open_own_file(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) continue;
    if (is_build(descriptor, binary.identity)) return descriptor;
    close(descriptor);
  }
  return -1;
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace kp
