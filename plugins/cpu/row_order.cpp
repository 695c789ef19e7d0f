#include "cpu/row_order.hpp"

#include <algorithm>

#include "cpu/chaining.hpp"
#include "cpu/rewriting.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

bool reads(const Node& node, int32_t buffer) {
  return std::ranges::count(node.in, buffer, &Operand::buffer) > 0;
}

class Ender {
 public:
  Ender(const sdk::Group& group, int row_axis, const Context& context)
      : storage_(context.storage),
        row_axis_(row_axis),
        uses_(count_uses(group.nodes, context.strategy.plan.buffers.size())) {}

  void visit(std::vector<Node>& nodes) const {
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
      visit(node->children);
      if (node + 1 != nodes.end() && can_end(*node, node[1]) && take_over(*node, node[1])) {
        nodes.erase(node + 1);
      }
    }
  }

 private:
  bool is_shared(const Operand& operand) const {
    if (storage_.is_private(operand)) return false;
    return row_axis_ == slab_axis || operand.stride[row_axis_] == 0;
  }

  bool can_end(const Node& sum, const Node& next) const {
    return sum.opcode == NNRUN_MATMUL && sum.flags == 0 && sum.blocks() == 1 &&
           (is_shared(sum.in[0]) || is_shared(sum.in[1])) && storage_.is_private(sum.out) &&
           uses_[sum.out.buffer] == 2 && next.opcode == NNRUN_MAP && next.m == sum.m &&
           next.n == sum.n && !reads(sum, next.out.buffer) && !reads(next, next.out.buffer);
  }

  bool take_over(Node& sum, const Node& map) const {
    const auto& [a, b, c] = map.in;
    if (map.function == NNRUN_ADD && sdk::same_view(a, sum.out) && is_shared(b)) {
      sum.function = static_cast<uint32_t>(Ending::bias);
      sum.in[2] = b;
    } else if (map.function == tanh_slope_function && sdk::same_view(c, sum.out) &&
               storage_.is_private(a) && b.buffer == NNRUN_CONSTANT && b.constant == 1) {
      sum.function = static_cast<uint32_t>(Ending::tanh_slope);
      sum.in[2] = a;
    } else {
      return false;
    }
    sum.out = map.out;
    sum.flags = has_ending;
    return true;
  }

  const Storage& storage_;
  int row_axis_;
  std::vector<int> uses_;
};

void advance_sums(std::vector<Node>& nodes) {
  for (auto sum = nodes.begin(); sum != nodes.end(); ++sum) {
    if (!is_across(*sum)) continue;
    auto place = sum;
    while (place != nodes.begin() && !reads(*sum, place[-1].out.buffer)) --place;
    std::rotate(std::find_if_not(place, sum, is_across), sum, sum + 1);
  }
}

}  // namespace

std::vector<Node> arrange_for_tiles(const sdk::Group& group, int row_axis, const Context& context) {
  std::vector<Node> nodes = group.nodes;
  Ender(group, row_axis, context).visit(nodes);
  advance_sums(nodes);
  return nodes;
}

}  // namespace nnrun::cpu
