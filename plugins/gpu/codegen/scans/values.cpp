#include "gpu/codegen/scans/values.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/codegen/expressions.hpp"
#include "gpu/schedule/cost_model.hpp"

namespace nnrun::gpu {

std::vector<ScanValues::Held>::iterator ScanValues::find(const Operand& operand) {
  return std::ranges::find_if(held_,
                              [&](const Held& it) { return sdk::same_view(it.operand, operand); });
}

std::string ScanValues::declare(uint32_t type) {
  std::string name = fmt::format("v{}", names_++);
  declarations_ += fmt::format("{} {} = 0;\n", type_name(type), name);
  return name;
}

ScanValues::Held ScanValues::load(const Operand& operand) {
  buffers_.insert(operand.buffer);
  const View view(operand, 1, loop_.children.front().n);
  const Operand next = view.at_next(loop_.axis()).operand;
  const bool is_written = std::ranges::any_of(
      loop_.children, [&](const Node& it) { return it.out.buffer == operand.buffer; });
  const bool is_carried = std::ranges::any_of(
      loop_.children, [&](const Node& it) { return sdk::same_view(it.out, next); });
  Held held{operand, declare(operand.type)};
  const std::string read = fmt::format("{} = {};\n", held.name, element(operand));
  const std::string first = element(view.at_start(loop_.axis()).operand);
  if (is_carried) {
    carried_.push_back({next, declare(operand.type)});
    before_loop_ += fmt::format("{} = {};\n", carried_.back().name, first);
    code_ += fmt::format("{} = {};\n", held.name, carried_.back().name);
  } else if (is_written) {
    code_ += read;
  } else {
    held.is_streamed = operand.stride[loop_.axis()] != 0;
    if (!held.is_streamed || !is_after_products_) {
      before_loop_ += fmt::format("{} = {};\n", held.name, first);
    }
    if (held.is_streamed) {
      (is_after_products_ ? reads_for_this_step_ : reads_for_next_step_) += read;
      hints_ += fmt::format("PREFETCH(&{});\n", element(operand));
    }
  }
  return held;
}

std::string ScanValues::read(const Operand& operand) {
  if (operand.buffer == NNRUN_UNUSED) return "";
  if (operand.buffer == NNRUN_CONSTANT) return literal(operand.type, operand.constant);
  if (const auto held = find(operand); held != held_.end()) return held->name;
  return held_.emplace_back(load(operand)).name;
}

void ScanValues::write(const Operand& operand, const std::string& value) {
  const std::string name = declare(operand.type);
  code_ += fmt::format("{} = {};\n", name, value);
  if (const auto stale = find(operand); stale != held_.end()) held_.erase(stale);
  held_.push_back({operand, name});
  if (plan_.buffers[operand.buffer].depth > loop_.depth) return;
  buffers_.insert(operand.buffer);
  (is_after_products_ ? code_ : stores_) += fmt::format("{} = {};\n", element(operand), name);
}

void ScanValues::run_maps(std::span<const Node> maps) {
  for (const Node& map : maps) {
    write(map.out, result_of(map, {read(map.in[0]), read(map.in[1]), read(map.in[2])}));
  }
}

std::string ScanValues::reach_products() {
  is_after_products_ = true;
  std::erase_if(held_, [](const Held& it) { return it.is_streamed; });
  return std::exchange(code_, {});
}

std::string ScanValues::end_step() {
  for (const Held& it : carried_) code_ += fmt::format("{} = {};\n", it.name, read(it.operand));
  return std::exchange(code_, {});
}

std::string ScanValues::beside_products() const {
  return reads_for_this_step_ + further_on(loop_, 1, reads_for_next_step_) + stores_ +
         further_on(loop_, cost::prefetch_distance, hints_);
}

}  // namespace nnrun::gpu
