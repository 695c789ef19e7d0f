#include "cpu/strategy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "cpu/chaining.hpp"
#include "cpu/members.hpp"
#include "cpu/rewriting.hpp"
#include "cpu/stretches.hpp"
#include "cpu/subtotals.hpp"
#include "cpu/tiling.hpp"
#include "cpu/triangles.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;

/// Beyond these, a product by shared weights is better off as a packed matrix product. A
/// sequential loop raises the bar, since threads would have to meet in each of its iterations.
constexpr double most_weights = 128 * 128;
constexpr double most_weights_in_loop = 512 * 512;
/// A few rows leave most lanes empty. That still pays where the calls of a sequential loop would
/// cost more than their work.
constexpr double most_weights_for_each_of_few_rows = 24 * 24;
/// The most elements that a row may have in one operand, since a tile keeps them for all its lanes.
/// The histories of enough rows have no limit: kept for all rows at once, they would need more.
constexpr double most_elements = 1 << 16;
constexpr double most_elements_of_few_rows = 1 << 22;
/// Between packed products, only values this narrow gain from having their rows in lanes.
constexpr double narrow = 32;
constexpr int64_t fewest_rows = 4;

double product(int64_t a, int64_t b, int64_t c = 1) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

bool lies_in(const Node& loop, int index) {
  return loop.index <= index && index <= loop.index + int64_t{loop.body};
}

/// The elements of a product's factor that all rows share.
double weights_of(const Node& node, const Node& rows, const std::vector<sdk::Buffer>& buffers) {
  if (node.opcode != NNRUN_MATMUL || is_across(node)) return 0;
  const auto is_shared = [&](const sdk::Operand& factor) {
    return factor.stride[rows.axis()] == 0 && buffers[factor.buffer].depth <= rows.depth;
  };
  if (is_shared(node.in[1])) return product(node.n, node.k);
  return is_shared(node.in[0]) ? product(node.m, node.k) : 0;
}

double largest_operand(const Node& node) {
  if (!node.is_sum()) return product(node.m, node.n);
  const int64_t k = std::max<int64_t>(node.k, 1);
  if (node.opcode == NNRUN_REDUCE) return product(node.m, node.n, k);
  return std::max({product(node.m, node.n), product(node.m, k), product(node.n, k)});
}

/// Decides, for each innermost independent loop, what runs in row groups.
class Chooser {
 public:
  Chooser(Strategy& strategy, sdk::Tree& tree) : strategy_(strategy), tree_(tree) {}

  void visit(std::vector<Node>& nodes, int threads, const sdk::Extents& lockstep) {
    for (Node& node : std::exchange(nodes, {})) {
      if (gains_from_split_blocks(node, lockstep, threads)) {
        std::ranges::move(split_into_blocks(node, lockstep, tree_.buffers), back_inserter(nodes));
        continue;
      }
      std::vector<Node> joins;
      if (is_independent(node) && !holds(node, is_independent)) {
        joins = choose(node, threads, lockstep);
      } else if (node.is_loop()) {
        sdk::Extents inner = lockstep;
        if (is_independent(node)) inner[node.axis()] = node.count;
        const bool is_member = std::ranges::count(strategy_.member_loops, node.index, &Node::index);
        visit(node.children, is_member ? 1 : threads, inner);
      }
      nodes.push_back(std::move(node));
      std::ranges::move(joins, back_inserter(nodes));
    }
  }

  sdk::Policy policy() const {
    return {
        .is_light = [this](const Node& node, int64_t, bool) { return light_.contains(node.index); },
        .keeps_sums =
            [this](const Node& loop) {
              return strategy_.rows_in_share.contains(loop.children.back().index);
            }};
  }

 private:
  /// The most elements that a node's operands may have for it to run in a row group.
  double largest_light_operand(const Node& loop) const {
    const auto has_weights_beyond = [&](double most) {
      return holds(loop,
                   [&](const Node& node) { return weights_of(node, loop, tree_.buffers) > most; });
    };
    const bool has_loop = holds(loop, &Node::is_loop);
    if (loop.count < fewest_rows) {
      const double most = most_weights_for_each_of_few_rows * static_cast<double>(loop.count);
      return has_loop && !has_weights_beyond(most) ? most_elements_of_few_rows : 0;
    }
    if (has_weights_beyond(has_loop ? most_weights_in_loop : most_weights)) return narrow;
    return has_loop ? std::numeric_limits<double>::infinity() : most_elements;
  }

  /// Returns the nodes that must follow the loop.
  std::vector<Node> choose(Node& loop, int threads, const sdk::Extents& lockstep) {
    const double largest = largest_light_operand(loop);
    bool keeps_sums = !holds(loop, &Node::is_loop) && is_across(loop.children.back());
    double cycles = 0;
    sdk::for_each_leaf(loop.children, [&](const Node& node) {
      cycles += product(node.m, node.n, loop.count) * cycles_per_vector(node) / 8;
      if (is_across(node)) {
        keeps_sums = keeps_sums && !node.has(NNRUN_CONTINUE) &&
                     node.block == loop.children.back().block &&
                     product(node.m, node.n) <= most_weights;
      } else if (!node.is_matrix() && largest_operand(node) <= largest) {
        light_.insert(node.index);
      } else {
        keeps_sums = false;
      }
    });
    // Short blocks would spend their time on joining.
    if (!keeps_sums || loop.children.back().block < fewest_rows) return {};
    const int64_t wanted = sdk::divide_up(threads_for_sums(cycles, threads), sdk::volume(lockstep));
    const int64_t blocks = loop.children.back().blocks();
    if (blocks < std::min<int64_t>(wanted, 8) && loop.children.back().block > 128) return {};
    return share_sums(loop, blocks_in_share(blocks, wanted), lockstep);
  }

  /// Each further thread's subtotals must cross cores, so the time is least near a square root.
  static int threads_for_sums(double cycles, int threads) {
    constexpr double cycles_to_join = 6000;
    const double best = std::clamp<double>(std::sqrt(cycles / cycles_to_join), 2, INT32_MAX);
    return std::min(useful_threads(cycles, threads), static_cast<int>(best));
  }

  /// The power of two that lets the threads finish first; the larger the fewer results to join.
  static int64_t blocks_in_share(int64_t blocks, int64_t threads) {
    const auto time = [&](int64_t size) {
      const int64_t shares = sdk::divide_up(blocks, size);
      return 16 * std::min(blocks, sdk::divide_up(shares, threads) * size) + shares;
    };
    int64_t best = 1;
    for (int64_t size = 2; size < 2 * blocks; size *= 2)
      best = time(size) <= time(best) ? size : best;
    return best;
  }

  std::vector<Node> share_sums(Node& loop, int64_t blocks, const sdk::Extents& lockstep) {
    std::vector<Node> joins;
    for (Node& sum : loop.children) {
      if (!is_across(sum)) continue;
      strategy_.rows_in_share[sum.index] = blocks * sum.block;
      const int64_t shares = sdk::divide_up(sum.blocks(), blocks);
      if (shares > 1) joins.push_back(split_into_shares(sum, shares, lockstep, tree_.buffers));
    }
    return joins;
  }

  Strategy& strategy_;
  sdk::Tree& tree_;
  std::set<int> light_;
};

std::vector<bool> find_member_buffers(const sdk::Tree& tree, const std::vector<Node>& loops) {
  std::vector<bool> found(tree.buffers.size());
  sdk::for_each_leaf(tree.nodes, [&](const Node& node) {
    for (const Node& loop : loops) {
      if (!lies_in(loop, node.index)) continue;
      for (const sdk::Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
        if (operand.buffer < 0) continue;
        found[operand.buffer] = tree.buffers[operand.buffer].depth > loop.depth;
      }
    }
  });
  return found;
}

/// Scratch holds only what is new at each point of its group.
void unmark_outer_buffers(sdk::Plan& plan) {
  sdk::for_each_wave(plan.stages, [&](const sdk::Stage& wave) {
    for (const sdk::Group& group : wave.groups) {
      sdk::for_each_leaf(group.nodes, [&](const Node& node) {
        for (const sdk::Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
          if (operand.buffer >= 0 && plan.buffers[operand.buffer].depth < group.nodes[0].depth) {
            plan.is_private[operand.buffer] = false;
          }
        }
      });
    }
  });
}

}  // namespace

bool Strategy::is_member_loop(const sdk::Stage& stage) const {
  const sdk::Stage* first = &stage;
  while (first->is_loop()) first = &first->body.front();
  return std::ranges::any_of(member_loops, [&](const Node& loop) {
    return loop.axis() == stage.axis && lies_in(loop, first->groups.front().nodes.front().index);
  });
}

Strategy choose_strategy(const nnrun_program& program, int threads) {
  Strategy strategy;
  sdk::Tree tree = parse_with_members(program, threads, strategy.member_loops);
  chain_maps(tree);
  Chooser chooser(strategy, tree);
  chooser.visit(tree.nodes, threads, sdk::unit_extents);
  halve_triangles(tree);
  strategy.belongs_to_member = find_member_buffers(tree, strategy.member_loops);
  strategy.plan = sdk::make_plan(std::move(tree), chooser.policy());
  unmark_outer_buffers(strategy.plan);
  cut_loops_into_stretches(strategy.plan);
  strategy.belongs_to_member.resize(strategy.plan.buffers.size());
  return strategy;
}

}  // namespace nnrun::cpu
