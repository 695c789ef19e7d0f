#pragma once

#include <vector>

#include "sdk/tree.hpp"

namespace nnrun::gpu {

/// Which nodes of a sequential loop's body must run before which. The body holds no loop, and nodes
/// go by their places in it.
class Dependences {
 public:
  Dependences(const sdk::Node& loop, const std::vector<sdk::Buffer>& buffers);

  /// Whether `later` touches what `earlier` did, in the same iteration or in a later one, and one
  /// of the two writes it.
  bool orders(size_t earlier, size_t later) const { return direct_[earlier][later]; }
  bool orders_within_iteration(size_t earlier, size_t later) const {
    return within_iteration_[earlier][later];
  }
  /// Whether each depends on the other, through any nodes. A node may be on a cycle with itself.
  bool share_cycle(size_t a, size_t b) const { return reaches_[a][b] && reaches_[b][a]; }

 private:
  using Relation = std::vector<std::vector<bool>>;

  void close();

  Relation direct_, within_iteration_, reaches_;
};

}  // namespace nnrun::gpu
