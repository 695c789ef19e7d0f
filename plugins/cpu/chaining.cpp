#include "cpu/chaining.hpp"

#include <algorithm>
#include <bit>

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

bool is_same(const Operand& a, const Operand& b) {
  if (a.buffer >= 0 || b.buffer >= 0) return sdk::same_view(a, b);
  return std::bit_cast<uint64_t>(a.constant) == std::bit_cast<uint64_t>(b.constant);
}

/// The result that the link at `place` finds in a buffer, or none if no link has written there.
int result_in(std::span<const Node> nodes, int place, int32_t buffer) {
  while (place-- > 0) {
    if (nodes[place].out.buffer == buffer) return first_result + place;
  }
  return no_value;
}

void chain_maps(std::vector<Node>& nodes, const std::vector<sdk::Buffer>& buffers,
                const std::vector<int>& uses) {
  const auto is_handed_on = [&](const Node& link) {
    return buffers[link.out.buffer].is_local && uses[link.out.buffer] == 2;
  };
  for (auto node = nodes.begin(); node != nodes.end(); ++node) {
    chain_maps(node->children, buffers, uses);
    for (uint32_t number = 0; number < chains.size(); ++number) {
      const auto inputs = match_chain(chains[number], {node, nodes.end()});
      if (!inputs) continue;
      const auto last = node + chains[number].length - 1;
      if (!std::all_of(node, last, is_handed_on)) continue;
      last->function = NNRUN_FUNCTION_COUNT + number;
      std::ranges::copy(*inputs, last->in);
      node = nodes.erase(node, last);
      break;
    }
  }
}

}  // namespace

std::optional<std::vector<Operand>> match_chain(const Chain& chain, std::span<const Node> nodes) {
  if (std::ssize(nodes) < chain.length) return std::nullopt;
  std::vector<std::optional<Operand>> values(first_result + chain.length);
  for (int place = 0; place < chain.length; ++place) {
    const Node& node = nodes[place];
    const Link& link = chain.links[place];
    if (node.opcode != NNRUN_MAP || node.function != link.function || node.out.type == NNRUN_I32 ||
        node.m != nodes[0].m || node.n != nodes[0].n) {
      return std::nullopt;
    }
    for (int slot = 0; slot < 3 && link.sources[slot] != no_value; ++slot) {
      const int source = link.sources[slot];
      const int expected = source < first_result ? no_value : source;
      if (result_in(nodes, place, node.in[slot].buffer) != expected) return std::nullopt;
      if (values[source] && !is_same(*values[source], node.in[slot])) return std::nullopt;
      values[source] = node.in[slot];
    }
    if (link.overwrites != no_value && !is_same(*values[link.overwrites], node.out)) {
      return std::nullopt;
    }
    values[first_result + place] = node.out;
  }
  std::vector<Operand> inputs;
  for (const std::optional<Operand>& input : std::span(values).first(chain.inputs)) {
    const auto overlaps = [&](const Node& link) {
      return link.out.buffer == input->buffer && !is_same(link.out, *input);
    };
    if (std::ranges::any_of(nodes.first(chain.length), overlaps)) return std::nullopt;
    inputs.push_back(*input);
  }
  return inputs;
}

std::vector<int> count_uses(const std::vector<Node>& nodes, size_t buffers) {
  std::vector<int> uses(buffers);
  sdk::for_each_leaf(nodes, [&](const Node& node) {
    for (const Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
      if (operand.buffer >= 0) ++uses[operand.buffer];
    }
  });
  return uses;
}

void chain_maps(sdk::Tree& tree) {
  chain_maps(tree.nodes, tree.buffers, count_uses(tree.nodes, tree.buffers.size()));
}

}  // namespace nnrun::cpu
