#include "inputs/elf_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

template <class Entry>
std::vector<Entry> entries_in(std::string_view bytes) {
  std::vector<Entry> entries(bytes.size() / sizeof(Entry));
  if (!entries.empty()) std::memcpy(entries.data(), bytes.data(), entries.size() * sizeof(Entry));
  return entries;
}

bool holds(const Elf64_Shdr& section, std::uint64_t address) {
  return address - section.sh_addr < section.sh_size;
}

}  // namespace

ElfFile::ElfFile(int descriptor) : descriptor_(descriptor) {
  const std::string start = read(0, sizeof(header_));
  if (start.size() < sizeof(header_) || !starts_with(start, ELFMAG "\2")) return;
  header_ = entries_in<Elf64_Ehdr>(start)[0];
  sections_ = entries_in<Elf64_Shdr>(read(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr)));
  if (header_.e_shstrndx >= sections_.size()) {
    sections_.clear();
    return;
  }
  names_ = read(sections_[header_.e_shstrndx].sh_offset, sections_[header_.e_shstrndx].sh_size);
}

ElfFile::~ElfFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string ElfFile::section(std::string_view name) const {
  const Elf64_Shdr* found = find(name);
  return found != nullptr ? read(found->sh_offset, found->sh_size) : "";
}

std::string ElfFile::code_in(Span span) const {
  const Elf64_Shdr* text = code_section_at(span.start);
  return text != nullptr
             ? read(text->sh_offset + (span.start - text->sh_addr), span.end - span.start)
             : "";
}

ElfFile::Span ElfFile::function_at(std::uint64_t address) {
  // The version and the encodings that linkers write. Then come two words, and for each function
  // the offsets of its start and of its entry.
  constexpr std::string_view kHeading = "\x01\x1b\x03\x3b";
  if (function_starts_.empty()) {
    const std::string table = section(".eh_frame_hdr");
    if (!starts_with(table, kHeading)) return {};
    const std::uint64_t base = find(".eh_frame_hdr")->sh_addr;
    const std::vector<std::int32_t> words = entries_in<std::int32_t>(table);
    for (std::size_t i = 3; i < words.size(); i += 2) function_starts_.push_back(base + words[i]);
  }
  const Elf64_Shdr* text = code_section_at(address);
  const auto next = std::upper_bound(function_starts_.begin(), function_starts_.end(), address);
  if (text == nullptr || next == function_starts_.begin() || !holds(*text, *(next - 1))) return {};
  const std::uint64_t end = text->sh_addr + text->sh_size;
  return {*(next - 1), next != function_starts_.end() ? std::min(*next, end) : end};
}

std::string ElfFile::import_at(std::uint64_t address) const {
  constexpr std::uint64_t kStubBytes = 16;
  const Elf64_Shdr* stubs = find(".plt.sec") != nullptr ? find(".plt.sec") : find(".plt");
  std::uint64_t number = 0;
  if (stubs != nullptr && holds(*stubs, address)) {
    // The stubs end their section, in the order of their relocations.
    const std::vector<Elf64_Rela> of_stubs = entries_in<Elf64_Rela>(section(".rela.plt"));
    const std::uint64_t later = (stubs->sh_addr + stubs->sh_size - 1 - address) / kStubBytes;
    if (later < of_stubs.size()) number = ELF64_R_SYM(of_stubs[of_stubs.size() - 1 - later].r_info);
  } else if (const Elf64_Shdr* slots = find(".got"); slots != nullptr && holds(*slots, address)) {
    for (const Elf64_Rela& it : entries_in<Elf64_Rela>(section(".rela.dyn")))
      number = it.r_offset == address ? ELF64_R_SYM(it.r_info) : number;
  }
  const Elf64_Shdr* symbols = find(".dynsym");
  const Elf64_Shdr* strings = find(".dynstr");
  if (number == 0 || symbols == nullptr || strings == nullptr) return {};
  constexpr std::uint64_t kLongestName = 200;
  const std::vector<Elf64_Sym> symbol = entries_in<Elf64_Sym>(
      read(symbols->sh_offset + number * sizeof(Elf64_Sym), sizeof(Elf64_Sym)));
  const std::string text =
      symbol.empty() ? "" : read(strings->sh_offset + symbol[0].st_name, kLongestName);
  return text.substr(0, text.find('\0'));
}

const Elf64_Shdr* ElfFile::find(std::string_view name) const {
  for (const Elf64_Shdr& it : sections_) {
    if (it.sh_name < names_.size() && name == names_.c_str() + it.sh_name) return &it;
  }
  return nullptr;
}

const Elf64_Shdr* ElfFile::code_section_at(std::uint64_t address) const {
  for (const Elf64_Shdr& it : sections_) {
    if ((it.sh_flags & SHF_EXECINSTR) != 0 && holds(it, address)) return &it;
  }
  return nullptr;
}

std::string ElfFile::read(std::uint64_t offset, std::uint64_t size) const {
  std::string bytes(std::min<std::uint64_t>(size, 64U << 20U), '\0');
  bytes.resize(std::max<ssize_t>(
      pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)), 0));
  return bytes;
}

}  // namespace kp
