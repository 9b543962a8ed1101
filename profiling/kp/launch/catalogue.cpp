#include "launch/catalogue.hpp"

#include <dlfcn.h>

#include "inputs/problems.hpp"
#include "inputs/result_files.hpp"
#include "runtime/head/library.hpp"

namespace kp {

namespace fs = std::filesystem;

Catalogue::Catalogue() {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {"../lib", KP_LIBRARIES_FROM_PROGRAMS}) {
    if (fs::exists(programs / relative / "libkp_chain.so"))
      folder = fs::canonical(programs / relative);
  }
  if (folder.empty()) {
    fail("cannot find the tools in {}; keep kp beside the folder it was installed with",
         (programs / KP_LIBRARIES_FROM_PROGRAMS).lexically_normal().string());
  }
  for (const std::string& path : files_in(folder, {".so"})) {
    if (!starts_with(fs::path(path).filename().string(), "libkp_") || contains(path, "_preload.so"))
      continue;
    void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) problems.emplace_back(dlerror());
    const Library* library = handle != nullptr ? library_in(handle) : nullptr;
    if (library == nullptr || !library->is_from_this_build()) continue;
    for (const ToolDefinition* tool : library->definitions()) {
      if (find(tool->spec.name) == nullptr) entries.push_back({path, tool});
    }
  }
}

const Catalogue::Entry* Catalogue::find(std::string_view name) const {
  for (const Entry& entry : entries) {
    if (answers_to(*entry.tool, name)) return &entry;
  }
  return nullptr;
}

const Catalogue& installed_tools() {
  static const Catalogue catalogue;
  return catalogue;
}

}  // namespace kp
