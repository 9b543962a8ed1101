// Finds the `.kp_check` files of one `kp check`, among whatever else the folder holds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/check/result.hpp"

namespace kp {

class CheckResults {
 public:
  /// `run` is the name that this `kp check` gave. If a launcher started one `kp` on each rank, the
  /// other ranks have their own, and `joins_ranks` takes their results too.
  CheckResults(std::string folder, std::string run, bool joins_ranks)
      : folder_(std::move(folder)), run_(std::move(run)), joins_ranks_(joins_ranks) {}

  /// As they are now, in order of rank.
  std::vector<check::Result> read();

 private:
  std::string folder_;
  std::string run_;
  bool joins_ranks_;
  std::map<std::string, check::Result> known_;
};

}  // namespace kp
