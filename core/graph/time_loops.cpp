#include "graph/time_loops.hpp"

#include <algorithm>

namespace nnrun {

using Kind = Node::Kind;

int64_t carried_values(const Graph& graph) {
  int64_t count = 0;
  for (const Node& node : graph.nodes()) {
    if (node.kind == Kind::delayed) count += node.width / node.rows * node.delay;
  }
  return count;
}

TimeLoops::TimeLoops(Program& program, int64_t steps, std::span<const Value> outputs,
                     const StepDerivatives* derivatives, const Handover& handover)
    : program_(program),
      steps_(steps),
      nodes_(outputs.front().graph().nodes()),
      derivatives_(derivatives),
      schedule_(schedule_steps(outputs, derivatives)),
      lasting_(program, outputs.front().graph()) {
  const int end =
      derivatives != nullptr ? derivatives->first_node : static_cast<int>(nodes_.size());
  for (int id = 0; id < std::ssize(nodes_); ++id) {
    if (schedule_[id].before) lasting_.write(id, program.local(nodes_[id].type, nodes_[id].width));
  }
  add_histories(0, end);
  for (int id = 0; id < end; ++id) {
    if (nodes_[id].kind != Kind::delayed) continue;
    const Operand state = lasting_.place(outputs.front().graph().states()[nodes_[id].link]);
    lasting_.set_place(id, state.at(-nodes_[id].delay * step_stride(state)));
  }
  hand_over(handover, false);
  program.set_label("forward in time");
  program.loop(steps, 0, [&](Axis step) {
    NodeWriter loop = writer_in(step, false);
    for (int id = 0; id < end; ++id) {
      if (schedule_[id].forward) loop.write(id, place_in(loop, id));
    }
  });
  hand_over(handover, true);
}

void TimeLoops::hand_over(const Handover& handover, bool is_leaving) {
  if (handover.place.buffer == NNRUN_UNUSED) return;
  Operand saved = handover.place.along(Axis::n);
  for (int id = 0; id < std::ssize(nodes_); ++id) {
    const Node& node = nodes_[id];
    const Shape shape{1, schedule_[id].margin * node.width};
    if (shape.n == 0) continue;
    const Operand margin = lasting_.place(id).at(-shape.n).along(Axis::m, 0).along(Axis::n);
    program_.set_label(node.label + " handover");
    if (is_leaving) {
      program_.map(NNRUN_COPY, shape, saved, {margin.at(steps_ * node.width)});
    } else {
      program_.map(NNRUN_SELECT, shape, margin, {handover.goes_on, saved, constant(node.type, 0)});
    }
    saved = saved.at(shape.n);
  }
}

Operand TimeLoops::padded(const Node& node, int64_t before, int64_t rows, int64_t after) {
  const Operand start = program_.local(node.type, (before + rows + after) * node.width);
  const auto clear = [&](int64_t first, int64_t count) {
    if (count == 0) return;
    program_.set_label(node.label + " margin");
    program_.map(NNRUN_COPY, {1, count * node.width}, start.at(first * node.width).along(Axis::n),
                 {constant(node.type, 0)});
  };
  clear(0, before);
  clear(before + rows, after);
  return start.at(before * node.width);
}

void TimeLoops::add_histories(int first, int end) {
  for (int id = first; id < end; ++id) {
    const Node& node = nodes_[id];
    if (!schedule_[id].is_kept || schedule_[id].before || !is_computed(node)) continue;
    lasting_.set_place(id,
                       padded(node, schedule_[id].margin, steps_, 0).along(Axis::m, node.width));
  }
}

void TimeLoops::add_carry(const Carry& carry) {
  const Node& delayed = carry.delayed.node();
  const int64_t width = delayed.width / delayed.rows;
  const auto is_kept_future = [&](int id) {
    return nodes_[id].kind == Kind::future && nodes_[id].link == carry.delayed.id() &&
           schedule_[id].is_kept;
  };
  bool has_history = delayed.delay > 1;
  for (int id = 0; id < std::ssize(nodes_); ++id) has_history = has_history || is_kept_future(id);
  const Operand place =
      has_history ? padded(delayed, 0, steps_, delayed.delay).along(Axis::m, delayed.width)
                  : padded(delayed, 0, 0, 1);
  carried_[carry.delayed.id()] = place;
  for (int id = 0; id < std::ssize(nodes_); ++id) {
    const Node& future = nodes_[id];
    if (future.kind != Kind::future || future.link != carry.delayed.id()) continue;
    const int64_t tap = delayed.delay - future.delay;
    lasting_.set_place(id, place.at(future.delay * step_stride(place) + tap * width));
  }
}

void TimeLoops::write_backward(std::span<const Operand> output_deltas) {
  for (size_t output = 0; output < output_deltas.size(); ++output) {
    lasting_.set_place(derivatives_->seeds[output].id(), output_deltas[output].along(Axis::n, 0));
  }
  add_histories(derivatives_->first_node, static_cast<int>(nodes_.size()));
  for (const Carry& carry : derivatives_->carries) add_carry(carry);
  if (std::ranges::none_of(schedule_, &NodeSchedule::backward)) return;
  program_.set_label("backward in time");
  program_.loop(steps_, 0, [&](Axis step) { write_backward_step(step); });
}

void TimeLoops::write_backward_step(Axis step) {
  NodeWriter loop = writer_in(step, true);
  const auto place_of = [&](const Carry& carry) {
    return stepping(carried_.at(carry.delayed.id()), step, true);
  };
  std::vector<Carry> waiting = derivatives_->carries;
  for (int id = 0; id < std::ssize(nodes_); ++id) {
    if (!schedule_[id].backward) continue;
    const auto carry = std::ranges::find_if(waiting, [&](const Carry& it) {
      return it.delta.id() == id && !schedule_[id].is_kept && may_overwrite(it);
    });
    if (carry == waiting.end()) {
      loop.write(id, place_in(loop, id));
    } else {
      loop.write(id, place_of(*carry));
      waiting.erase(carry);
    }
  }
  for (const Carry& carry : waiting) loop.copy(carry.delta.id(), place_of(carry));
}

bool TimeLoops::may_overwrite(const Carry& carry) const {
  if (step_stride(carried_.at(carry.delayed.id())) != 0) return true;
  const auto is_last_carry = [&](int id) {
    return id != Node::none && nodes_[id].kind == Kind::future &&
           nodes_[id].link == carry.delayed.id();
  };
  for (int id = carry.delta.id(); id < std::ssize(nodes_); ++id) {
    const bool is_in_place = id == carry.delta.id() && nodes_[id].kind == Kind::map;
    if (schedule_[id].backward && !is_in_place &&
        std::ranges::any_of(nodes_[id].inputs, is_last_carry)) {
      return false;
    }
  }
  return true;
}

TensorView TimeLoops::sum_over_steps(const RowGradient& gradient) {
  // A gate's two biases share a sum.
  const auto [entry, is_new] =
      sums_.try_emplace({gradient.x ? gradient.x->id() : Node::none, gradient.delta.id()});
  TensorView& total = entry->second;
  if (!is_new) return total;

  const Node& parameter = gradient.parameter.node();
  total = {program_.local(parameter.type, parameter.rows * parameter.width),
           {parameter.rows, parameter.width}};
  const Terms steps{steps_, steps_};
  const Operand delta = stepping(lasting_.operand(gradient.delta.id()), Axis::k, true);
  program_.set_label(parameter.label + " gradient");
  if (gradient.x) {
    const Operand x = stepping(lasting_.place(gradient.x->id()), Axis::k, true);
    program_.matmul(total.shape, steps, total.elements(), x.along(Axis::m), delta);
  } else {
    program_.reduce(NNRUN_ADD, total.shape, steps, total.elements(), delta);
  }
  return total;
}

Operand TimeLoops::stepping(const Operand& place, Axis axis, bool is_backward) const {
  const int64_t stride = step_stride(place);
  const Operand first = place.along(Axis::m, 0);
  return is_backward ? first.at(stride * (steps_ - 1)).along(axis, -stride)
                     : first.along(axis, stride);
}

NodeWriter TimeLoops::writer_in(Axis loop, bool is_backward) const {
  NodeWriter writer = lasting_;
  for (int id = 0; id < std::ssize(nodes_); ++id) {
    writer.set_place(id, stepping(lasting_.place(id), loop, is_backward));
  }
  return writer;
}

Operand TimeLoops::place_in(const NodeWriter& loop, int id) const {
  return schedule_[id].is_kept ? loop.place(id) : program_.local(nodes_[id].type, nodes_[id].width);
}

}  // namespace nnrun
