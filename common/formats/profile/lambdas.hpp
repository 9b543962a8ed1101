// Each rank numbers the lambdas that share a type name as it meets them, so the numbers differ.
#pragma once

#include "formats/profile/profile.hpp"

namespace kp {

/// The names that the lambdas of `theirs` must get to agree with those of `ours`, by their nodes.
/// `stacks` says where the other's stacks are in our code.
std::map<NodeId, std::string> matching_lambda_names(const Profile& ours, const Profile& theirs,
                                                    const std::vector<StackId>& stacks);

}  // namespace kp
