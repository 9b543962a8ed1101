#include "support/source/loaded_code.hpp"

#include <link.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>

#include "runtime/base/hash_index.hpp"
#include "runtime/base/own_memory.hpp"
#include "runtime/base/text.hpp"
#include "support/source/binary_file.hpp"

namespace kp {
namespace {

constexpr std::string_view kDeleted = " (deleted)";

std::string head_at(std::uintptr_t address) {
  std::string head(kHeadOfBinary, '\0');
  head.resize(copy_own_memory(address, head.data(), head.size()));
  return head;
}

template <class Part>
Part part_of(std::string_view head, std::size_t at) {
  Part part{};
  if (at <= head.size() && sizeof(part) <= head.size() - at)
    std::memcpy(&part, head.data() + at, sizeof(part));
  return part;
}

/// From the segment that holds `file_offset`, where the mapping starts.
void find_bias(LoadedCode::Mapping& mapping, std::string_view head, std::uintptr_t file_offset) {
  const auto header = part_of<ElfW(Ehdr)>(head, 0);
  if (!starts_with(head, ELFMAG)) return;
  std::uintptr_t first_segment = 0;
  for (std::size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = part_of<ElfW(Phdr)>(head, header.e_phoff + index * header.e_phentsize);
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_offset == 0) first_segment = segment.p_vaddr;
    if ((segment.p_flags & PF_X) == 0 || file_offset >= segment.p_offset + segment.p_filesz)
      continue;
    mapping.bias = mapping.start - (segment.p_vaddr - segment.p_offset + file_offset);
    mapping.header = mapping.bias + first_segment;
    mapping.digest = hash_of(head);
    return;
  }
}

Binary binary_at(std::string path, std::string_view head) {
  std::string identity = build_id_in(head);
  if (identity.empty()) {
    std::error_code ignored;
    const bool is_program = path == std::filesystem::read_symlink("/proc/self/exe", ignored);
    identity = stamp_of(is_program ? "/proc/self/exe" : path.c_str());
  }
  if (ends_with(path, kDeleted)) path.resize(path.size() - kDeleted.size());
  return {path.empty() ? "[no file]" : std::move(path), std::move(identity)};
}

}  // namespace

std::size_t copy_own_memory(std::uintptr_t from, void* to, std::size_t bytes) {
  const iovec local{to, bytes};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel checks it.
  const iovec remote{reinterpret_cast<void*>(from), bytes};
  // Not by its name, which sanitizers wrap with checks of their own.
  return static_cast<std::size_t>(
      std::max(syscall(SYS_process_vm_readv, getpid(), &local, 1UL, &remote, 1UL, 0UL), 0L));
}

LoadedCode::LoadedCode(std::string_view maps, double started) {
  read(maps, false);
  for (Mapping& mapping : mappings_) {
    struct stat file {};
    if (stat(mapping.binary.path.c_str(), &file) != 0 ||
        static_cast<double>(file.st_mtime) > started)
      mapping.binary.identity = "unknown";
  }
}

StackId LoadedCode::add_stack(Code& code, const std::vector<std::uintptr_t>& addresses) {
  Stack stack;
  for (const std::uintptr_t address : addresses) {
    const Mapping* mapping = find(address);
    if (mapping == nullptr) break;
    stack.push_back(mapping->add_to(code, address));
  }
  return code.add(stack);
}

void LoadedCode::read(std::string_view maps, bool is_own) {
  latest_read_ = epoch_;
  mappings_.clear();
  std::map<std::string, std::uintptr_t> headers;
  for (const auto& [start, end, offset, rights, path] : parse_maps(maps)) {
    if (offset == 0 && !path.empty()) headers[path] = start;
    if (rights[2] != 'x') continue;
    std::string head = is_own && headers.count(path) != 0 ? head_at(headers[path]) : "";
    // Emulators and some containers refuse that copy. A rebuilt file's path ends in `kDeleted`.
    if (head.empty() && starts_with(path, "/")) head = head_of_file(path.c_str());
    Mapping& mapping = mappings_.emplace_back(Mapping{start, end, binary_at(path, head)});
    mapping.bias = start - offset;
    mapping.checked = epoch_;
    find_bias(mapping, head, offset);
  }
}

const LoadedCode::Mapping* LoadedCode::find_known(std::uintptr_t address) {
  const auto found =
      std::upper_bound(mappings_.begin(), mappings_.end(), address,
                       [](std::uintptr_t it, const Mapping& mapping) { return it < mapping.end; });
  if (found == mappings_.end() || address < found->start) return nullptr;
  // Another library may have taken the place of one that was closed.
  if (found->checked != epoch_ && found->header != 0 &&
      hash_of(head_at(found->header)) != found->digest)
    return nullptr;
  found->checked = epoch_;
  return &*found;
}

const LoadedCode::Mapping* LoadedCode::find(std::uintptr_t address) {
  if (const Mapping* known = find_known(address); known != nullptr || latest_read_ == epoch_)
    return known;
  read(own_maps(), true);
  return find_known(address);
}

}  // namespace kp
