#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "sdk/plan.hpp"

namespace nnrun::cpu {

/// A program on its way through the passes: first a tree, and from `fuse` on a plan.
struct Lowering {
  const Target& target;
  int threads = 1;
  bool can_compile = false;  ///< Row-major groups need generated kernels.
  sdk::Tree tree;
  sdk::Plan plan;
  /// The outer independent loops of which a thread runs one iteration, a member, from start to end.
  /// The plan has them as sequential loops.
  std::vector<sdk::Node> member_loops;
  /// For each buffer, whether each member has its own.
  std::vector<bool> belongs_to_member;
  /// The indices of the nodes that run in row groups.
  std::set<int> in_row_groups;
  /// Those among them whose group is row-major.
  std::set<int> in_row_major_groups;
  /// For each sum that a row group keeps, by its index: the rows that one thread takes. They make
  /// up a subtree of the sum, and the result of the i-th such share goes to copy i of its `out`.
  std::map<int, int64_t> rows_in_share;

  bool is_member_loop(const sdk::Stage& stage) const;
  bool is_row_major(const sdk::Group& group) const {
    return in_row_major_groups.contains(group.nodes.front().index);
  }
};

/// Whether NNRUN_PRINT_PLAN asks for the result of a pass.
bool is_printed(std::string_view pass);

Lowering lower(const nnrun_program& program, const Target& target, int threads);

}  // namespace nnrun::cpu
