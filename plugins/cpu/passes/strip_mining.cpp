#include "cpu/passes/passes.hpp"

#include <algorithm>
#include <map>
#include "cpu/passes/rewriting.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

constexpr int64_t strip_steps = 16;

/// The elements from `low` to `high` that an operand may reach in the first step, and how far they
/// move with each further one.
struct Footprint {
  int64_t low, high, stride;

  Footprint(const Node& node, const Operand& operand, int step_axis)
      : low(operand.offset), high(operand.offset), stride(operand.stride[step_axis]) {
    const std::array<int64_t, 3> box{node.m, node.n, std::max<int64_t>(node.k, 1)};
    for (int axis = 0; axis <= NNRUN_AXIS_K; ++axis) {
      const int64_t reach = axis == step_axis ? 0 : operand.stride[axis] * (box[axis] - 1);
      (reach < 0 ? low : high) += reach;
    }
  }

  /// Whether `other`, in any later step, stays clear of this one.
  bool is_left_behind_by(const Footprint& other) const {
    if (other.stride != stride || stride == 0) return false;
    return stride > 0 ? other.low + stride > high : other.high + stride < low;
  }
};

/// Rewrites one loop and the sums that follow it.
class StripMiner {
 public:
  StripMiner(sdk::Plan& plan, const Node& loop, bool is_row_major)
      : plan_(plan), loop_(loop), is_row_major_(is_row_major) {}

  /// Whether the sum can go along with the loop. If so, it will.
  bool take(const Node& sum) {
    const bool adds =
        sum.opcode == NNRUN_MATMUL || (sum.opcode == NNRUN_REDUCE && sum.function == NNRUN_ADD);
    if (!adds || sum.flags != 0 || sum.k != loop_.count || sum.blocks() > 1) return false;
    for (int input = 0; sum.is_term(input); ++input) {
      if (!is_ready_in_time(sum, sum.in[input])) return false;
    }
    sums_.push_back(sum);
    return true;
  }

  /// The nodes to stand for the loop and the sums. `others` is the rest of their group.
  std::vector<Node> rewrite(const std::vector<Node>& others) {
    shrink_histories(others);
    std::vector<Node> nodes, results;
    for (Node& sum : sums_) {
      const Operand chain = add_private_buffer(sum);
      nodes.push_back(copy_of(sum, chain, {.buffer = NNRUN_CONSTANT, .type = chain.type}));
      results.push_back(copy_of(sum, sum.out, chain));
      sum.out = sum.in[2] = chain;
      sum.flags = NNRUN_CONTINUE;
    }
    const int64_t rest = loop_.count % strip_steps;
    nodes.push_back(strips(0, loop_.count / strip_steps, strip_steps));
    if (rest > 0) nodes.push_back(strips(loop_.count - rest, 1, rest));
    nodes.insert(nodes.end(), results.begin(), results.end());
    return nodes;
  }

 private:
  /// Whether no step, nor any sum before, changes what an earlier step's term reads.
  bool is_ready_in_time(const Node& sum, const Operand& term) const {
    const auto writes_it = [&](const Node& node) { return node.out.buffer == term.buffer; };
    const Footprint read(sum, term, NNRUN_AXIS_K);
    return std::ranges::none_of(sums_, writes_it) &&
           std::ranges::all_of(loop_.children, [&](const Node& node) {
             return !writes_it(node) || (plan_.is_private[term.buffer] &&
                                         read.is_left_behind_by({node, node.out, loop_.axis()}));
           });
  }

  /// Finds the private buffers in which each step keeps to a part of its own.
  void shrink_histories(const std::vector<Node>& others) {
    std::map<int32_t, std::vector<Footprint>> uses;
    const auto note = [&](const Node& node, int step_axis) {
      for (const Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
        if (operand.buffer < 0 || !plan_.is_private[operand.buffer]) continue;
        uses[operand.buffer].emplace_back(node, operand, step_axis);
      }
    };
    for (const Node& node : loop_.children) note(node, loop_.axis());
    for (const Node& sum : sums_) note(sum, NNRUN_AXIS_K);
    sdk::for_each_leaf(others, [&](const Node& node) {
      for (const Operand& it : {node.out, node.in[0], node.in[1], node.in[2]})
        uses.erase(it.buffer);
    });
    for (const auto& [index, footprints] : uses) {
      sdk::Buffer& buffer = plan_.buffers[index];
      Footprint all = footprints.front();
      for (const Footprint& one : footprints) {
        all.low = std::min(all.low, one.low);
        all.high = std::max(all.high, one.high);
        if (one.stride != all.stride) all.stride = 0;
      }
      if (buffer.depth > loop_.depth) {
        ++buffer.depth;
      } else if (all.is_left_behind_by(all)) {
        // An odd pitch keeps the steps from competing for one place in the cache.
        const int64_t pitch = is_row_major_ ? (sdk::divide_up(all.high - all.low + 1, 16) | 1) * 16
                                            : (all.high - all.low + 1) | 1;
        shrunk_[index] = {all.low, pitch};
        buffer.own_count = strip_steps * pitch;
        ++buffer.depth;
      }
    }
  }

  Operand add_private_buffer(const Node& sum) {
    Operand operand{.buffer = static_cast<int32_t>(plan_.buffers.size()), .type = sum.out.type};
    operand.stride[NNRUN_AXIS_M] = sum.m > 1 ? sum.n : 0;
    operand.stride[NNRUN_AXIS_N] = sum.n > 1 ? 1 : 0;
    plan_.buffers.push_back({operand.type, true, sum.depth, sum.m * sum.n, sum.m * sum.n});
    plan_.is_private.push_back(true);
    return operand;
  }

  static Node copy_of(Node node, const Operand& out, const Operand& in) {
    node.opcode = NNRUN_MAP;
    node.function = NNRUN_COPY;
    node.out = out;
    node.in[0] = in;
    node.in[1] = node.in[2] = {.buffer = NNRUN_UNUSED};
    return node;
  }

  /// A loop over `count` strips of `steps` each, from the step `first` on.
  Node strips(int64_t first, int64_t count, int64_t steps) const {
    const int axis = loop_.axis();
    const auto move = [&](Operand& operand, int from_axis, int to_axis) {
      const int64_t stride = operand.stride[from_axis];
      const auto shrunk = shrunk_.find(operand.buffer);
      const bool is_shrunk = shrunk != shrunk_.end();
      operand.offset += is_shrunk ? -shrunk->second.low : first * stride;
      operand.stride[axis] = is_shrunk ? 0 : steps * stride;
      operand.stride[to_axis] = is_shrunk ? shrunk->second.pitch : stride;
    };
    Node inner = loop_;
    inner.count = steps;
    inner.depth += 1;
    for (Node& node : inner.children) {
      node.depth += 1;
      for (Operand* it : {&node.out, &node.in[0], &node.in[1], &node.in[2]})
        move(*it, axis, axis + 1);
    }
    Node outer = loop_;
    outer.count = count;
    outer.children = {inner};
    for (Node sum : sums_) {
      sum.k = sum.block = steps;
      sum.depth += 1;
      for (int input = 0; sum.is_term(input); ++input)
        move(sum.in[input], NNRUN_AXIS_K, NNRUN_AXIS_K);
      outer.children.push_back(sum);
    }
    return outer;
  }

  struct Shrunk {
    int64_t low;
    int64_t pitch;
  };

  sdk::Plan& plan_;
  Node loop_;
  bool is_row_major_;
  std::vector<Node> sums_;
  std::map<int32_t, Shrunk> shrunk_;
};

void cut_loops_in(std::vector<Node>& nodes, sdk::Plan& plan, bool is_row_major) {
  for (auto loop = nodes.begin(); loop != nodes.end(); ++loop) {
    if (!loop->is_loop() || loop->count <= 2 * strip_steps || loop->depth + 1 >= NNRUN_MAX_DEPTH ||
        std::ranges::any_of(loop->children, &Node::is_loop)) {
      continue;
    }
    StripMiner miner(plan, *loop, is_row_major);
    auto end = loop + 1;
    while (end != nodes.end() && miner.take(*end)) ++end;
    // Row-major sums are better off taking all steps at once, unless those of a tile stay in cache.
    constexpr int64_t elements_in_cache = 6000;
    int64_t results = 0;
    for (const Node& sum : std::span(loop + 1, end)) results += sum.m * sum.n;
    if (end == loop + 1 || (is_row_major && results > elements_in_cache)) continue;
    const auto place = nodes.erase(loop, end);
    const std::vector<Node> rewritten = miner.rewrite(nodes);
    loop = nodes.insert(place, rewritten.begin(), rewritten.end()) + std::ssize(rewritten) - 1;
  }
}

}  // namespace

void strip_mine_loops(Lowering& lowering) {
  for_each_group(lowering.plan.stages, [&](sdk::Group& group) {
    cut_loops_in(group.nodes, lowering.plan, lowering.is_row_major(group));
  });
}

}  // namespace nnrun::cpu
