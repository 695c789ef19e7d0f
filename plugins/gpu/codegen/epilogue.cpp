#include "gpu/codegen/epilogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "gpu/codegen/expressions.hpp"
#include "gpu/codegen/templates.hpp"

namespace nnrun::gpu {
namespace {

bool is_own_to_point(const Operand& operand, const std::vector<int>& axes) {
  return std::ranges::all_of(axes, [&](int axis) { return operand.stride[axis] != 0; });
}

class EpilogueWriter {
 public:
  EpilogueWriter(const sdk::Plan& plan, std::set<int>& buffers, std::string suffix,
                 const Lanes& lanes)
      : plan_(plan), buffers_(buffers), suffix_(std::move(suffix)), lanes_(lanes) {}

  Epilogue fuse(const sdk::Group& group) {
    axes_ = moving_axes(group.extents);
    for (const Node& node : group.nodes) {
      std::array<std::string, 3> inputs;
      for (int input = 0; input < 3; ++input) {
        const Operand& operand = node.in[input];
        if (node.is_term(input)) {
          buffers_.insert(operand.buffer);
        } else if (node.is_sum()) {
          if (operand.buffer >= 0) buffers_.insert(operand.buffer);
        } else if (operand.buffer != NNRUN_UNUSED) {
          inputs[input] = read(operand);
        }
      }
      write(node.out, node.is_sum() ? "sum" : result_of(node, inputs));
    }
    for (const Held& held : held_) {
      if (!held.changed || plan_.is_private[held.operand.buffer]) continue;
      buffers_.insert(held.operand.buffer);
      code_.stores +=
          is_vector(held.operand)
              ? fmt::format("STORE{}, &{}, {});\n", vector_of(held.operand), element(held.operand),
                            held.name)
              : lanes_.each(fmt::format("{} = {};\n", element(held.operand), value_of(held)));
    }
    return code_;
  }

 private:
  struct Held {
    Operand operand;
    std::string name;
    bool changed;
  };

  std::vector<Held>::iterator find(const Operand& operand) {
    return std::ranges::find_if(
        held_, [&](const Held& it) { return sdk::same_view(it.operand, operand); });
  }

  bool has_lanes(const Held& it) const {
    return lanes_.count > 1 && (it.changed || it.operand.stride[lanes_.axis] != 0);
  }
  std::string value_of(const Held& it) const {
    return has_lanes(it) ? it.name + "[own_lane]" : it.name;
  }

  bool is_vector(const Operand& it) const {
    return lanes_.count > 1 && aligned_run(it, lanes_.axis) >= lanes_.count;
  }
  /// How a call of LOAD4 or STORE4 goes on.
  std::string vector_of(const Operand& it) const {
    return fmt::format("{}({}, {}", lanes_.count,
                       it.buffer < lanes_.first_shared ? "GLOBAL" : "SHARED", type_name(it.type));
  }

  const Held& declare(const Operand& operand, bool changed) {
    const Held& it =
        held_.emplace_back(Held{operand, fmt::format("v{}{}", names_++, suffix_), changed});
    code_.declarations +=
        fmt::format("{} {}{};\n", type_name(operand.type), it.name,
                    has_lanes(it) ? fmt::format("[{}] = {{0}}", lanes_.count) : " = 0");
    return it;
  }

  std::string read(const Operand& operand) {
    if (operand.buffer == NNRUN_CONSTANT) return literal(operand.type, operand.constant);
    if (const auto held = find(operand); held != held_.end()) return value_of(*held);
    const Held& held = declare(operand, false);
    buffers_.insert(operand.buffer);
    const std::string place = element(operand);
    const std::string load = fmt::format("{} = {};\n", value_of(held), place);
    code_.loads += is_vector(operand)
                       ? fmt::format("LOAD{}, {}, &{});\n", vector_of(operand), held.name, place)
                   : has_lanes(held) ? lanes_.each(load)
                                     : load;
    if (is_own_to_point(operand, axes_)) code_.hints += fmt::format("PREFETCH(&{});\n", place);
    return value_of(held);
  }

  void write(const Operand& operand, const std::string& value) {
    if (const auto stale = find(operand); stale != held_.end()) held_.erase(stale);
    code_.finish += fmt::format("{} = {};\n", value_of(declare(operand, true)), value);
  }

  const sdk::Plan& plan_;
  std::set<int>& buffers_;
  std::string suffix_;
  Lanes lanes_;
  std::vector<int> axes_;
  std::vector<Held> held_;
  Epilogue code_;
  int names_ = 0;
};

}  // namespace

std::string Lanes::each(const std::string& code) const {
  if (count == 1) return code;
  return fill("each_lane.cl", {{"LANES", count}, {"AXIS", axis_name(axis)}, {"WORK", code}});
}

int most_lanes(const sdk::Group& group, const sdk::Plan& plan, int axis) {
  const std::vector<int> axes = moving_axes(group.extents);
  auto lanes = static_cast<int>(std::gcd(group.extents[axis], group.lower ? 1 : 4));
  const auto fit = [&](const Operand& it) {
    if (it.buffer < 0 || plan.is_private[it.buffer] || !is_own_to_point(it, axes)) return;
    lanes =
        std::min({lanes, aligned_run(it, axis), 16 / static_cast<int>(nnrun_type_size(it.type))});
  };
  for (const Node& node : group.nodes) {
    if (node.opcode == NNRUN_GATHER) return 1;
    fit(node.out);
    if (node.opcode == NNRUN_MAP) std::ranges::for_each(node.in, fit);
  }
  return lanes;
}

Epilogue write_epilogue(const sdk::Group& group, const sdk::Plan& plan, std::set<int>& buffers,
                        const std::string& suffix, const Lanes& lanes) {
  return EpilogueWriter(plan, buffers, suffix, lanes).fuse(group);
}

}  // namespace nnrun::gpu
