#pragma once

#include <initializer_list>
#include <vector>

#include "graph/lowering.hpp"
#include "ir/program.hpp"

namespace nnrun {

/// The places in a member's array of hyperparameters. They are no constants of a program, so that
/// members may differ in them, and a change compiles nothing.
namespace hyperparameter {
enum : int64_t { momentum, beta1, beta2, weight_decay, clip_norm, dropout_scale, count };
}

/// One tensor's update in the making. Every instruction has the gradient's shape, so that a backend
/// can apply them all to an element as soon as its sum is known.
struct TensorUpdate {
  Program& program;
  Shape shape;
  Operand gradient;
  Operand weights;
  std::vector<Operand> moments;
  Operand scalars;  ///< The first of this step's
  Operand hyperparameters;
  double rate_share = 1;  ///< The tensor's share of the learning rate

  Operand number(double value) const { return constant(weights.element_type(), value); }
  /// Returns the result, in a new local buffer.
  Operand map(uint32_t function, std::initializer_list<Operand> inputs) const;
  void store(const Operand& out, uint32_t function, std::initializer_list<Operand> inputs) const;

  /// Stores `start + step_size * direction` in the weights, at the tensor's rate.
  void step(const Operand& start, const Operand& step_size, const Operand& direction) const;
  /// Adds the weight decay times the weights to the gradient.
  void penalize();
  /// Stores `rate * moment + gradient` in the moment, or 0 where that is below `tiny`.
  void accumulate(const Operand& moment, const Operand& rate) const;
  /// State that decays is kept from going below this: subnormals are slow on many processors.
  double tiny() const { return weights.element_type() == Type::f32 ? 0x1p-100 : 0x1p-900; }
};

}  // namespace nnrun
