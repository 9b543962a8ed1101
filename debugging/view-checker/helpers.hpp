// Threads of our own, for a program that leaves cores idle.
#pragma once

#include <functional>
#include <memory>

namespace kp::check {

/// A pass over the Views may take less time than waking a thread, so a helper spins until the next
/// one. If that does not come soon, it ends.
class Helpers {
 public:
  using Work = std::function<void(unsigned member, unsigned size)>;
  static constexpr unsigned kMostMembers = 16;

  Helpers();
  /// Runs `work` once for each of `size` members. The caller is the first, and also stands in for
  /// any helper that has not got a core by the time its own part is done.
  void share(unsigned size, const Work& work) const;

 private:
  struct Table;
  static void serve(Table& table, unsigned member);

  std::shared_ptr<Table> table_;
};

}  // namespace kp::check
