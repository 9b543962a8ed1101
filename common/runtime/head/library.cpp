#include "runtime/head/library.hpp"

#include <algorithm>

#include "runtime/base/vendor_library.hpp"
#include "runtime/tool/tool.hpp"

namespace kp {
namespace {

std::string plain_tool_name(std::string_view name) {
  for (const std::string_view prefix : {"lib", "kp_"}) {
    if (starts_with(name, prefix)) name.remove_prefix(prefix.size());
  }
  if (ends_with(name, ".so")) name.remove_suffix(3);
  std::string plain = lower_case(name);
  std::replace(plain.begin(), plain.end(), '_', '-');
  return plain;
}

}  // namespace

const char* build_id() {
  // Flags can change layouts from many places that CMake does not see, so we ask the compiler.
  static const auto* const id = new std::string(
      formatted("{} {} {} {} {} {}", kSourceDigest, sizeof(std::string), sizeof(std::vector<int>),
                sizeof(Thread), sizeof(Run), sizeof(ToolDefinition)));
  return id->c_str();
}

bool Library::is_from_this_build() const { return std::string_view(build_id) == kp::build_id(); }

std::vector<const ToolDefinition*> Library::definitions() const {
  std::vector<const ToolDefinition*> all;
  for (const DefineTool* define = tools; *define != nullptr; ++define) all.push_back(&(*define)());
  return all;
}

const ToolDefinition* Library::find(std::string_view name) const {
  for (const ToolDefinition* definition : definitions()) {
    if (answers_to(*definition, name)) return definition;
  }
  return nullptr;
}

bool answers_to(const ToolDefinition& tool, std::string_view name) {
  const std::string wanted = plain_tool_name(name);
  return tool.spec.name == wanted || plain_tool_name(tool.library) == wanted;
}

const Library* library_in(void* handle) {
  // dlsym also searches a library's dependencies, so a tool linked against ours has our symbols.
  void* entry = dlsym(handle, "kp_library_v1");
  if (!are_in_one_object(entry, dlsym(handle, "kokkosp_init_library"))) return nullptr;
  return reinterpret_cast<decltype(&kp_library_v1)>(entry)();
}

}  // namespace kp
