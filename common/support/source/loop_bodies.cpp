#include "support/source/loop_bodies.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "runtime/base/text.hpp"
#include "runtime/kokkos/names.hpp"
#include "support/source/binary_file.hpp"
#include "support/source/owners.hpp"

namespace kp {
namespace {

constexpr std::string_view kClangLambda = "(lambda at ";

/// Those of the function itself, and not of its class or of the type that it returns.
std::vector<std::string_view> template_arguments_of(std::string_view function) {
  std::vector<std::string_view> arguments;
  for (std::size_t at = 0; (at = find_outside_brackets(function, "<: ", at)) < function.size();
       ++at) {
    if (function[at] != '<') {
      if (starts_with(function.substr(at), " [clone")) break;
      if (!starts_with(function.substr(at), " const")) arguments.clear();
      continue;
    }
    while (function[at] != '>') {
      const std::size_t start = at + 1;
      at = find_outside_brackets(function, ",>", start);
      if (at == std::string_view::npos) return {};
      arguments.push_back(trimmed(function.substr(start, at - start)));
    }
  }
  return arguments;
}

/// Whether it is a lambda's type, or is made from one.
bool holds_lambda(std::string_view type) {
  return contains(type, "<lambda(") || contains(type, "{lambda(") || contains(type, kClangLambda) ||
         contains(type, "$_") || contains(type, "__nv_hdl_wrapper_t") ||
         contains(type, "__nv_dl_wrapper_t");
}

/// What compilers and the demangler spell alike: no template arguments, `const` or reference.
std::string class_of(std::string_view type) {
  return function_named_by(type.substr(0, type.find_last_not_of("& ") + 1));
}

/// Its name is all that is known, so any class but those of Kokkos and the standard library may.
bool may_be_functor(std::string_view type) {
  const std::string name = class_of(type);
  const bool is_class = contains(name, "::") || (!name.empty() && name[0] >= 'A' && name[0] <= 'Z');
  return is_class && !starts_with(name, "Kokkos::") && !starts_with(name, "std::");
}

/// Whether `text` goes on from a function's name to a lambda in it, as `<int>(int)::<lambda()>`
/// does.
bool leads_to_lambda(std::string_view text) {
  for (const std::string_view brackets : {"<>", "()"}) {
    if (text.empty() || text[0] != brackets[0]) continue;
    text.remove_prefix(
        std::min(find_outside_brackets(text, brackets.substr(1), 1), text.size() - 1) + 1);
  }
  if (starts_with(text, " const")) text.remove_prefix(6);
  return starts_with(text, "::<lambda(") || starts_with(text, "::{lambda(") ||
         starts_with(text, "::$_");
}

/// Whether a lambda in `type` is written in `it`, which is called `function`.
bool is_written_in(std::string_view type, std::string_view function, const Activation& it,
                   const std::vector<Activation>& stack) {
  // Clang names a lambda by its place, and the others by the function round it.
  if (const std::size_t at = type.find(kClangLambda); at != std::string_view::npos) {
    const std::string_view lambda = type.substr(at, type.find(')', at) - at + 1);
    const std::string_view place = lambda.substr(kClangLambda.size());
    const auto has_it = [&](const Activation& caller) {
      return &caller > &it && contains(caller.name, lambda);
    };
    return file_name_of(place.substr(0, place.find(':'))) == file_name_of(it.line->file) &&
           std::none_of(stack.begin(), stack.end(), has_it);
  }
  const std::size_t nvcc_tag = type.find("__nv_dl_tag<");
  for (std::size_t at = 0; (at = type.find(function, at)) < type.size(); ++at) {
    if (at > 0 && !contains(":<(&, ", type.substr(at - 1, 1))) continue;
    const std::string_view rest = type.substr(at + function.size());
    if (at > nvcc_tag ? contains("<(),", rest.substr(0, 1)) : leads_to_lambda(rest)) return true;
  }
  return false;
}

/// Empty unless the function is one of Kokkos's that launch a kernel.
std::string functor_launched_by(const Activation& it) {
  if (it.owner != Owner::kokkos || !contains(it.name, "parallel_")) return {};
  const std::string function = readable_symbol(it.name);
  const std::string name(without_scopes(function_named_by(it.name)));
  if (name != "parallel_for" && name != "parallel_reduce" && name != "parallel_scan") return {};
  const std::vector<std::string_view> arguments = template_arguments_of(function);
  if (arguments.empty()) return {};
  const bool has_policy = arguments.size() > 1 && ends_with(class_of(arguments[0]), "Policy");
  return std::string(arguments[has_policy ? 1 : 0]);
}

}  // namespace

void follow_loop_body(const std::vector<Activation>& stack) {
  std::string body;
  // A class's template arguments are not in its members' names. So a function that shows no sign of
  // the lambda was given it if a caller has it.
  std::vector<SourceLine*> passed_through;
  const auto confirm = [&] {
    for (SourceLine* line : std::exchange(passed_through, {})) line->body = Body::given;
  };
  for (const Activation& it : stack) {
    if (std::string functor = functor_launched_by(it); !functor.empty()) {
      body = std::move(functor);
      continue;
    }
    if (body.empty() && it.owner == Owner::user) return;
    if (body.empty()) continue;

    const std::string function = readable_symbol(it.name);
    const std::vector<std::string_view> arguments = template_arguments_of(function);
    // A helper may wrap the lambda that it is given in a lambda or functor of its own.
    const bool has_lambda = holds_lambda(body);
    const auto given = std::find_if(arguments.begin(), arguments.end(), [&](std::string_view type) {
      return has_lambda ? holds_lambda(type) : class_of(type) == class_of(body);
    });
    if (given != arguments.end()) {
      body = *given;
      if (it.line != nullptr) passed_through.push_back(it.line);
      confirm();
      continue;
    }
    const std::string name(without_scopes(function_named_by(it.name)));
    if (!has_lambda || it.line == nullptr || name.empty()) return;
    if (is_written_in(body, name, it, stack)) {
      confirm();
      if (std::none_of(arguments.begin(), arguments.end(), may_be_functor))
        it.line->body = Body::own;
      return;
    }
    // This may be a callback, whose caller has a lambda too, but not the body.
    if (starts_with(name, "operator")) return;
    passed_through.push_back(it.line);
  }
}

}  // namespace kp
