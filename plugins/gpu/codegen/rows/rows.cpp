#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "gpu/codegen/fragment.hpp"
#include "gpu/codegen/rows/values.hpp"
#include "gpu/codegen/sums.hpp"

namespace nnrun::gpu {
namespace {

/// Enough threads that the widest value has one element in each. Where there are loops, their
/// values decide, since they take the time.
int threads_for(const sdk::Group& group, const Target& target) {
  const bool has_loop = std::ranges::any_of(group.nodes, &Node::is_loop);
  int64_t widest = 32;
  sdk::for_each_leaf(group.nodes, [&](const Node& node) {
    const bool decides = !has_loop || node.depth > group.nodes.front().depth;
    widest = std::max(widest, sdk::divide_up(node.m * node.n, decides ? 1 : cost::most_slots));
  });
  return static_cast<int>(
      std::min<uint64_t>(std::bit_ceil(static_cast<uint64_t>(widest)), target.threads));
}

/// What earlier drafts of a kernel have shown.
struct Analysis {
  LoopPlans loop_plans;
  std::set<int> read_back;  ///< The buffers that are read from memory.
  int64_t spare_shared_bytes = 0;
};

/// A work-group takes a row through all of a group's instructions, then goes on to another row with
/// the weights still in its registers.
class RowWriter {
 public:
  RowWriter(const sdk::Group& group, const sdk::Plan& plan, const Target& target,
            const Analysis& analysis)
      : group_(group),
        target_(target),
        threads_(threads_for(group, target)),
        memory_(plan, target, threads_, analysis.read_back, analysis.spare_shared_bytes),
        values_(group, target, threads_, memory_, code_, analysis.loop_plans) {
    for (const Node& node : group.nodes) write_node(node);
  }

  const std::set<int>& buffers_read() const { return memory_.buffers_read(); }
  const LoopPlans& loop_plans() const { return values_.better_loop_plans(); }

  Fragment finish() {
    const int axis = row_axis(group_);
    const int64_t rows = group_.extents[axis];
    const int64_t others = sdk::volume(group_.extents) / rows;
    // More teams than fit on the device at once would only read the weights more often.
    const int64_t room = int64_t{target_.compute_units} * std::max(512 / threads_, 1);
    const int64_t teams = has_loop_ ? rows : std::clamp<int64_t>(room / others, 1, rows);
    if (teams < rows) code_.body += memory_.settle();
    std::vector<int> outer_axes = moving_axes(group_.extents);
    std::erase(outer_axes, axis);

    Fragment fragment{.description = fmt::format("rows, {} threads each", threads_),
                      .work_groups = teams * others,
                      .threads = threads_};
    Code& code = fragment.code = memory_.bind_shared(fragment.shared_bytes);
    locate(code, var::group / teams, outer_axes, group_.extents);
    code += std::move(code_.before_rows);
    const auto take_row = [&](const Expr& row) {
      // A lone row has no axis, and a loop outside may have this one.
      if (rows > 1) code.bind(var::axis(axis), row);
      code += std::move(code_.row_start) + std::move(code_.body);
    };
    const Expr team = var::group % teams;
    teams == rows ? take_row(team) : code.loop("row", {team, rows, teams}, take_row);
    return fragment;
  }

 private:
  void write_node(const Node& node) {
    if (node.is_loop()) {
      write_loop(node);
    } else {
      values_.write(node, node.is_sum() ? sum(node) : map(node));
    }
  }

  void write_loop(const Node& loop) {
    has_loop_ = true;
    values_.enter_loop(loop);
    for (const Node& node : loop.children) write_node(node);
    values_.leave_loop();
  }

  Slots map(Node node) {
    std::array<Slots, 3> inputs;
    for (int input = 0; input < 3; ++input) {
      inputs[input] =
          values_.read(node, node.is_term(input) ? Operand{NNRUN_UNUSED} : node.in[input]);
    }
    if (node.opcode == NNRUN_GATHER) node.in[0] = values_.read_in_place(node.in[0]);
    Slots results;
    for (int slot = 0; slot < values_.slots_of(node.m, node.n); ++slot) {
      results.push_back(
          code_.body.let("v", result_of(node, {inputs[0][slot], inputs[1][slot], inputs[2][slot]},
                                        values_.point_of(node.m, node.n, slot))));
    }
    return results;
  }

  Slots sum(const Node& node) {
    bool needs_unrolling = false;
    const Slots c = values_.read(node, node.in[2]);
    const Slots a = values_.read_term(node, node.in[0], needs_unrolling);
    const Slots b = node.is_term(1) ? values_.read_term(node, node.in[1], needs_unrolling) : a;
    values_.begin_sum();
    const int64_t unroll = !target_.unrolls ? 1 : needs_unrolling ? node.k : 32;
    Slots results;
    results.reserve(c.size());
    for (size_t slot = 0; slot < c.size(); ++slot)
      results.push_back(sum_slice(code_.body, node, {a[slot], b[slot], c[slot]}, unroll));
    return results;
  }

  const sdk::Group& group_;
  const Target& target_;
  int threads_;
  RowCode code_;
  RowMemory memory_;
  RowValues values_;
  bool has_loop_ = false;
};

}  // namespace

Fragment write_rows(const sdk::Group& group, const sdk::Plan& plan, const Target& target) {
  Analysis analysis;
  const auto draft = [&] { return RowWriter(group, plan, target, analysis); };
  analysis.loop_plans = draft().loop_plans();
  analysis.read_back = draft().buffers_read();
  analysis.spare_shared_bytes = target.most_shared_bytes() - draft().finish().shared_bytes;
  return draft().finish();
}

}  // namespace nnrun::gpu
