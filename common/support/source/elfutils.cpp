#include "support/source/elfutils.hpp"

#include <unistd.h>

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
  if (module == nullptr) close(descriptor);  // Else the session does.
  return module;
}

}  // namespace kp
