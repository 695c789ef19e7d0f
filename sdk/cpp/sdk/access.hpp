#pragma once

#include <vector>

#include "sdk/tree.hpp"

namespace nnrun::sdk {

/// The loops around a node.
struct Scope {
  Extents extents = unit_extents;
  /// For each loop axis, the loop's place in the program plus 1; 0 where there is none.
  std::array<int, NNRUN_AXIS_COUNT> loops{};

  Scope inside(const Node& loop) const;
};

/// The elements that a node reads or writes through one operand.
struct Access {
  Operand operand;
  Scope scope;  ///< With the extents of m, n and k set too.
  bool writes = false;
  bool is_term = false;
};

/// Appends the accesses of `node`, or of all that lies in it.
void collect_accesses(const Node& node, const Scope& scope, std::vector<Access>& accesses);

/// Whether the two may name one element. Loops at axes below `shared_axes` that both lie in are
/// taken at one iteration.
bool may_overlap(const Access& a, const Access& b, int shared_axes);

}  // namespace nnrun::sdk
