// elfutils' libdw, opened at run time so that a node without it still gets a profile.
#pragma once

#include <elfutils/libdwfl.h>

#include <memory>

#include "formats/profile/code.hpp"
#include "runtime/base/vendor_library.hpp"

namespace kp {

#define KP_ELFUTILS_FUNCTIONS(X)   \
  X(dwarf_attr)                    \
  X(dwarf_child)                   \
  X(dwarf_diename)                 \
  X(dwarf_filesrc)                 \
  X(dwarf_formstring)              \
  X(dwarf_formudata)               \
  X(dwarf_getsrc_die)              \
  X(dwarf_getsrcfiles)             \
  X(dwarf_haspc)                   \
  X(dwarf_lineno)                  \
  X(dwarf_linesrc)                 \
  X(dwarf_ranges)                  \
  X(dwarf_siblingof)               \
  X(dwarf_tag)                     \
  X(dwfl_attach_state)             \
  X(dwfl_begin)                    \
  X(dwfl_build_id_find_debuginfo)  \
  X(dwfl_end)                      \
  X(dwfl_frame_pc)                 \
  X(dwfl_getthread_frames)         \
  X(dwfl_module_getsym_info)       \
  X(dwfl_module_getsymtab)         \
  X(dwfl_module_nextcu)            \
  X(dwfl_report_begin_add)         \
  X(dwfl_report_elf)               \
  X(dwfl_report_end)               \
  X(dwfl_thread_state_register_pc) \
  X(dwfl_thread_state_registers)

class Elfutils {
  VendorLibrary library_{{KP_LIBDW_PATH, "libdw.so.1"}};

 public:
  using Session = std::unique_ptr<Dwfl, decltype(&::dwfl_end)>;

  /// Empty if it can be used.
  const std::string& problem() const { return library_.problem(); }

  /// Debug files are looked for on this machine alone, by build id, and never over the network.
  Session begin(bool with_debug_files) const;
  /// Null unless that very build is at hand.
  Dwfl_Module* add(const Session& session, const Binary& binary, std::uintptr_t bias) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KP_MEMBER(name) decltype(&::name) name = library_.find<decltype(::name)>(#name);
  KP_ELFUTILS_FUNCTIONS(KP_MEMBER)
#undef KP_MEMBER

 private:
  static int find_nothing(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                          GElf_Word, char**) {
    return -1;
  }

  Dwfl_Callbacks with_debug_files_{nullptr, dwfl_build_id_find_debuginfo, nullptr, nullptr};
  Dwfl_Callbacks without_debug_files_{nullptr, find_nothing, nullptr, nullptr};
};

}  // namespace kp
