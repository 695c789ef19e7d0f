#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/named_program.hpp"
#include "optim/full_batch/step_search.hpp"
#include "optim/tensor_update.hpp"

// Optimizers that try some steps along a direction, move or stay, and then choose the next one.
namespace nnrun {

/// Where an iteration starts. With g the gradient and d the direction:
struct LineStart {
  double loss;
  double slope;             ///< g . d
  double gradient_square;   ///< g . g
  double direction_square;  ///< d . d
};

/// The point `step` times the direction further on. With y the change of the gradient from there:
struct Trial {
  double step;
  double loss;  ///< Infinite where it or the gradient is not finite
  double slope;
  double gradient_square;
  double slope_change;        ///< y . d
  double change_square;       ///< y . y
  double change_on_gradient;  ///< y . g, with the trial's g
};

/// One member's iteration so far.
struct Iteration {
  Type type;
  int64_t weights;  ///< Their number
  LineStart start;
  std::vector<Trial> trials;
  /// The optimizer's own numbers, kept from one iteration to the next.
  std::span<double> memory;
};

enum class Outcome {
  moves,  ///< To the last trial
  stays,
  is_stuck
};

/// The program that ends an iteration. Its weights and gradient are already the new ones, and its
/// scalars are the memory as `accept` or `forget` left it.
struct DirectionUpdate : TensorUpdate {
  NamedProgram& names;
  Operand direction;  ///< To be overwritten with the next
  Operand change;     ///< Of the gradient, to the last trial
  Operand step;       ///< Of the last trial
  Operand moves;      ///< Not 0 if the last trial was taken, and at the start
  Operand is_start;   ///< Not 0 where nothing that was remembered counts
};

/// The device does the work on vectors, and the host decides from a few numbers.
class Descent {
 public:
  virtual ~Descent() = default;

  /// The arrays that `write_direction` names.
  virtual std::vector<std::string> arrays() const { return {}; }
  virtual size_t memory_size() const { return 0; }
  /// Sets the memory for the first iteration.
  virtual void forget(std::span<double> /*memory*/) const {}

  /// What to try next; nothing once the trials suffice.
  virtual std::optional<double> next_step(const Iteration& iteration) const = 0;
  /// Also updates the memory.
  virtual Outcome accept(const Iteration& iteration) const = 0;
  virtual void write_direction(const DirectionUpdate& turn) const = 0;
};

namespace descent {

/// The controls are these, and then the memory.
namespace control {
enum : int64_t { step, moves, is_start, loss, count };
}

/// The first are a trial's, and the last two are of the next direction.
namespace reading {
enum : int64_t {
  loss,
  slope,
  gradient_square,
  slope_change,
  change_square,
  change_on_gradient,
  next_slope,
  direction_square,
  count
};
}

/// For a network with so many `weights`. The rule outlives it.
std::unique_ptr<StepSearch> make_search(const Descent& rule, Goals goals, Type type,
                                        int64_t weights);

}  // namespace descent

}  // namespace nnrun
