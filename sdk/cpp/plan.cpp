#include "sdk/plan.hpp"

#include <algorithm>
#include <span>

#include "sdk/waves.hpp"

namespace nnrun::sdk {
namespace {

/// Where in the program the planner is.
struct Place {
  Scope scope;
  Extents lockstep = unit_extents;
  bool in_rows = false;  ///< Inside an innermost independent loop.
  bool in_loop = false;  ///< Inside a sequential loop in that.
};

bool holds_loop(const Node& node, uint32_t flags) {
  return std::ranges::any_of(node.children, [&](const Node& child) {
    return child.is_loop() && (child.has(flags) || holds_loop(child, flags));
  });
}

class Planner {
 public:
  explicit Planner(const Policy& policy) : policy_(policy) {}

  std::vector<Stage> plan(std::span<const Node> nodes, const Place& place) {
    add(nodes, place);
    waves_.flush(stages_);
    return std::move(stages_);
  }

 private:
  bool stands_alone(const Node& node) const {
    return policy_.stands_alone && policy_.stands_alone(node);
  }

  bool is_light(const Node& node, const Place& place, bool in_loop) const {
    if (!place.in_rows || node.has(NNRUN_RANGED) || node.is_matrix() || stands_alone(node))
      return false;
    if (!node.is_loop()) return policy_.is_light(node, volume(place.lockstep), in_loop);
    return std::ranges::all_of(node.children,
                               [&](const Node& child) { return is_light(child, place, true); });
  }

  void add(std::span<const Node> nodes, const Place& place) {
    const auto light = [&](const Node& node) { return is_light(node, place, place.in_loop); };
    bool follows_heavy = false;
    while (!nodes.empty()) {
      const Node& node = nodes.front();
      size_t taken = 1;
      if (follows_heavy && waves_.try_join(node, place.scope, place.lockstep)) {
        // It rides on the heavy node's results while they are in registers.
      } else if (light(node)) {
        taken = std::ranges::find_if_not(nodes, light) - nodes.begin();
        add_light(nodes.first(taken), place);
        follows_heavy = false;
      } else if (stands_alone(node)) {
        node.is_loop() ? waves_.add_rows({node}, place.scope, place.lockstep)
                       : waves_.add_alone(node, place.scope, place.lockstep);
        follows_heavy = false;
      } else if (node.is_matrix()) {
        waves_.add_matrix(node, place.scope, place.lockstep);
        follows_heavy = false;
      } else {
        node.is_loop() ? add_loop(node, place)
                       : waves_.add_elements(node, place.scope, place.lockstep);
        follows_heavy = !node.is_loop();
      }
      nodes = nodes.subspan(taken);
    }
  }

  void add_light(std::span<const Node> nodes, const Place& place) {
    const bool elementwise = std::ranges::all_of(nodes, [&](const Node& node) {
      return !node.is_loop() && !node.is_sum() && node.m == nodes[0].m && node.n == nodes[0].n;
    });
    if (!elementwise) {
      waves_.add_rows({nodes.begin(), nodes.end()}, place.scope, place.lockstep);
      return;
    }
    for (const Node& node : nodes) waves_.add_elements(node, place.scope, place.lockstep);
  }

  void add_loop(const Node& loop, const Place& outer) {
    Place inner = outer;
    inner.scope = outer.scope.inside(loop);
    if (loop.has(NNRUN_INDEPENDENT)) {
      inner.lockstep[loop.axis()] = loop.count;
      inner.in_rows = !holds_loop(loop, NNRUN_INDEPENDENT);
      add_independent(loop, outer, inner);
      return;
    }
    inner.in_loop = inner.in_rows;
    waves_.flush(stages_);
    stages_.push_back({.body = Planner(policy_).plan(loop.children, inner),
                       .axis = loop.axis(),
                       .count = loop.count,
                       .ranged = loop.has(NNRUN_RANGED)});
  }

  void add_independent(const Node& loop, const Place& outer, const Place& inner) {
    const auto first_sum = std::ranges::find_if(
        loop.children, [](const Node& child) { return child.has(NNRUN_ACROSS); });
    const std::span<const Node> own(loop.children.begin(), first_sum);
    const auto light = [&](const Node& node) { return is_light(node, inner, false); };
    if (inner.in_rows && first_sum != loop.children.end() && policy_.keeps_sums &&
        std::ranges::all_of(own, light) && policy_.keeps_sums(loop)) {
      waves_.add_rows(loop.children, inner.scope, inner.lockstep);
      return;
    }
    add(own, inner);
    for (const Node& sum : std::span(first_sum, loop.children.end())) {
      waves_.add_elements(lift_out_of_loop(sum), outer.scope, outer.lockstep);
    }
  }

  const Policy& policy_;
  WaveBuilder waves_;
  std::vector<Stage> stages_;
};

std::vector<bool> find_private(const Plan& plan) {
  std::vector<bool> is_private;
  is_private.reserve(plan.buffers.size());
  for (const Buffer& buffer : plan.buffers) is_private.push_back(buffer.is_local);
  std::vector<const Group*> user(plan.buffers.size());
  const auto use = [&](const Operand& operand, const Group& group, bool spans_points) {
    if (operand.buffer < 0) return;
    const Group*& first = user[operand.buffer];
    if (first == nullptr) first = &group;
    if (first != &group || spans_points) is_private[operand.buffer] = false;
  };
  for_each_wave(plan.stages, [&](const Stage& wave) {
    for (const Group& group : wave.groups) {
      const bool elements = group.kind == Group::Kind::elements;
      for_each_leaf(group.nodes, [&](const Node& node) {
        const bool spans = node.has(NNRUN_ACROSS) || node.is_matrix();
        use(node.out, group, spans);
        for (int input = 0; input < 3; ++input) {
          use(node.in[input], group, node.is_term(input) && !node.is_matrix() ? elements : spans);
        }
      });
    }
  });
  return is_private;
}

}  // namespace

Plan make_plan(Tree tree, const Policy& policy) {
  Plan plan{.buffers = std::move(tree.buffers), .stages = Planner(policy).plan(tree.nodes, {})};
  plan.is_private = find_private(plan);
  return plan;
}

}  // namespace nnrun::sdk
