#include "ir/program.hpp"

#include <algorithm>
#include <stdexcept>

#include "ir/nesting.hpp"
#include "ir/validate.hpp"

namespace nnrun {
namespace {

nnrun_instruction instruction_of(uint32_t opcode, Shape shape, const Operand& out,
                                 std::initializer_list<Operand> inputs) {
  nnrun_instruction instruction{.opcode = opcode, .m = shape.m, .n = shape.n, .k = 1, .block = 1};
  const bool takes_lower = opcode == NNRUN_MAP || is_sum(instruction);
  if (shape.lower && takes_lower) instruction.flags = NNRUN_LOWER;
  instruction.out = out;
  std::ranges::fill(instruction.in, Operand());
  if (inputs.size() > std::size(instruction.in)) throw std::logic_error("too many inputs");
  std::ranges::copy(inputs, instruction.in);
  return instruction;
}

Operand add_buffer(std::vector<nnrun_buffer>& buffers, Type type, int64_t count, uint32_t storage) {
  const auto code = static_cast<uint32_t>(type);
  buffers.push_back({.count = count, .type = code, .storage = storage, .owner = -1});
  return Operand({.buffer = static_cast<int32_t>(buffers.size() - 1), .type = code});
}

}  // namespace

Operand Operand::at(int64_t elements) const {
  Operand moved = *this;
  moved.offset += elements;
  return moved;
}

Operand Operand::along(Axis axis, int64_t elements) const {
  Operand strided = *this;
  strided.stride[axis.index] = elements;
  return strided;
}

Operand constant(Type type, double value) {
  if (type == Type::f32) value = static_cast<float>(value);
  if (type == Type::i32) value = static_cast<int32_t>(value);
  return Operand(
      {.buffer = NNRUN_CONSTANT, .type = static_cast<uint32_t>(type), .constant = value});
}

Operand Program::bound(Type type, int64_t count) {
  return add_buffer(buffers_, type, count, NNRUN_BOUND);
}

Operand Program::local(Type type, int64_t count) {
  return add_buffer(buffers_, type, count, NNRUN_LOCAL);
}

void Program::map(uint32_t function, Shape shape, const Operand& out,
                  std::initializer_list<Operand> inputs) {
  nnrun_instruction instruction = instruction_of(NNRUN_MAP, shape, out, inputs);
  instruction.function = function;
  append(instruction);
}

void Program::iota(Shape shape, const Operand& out, const Operand& pattern) {
  append(instruction_of(NNRUN_IOTA, shape, out, {pattern}));
}

void Program::gather(Shape shape, const Operand& out, const Operand& table, int64_t table_size,
                     const Operand& index) {
  nnrun_instruction instruction = instruction_of(NNRUN_GATHER, shape, out, {table, index});
  instruction.k = table_size;
  append(instruction);
}

void Program::reduce(uint32_t function, Shape shape, const Terms& terms, const Operand& out,
                     const Operand& a) {
  nnrun_instruction instruction = instruction_of(NNRUN_REDUCE, shape, out, {a});
  instruction.function = function;
  sum(instruction, terms);
}

void Program::matmul(Shape shape, const Terms& terms, const Operand& out, const Operand& a,
                     const Operand& b) {
  sum(instruction_of(NNRUN_MATMUL, shape, out, {a, b}), terms);
}

void Program::cholesky(int64_t size, const Operand& out, const Operand& a) {
  append(instruction_of(NNRUN_CHOLESKY, {size, size}, out, {a}));
}

void Program::solve(Shape shape, const Operand& out, const Operand& triangle, const Operand& b) {
  nnrun_instruction instruction = instruction_of(NNRUN_SOLVE, shape, out, {triangle, b});
  instruction.k = shape.m;
  append(instruction);
}

void Program::sum(nnrun_instruction instruction, const Terms& terms) {
  instruction.k = terms.count;
  instruction.block = terms.block;
  instruction.in[2] = terms.start;
  if (terms.across) instruction.flags |= NNRUN_ACROSS;
  if (terms.start.buffer != NNRUN_UNUSED) instruction.flags |= NNRUN_CONTINUE;
  append(instruction);
}

void Program::loop(int64_t count, uint32_t flags, const std::function<void(Axis)>& body) {
  if (depth_ == NNRUN_MAX_DEPTH) throw std::logic_error("loops nest too deep");
  nnrun_instruction instruction = instruction_of(NNRUN_LOOP, {}, {}, {});
  instruction.count = count;
  instruction.flags = flags;
  append(instruction);
  const size_t first = instructions_.size();
  body(Axis{NNRUN_AXIS_LOOP + depth_++});
  --depth_;
  instructions_[first - 1].body = static_cast<uint32_t>(instructions_.size() - first);
}

void Program::append(nnrun_instruction instruction) {
  if (instruction.label != nullptr) set_label(instruction.label);
  instruction.label = labels_.back()->c_str();
  instructions_.push_back(instruction);
}

void Program::set_label(const std::string& label) {
  if (label != *labels_.back()) labels_.push_back(std::make_shared<const std::string>(label));
}

nnrun_program Program::view() {
  assign_owners(buffers_, instructions_);
  validate(*this);
  return {.size = sizeof(nnrun_program),
          .arithmetic_version = NNRUN_ARITHMETIC_VERSION,
          .flags = flags_,
          .buffer_count = static_cast<uint32_t>(buffers_.size()),
          .buffer_stride = sizeof(nnrun_buffer),
          .instruction_count = static_cast<uint32_t>(instructions_.size()),
          .instruction_stride = sizeof(nnrun_instruction),
          .buffers = buffers_.data(),
          .instructions = instructions_.data()};
}

}  // namespace nnrun
