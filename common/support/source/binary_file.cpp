#include "support/source/binary_file.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <vector>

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

/// The CRC-32 of zlib, which libdw computes but does not export.
std::uint32_t crc_after(std::uint32_t crc, std::string_view bytes) {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t& entry = table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit) entry = (entry >> 1U) ^ ((entry & 1U) * 0xedb88320U);
  }
  crc = ~crc;
  for (const char byte : bytes)
    crc = table[(crc ^ static_cast<unsigned char>(byte)) & 0xffU] ^ (crc >> 8U);
  return ~crc;
}

std::uint32_t crc_in(int descriptor) {
  std::uint32_t crc = 0;
  std::vector<char> block(std::size_t{1} << 16U);
  off_t done = 0;
  for (ssize_t size = 0; (size = pread(descriptor, block.data(), block.size(), done)) > 0;
       done += size)
    crc = crc_after(crc, {block.data(), static_cast<std::size_t>(size)});
  return crc;
}

/// A descriptor for the first of `paths` that is a plain file and `is_right`, or -1.
template <class IsRight>
int open_first(std::initializer_list<std::string> paths, IsRight is_right) {
  for (const std::string& path : paths) {
    // The path may come from anyone's profile, and name a pipe.
    const int descriptor = open_own_file(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) continue;
    struct stat status {};
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && is_right(descriptor, status))
      return descriptor;
    close(descriptor);
  }
  return -1;
}

}  // namespace

std::string in_hexadecimal(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) append(text, "{:02x}", static_cast<unsigned char>(byte));
  return text;
}

std::string build_id_in(std::string_view head) {
  constexpr std::string_view kVendor("GNU\0", 4);
  for (std::size_t at = head.find(kVendor, sizeof(Elf64_Nhdr)); at != std::string_view::npos;
       at = head.find(kVendor, at + 1)) {
    Elf64_Nhdr note{};
    std::memcpy(&note, head.data() + at - sizeof(note), sizeof(note));
    if (note.n_namesz != kVendor.size() || note.n_type != NT_GNU_BUILD_ID) continue;
    return in_hexadecimal(head.substr(at + kVendor.size(), note.n_descsz));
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
  return open_first({binary.path, "/proc/self/exe"},
                    [&](int descriptor, const struct stat& status) {
                      return binary.identity == stamp_in(status) ||
                             binary.identity == build_id_in(head_in(descriptor));
                    });
}

std::optional<std::string> read_source(const std::string& path) {
  std::error_code counts_as_no;
  if (!std::filesystem::is_regular_file(path, counts_as_no)) return std::nullopt;
  FileContent file = read_file(path, 16U << 20U);
  return file.error.empty() ? std::optional(std::move(file.bytes)) : std::nullopt;
}

bool is_older_than(const std::string& path, const Binary& binary) {
  const int descriptor = open_binary(binary);
  if (descriptor < 0) return false;
  struct stat built {};
  struct stat source {};
  const bool are_there = fstat(descriptor, &built) == 0 && stat(path.c_str(), &source) == 0;
  close(descriptor);
  const auto is_in_order = [](const timespec& first, const timespec& second) {
    return std::pair(first.tv_sec, first.tv_nsec) <= std::pair(second.tv_sec, second.tv_nsec);
  };
  // A file that is put in another's place may bring an old time of writing along.
  return are_there && is_in_order(source.st_mtim, built.st_mtim) &&
         is_in_order(source.st_ctim, built.st_ctim);
}

std::string checksum_of(std::string_view text) {
  return formatted("{}:{:08x}", text.size(), crc_after(0, text));
}

int open_debug_file(const std::string& binary, const DebugLink& link) {
  std::error_code error;
  const std::string real = std::filesystem::canonical(binary, error);
  const std::string& path = error ? binary : real;
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const std::string own_stamp = stamp_of(path.c_str());
  const auto is_linked = [&](int descriptor, const struct stat& status) {
    // The link may be the binary's own name, meant for one of the other folders.
    if (stamp_in(status) == own_stamp) return false;
    const std::string id = build_id_in(head_in(descriptor));
    return !id.empty() && !link.build_id.empty() ? id == link.build_id
                                                 : crc_in(descriptor) == link.crc;
  };
  return open_first(
      {folder + link.name, folder + ".debug/" + link.name, "/usr/lib/debug" + folder + link.name},
      is_linked);
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace kp
