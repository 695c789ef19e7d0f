#include "gpu/codegen/epilogue.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/codegen/expressions.hpp"

namespace nnrun::gpu {
namespace {

class EpilogueWriter {
 public:
  EpilogueWriter(const sdk::Plan& plan, std::set<int>& buffers, std::string suffix)
      : plan_(plan), buffers_(buffers), suffix_(std::move(suffix)) {}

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
      code_.stores += fmt::format("{} = {};\n", element(held.operand), held.name);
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

  bool is_own_to_point(const Operand& operand) const {
    return std::ranges::all_of(axes_, [&](int axis) { return operand.stride[axis] != 0; });
  }

  std::string new_name() { return fmt::format("v{}{}", names_++, suffix_); }

  std::string read(const Operand& operand) {
    if (operand.buffer == NNRUN_CONSTANT) return literal(operand.type, operand.constant);
    if (const auto held = find(operand); held != held_.end()) return held->name;
    std::string name = new_name();
    buffers_.insert(operand.buffer);
    code_.declarations += fmt::format("{} {} = 0;\n", type_name(operand.type), name);
    code_.loads += fmt::format("{} = {};\n", name, element(operand));
    if (is_own_to_point(operand)) code_.hints += fmt::format("PREFETCH(&{});\n", element(operand));
    held_.push_back({operand, name, false});
    return name;
  }

  void write(const Operand& operand, const std::string& value) {
    const std::string name = new_name();
    code_.declarations += fmt::format("{} {};\n", type_name(operand.type), name);
    code_.finish += fmt::format("{} = {};\n", name, value);
    if (const auto stale = find(operand); stale != held_.end()) held_.erase(stale);
    held_.push_back({operand, name, true});
  }

  const sdk::Plan& plan_;
  std::set<int>& buffers_;
  std::string suffix_;
  std::vector<int> axes_;
  std::vector<Held> held_;
  Epilogue code_;
  int names_ = 0;
};

}  // namespace

Epilogue write_epilogue(const sdk::Group& group, const sdk::Plan& plan, std::set<int>& buffers,
                        const std::string& suffix) {
  return EpilogueWriter(plan, buffers, suffix).fuse(group);
}

}  // namespace nnrun::gpu
