#include "cpu/chaining.hpp"

#include <bit>
#include <optional>
#include <span>

#include "cpu/kernels/chains.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

class Chainer {
 public:
  explicit Chainer(const sdk::Tree& tree) : buffers_(tree.buffers), uses_(buffers_.size()) {
    sdk::for_each_leaf(tree.nodes, [&](const Node& node) {
      for (const Operand& operand : {node.out, node.in[0], node.in[1], node.in[2]}) {
        if (operand.buffer >= 0) ++uses_[operand.buffer];
      }
    });
  }

  void visit(std::vector<Node>& nodes) const {
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
      visit(node->children);
      for (uint32_t number = 0; number < chains.size(); ++number) {
        std::optional<Node> whole = match(chains[number], {node, nodes.end()});
        if (!whole) continue;
        whole->function = NNRUN_FUNCTION_COUNT + number;
        *node = std::move(*whole);
        nodes.erase(node + 1, node + chains[number].length());
      }
    }
  }

 private:
  static bool is_same(const Operand& a, const Operand& b) {
    if (a.buffer >= 0 || b.buffer >= 0) return sdk::same_view(a, b);
    return std::bit_cast<uint64_t>(a.constant) == std::bit_cast<uint64_t>(b.constant);
  }

  bool is_handed_on(const Operand& result, const Operand& input) const {
    return is_same(result, input) && buffers_[result.buffer].is_local && uses_[result.buffer] == 2;
  }

  /// The last link's node with the chain's inputs, if `nodes` begin with that chain.
  std::optional<Node> match(const Chain& chain, std::span<const Node> nodes) const {
    if (std::ssize(nodes) < chain.length()) return std::nullopt;
    std::array<std::optional<Operand>, 3> inputs;
    for (int place = 0; place < chain.length(); ++place) {
      const Node& node = nodes[place];
      const Link& link = chain.links[place];
      if (node.opcode != NNRUN_MAP || node.function != link.function ||
          node.out.type == NNRUN_I32 || node.m != nodes[0].m || node.n != nodes[0].n) {
        return std::nullopt;
      }
      for (int slot = 0; slot < 3 && link.sources[slot] != Source::none; ++slot) {
        if (link.sources[slot] == Source::previous) {
          if (!is_handed_on(nodes[place - 1].out, node.in[slot])) return std::nullopt;
          continue;
        }
        std::optional<Operand>& input = inputs[input_of(link.sources[slot])];
        if (input && !is_same(*input, node.in[slot])) return std::nullopt;
        input = node.in[slot];
      }
    }
    Node whole = nodes[chain.length() - 1];
    for (int slot = 0; slot < 3; ++slot) {
      const Operand& in = whole.in[slot] = *inputs[slot];
      if (in.buffer == whole.out.buffer && !is_same(in, whole.out)) return std::nullopt;
    }
    return whole;
  }

  const std::vector<sdk::Buffer>& buffers_;
  std::vector<int> uses_;
};

}  // namespace

void chain_maps(sdk::Tree& tree) { Chainer(tree).visit(tree.nodes); }

}  // namespace nnrun::cpu
