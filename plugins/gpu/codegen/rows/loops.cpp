// A row kernel's inner loops. An iteration lasts about as long as one trip to memory, so nothing in
// it should wait for one: state stays in registers, and inputs are asked for an iteration ahead.
#include <algorithm>

#include "gpu/codegen/rows/values.hpp"

namespace nnrun::gpu {
namespace {

constexpr size_t most_views_in_flight = 32;

}  // namespace

Slots RowValues::start_carrying(const View& view, const Node& loop) {
  Slots variables = load(view.at_start(loop.axis())).slots;
  for (Expr& it : variables) it = code_.body.variable("carried", it);
  return variables;
}

void RowValues::read_next(const View& view, const Node& loop, const Slots& into) {
  const Operand placed = memory_.placed(view.operand);
  Code reads, hints;
  for (int slot = 0; const Expr& variable : into) {
    const Expr place = element(placed, point_of(view.m, view.n, slot++));
    reads.set(variable, place);
    hints.run(Op::prefetch, {address_of(place)});
  }
  code_.body += memory_.before_read(placed.buffer);
  code_.body += further_on(loop, 1, reads);
  if (memory_.home(placed.buffer) == RowMemory::Home::global) {
    code_.body += further_on(loop, cost::prefetch_distance, hints);
  }
}

void RowValues::enter_loop(const Node& loop) {
  const auto planned = loop_plans_.find(loop.index);
  const LoopPlan plan = planned == loop_plans_.end() ? LoopPlan{} : planned->second;
  std::vector<std::pair<View, Slots>> in_flight;
  for (const std::vector<View>* views : {&plan.carried, &plan.prefetched}) {
    for (const View& view : *views) in_flight.emplace_back(view, start_carrying(view, loop));
  }
  code_.body += memory_.settle();

  const std::set<int> written = buffers_written(loop.children);
  std::erase_if(held_,
                [&](const Held& held) { return written.contains(held.view.operand.buffer); });
  for (Held& held : held_) held.staging_area = -1;
  loops_.push_back({&loop, written, held_, spare_registers_, std::exchange(code_.body, {})});

  for (size_t index = 0; const auto& [view, variables] : in_flight) {
    Held& held = held_.emplace_back(Held{view});
    for (const Expr& variable : variables) held.slots.push_back(code_.body.let("v", variable));
    if (index++ < plan.carried.size()) {
      loops_.back().carried.emplace_back(view, variables);
    } else {
      read_next(view, loop, variables);
    }
  }
}

void RowValues::plan_loop(const OpenLoop& loop) {
  const int axis = loop.node->axis();
  LoopPlan& plan = better_loop_plans_[loop.node->index];
  std::vector<View> seen;
  for (const View& view : loop.loaded) {
    if (seen.size() == most_views_in_flight || std::ranges::count(seen, view) > 0) continue;
    seen.push_back(view);
    if (find(view.at_next(axis)) != nullptr) {
      plan.carried.push_back(view);
    } else if (!loop.written.contains(view.operand.buffer)) {
      plan.prefetched.push_back(view);
    }
  }
}

void RowValues::leave_loop() {
  OpenLoop& open = loops_.back();
  const Node& loop = *open.node;
  plan_loop(open);
  for (const auto& [view, variables] : open.carried) {
    const Held* next = find(view.at_next(loop.axis()));
    if (next == nullptr) read_next(view, loop, variables);
    for (size_t slot = 0; next != nullptr && slot < variables.size(); ++slot) {
      code_.body.set(variables[slot], next->slots[slot]);
    }
  }
  code_.body += memory_.settle();

  held_ = std::move(open.held_outside);
  if (loops_.size() == 1) {
    spare_registers_ = open.registers_outside;
    open.code_before += std::exchange(code_.before_loop, {});
  }
  Code body = std::exchange(code_.body, std::move(open.code_before));
  code_.body.loop("step", {.first = as_index(0), .end = loop.count}, [&](const Expr& step) {
    code_.body.bind(var::axis(loop.axis()), step);
    code_.body += std::move(body);
  });
  loops_.pop_back();
}

}  // namespace nnrun::gpu
