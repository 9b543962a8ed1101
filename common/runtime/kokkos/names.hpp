// What labels and space names mean.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kp {

/// Demangles the `Functor` or `Functor/Tag` that Kokkos up to 4.4 gives an unlabelled kernel.
/// Other labels come back unchanged. A label like `5Scale` is also a mangled global type, so it is
/// demangled only if `kokkos_mangles`, and if it is not too like a word, as `2nd` and `4step` are.
std::string readable_name(std::string_view label, bool kokkos_mangles = true);

/// Demangles a function's symbol; other text comes back unchanged.
std::string readable_symbol(std::string_view symbol);

/// The same for what `type_info::name` gives.
std::string readable_type(std::string_view name);

/// A kernel's name without the wrappers that Kokkos puts round the functor of a reduction, and nvcc
/// round a lambda.
std::string functor_name(std::string_view label);

/// The first of `letters` from `start` on that is in no bracket opened since.
std::size_t find_outside_brackets(std::string_view name, std::string_view letters,
                                  std::size_t start);

/// `step #` for `step 17`.
std::string without_numbers(std::string_view label);
/// Stands for any label, once even those without their numbers are too many.
inline constexpr std::string_view kOtherLabels = "(other)";

/// Whether a kernel's readable name is plainly no label: a lambda, a template, or nothing.
bool looks_like_type_name(std::string_view name);

/// Kokkos 4.5 and later name a lambda as GCC does, by its function and arguments alone.
bool may_name_several_lambdas(std::string_view label);

/// 406 for the `Kokkos Version` `4.6.1`; 0 for text that is no version.
int release_number(std::string_view kokkos_version);

/// Whether a release, as in the `Kokkos Version` metadata, mangles type names; so may an unknown.
bool mangles_type_names(std::string_view kokkos_version);

/// Whether an allocation is a back end's own working memory, which Kokkos frees out of our sight.
bool is_kokkos_scratch(std::string_view label);

/// The label of a block taken straight from a memory space; back ends free their scratch under it.
inline constexpr std::string_view kUnlabelledBlock = "[unlabeled]";

/// Whether a fence was made for a tool rather than by the program.
bool is_tool_fence(std::string_view label);

/// Whether a fence has one of the labels that Kokkos gives those it makes for its own ends.
bool is_kokkoss_own_fence(std::string_view label);

/// Whether a kernel is one that Kokkos launches for its own ends, as to fill or copy a View.
bool is_kokkoss_own_kernel(std::string_view label);

/// Kokkos announces no kernel of a graph. On the host, only these fences show that one runs.
inline constexpr std::string_view kGraphFence =
    "Kokkos::DefaultGraph::submit: fencing before launching graph nodes";
inline constexpr std::string_view kFenceInGraph =
    "Kokkos::DefaultGraphNode::execute_node: sync with predecessors";

/// The View that a kernel of Kokkos's own initialises or destroys; `step` says which.
std::optional<std::string_view> view_of_kernel(std::string_view label, std::string_view step);

/// The back end that a memory space belongs to (`Cuda` for `CudaUVM`); empty if none.
std::string_view family_of_space(std::string_view space);

/// `host`, `device`, `pinned`, `managed` or `other`.
std::string_view category_of_space(std::string_view space);

}  // namespace kp
