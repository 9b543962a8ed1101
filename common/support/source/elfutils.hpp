// elfutils' libdw, opened at run time so that a node without it still gets a profile.
#pragma once

#include <elfutils/libdwfl.h>

#include <memory>

#include "formats/profile/code.hpp"
#include "runtime/base/vendor_library.hpp"

namespace kp {

class Elfutils {
  VendorLibrary library_{{KP_LIBDW_PATH, "libdw.so.1"}};

 public:
  using Session = std::unique_ptr<Dwfl, decltype(&::dwfl_end)>;

  /// Empty if it can be used.
  const std::string& problem() const { return library_.problem(); }

  /// Debug files are looked for on this machine alone, by build id or by `.gnu_debuglink`, and
  /// never over the network.
  Session begin(bool with_debug_files) const;
  /// Null unless that very build is at hand.
  Dwfl_Module* add(const Session& session, const Binary& binary, std::uintptr_t bias) const;

  KP_BIND(library_, dwarf_attr, dwarf_attr);
  KP_BIND(library_, dwarf_child, dwarf_child);
  KP_BIND(library_, dwarf_cu_info, dwarf_cu_info);
  KP_BIND(library_, dwarf_diename, dwarf_diename);
  KP_BIND(library_, dwarf_filesrc, dwarf_filesrc);
  KP_BIND(library_, dwarf_formstring, dwarf_formstring);
  KP_BIND(library_, dwarf_formudata, dwarf_formudata);
  KP_BIND(library_, dwarf_getsrc_die, dwarf_getsrc_die);
  KP_BIND(library_, dwarf_getsrcfiles, dwarf_getsrcfiles);
  KP_BIND(library_, dwarf_haspc, dwarf_haspc);
  KP_BIND(library_, dwarf_lineno, dwarf_lineno);
  KP_BIND(library_, dwarf_linesrc, dwarf_linesrc);
  KP_BIND(library_, dwarf_ranges, dwarf_ranges);
  KP_BIND(library_, dwarf_siblingof, dwarf_siblingof);
  KP_BIND(library_, dwarf_tag, dwarf_tag);
  KP_BIND(library_, dwfl_attach_state, dwfl_attach_state);
  KP_BIND(library_, dwfl_begin, dwfl_begin);
  KP_BIND(library_, dwfl_build_id_find_debuginfo, dwfl_build_id_find_debuginfo);
  KP_BIND(library_, dwfl_end, dwfl_end);
  KP_BIND(library_, dwfl_frame_pc, dwfl_frame_pc);
  KP_BIND(library_, dwfl_getthread_frames, dwfl_getthread_frames);
  KP_BIND(library_, dwfl_module_build_id, dwfl_module_build_id);
  KP_BIND(library_, dwfl_module_getsym_info, dwfl_module_getsym_info);
  KP_BIND(library_, dwfl_module_getsymtab, dwfl_module_getsymtab);
  KP_BIND(library_, dwfl_module_info, dwfl_module_info);
  KP_BIND(library_, dwfl_module_nextcu, dwfl_module_nextcu);
  KP_BIND(library_, dwfl_report_begin_add, dwfl_report_begin_add);
  KP_BIND(library_, dwfl_report_elf, dwfl_report_elf);
  KP_BIND(library_, dwfl_report_end, dwfl_report_end);
  KP_BIND(library_, dwfl_thread_state_register_pc, dwfl_thread_state_register_pc);
  KP_BIND(library_, dwfl_thread_state_registers, dwfl_thread_state_registers);

 private:
  static int find_nothing(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                          GElf_Word, char**) {
    return -1;
  }

  /// libdw's standard search would go on to ask the servers in `DEBUGINFOD_URLS`.
  static int find_debug_file(Dwfl_Module* module, void** elfutils, const char* name,
                             Dwarf_Addr base, const char* path, const char* link, GElf_Word crc,
                             char** found);

  Dwfl_Callbacks with_debug_files_{nullptr, find_debug_file, nullptr, nullptr};
  Dwfl_Callbacks without_debug_files_{nullptr, find_nothing, nullptr, nullptr};
};

}  // namespace kp
