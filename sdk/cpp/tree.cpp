#include "sdk/tree.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "nnrun/walker.h"
#include "sdk/backend.hpp"

namespace nnrun::sdk {
namespace {

class Parser {
 public:
  explicit Parser(const nnrun_program& program) : program_(program) {}

  Tree parse() {
    for (size_t index = 0; index < program_.buffer_count; ++index) add_buffer(index);
    tree_.nodes = parse_body(0, program_.instruction_count);
    return std::move(tree_);
  }

 private:
  void add_buffer(size_t index) {
    const nnrun_buffer& given = *nnrun_buffer_at(&program_, index);
    const uint64_t bytes = nnrun_walk_bytes(&program_, index);
    if (bytes > INT64_MAX) throw Failure(NNRUN_OUT_OF_MEMORY, "a buffer's size overflows");
    Buffer buffer{.type = given.type,
                  .is_local = given.storage == NNRUN_LOCAL,
                  .own_count = given.count,
                  .total_count = static_cast<int64_t>(bytes / nnrun_type_size(given.type))};
    for (int64_t at = 0; buffer.is_local && at <= given.owner; ++at) {
      const nnrun_instruction& loop = *nnrun_instruction_at(&program_, at);
      if (loop.opcode == NNRUN_LOOP && at + loop.body >= given.owner) ++buffer.depth;
    }
    tree_.buffers.push_back(buffer);
  }

  std::vector<Node> parse_body(size_t index, size_t end) {
    std::vector<Node> nodes;
    while (index < end) {
      Node node{*nnrun_instruction_at(&program_, index)};
      node.index = static_cast<int>(index++);
      node.depth = static_cast<int>(loops_.size());
      node.name = node.label;
      node.label = "";
      if (!node.is_loop()) {
        if (node.m > 0 && node.n > 0) nodes.push_back(normalized(std::move(node)));
        continue;
      }
      loops_.push_back(&node);
      node.children = parse_body(index, index + node.body);
      loops_.pop_back();
      index += node.body;
      if (node.count > 0 && !node.children.empty()) {
        nodes.push_back(std::move(node));
        continue;
      }
      for (Node& child : node.children) {
        if (child.has(NNRUN_ACROSS)) nodes.push_back(lift_out_of_loop(std::move(child)));
      }
    }
    return nodes;
  }

  Node normalized(Node node) const {
    if (node.is_sum()) node.block = std::clamp<int64_t>(node.k, 1, node.block);
    for (Operand* operand : {&node.out, &node.in[0], &node.in[1], &node.in[2]}) {
      if (operand->buffer >= 0) spread_over_copies(*operand);
      if (node.m == 1) operand->stride[NNRUN_AXIS_M] = 0;
      if (node.n == 1) operand->stride[NNRUN_AXIS_N] = 0;
      if (node.k <= 1) operand->stride[NNRUN_AXIS_K] = 0;
      for (const Node* loop : loops_) {
        if (loop->count <= 1) operand->stride[loop->axis()] = 0;
      }
    }
    return node;
  }

  void spread_over_copies(Operand& operand) const {
    const Buffer& buffer = tree_.buffers[operand.buffer];
    int64_t stride = buffer.own_count;
    for (int depth = buffer.depth - 1; depth >= 0; --depth) {
      if (!loops_[depth]->has(NNRUN_INDEPENDENT)) continue;
      operand.stride[NNRUN_AXIS_LOOP + depth] = stride;
      stride *= loops_[depth]->count;
    }
  }

  const nnrun_program& program_;
  Tree tree_;
  std::vector<const Node*> loops_;
};

}  // namespace

Operand Node::from_term(int input, int64_t term) const {
  Operand moved = in[input];
  moved.offset += term * moved.stride[NNRUN_AXIS_K];
  for (const Fold& fold : folds) moved.offset += term / fold.period * fold.jumps.at(input);
  return moved;
}

Operand Buffer::within_copy(Operand operand) const {
  std::fill_n(operand.stride + NNRUN_AXIS_LOOP, depth, 0);
  return operand;
}

Tree parse(const nnrun_program& program) { return Parser(program).parse(); }

Node lift_out_of_loop(Node sum) {
  sum.flags &= ~uint32_t{NNRUN_ACROSS};
  --sum.depth;
  for (Operand* term : {&sum.in[0], &sum.in[1]}) {
    term->stride[NNRUN_AXIS_K] = std::exchange(term->stride[sum.axis()], 0);
  }
  return sum;
}

bool same_view(const Operand& a, const Operand& b) {
  return a.buffer == b.buffer && a.offset == b.offset && std::ranges::equal(a.stride, b.stride);
}

int64_t volume(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies());
}

}  // namespace nnrun::sdk
