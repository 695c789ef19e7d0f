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
  /// As a group of elements that nothing joins.
  void add_alone(const Node& node, const Scope& scope, const Extents& lockstep);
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
    bool is_closed = false;
  };
  /// The groups that must come first, each with whether all it shares stays at its point.
  using Dependencies = std::map<size_t, bool>;

  /// The reads or the writes of one buffer.
  struct Uses {
    /// Each one's entry and its place there, by the lowest element that it may name.
    std::multimap<int64_t, std::pair<size_t, size_t>> by_lowest;
    int64_t widest = 0;
  };

  void add_accesses(size_t entry, const std::vector<Access>& accesses);
  Dependencies dependencies_of(const std::vector<Access>& accesses, int depth) const;
  bool join(size_t target, const Node& node, const std::vector<Access>& accesses,
            const Dependencies& dependencies);
  void add_group(Group group, const Scope& scope);

  std::vector<Entry> entries_;
  std::map<std::pair<int32_t, bool>, Uses> uses_;  ///< By buffer, and whether they write
  size_t latest_ = 0;
};

}  // namespace nnrun::sdk
