#include "runtime/kokkos/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <vector>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

bool is_one_of(char letter, std::string_view letters) { return contains(letters, {&letter, 1}); }

// Only class types can be functors; the demangler would also turn `f` into `float`.
bool may_be_class_type(std::string_view text, bool kokkos_mangles) {
  if (text.size() < 2) return false;
  if (is_one_of(text[0], "NZ")) return is_one_of(text[1], "123456789NSLZ");
  return kokkos_mangles && is_one_of(text[0], "123456789");
}

std::optional<std::string> demangled(std::string_view text) {
  constexpr std::size_t kLongest = 16384;  // The demangler's stack grows with the name.
  if (text.size() > kLongest) return std::nullopt;
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(std::string(text).c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? std::optional<std::string>(name.get()) : std::nullopt;
}

std::optional<std::string> demangled(std::string_view text, bool kokkos_mangles) {
  return may_be_class_type(text, kokkos_mangles) ? demangled(text) : std::nullopt;
}

// A short word may follow its own length by chance. A type left mangled can still be read, but a
// label that has lost its number is wrong.
bool may_be_chance(std::string_view name) {
  if (contains(name, "::") || contains(name, "<")) return false;
  const bool is_capitalised = name[0] >= 'A' && name[0] <= 'Z';
  return name.size() < (is_capitalised ? 4 : 6);
}

struct Template {
  std::vector<std::string_view> arguments;
  std::string_view rest;  ///< What follows its closing bracket.
};

std::optional<Template> as_template(std::string_view text, std::string_view name) {
  if (!starts_with(text, name) || text.substr(name.size(), 1) != "<") return std::nullopt;
  Template parts;
  for (std::size_t at = name.size(); text[at] != '>';) {
    const std::size_t start = at + 1;
    at = find_outside_brackets(text, ",>", start);
    if (at == std::string_view::npos) return std::nullopt;
    parts.arguments.push_back(trimmed(text.substr(start, at - start)));
    parts.rest = text.substr(at + 1);
  }
  return parts;
}

/// nvcc's wrapper holds a tag with the function round the lambda, and the lambda's number in it.
std::string lambda_name(std::string_view label) {
  for (const char* name : {"__nv_hdl_wrapper_t", "__nv_dl_wrapper_t"}) {
    const std::optional<Template> wrapper = as_template(label, name);
    if (!wrapper) continue;
    for (const std::string_view argument : wrapper->arguments) {
      const std::optional<Template> tag = as_template(argument, "__nv_dl_tag");
      if (!tag || tag->arguments.size() != 3) continue;
      const std::string_view function = tag->arguments[1];
      const std::string_view number = tag->arguments[2];
      return formatted("lambda {} in {}{}", number.substr(0, number.find('u')),
                       function.substr(starts_with(function, "&") ? 1 : 0), wrapper->rest);
    }
  }
  return std::string(label);
}

}  // namespace

std::string readable_symbol(std::string_view symbol) {
  return (starts_with(symbol, "_Z") ? demangled(symbol) : std::nullopt)
      .value_or(std::string(symbol));
}

std::string readable_type(std::string_view name) {
  return demangled(name).value_or(std::string(name));
}

std::string readable_name(std::string_view label, bool kokkos_mangles) {
  const std::size_t slash = label.find('/');
  const auto functor = demangled(label.substr(0, slash), kokkos_mangles);
  if (!functor) return std::string(label);
  const std::string_view rest = label.substr(std::min(slash, label.size()));
  const auto tag = rest.empty() ? std::nullopt : demangled(rest.substr(1), true);
  if (tag) return *functor + '/' + *tag;
  return may_be_chance(*functor) ? std::string(label) : *functor + std::string(rest);
}

std::size_t find_outside_brackets(std::string_view name, std::string_view letters,
                                  std::size_t start) {
  int depth = 0;
  for (std::size_t at = start; at < name.size(); ++at) {
    const std::string_view letter = name.substr(at, 1);
    if (depth == 0 && contains(letters, letter)) return at;
    depth += contains("<(", letter) ? 1 : contains(">)", letter) ? -1 : 0;
  }
  return std::string_view::npos;
}

std::string functor_name(std::string_view label) {
  // GCC's own names for types leave out Kokkos's namespace.
  for (const char* wrapper : {"Kokkos::Impl::CombinedFunctorReducer", "CombinedFunctorReducer"}) {
    if (const auto reducer = as_template(label, wrapper))
      return lambda_name(reducer->arguments[0]).append(reducer->rest);
  }
  return lambda_name(label);
}

std::string without_numbers(std::string_view label) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::string shape;
  for (std::size_t at = 0; at < label.size(); ++at) {
    if (!is_digit(label[at])) {
      shape += label[at];
    } else if (at == 0 || !is_digit(label[at - 1])) {
      shape += '#';
    }
  }
  return shape;
}

bool looks_like_type_name(std::string_view name) {
  const bool is_template = contains(name, "::") && (ends_with(name, ">") || contains(name, ">/"));
  return name.empty() || is_template || contains(name, "<lambda") || contains(name, "(lambda at") ||
         contains(name, "__nv_hdl_wrapper_t") || contains(name, "__nv_dl_wrapper_t");
}

bool may_name_several_lambdas(std::string_view label) {
  return contains(label, "<lambda(") && !contains(label, " #");
}

int release_number(std::string_view kokkos_version) {
  const std::vector<std::string> parts = split(kokkos_version, ".");
  const auto part = [&](std::size_t at) {
    return static_cast<int>(std::clamp(parse_number(parts[at]).value_or(0), 0.0, 99.0));
  };
  return parts.size() < 2 ? 0 : 100 * part(0) + part(1);
}

bool mangles_type_names(std::string_view kokkos_version) {
  return release_number(kokkos_version) < 405;
}

bool is_kokkos_scratch(std::string_view label) {
  return starts_with(label, "Kokkos::") &&
         (contains(label, "scratch") || contains(label, "Scratch") ||
          starts_with(label, "Kokkos::Internal") || starts_with(label, "Kokkos::UniqueToken<"));
}

bool is_tool_fence(std::string_view label) {
  return contains(label, "Kokkos Profile Tool Fence") || contains(label, "Tool Requested Fence");
}

bool is_kokkoss_own_fence(std::string_view label) {
  return (starts_with(label, "Kokkos::") && !contains(label, "Unnamed")) ||
         starts_with(label, "HostSpace") || starts_with(label, "SharedAllocationRecord");
}

bool is_kokkoss_own_kernel(std::string_view label) {
  return starts_with(label, "Kokkos::") &&
         !starts_with(label, "Kokkos::Impl::CombinedFunctorReducer");
}

std::optional<std::string_view> view_of_kernel(std::string_view label, std::string_view step) {
  constexpr std::string_view kScope = "Kokkos::View::";
  const std::size_t start = kScope.size() + step.size() + 2;
  const std::size_t end = label.rfind(']');
  if (!starts_with(label, kScope) || !starts_with(label.substr(kScope.size()), step) ||
      end == std::string_view::npos || end < start || label[start - 1] != '[') {
    return std::nullopt;
  }
  return label.substr(start, end - start);
}

std::string_view family_of_space(std::string_view space) {
  for (const std::string_view family :
       {"Cuda", "HIP", "SYCL", "OpenMPTarget", "OpenACC", "NextSilicon"}) {
    if (starts_with(space, family)) return family;
  }
  return {};
}

std::string_view category_of_space(std::string_view space) {
  if (space == "Host" || space == "HBW") return "host";
  if (family_of_space(space).empty()) return "other";
  if (contains(space, "Host")) return "pinned";
  if (contains(space, "UVM") || contains(space, "Managed") || contains(space, "Shared")) {
    return "managed";
  }
  return "device";
}

}  // namespace kp
