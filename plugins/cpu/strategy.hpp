#pragma once

#include <map>
#include <vector>

#include "sdk/plan.hpp"

namespace nnrun::cpu {

/// How a program is to be run.
struct Strategy {
  sdk::Plan plan;
  /// The outer independent loops of which a thread runs one iteration, a member, from start to end.
  /// The plan has them as sequential loops.
  std::vector<sdk::Node> member_loops;
  /// For each buffer, whether each member has its own.
  std::vector<bool> belongs_to_member;
  /// For each sum that a row group keeps, by its index: the rows that one thread takes. They make
  /// up a subtree of the sum, and the result of the i-th such share goes to copy i of its `out`.
  std::map<int, int64_t> rows_in_share;

  bool is_member_loop(const sdk::Stage& stage) const;
};

Strategy choose_strategy(const nnrun_program& program, int threads);

}  // namespace nnrun::cpu
