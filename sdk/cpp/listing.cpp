#include "sdk/listing.hpp"

#include <sstream>

namespace nnrun::sdk {
namespace {

constexpr std::array<const char*, NNRUN_OPCODE_COUNT> opcode_names{
    "map", "iota", "gather", "reduce", "matmul", "loop", "cholesky", "solve"};
constexpr std::array<const char*, NNRUN_FUNCTION_COUNT> function_names{
    "copy",  "convert", "low_bits", "high_bits", "negate", "abs",      "sqrt",     "exp",    "log",
    "log1p", "tanh",    "sigmoid",  "erfc",      "add",    "subtract", "multiply", "divide", "min",
    "max",   "less",    "equal",    "fma",       "select", "random",   "shuffle"};
constexpr std::array group_names{"elements", "rows", "matrix"};

class Lister {
 public:
  std::string text() const { return text_.str(); }

  void add(const std::vector<Node>& nodes, int indent) {
    for (const Node& node : nodes) {
      if (node.is_loop()) {
        add_loop(node.axis(), node.count, node.flags, indent);
        add(node.children, indent + 1);
      } else {
        add_leaf(node, indent);
      }
    }
  }

  void add(const std::vector<Stage>& stages, int indent) {
    for (const Stage& stage : stages) {
      if (stage.is_loop()) {
        add_loop(stage.axis, stage.count, stage.ranged ? NNRUN_RANGED : 0, indent);
        add(stage.body, indent + 1);
        continue;
      }
      line(indent) << "wave\n";
      for (const Group& group : stage.groups) {
        line(indent + 1) << group_names.at(static_cast<size_t>(group.kind));
        for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis) {
          if (group.extents[axis] > 1) text_ << ' ' << name_of(axis) << '<' << group.extents[axis];
        }
        text_ << '\n';
        add(group.nodes, indent + 2);
      }
    }
  }

 private:
  static std::string name_of(int axis) {
    if (axis < NNRUN_AXIS_LOOP) return {"mnk"[axis]};
    return {'i', static_cast<char>('0' + axis - NNRUN_AXIS_LOOP)};
  }

  std::ostream& line(int indent) { return text_ << std::string(size_t{2} * indent, ' '); }

  void add_loop(int axis, int64_t count, uint32_t flags, int indent) {
    line(indent) << ((flags & NNRUN_INDEPENDENT) != 0 ? "independent " : "")
                 << ((flags & NNRUN_RANGED) != 0 ? "ranged " : "") << "loop " << name_of(axis)
                 << '<' << count << '\n';
  }

  void add_leaf(const Node& node, int indent) {
    line(indent) << (node.opcode == NNRUN_MAP ? function_names.at(node.function)
                                              : opcode_names.at(node.opcode))
                 << ' ' << node.m << 'x' << node.n;
    if (node.is_sum()) text_ << " k=" << node.k << '/' << node.block;
    for (const Fold& fold : node.folds)
      text_ << " fold " << fold.period << ':' << fold.jumps[0] << ',' << fold.jumps[1];
    if (node.has(NNRUN_ACROSS)) text_ << " across";
    if (node.has(NNRUN_LOWER)) text_ << " lower";
    add_operand(node.out);
    text_ << " <-";
    for (const Operand& input : node.in) add_operand(input);
    text_ << (node.name.empty() ? "" : "  # ") << node.name << '\n';
  }

  void add_operand(const Operand& operand) {
    if (operand.buffer == NNRUN_CONSTANT) text_ << ' ' << operand.constant;
    if (operand.buffer < 0) return;
    text_ << " b" << operand.buffer << '[' << operand.offset << std::showpos;
    for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis) {
      if (operand.stride[axis] != 0) text_ << operand.stride[axis] << name_of(axis);
    }
    text_ << std::noshowpos << ']';
  }

  std::ostringstream text_;
};

}  // namespace

std::string listing(const Tree& tree) {
  Lister lister;
  lister.add(tree.nodes, 0);
  return lister.text();
}

std::string listing(const Plan& plan) {
  Lister lister;
  lister.add(plan.stages, 0);
  return lister.text();
}

}  // namespace nnrun::sdk
