#pragma once

#include <dlfcn.h>

#include <string>
#include <vector>

namespace kp {

/// A vendor's library, opened at run time so that its absence cannot take a chain down.
class VendorLibrary {
 public:
  /// Opens the first of `names` that loads. With `only_if_loaded`, the program must have it open.
  explicit VendorLibrary(const std::vector<std::string>& names, bool only_if_loaded = false) {
    // A copy that the program or its profiler already uses comes before any other.
    for (const int mode : {RTLD_NOLOAD, only_if_loaded ? RTLD_NOLOAD : 0}) {
      for (const std::string& name : names) {
        if (handle_ == nullptr && !name.empty()) handle_ = dlopen(name.c_str(), RTLD_NOW | mode);
      }
    }
    if (handle_ == nullptr)
      problem_ = names.back() + (only_if_loaded ? " is not in use" : " cannot be loaded");
  }

  /// Null if it is missing, which `problem` then says.
  template <class Function>
  Function* find(const char* symbol) {
    void* address = handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
    if (address == nullptr && problem_.empty()) problem_ = std::string(symbol) + " is missing";
    return reinterpret_cast<Function*>(address);
  }

  /// Empty if the library and all that was looked for are there.
  const std::string& problem() const { return problem_; }

 private:
  void* handle_ = nullptr;
  std::string problem_;
};

}  // namespace kp

/// Finds a function with the type that the vendor's header gives it.
#define KP_FIND_IN(library, function) (library).find<decltype(function)>(#function)
