#include "page_probe.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>

#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

/// The pages that a View shares with nothing.
struct OwnPages {
  explicit OwnPages(const TouchedBlock& view)
      : start((view.address + page_bytes() - 1) / page_bytes() * page_bytes()),
        end(std::max(start, (view.address + view.size) / page_bytes() * page_bytes())) {}

  /// Hints about read-ahead mean nothing for memory that is no file's, but they part mappings.
  bool advise(int hint) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return start < end && madvise(reinterpret_cast<void*>(start), end - start, hint) == 0;
  }

  std::uint64_t start;
  std::uint64_t end;
};

/// A processor sets a page's bit only as it loads the translation, and clearing the bits leaves
/// those in the TLBs. Linux drops them all, on every core, when a wide enough range is unmapped.
void flush_translations() {
  for (std::uint64_t bytes = std::uint64_t{2} << 30U; bytes >= 64 * page_bytes(); bytes /= 16) {
    void* range = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (range == MAP_FAILED) continue;
    const volatile char* zeros = static_cast<char*>(range);
    static_cast<void>(zeros[0] + zeros[bytes - 1]);
    munmap(range, bytes);
    return;
  }
}

struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  bool is_anonymous = false;  ///< Only their bits were cleared.
  std::uint64_t referenced = 0;
  bool has_huge_pages = false;
};

std::vector<Mapping> read_mappings() {
  const FileContent file = read_file("/proc/self/smaps", 256U << 20U);
  if (!file.error.empty()) throw std::runtime_error("/proc/self/smaps is closed: " + file.error);
  std::vector<Mapping> all;
  for (std::string_view rest = file.bytes; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::string_view key = line.substr(0, line.find(' '));
    const auto bytes = [&] { return 1024 * std::strtoull(line.data() + key.size(), nullptr, 10); };
    if (!ends_with(key, ":")) {
      char* dash = nullptr;
      const std::uint64_t start = std::strtoull(line.data(), &dash, 16);
      all.push_back({start, std::strtoull(dash + 1, nullptr, 16), contains(line, " 00:00 0 ")});
    } else if (key == "Referenced:" && !all.empty()) {
      all.back().referenced = bytes();
    } else if (key == "AnonHugePages:" && !all.empty()) {
      all.back().has_huge_pages = bytes() > 0;
    }
  }
  return all;
}

}  // namespace

PageProbe::Partition::Partition(std::vector<TouchedBlock> all) : views(std::move(all)) {
  const auto stays_joined = [](const TouchedBlock& it) {
    return !OwnPages(it).advise(MADV_RANDOM);
  };
  views.erase(std::remove_if(views.begin(), views.end(), stays_joined), views.end());
  std::sort(views.begin(), views.end(),
            [](const TouchedBlock& a, const TouchedBlock& b) { return a.address < b.address; });
}

PageProbe::Partition::~Partition() {
  for (const TouchedBlock& view : views) OwnPages(view).advise(MADV_NORMAL);
}

PageProbe::Control::Control()
    : pages(static_cast<char*>(mmap(nullptr, 2 * page_bytes(), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  if (pages == MAP_FAILED) throw std::runtime_error("no memory could be mapped");
  madvise(pages, 2 * page_bytes(), MADV_SEQUENTIAL);
  touch(0);
  touch(1);
}

PageProbe::Control::~Control() { munmap(pages, 2 * page_bytes()); }

void PageProbe::Control::touch(int page) const {
  static_cast<volatile char*>(pages)[page * page_bytes()] = 1;
}

PageProbe::PageProbe(std::vector<TouchedBlock> views) : partition_(std::move(views)) {
  constexpr std::string_view kAnonymousPages = "2";
  const OwnFile file("/proc/self/clear_refs", O_WRONLY);
  if (const int error = file < 0 ? errno : write_fully(file, kAnonymousPages); error != 0)
    throw std::runtime_error("/proc/self/clear_refs is closed: " + error_text(error));
  flush_translations();
  control_.touch(0);
}

std::vector<TouchedBlock> PageProbe::touched() const {
  // Less than this may be the stacks and heaps of OpenMP and the tools.
  constexpr std::uint64_t kLeastOutsideViews = 256U << 10U;
  const std::uint64_t huge_page = page_bytes() * (page_bytes() / sizeof(void*));
  std::vector<TouchedBlock> views = partition_.views;
  std::vector<TouchedBlock> blocks;
  bool works = false;
  auto view = views.begin();
  for (const Mapping& it : read_mappings()) {
    while (view != views.end() && OwnPages(*view).end <= it.start) ++view;
    const std::uint64_t its_huge_page = it.has_huge_pages ? huge_page : 0;
    if (it.start == reinterpret_cast<std::uintptr_t>(control_.pages)) {
      works = it.referenced == page_bytes();
    } else if (view != views.end() && OwnPages(*view).start < it.end) {
      if (!it.is_anonymous)
        throw std::runtime_error("Views lie in files or in hugetlbfs, where Linux does not count");
      view->bytes += it.referenced;
      view->huge_page = std::max(view->huge_page, its_huge_page);
    } else if (it.is_anonymous && it.referenced >= kLeastOutsideViews) {
      blocks.push_back({{}, it.start, it.end - it.start, it.referenced, its_huge_page});
    }
  }
  if (!works) throw std::runtime_error("this system does not tell which pages are touched");
  for (TouchedBlock& it : views) {
    const OwnPages own(it);
    if (it.bytes >= own.end - own.start) it.bytes = it.size;
    if (it.bytes > 0) blocks.push_back(std::move(it));
  }
  return blocks;
}

}  // namespace kp
