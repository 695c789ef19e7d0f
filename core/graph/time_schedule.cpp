#include "graph/time_schedule.hpp"

#include <algorithm>
#include <utility>

#include "graph/node_writer.hpp"

namespace nnrun {
namespace {

using Kind = Node::Kind;

bool is_cheap(const Node& node) {
  const bool is_slow = (node.function >= NNRUN_SQRT && node.function <= NNRUN_ERFC) ||
                       node.function == NNRUN_DIVIDE || node.function == NNRUN_RANDOM;
  return node.kind == Kind::map && !is_slow;
}

class Scheduler {
 public:
  explicit Scheduler(const Graph& graph)
      : graph_(graph), nodes_(graph.nodes()), schedule_(nodes_.size()), is_fixed_(nodes_.size()) {
    for (int id = 0; id < std::ssize(nodes_); ++id) {
      const Node& node = nodes_[id];
      const bool is_of_time =
          node.kind == Kind::delayed || node.kind == Kind::future || node.kind == Kind::seed;
      is_fixed_[id] = !is_of_time && step_stride(node.source) == 0 &&
                      std::ranges::all_of(inputs_of(id), [&](int in) { return is_fixed_[in]; });
    }
  }

  void plan_forward(std::span<const Value> outputs) {
    for (const Value& output : outputs) keep(origin(output));
    for (const Node& node : nodes_) {
      if (node.kind != Kind::delayed) continue;
      const int state = origin_of(nodes_, graph_.states()[node.link]);
      keep(state);
      schedule_[state].margin = std::max(schedule_[state].margin, node.delay);
    }
  }

  void plan_backward(const StepDerivatives& derivatives) {
    first_backward_ = derivatives.first_node;
    for (const RowGradient& gradient : derivatives.gradients) {
      if (gradient.x) keep(origin(*gradient.x));
      keep(origin(gradient.delta));
    }
    for (const auto& carry : derivatives.carries) compute(origin(carry.delta));

    // In the graph's order, so that a value that is kept can spare those after it.
    std::ranges::sort(wanted_);
    for (const int id : wanted_) is_at_hand(id) ? compute_again(id) : keep(id);
  }

  std::vector<NodeSchedule> result() { return std::move(schedule_); }

 private:
  int origin(Value value) const { return origin_of(nodes_, value.id()); }

  std::vector<int> inputs_of(int id) const {
    std::vector<int> inputs;
    for (const int input : nodes_[id].inputs) {
      if (input != Node::none) inputs.push_back(origin_of(nodes_, input));
    }
    return inputs;
  }

  bool is_backward(int id) const { return id >= first_backward_; }

  /// Has a node and all that it needs computed, each in its own pass.
  void compute(int root) {
    for (std::vector<int> open{root}; !open.empty();) {
      const int id = open.back();
      open.pop_back();
      NodeSchedule& when = schedule_[id];
      bool& is_planned = is_fixed_[id]     ? when.before
                         : is_backward(id) ? when.backward
                                           : when.forward;
      if (!is_computed(nodes_[id]) || std::exchange(is_planned, true)) continue;
      for (const int input : inputs_of(id)) {
        const bool crosses = is_backward(id) && !is_backward(input) && !is_fixed_[input];
        (crosses ? wanted_ : open).push_back(input);
      }
    }
  }

  void keep(int id) {
    compute(id);
    schedule_[id].is_kept = is_computed(nodes_[id]) || nodes_[id].kind == Kind::future;
  }

  bool is_free(int id) const {
    return !is_computed(nodes_[id]) || is_fixed_[id] || schedule_[id].is_kept;
  }

  bool is_at_hand(int id) const {
    return is_free(id) || (is_cheap(nodes_[id]) && std::ranges::all_of(inputs_of(id), [&](int in) {
                             return is_at_hand(in);
                           }));
  }

  void compute_again(int id) {
    if (is_free(id)) return compute(id);
    schedule_[id].backward = true;
    for (const int input : inputs_of(id)) compute_again(input);
  }

  const Graph& graph_;
  const std::vector<Node>& nodes_;
  std::vector<NodeSchedule> schedule_;
  std::vector<bool> is_fixed_;  ///< The same at every step
  int first_backward_ = static_cast<int>(nodes_.size());
  std::vector<int> wanted_;  ///< The forward values that the backward pass reads
};

}  // namespace

std::vector<NodeSchedule> schedule_steps(std::span<const Value> outputs,
                                         const StepDerivatives* derivatives) {
  Scheduler scheduler(outputs.front().graph());
  scheduler.plan_forward(outputs);
  if (derivatives != nullptr) scheduler.plan_backward(*derivatives);
  return scheduler.result();
}

}  // namespace nnrun
