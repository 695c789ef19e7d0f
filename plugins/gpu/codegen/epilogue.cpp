#include "gpu/codegen/epilogue.hpp"

#include <algorithm>
#include <numeric>

#include "gpu/codegen/sums.hpp"

namespace nnrun::gpu {
namespace {

bool is_own_to_point(const Operand& operand, const std::vector<int>& axes) {
  return std::ranges::all_of(axes, [&](int axis) { return operand.stride[axis] != 0; });
}

class EpilogueWriter {
 public:
  EpilogueWriter(const sdk::Group& group, const Lanes& lanes)
      : group_(group), lanes_(lanes), axes_(moving_axes(group.extents)) {}

  Epilogue fuse(const sdk::Plan& plan) && {
    code_.sum = Expr::variable("sum", {scalar_of(group_.nodes.front().out)});
    for (const Node& node : group_.nodes) {
      std::array<Expr, 3> inputs;
      for (int input = 0; input < 3 && !node.is_sum(); ++input) {
        if (!node.is_term(input) && node.in[input].buffer != NNRUN_UNUSED)
          inputs[input] = read(node.in[input]);
      }
      write(node.out, node.is_sum() ? code_.sum : result_of(node, inputs));
    }
    for (const Held& held : held_) {
      if (!held.changed || plan.is_private[held.operand.buffer]) continue;
      const Expr place = element(held.operand);
      if (is_vector(held.operand)) {
        code_.stores.run(Op::store_run, {address_of(place), held.registers, lanes_.count});
      } else {
        code_.stores += lanes_.each(assignment(place, held.value()));
      }
    }
    return std::move(code_);
  }

 private:
  struct Held {
    Operand operand;
    Expr registers;  ///< An array, if it has a value for each lane
    bool changed;

    bool has_lanes() const { return registers->type.is_pointer; }
    Expr value() const { return has_lanes() ? registers[var::lane] : registers; }
  };

  static Code assignment(const Expr& place, const Expr& value) {
    Code code;
    code.set(place, value);
    return code;
  }

  std::vector<Held>::iterator find(const Operand& operand) {
    return std::ranges::find_if(
        held_, [&](const Held& it) { return sdk::same_view(it.operand, operand); });
  }

  bool is_vector(const Operand& it) const {
    return lanes_.count > 1 && aligned_run(it, lanes_.axis) >= lanes_.count;
  }

  const Held& declare(const Operand& operand, bool changed) {
    const Scalar scalar = scalar_of(operand);
    const Expr registers =
        lanes_.count > 1 && (changed || operand.stride[lanes_.axis] != 0)
            ? code_.declarations.array("v", scalar, lanes_.count, Contents::zeros)
            : code_.declarations.variable("v", cast(0, scalar));
    return held_.emplace_back(Held{operand, registers, changed});
  }

  Expr read(const Operand& operand) {
    if (operand.buffer == NNRUN_CONSTANT) return constant_of(operand);
    if (const auto held = find(operand); held != held_.end()) return held->value();
    const Held& held = declare(operand, false);
    const Expr place = element(operand);
    if (is_vector(operand)) {
      code_.loads.run(Op::load_run, {held.registers, address_of(place), lanes_.count});
    } else {
      code_.loads += (held.has_lanes() ? lanes_ : Lanes()).each(assignment(held.value(), place));
    }
    if (is_own_to_point(operand, axes_)) code_.hints.run(Op::prefetch, {address_of(place)});
    return held.value();
  }

  void write(const Operand& operand, const Expr& value) {
    if (const auto stale = find(operand); stale != held_.end()) held_.erase(stale);
    code_.finish.set(declare(operand, true).value(), value);
  }

  const sdk::Group& group_;
  Lanes lanes_;
  std::vector<int> axes_;
  std::vector<Held> held_;
  Epilogue code_;
};

}  // namespace

Code Lanes::each(const Code& work) const {
  if (count == 1) return work;
  Code code;
  code.unrolled("lane", count, [&](const Expr& lane) {
    code.bind(var::lane, lane);
    code.bind(var::axis(axis), var::axis(axis) + lane);
    code += work;
  });
  return code;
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

Expr is_wanted(const sdk::Group& group) {
  const Node& first = group.nodes.front();
  return group.lower && first.m > 1 && first.n > 1 ? var::n <= var::m : true;
}

Code Epilogue::sum_and_finish(const Node& first, int64_t unroll) const {
  Code code;
  if (first.is_sum()) {
    const Terms terms{element(first.in[0]), element(first.in[1]), element(first.in[2])};
    code.bind(sum, sum_slice(code, first, terms, unroll));
  }
  return std::move(code) + finish;
}

Epilogue write_epilogue(const sdk::Group& group, const sdk::Plan& plan, const Lanes& lanes) {
  return EpilogueWriter(group, lanes).fuse(plan);
}

}  // namespace nnrun::gpu
