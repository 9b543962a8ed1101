// Tells which of the process's pages are touched in a stretch of time, by their referenced bits.
#pragma once

#include <vector>

#include "formats/profile/host_profile.hpp"
#include "runtime/base/scope.hpp"

namespace kp {

/// Its functions throw std::runtime_error with a clause that can follow "since".
class PageProbe : NotCopyable {
 public:
  /// Starts the stretch. `views` have their labels, addresses and sizes.
  explicit PageProbe(std::vector<TouchedBlock> views);

  /// The Views that have been touched since, and the other mappings that were touched much.
  std::vector<TouchedBlock> touched() const;

 private:
  /// Linux counts referenced pages by mapping. While this lives, each View is one of its own.
  struct Partition : NotCopyable {
    explicit Partition(std::vector<TouchedBlock> all);
    ~Partition();

    std::vector<TouchedBlock> views;  ///< By address.
  };

  /// Two pages, of which we touch one in the stretch. They show whether the method works here.
  struct Control : NotCopyable {
    Control();
    ~Control();
    void touch(int page) const;

    char* pages;
  };

  Partition partition_;
  Control control_;
};

}  // namespace kp
