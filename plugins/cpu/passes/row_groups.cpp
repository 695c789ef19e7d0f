#include "cpu/passes/passes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "cpu/passes/rewriting.hpp"
#include "cpu/passes/split_k.hpp"
#include "cpu/schedule/cost_model.hpp"
#include "cpu/schedule/row_layout.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;

/// Beyond these, a product by shared weights is better off as a packed matrix product. A
/// sequential loop raises the bar, since threads would have to meet in each of its iterations.
constexpr double most_weights = 160 * 160;
constexpr double most_weights_row_major = 256 * 256;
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

/// Decides, for each innermost independent loop, what runs in row groups.
class Chooser {
 public:
  explicit Chooser(Lowering& lowering) : lowering_(lowering), tree_(lowering.tree) {}

  /// The most elements that a node's operands may have for it to run in a row group.
  double largest_light_operand(const Node& loop) const {
    const auto has_weights_beyond = [&](double most) {
      return holds(loop, [&](const Node& node) { return rows_of(loop).weights_of(node) > most; });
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
    const RowLoop rows = rows_of(loop);
    const int64_t sharers = sdk::divide_up(threads, sdk::volume(lockstep));
    const bool is_row_major =
        lowering_.can_compile && prefers_row_major(loop.children, rows, sharers, lowering_.target);
    const double largest = largest_light_operand(loop);
    bool keeps_sums = loop.count > 1 && is_across(loop.children.back()) &&
                      (is_row_major || !holds(loop, &Node::is_loop));
    sdk::for_each_leaf(loop.children, [&](const Node& node) {
      if (is_across(node)) {
        keeps_sums = keeps_sums && !node.has(NNRUN_CONTINUE) &&
                     node.block == loop.children.back().block &&
                     (is_row_major || product(node.m, node.n) <= most_weights);
      } else if (!node.is_matrix() && (is_row_major ? suits_row_major(node, rows, sharers)
                                                    : largest_operand(node) <= largest)) {
        lowering_.in_row_groups.insert(node.index);
      } else {
        keeps_sums = false;
      }
    });
    // Short blocks would spend their time on joining.
    if (!keeps_sums || (!is_row_major && loop.children.back().block < fewest_rows)) return {};
    const double cycles =
        cycles_of_rows(loop.children, rows, loop.count, is_row_major, lowering_.target);
    const int64_t wanted = sdk::divide_up(threads_for_sums(cycles, threads), sdk::volume(lockstep));
    const int64_t blocks = loop.children.back().blocks();
    if (is_row_major && blocks < wanted && 2 * blocks <= loop.count) return {};
    if (blocks < std::min<int64_t>(wanted, 8) && loop.children.back().block > 128) return {};
    return share_sums(loop, blocks_in_share(blocks, wanted), lockstep);
  }

 private:
  RowLoop rows_of(const Node& loop) const { return {loop.depth, loop.count, tree_.buffers}; }

  static bool suits_row_major(const Node& node, const RowLoop& rows, int64_t threads) {
    // Threads that have no row of their own can still share a large product.
    const double each = product(node.m, node.n, node.is_sum() ? node.k : 1);
    if (rows.count < threads && each > most_weights_in_loop / 4) return false;
    const bool is_in_loop = node.depth > rows.depth + 1;
    return is_in_loop || std::min(node.m, node.n) > 1 ||
           rows.weights_of(node) <= most_weights_row_major;
  }

  /// Each further thread's partial sums must cross cores, so the time is least near a square root.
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
      lowering_.rows_in_share[sum.index] = blocks * sum.block;
      const int64_t shares = sdk::divide_up(sum.blocks(), blocks);
      if (shares > 1) joins.push_back(split_into_shares(sum, shares, lockstep, tree_.buffers));
    }
    return joins;
  }

  Lowering& lowering_;
  sdk::Tree& tree_;
};

}  // namespace

void choose_row_groups(Lowering& lowering) {
  Chooser chooser(lowering);
  rewrite_nodes(lowering, [&](Node& node, const Surroundings& around) {
    const bool is_innermost = is_independent(node) && !holds(node, is_independent);
    if (!is_innermost) return std::vector<Node>();
    std::vector<Node> nodes = chooser.choose(node, around.threads, around.lockstep);
    nodes.insert(nodes.begin(), std::move(node));
    return nodes;
  });
}

void choose_layouts(Lowering& lowering) {
  for_each_group(lowering.plan.stages, [&](const sdk::Group& group) {
    if (group.kind != sdk::Group::Kind::rows || !lowering.can_compile) return;
    const RowLoop rows = row_loop_of(group, lowering.plan);
    const int64_t planes = sdk::volume(group.extents) / rows.count;
    const int64_t threads =
        lowering.member_loops.empty() ? sdk::divide_up(lowering.threads, planes) : 1;
    if (!prefers_row_major(group.nodes, rows, threads, lowering.target)) return;
    // Later passes may put any of them first.
    for (const Node& node : group.nodes) lowering.in_row_major_groups.insert(node.index);
  });
}

}  // namespace nnrun::cpu
