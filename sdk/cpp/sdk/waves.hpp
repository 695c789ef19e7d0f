#pragma once

#include <map>

#include "sdk/access.hpp"
#include "sdk/plan.hpp"

namespace nnrun::sdk {

/// Takes nodes in program order, fuses them into groups, and orders the groups in waves.
class WaveBuilder {
 public:
  /// Adds `node` to a group of its shape if it can join one, and says whether it could.
  /// `lockstep` holds the counts of the independent loops in `scope`.
  bool try_join(const Node& node, const Scope& scope, const Extents& lockstep);
  void add_elements(const Node& node, const Scope& scope, const Extents& lockstep);
  void add_matrix(const Node& node, const Scope& scope, const Extents& lockstep);
  void add_rows(std::vector<Node> nodes, const Scope& scope, const Extents& lockstep);

  /// Appends the waves, and starts afresh.
  void flush(std::vector<Stage>& stages);

 private:
  struct Entry {
    Group group;
    std::vector<Access> accesses;
    int wave = 0;
    bool has_dependents = false;
  };
  /// The groups that must come first, each with whether all it shares stays at its point.
  using Dependencies = std::map<size_t, bool>;

  Dependencies dependencies_of(const std::vector<Access>& accesses, int depth) const;
  bool join(size_t target, const Node& node, const std::vector<Access>& accesses,
            const Dependencies& dependencies);
  void add_group(Group group, const Scope& scope);

  std::vector<Entry> entries_;
  size_t latest_ = 0;
};

}  // namespace nnrun::sdk
