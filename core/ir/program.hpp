#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "nnrun/abi.h"

namespace nnrun {

enum class Type : uint32_t { f32 = NNRUN_F32, f64 = NNRUN_F64, i32 = NNRUN_I32 };

/// An axis that operands can step along: m, n, k, or an open loop.
struct Axis {
  int index;
  static const Axis m, n, k;
};
inline constexpr Axis Axis::m{NNRUN_AXIS_M};
inline constexpr Axis Axis::n{NNRUN_AXIS_N};
inline constexpr Axis Axis::k{NNRUN_AXIS_K};

/// A strided view of a buffer, or a constant: `weights.at(first).along(Axis::k, width)`.
struct Operand : nnrun_operand {
  Operand() : nnrun_operand{.buffer = NNRUN_UNUSED} {}
  explicit Operand(const nnrun_operand& operand) : nnrun_operand(operand) {}

  /// The same view, moved on by `elements`.
  Operand at(int64_t elements) const;
  /// The same view, with this stride along `axis`.
  Operand along(Axis axis, int64_t elements = 1) const;
  Type element_type() const { return static_cast<Type>(type); }
};

/// `value` rounded to `type`.
Operand constant(Type type, double value);

/// The elements that an instruction writes.
struct Shape {
  int64_t m = 1;
  int64_t n = 1;
  bool lower = false;  ///< Only those on and below the diagonal matter: NNRUN_LOWER.
};

/// A contiguous row-major tensor of a program.
struct TensorView {
  Operand first;
  Shape shape;

  Operand elements() const { return first.along(Axis::m, shape.n).along(Axis::n); }
  int64_t size() const { return shape.m * shape.n; }
};

/// The terms of a sum, and their order.
struct Terms {
  int64_t count = 0;
  int64_t block = 1;
  bool across = false;  ///< They are the iterations of the open loop: NNRUN_ACROSS.
  Operand start;        ///< If set, the one chain goes on from here: NNRUN_CONTINUE.
};

/// A program as nnrun/abi.h defines it, and the means to write one.
class Program {
 public:
  /// A view of element 0 of a new buffer, with no strides.
  Operand bound(Type type, int64_t count);
  /// Its owner follows from its uses; see `view`.
  Operand local(Type type, int64_t count);

  void map(uint32_t function, Shape shape, const Operand& out,
           std::initializer_list<Operand> inputs);
  /// `pattern` is `Operand().at(first).along(axis, step)`.
  void iota(Shape shape, const Operand& out, const Operand& pattern);
  void gather(Shape shape, const Operand& out, const Operand& table, int64_t table_size,
              const Operand& index);
  void reduce(uint32_t function, Shape shape, const Terms& terms, const Operand& out,
              const Operand& a);
  void matmul(Shape shape, const Terms& terms, const Operand& out, const Operand& a,
              const Operand& b);
  void cholesky(int64_t size, const Operand& out, const Operand& a);
  void solve(Shape shape, const Operand& out, const Operand& triangle, const Operand& b);
  /// `body` writes the loop's instructions, given its axis.
  void loop(int64_t count, uint32_t flags, const std::function<void(Axis)>& body);
  /// Adds an instruction as it is, with its label copied.
  void append(nnrun_instruction instruction);

  /// Names the instructions that follow.
  void set_label(const std::string& label);
  void set_flags(uint32_t flags) { flags_ = flags; }

  uint32_t flags() const { return flags_; }
  /// Tools that rewrite programs may edit these two.
  std::vector<nnrun_buffer>& buffers() { return buffers_; }
  std::vector<nnrun_instruction>& instructions() { return instructions_; }
  const std::vector<nnrun_buffer>& buffers() const { return buffers_; }
  const std::vector<nnrun_instruction>& instructions() const { return instructions_; }

  /// Gives each local buffer its owner, checks the rules that can be checked without running
  /// (std::logic_error if one is broken), and returns what a plugin takes. Valid until the next
  /// edit.
  nnrun_program view();

 private:
  void sum(nnrun_instruction instruction, const Terms& terms);

  std::vector<nnrun_buffer> buffers_;
  std::vector<nnrun_instruction> instructions_;
  /// Shared, so that the labels' addresses hold in a copy of the program.
  std::vector<std::shared_ptr<const std::string>> labels_{std::make_shared<const std::string>()};
  uint32_t flags_ = 0;
  int depth_ = 0;
};

}  // namespace nnrun
