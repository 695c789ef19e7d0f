#include "gpu/codegen/scans/values.hpp"

#include <algorithm>

#include "gpu/schedule/cost_model.hpp"

namespace nnrun::gpu {

std::vector<ScanValues::Held>::iterator ScanValues::find(const Operand& operand) {
  return std::ranges::find_if(held_,
                              [&](const Held& it) { return sdk::same_view(it.operand, operand); });
}

Expr ScanValues::declare(const Operand& operand) {
  return declarations_.variable("v", cast(0, scalar_of(operand)));
}

ScanValues::Held ScanValues::load(const Operand& operand) {
  const View view(operand, 1, loop_.children.front().n);
  const Operand next = view.at_next(loop_.axis()).operand;
  const bool is_written = std::ranges::any_of(
      loop_.children, [&](const Node& it) { return it.out.buffer == operand.buffer; });
  const bool is_carried = std::ranges::any_of(
      loop_.children, [&](const Node& it) { return sdk::same_view(it.out, next); });
  Held held{operand, declare(operand)};
  const Expr first = element(view.at_start(loop_.axis()).operand);
  if (is_carried) {
    carried_.push_back({next, declare(operand)});
    before_loop_.set(carried_.back().variable, first);
    code_.set(held.variable, carried_.back().variable);
  } else if (is_written) {
    code_.set(held.variable, element(operand));
  } else {
    held.is_streamed = operand.stride[loop_.axis()] != 0;
    if (!held.is_streamed || !is_after_products_) before_loop_.set(held.variable, first);
    if (held.is_streamed) {
      (is_after_products_ ? reads_for_this_step_ : reads_for_next_step_)
          .set(held.variable, element(operand));
      hints_.run(Op::prefetch, {address_of(element(operand))});
    }
  }
  return held;
}

Expr ScanValues::read(const Operand& operand) {
  if (operand.buffer == NNRUN_UNUSED) return {};
  if (operand.buffer == NNRUN_CONSTANT) return constant_of(operand);
  if (const auto held = find(operand); held != held_.end()) return held->variable;
  return held_.emplace_back(load(operand)).variable;
}

void ScanValues::write(const Operand& operand, const Expr& value) {
  const Expr variable = declare(operand);
  code_.set(variable, value);
  if (const auto stale = find(operand); stale != held_.end()) held_.erase(stale);
  held_.push_back({operand, variable});
  if (plan_.buffers[operand.buffer].depth <= loop_.depth)
    (is_after_products_ ? code_ : stores_).set(element(operand), variable);
}

void ScanValues::run_maps(std::span<const Node> maps) {
  for (const Node& map : maps) {
    write(map.out, result_of(map, {read(map.in[0]), read(map.in[1]), read(map.in[2])}));
  }
}

Code ScanValues::reach_products() {
  is_after_products_ = true;
  std::erase_if(held_, [](const Held& it) { return it.is_streamed; });
  return std::exchange(code_, {});
}

Code ScanValues::end_step() {
  for (const Held& it : carried_) code_.set(it.variable, read(it.operand));
  return std::exchange(code_, {});
}

Code ScanValues::beside_products() const {
  return reads_for_this_step_ + further_on(loop_, 1, reads_for_next_step_) + stores_ +
         further_on(loop_, cost::prefetch_distance, hints_);
}

}  // namespace nnrun::gpu
