// Tells a copy that is made again and again from one that moves another block each time.
#pragma once

#include <array>

#include "support/recording/call_times.hpp"

namespace kp {

class CopiedBlocks {
 public:
  explicit CopiedBlocks(const Run& run) : run_(run), paths_(run) {}

  void add(const Frame& copy) {
    OfPath& it = paths_.of(copy);
    const Ends ends{copy.to, copy.from};
    if (std::count(it.recent.begin(), it.recent.end(), ends) == 0)
      it.recent[it.new_blocks++ % it.recent.size()] = ends;
  }

  /// Needs a pause.
  void add_to(MergedPaths& paths) const {
    run_.threads.for_each([&](const Thread& thread) {
      for (const Path& path : thread.paths.all()) {
        if (Node& node = paths.tree[paths.node_of(thread, path)]; node.kind == Kind::copy)
          node.new_blocks += paths_.value(thread, path).new_blocks;
      }
    });
  }

 private:
  using Ends = std::pair<const void*, const void*>;
  struct OfPath {
    std::array<Ends, 4> recent{};  // Several, since programs swap their buffers.
    std::uint64_t new_blocks = 0;
  };

  const Run& run_;
  PerPath<OfPath> paths_;
};

}  // namespace kp
