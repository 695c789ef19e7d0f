// Gives members of an ensemble a work-group each, and rewrites their step so that it needs no
// barrier but those between its waves.
#include <algorithm>
#include <map>
#include <set>

#include "gpu/codegen/members/step.hpp"
#include "gpu/codegen/rows/values.hpp"
#include "gpu/layout.hpp"
#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/passes/split_k.hpp"
#include "gpu/schedule/plan_time.hpp"

namespace nnrun::gpu {
namespace {

bool is_flat(const Node& node) { return !node.is_loop() && !node.is_matrix(); }

bool is_row_loop(const Node& node) {
  return node.is_loop() && node.has(NNRUN_INDEPENDENT) &&
         std::ranges::all_of(node.children, is_flat);
}

/// The one loop of a member, if it is one over steps that have rows.
Node* steps_of(sdk::Tree& tree) {
  if (tree.nodes.size() != 1) return nullptr;
  Node& members = tree.nodes.front();
  if (!members.has(NNRUN_INDEPENDENT) ||
      std::ranges::count_if(members.children, &Node::is_loop) != 1) {
    return nullptr;
  }
  Node& steps = *std::ranges::find_if(members.children, &Node::is_loop);
  const auto fits = [](const Node& node) { return is_flat(node) || is_row_loop(node); };
  const bool suits = !steps.has(NNRUN_INDEPENDENT) && std::ranges::all_of(steps.children, fits) &&
                     std::ranges::any_of(steps.children, is_row_loop);
  return suits ? &steps : nullptr;
}

class StepRewriter {
 public:
  explicit StepRewriter(sdk::Tree& tree) : buffers_(tree.buffers) {
    members_[member_axis] = tree.nodes.front().count;
  }

  std::vector<Node> rewrite(std::vector<Node> nodes) {
    for (Node& node : nodes)
      node.is_loop() ? add_rows(std::move(node)) : body_.push_back(std::move(node));
    return std::move(body_);
  }

 private:
  void add_rows(Node rows) {
    const std::set<int> written = buffers_written(rows.children);
    std::vector<Node> sums;
    for (Node& node : rows.children) {
      if (node.has(NNRUN_ACROSS)) {
        sums.emplace_back(sdk::lift_out_of_loop(node)).flags |= is_over_rows;
      } else if (node.opcode == NNRUN_MATMUL && node.k > 0 && node.in[1].stride[inner_axis] == 0 &&
                 !written.contains(node.in[1].buffer)) {
        copy_weights(node);
      }
    }
    std::erase_if(rows.children, [](const Node& node) { return node.has(NNRUN_ACROSS); });
    body_.push_back(rows);
    for (Node& sum : sums) add_sum(std::move(sum), rows);
  }

  /// A copy is in shared memory, lies as the product wants it, and lets the update come early.
  void copy_weights(Node& product) {
    Operand& weights = product.in[1];
    const int64_t line = padded_line(product.n);
    Operand copied =
        add_local(buffers_, weights.type, product.k * line, product.depth - 1, members_);
    copied.stride[NNRUN_AXIS_N] = product.n > 1 ? 1 : 0;
    copied.stride[NNRUN_AXIS_K] = product.k > 1 ? line : 0;

    Node copy = copy_node(product, product.k, product.n, copied, weights);
    --copy.depth;
    const bool turns =
        std::abs(weights.stride[NNRUN_AXIS_K]) < std::abs(weights.stride[NNRUN_AXIS_N]);
    for (Operand* operand : {&copy.out, &copy.in[0]}) {
      std::swap(operand->stride[NNRUN_AXIS_M], operand->stride[NNRUN_AXIS_K]);
      if (turns) std::swap(operand->stride[NNRUN_AXIS_M], operand->stride[NNRUN_AXIS_N]);
    }
    if (turns) std::swap(copy.m, copy.n);
    body_.push_back(std::move(copy));
    weights = copied;
  }

  /// The blocks run side by side in `loop`, and their tree is a sum of its own.
  void add_sum(Node sum, Node loop) {
    if (sum.blocks() == 1) return body_.push_back(std::move(sum));
    const SplitK split = split_sum(sum, members_, buffers_);
    loop.index = -2 - split.tree.in[0].buffer;  // Of no loop in the program
    loop.count = split.whole_count;
    loop.children = {split.whole_blocks};
    body_.push_back(std::move(loop));
    if (split.short_block) body_.push_back(*split.short_block);
    body_.push_back(split.tree);
  }

  std::vector<sdk::Buffer>& buffers_;
  sdk::Extents members_ = sdk::unit_extents;
  std::vector<Node> body_;
};

/// The program of `count` members, from `first` on. It has new local buffers, after `buffers`.
sdk::Tree some_members(const sdk::Tree& all, int64_t first, int64_t count,
                       std::vector<sdk::Buffer> buffers) {
  sdk::Tree some{std::move(buffers), all.nodes};
  Node& members = some.nodes.front();
  std::map<int, int> locals;
  for_each_operand_within(members, [&](Operand& it) {
    if (it.buffer < 0) return;
    sdk::Buffer buffer = all.buffers[it.buffer];
    if (buffer.depth == 0) it.offset += first * it.stride[member_axis];
    if (count == 1) it.stride[member_axis] = 0;
    if (!buffer.is_local) return;
    const auto [local, is_new] = locals.emplace(it.buffer, static_cast<int>(some.buffers.size()));
    if (buffer.depth > 0) buffer.total_count = buffer.total_count / members.count * count;
    if (is_new) some.buffers.push_back(buffer);
    it.buffer = local->second;
  });
  members.count = count;
  return some;
}

/// None if a step doesn't fit in shared memory.
std::optional<sdk::Plan> plan_members(sdk::Tree tree, const Target& target) {
  Node& steps = *steps_of(tree);
  steps.children = StepRewriter(tree).rewrite(std::move(steps.children));
  sdk::Plan plan = sdk::make_plan(std::move(tree),
                                  {.is_light = [](const Node&, int64_t, bool) { return false; }});
  const sdk::Stage& loop = *std::ranges::find_if(plan.stages, &sdk::Stage::is_loop);
  if (write_member_step(loop, plan, target).shared_bytes > target.most_shared_bytes()) return {};
  return plan;
}

/// The lowering in which the first `fused` members have a work-group each.
std::optional<Lowering> with_fused(Lowering lowering, int64_t fused) {
  if (fused == 0) return lowering;
  const sdk::Tree all = std::move(lowering.tree);
  const int64_t rest = all.nodes.front().count - fused;
  lowering.members = plan_members(some_members(all, 0, fused, all.buffers), lowering.target);
  if (!lowering.members) return {};
  lowering.tree = rest > 0 ? some_members(all, fused, rest, lowering.members->buffers)
                           : sdk::Tree{lowering.members->buffers};
  return lowering;
}

double time_when_planned(Lowering lowering) {
  for (const auto pass : {pad_lines, tile_rows, fuse}) pass(lowering);
  return plan_time(lowering);
}

}  // namespace

void fuse_members(Lowering& lowering) {
  if (steps_of(lowering.tree) == nullptr) return;
  const int64_t members = lowering.tree.nodes.front().count;
  std::optional<Lowering> best = with_fused(lowering, members);
  if (!best) return;
  double least = time_when_planned(*best);
  // A few members in a last round would leave most compute units idle.
  for (const int64_t fused :
       std::set{int64_t{0}, members - members % lowering.target.compute_units}) {
    std::optional<Lowering> other = fused < members ? with_fused(lowering, fused) : std::nullopt;
    if (!other) continue;
    double time = time_when_planned(*other);
    if (time >= least) continue;
    least = time;
    best = std::move(other);
  }
  lowering = std::move(*best);
}

void join_members(Lowering& lowering) {
  if (!lowering.members) return;
  sdk::Plan& plan = *lowering.plan;
  const sdk::Plan& members = *lowering.members;
  plan.stages.insert(plan.stages.begin(), members.stages.begin(), members.stages.end());
  std::copy(members.is_private.begin(), members.is_private.end(), plan.is_private.begin());
}

}  // namespace nnrun::gpu
