#pragma once

#include <functional>
#include <vector>

#include "sdk/tree.hpp"

// Fusion: cuts a program into groups, each of which a backend can run as one parallel piece of
// work.
namespace nnrun::sdk {

struct Group {
  enum class Kind {
    /// Nodes of one shape. Only the first may be a sum, and all that one node passes to another
    /// stays at its point, so each point of `extents` can run through all of them on its own.
    elements,
    /// A stretch of an independent loop's body, inner loops included. Each point of `extents`,
    /// a row, can run through it on its own.
    rows,
    /// One Cholesky factorization or solve, at each point of `extents`.
    matrix
  };
  Kind kind = Kind::elements;
  /// The counts of the independent loops around it, and for `elements` also m and n.
  Extents extents = unit_extents;
  std::vector<Node> nodes;
  /// Of `elements`: the points with n > m may be left out.
  bool lower = false;
  /// Local buffers that a backend has added for the group to work in.
  std::vector<Operand> scratch;
};

/// A wave of groups that don't depend on each other, or else a sequential loop over stages.
struct Stage {
  std::vector<Group> groups;

  std::vector<Stage> body;
  int axis = 0;
  int64_t count = 0;
  bool ranged = false;

  bool is_loop() const { return groups.empty(); }
};

struct Plan {
  std::vector<Buffer> buffers;
  /// For each buffer, whether it is local to one group, which may keep it in registers or cache.
  std::vector<bool> is_private;
  std::vector<Stage> stages;
};

/// What a backend's row groups can hold.
struct Policy {
  /// Whether a node of an innermost independent loop is light enough. `rows` counts the points of
  /// the group, and `in_loop` says that a sequential loop lies between. A loop is asked for leaf by
  /// leaf. What is too heavy runs for all rows at once, as `elements`.
  std::function<bool(const Node& node, int64_t rows, bool in_loop)> is_light;
  /// Whether an independent loop whose other nodes are all light keeps its NNRUN_ACROSS sums in its
  /// one group. Otherwise, and if this is unset, they are lifted out as `elements`.
  std::function<bool(const Node& loop)> keeps_sums;
  /// If set, whether a sum or a sequential loop is a group of its own, whatever it weighs.
  std::function<bool(const Node& node)> stands_alone;
};

Plan make_plan(Tree tree, const Policy& policy);

/// Calls `visit` on each stage that is a wave, in order, at any depth.
template <typename Visit>
void for_each_wave(const std::vector<Stage>& stages, const Visit& visit) {
  for (const Stage& stage : stages) {
    stage.is_loop() ? for_each_wave(stage.body, visit) : static_cast<void>(visit(stage));
  }
}

}  // namespace nnrun::sdk
