#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <string>
#include <vector>

namespace kp {

/// What `dlsym` found, or null. It takes the type of the pointer that it is given to.
struct FoundSymbol {
  template <class Type>
  operator Type*() const {
    return reinterpret_cast<Type*>(address);
  }

  void* address;
};

inline FoundSymbol find_symbol(void* scope, const char* symbol) {
  void* address = dlsym(scope, symbol);
  if (address == nullptr) dlerror();  // The program must not find our failure there.
  return {address};
}

inline bool are_in_one_object(const void* address, const void* other) {
  Dl_info first{};
  Dl_info second{};
  return dladdr(address, &first) != 0 && dladdr(other, &second) != 0 &&
         first.dli_fbase == second.dli_fbase;
}

/// Whether the process has loaded a library with `part` in its file's name.
inline bool has_loaded_library(const char* part) {
  const auto is_it = [](dl_phdr_info* library, std::size_t /*size*/, void* wanted) {
    const char* slash = std::strrchr(library->dlpi_name, '/');
    return std::strstr(slash != nullptr ? slash : library->dlpi_name,
                       *static_cast<const char**>(wanted)) != nullptr
               ? 1
               : 0;
  };
  return dl_iterate_phdr(is_it, static_cast<void*>(&part)) != 0;
}

template <class... Functions>
bool are_all_found(Functions*... functions) {
  return (... && (functions != nullptr));
}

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
  FoundSymbol operator[](const char* symbol) {
    const FoundSymbol found = handle_ != nullptr ? find_symbol(handle_, symbol) : FoundSymbol{};
    if (found.address == nullptr && problem_.empty())
      problem_ = std::string(symbol) + " is missing";
    return found;
  }
  template <class Function>
  Function* find(const char* symbol) {
    return (*this)[symbol];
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
/// Declares `pointer` as such a function.
// NOLINTNEXTLINE(bugprone-macro-parentheses): this is a declarator.
#define KP_BIND(library, pointer, function) decltype(::function)* pointer = (library)[#function]
