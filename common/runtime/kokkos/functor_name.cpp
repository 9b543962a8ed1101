#include "runtime/kokkos/functor_name.hpp"

#include <optional>
#include <vector>

#include "runtime/base/text.hpp"

namespace kp {
namespace {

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

}  // namespace kp
