#include "support/source/elfutils.hpp"

#include <unistd.h>

#include <algorithm>
#include <new>

#include "support/source/binary_file.hpp"

namespace kp {

Elfutils::Session Elfutils::begin(bool with_debug_files) const {
  Session session(dwfl_begin(with_debug_files ? &with_debug_files_ : &without_debug_files_),
                  dwfl_end);
  if (session == nullptr) throw std::bad_alloc();
  return session;
}

Dwfl_Module* Elfutils::add(const Session& session, const Binary& binary,
                           std::uintptr_t bias) const {
  const int descriptor = open_binary(binary);
  if (descriptor < 0) return nullptr;
  const char* path = binary.path.c_str();
  dwfl_report_begin_add(session.get());
  Dwfl_Module* module = dwfl_report_elf(session.get(), path, path, descriptor, bias, true);
  dwfl_report_end(session.get(), nullptr, nullptr);
  if (module == nullptr) {
    close(descriptor);  // Else the session does.
    return nullptr;
  }
  void** for_callbacks = nullptr;
  dwfl_module_info(module, &for_callbacks, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  *for_callbacks = const_cast<Elfutils*>(this);
  return module;
}

int Elfutils::find_debug_file(Dwfl_Module* module, void** elfutils, const char* name,
                              Dwarf_Addr base, const char* path, const char* link, GElf_Word crc,
                              char** found) {
  const Elfutils& dw = *static_cast<const Elfutils*>(*elfutils);
  const int by_id =
      dw.dwfl_build_id_find_debuginfo(module, elfutils, name, base, path, link, crc, found);
  if (by_id >= 0 || path == nullptr || link == nullptr) return by_id;
  const unsigned char* bytes = nullptr;
  GElf_Addr unused = 0;
  const int size = std::max(dw.dwfl_module_build_id(module, &bytes, &unused), 0);
  return open_debug_file(
      path,
      {link, crc,
       in_hexadecimal({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)})});
}

}  // namespace kp
