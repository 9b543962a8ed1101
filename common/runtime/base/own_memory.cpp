#include "runtime/base/own_memory.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstring>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

std::uintptr_t start_of_heap() {
  for (const MapsLine& line : parse_maps(own_maps())) {
    if (line.path == "[heap]") return line.start;
  }
  return UINTPTR_MAX;
}

}  // namespace

std::vector<MapsLine> parse_maps(std::string_view maps) {
  std::vector<MapsLine> lines;
  for (const std::string& text : split(maps, "\n")) {
    MapsLine line{0, 0, 0, "----", {}};
    int path_at = 0;
    // NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers.
    if (std::sscanf(text.c_str(), "%" SCNxPTR "-%" SCNxPTR " %4c %" SCNxPTR " %*s %*s %n",
                    &line.start, &line.end, line.rights.data(), &line.offset, &path_at) != 4)
      continue;
    line.path = text.substr(static_cast<std::size_t>(path_at));
    lines.push_back(std::move(line));
  }
  return lines;
}

std::size_t OwnMemory::read_some(std::uintptr_t from, void* to, std::size_t bytes) const {
  return std::max<ssize_t>(pread(file_, to, bytes, static_cast<off_t>(from)), 0);
}

bool OwnMemory::is_in_heap(std::uintptr_t start, std::size_t bytes) {
  static const std::uintptr_t heap = start_of_heap();
  const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
  return start >= heap && start < end && bytes <= end - start;
}

void OwnMemory::read_each(const std::vector<std::uintptr_t>& places, void* to,
                          std::size_t bytes) const {
  std::vector<iovec> local;
  std::vector<iovec> remote;
  for (std::size_t index = 0; index < places.size(); ++index) {
    void* target = static_cast<char*>(to) + index * bytes;
    void* place = reinterpret_cast<void*>(places[index]);  // NOLINT(performance-no-int-to-ptr)
    if (is_in_heap(places[index], bytes)) {
      std::memcpy(target, place, bytes);
    } else {
      local.push_back({target, bytes});
      remote.push_back({place, bytes});
    }
  }
  constexpr std::size_t kMostAtOnce = 256;
  for (std::size_t done = 0; done < remote.size();) {
    const std::size_t count = std::min(remote.size() - done, kMostAtOnce);
    // Not by its name, which sanitizers wrap with checks of their own.
    const long got =
        syscall(SYS_process_vm_readv, getpid(), &local[done], count, &remote[done], count, 0UL);
    const std::size_t whole = static_cast<std::size_t>(std::max(got, 0L)) / bytes;
    done += whole;
    if (whole == count) continue;
    // Emulators and some containers refuse that call.
    if (!read(reinterpret_cast<std::uintptr_t>(remote[done].iov_base), local[done].iov_base, bytes))
      std::memset(local[done].iov_base, 0, bytes);
    ++done;
  }
}

// By the Itanium ABI, the word before the table points to a type_info, whose second is the name.
std::string OwnMemory::class_with(std::uintptr_t virtual_functions) const {
  std::uintptr_t information = 0;
  std::uintptr_t name = 0;
  if (!read(virtual_functions - 8, &information, 8) || !read(information + 8, &name, 8)) return {};
  std::string text(4096, '\0');
  read_some(name, text.data(), text.size() - 1);
  return text.c_str() + (text[0] == '*' ? 1 : 0);
}

bool for_each_resident_part(std::uintptr_t start, std::uintptr_t end,
                            const std::function<bool(std::uintptr_t, std::uintptr_t)>& visit) {
  constexpr std::uintptr_t kMostPages = 1U << 14U;
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  std::vector<unsigned char> pages;
  for (std::uintptr_t first = start - start % page; first < end; first += kMostPages * page) {
    pages.resize(std::min(kMostPages, (end - first + page - 1) / page));
    if (syscall(SYS_mincore, first, pages.size() * page, pages.data()) != 0)
      std::fill(pages.begin(), pages.end(), 1);
    const auto is_resident = [](unsigned char flags) { return (flags & 1U) != 0; };
    const auto address_of = [&](auto at) {
      return std::clamp(first + static_cast<std::uintptr_t>(at - pages.begin()) * page, start, end);
    };
    for (auto at = pages.begin();
         (at = std::find_if(at, pages.end(), is_resident)) != pages.end();) {
      const std::uintptr_t from = address_of(at);
      at = std::find_if_not(at, pages.end(), is_resident);
      if (!visit(from, address_of(at))) return false;
    }
  }
  return true;
}

}  // namespace kp
