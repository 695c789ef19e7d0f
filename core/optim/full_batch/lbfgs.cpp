// Limited-memory BFGS (Liu and Nocedal, 1989), by the two-loop recursion.
#include <algorithm>
#include <cmath>

#include "optim/full_batch/descent.hpp"
#include "optim/full_batch/line_search.hpp"
#include "optim/full_batch/vectors.hpp"

namespace nnrun {
namespace {

class Lbfgs : public Descent {
 public:
  std::vector<std::string> arrays() const override { return {moves_name, changes_name}; }
  size_t memory_size() const override { return slot_end; }

  void forget(std::span<double> memory) const override {
    std::ranges::fill(memory, 0);
    memory[scale] = 1;
  }

  std::optional<double> next_step(const Iteration& it) const override {
    const double first = remembers(it) ? 1 : std::min(1.0, 1 / std::sqrt(it.start.gradient_square));
    return search_line(it.start, first, it.trials);
  }

  Outcome accept(const Iteration& it) const override {
    const std::span<double> memory = it.memory;
    memory[has_new_pair] = 0;
    if (it.trials.empty() || !lowers_enough(it.start, it.trials.back())) {
      if (!remembers(it)) return Outcome::is_stuck;
      forget(memory);
      return Outcome::stays;
    }
    const Trial& trial = it.trials.back();
    const double curvature = trial.step * trial.slope_change;
    // Only a pair that curves upwards keeps the estimate positive definite.
    if (curvature > least_curvature && std::isnormal(trial.change_square)) {
      std::shift_left(memory.begin(), memory.begin() + pairs, 1);
      memory[pairs - 1] = 1 / curvature;
      memory[scale] = curvature / trial.change_square;
      memory[has_new_pair] = 1;
    }
    return Outcome::moves;
  }

  void write_direction(const DirectionUpdate& turn) const override {
    const Operand moves =
        push(turn, moves_name, turn.map(NNRUN_MULTIPLY, {turn.step, turn.direction}));
    const Operand changes = push(turn, changes_name, turn.change);
    Program& program = turn.program;
    const int64_t size = turn.shape.n;
    const Type type = turn.weights.element_type();
    const Operand& next = turn.direction;
    const Operand alphas = program.local(type, pairs);
    /// -(vector . next) over the pair's curvature.
    const auto write_share = [&](const Operand& out, const Operand& vector,
                                 const Operand& inverse) {
      const Operand product = program.local(type, 1);
      write_dot(program, product, vector, next, size);
      program.map(NNRUN_NEGATE, {}, product, {product});
      program.map(NNRUN_MULTIPLY, {}, out, {product, inverse});
    };

    turn.store(next, NNRUN_NEGATE, {turn.gradient});
    program.set_label("newest pair first");
    program.loop(pairs, 0, [&](Axis axis) {
      const auto own = [&](const Operand& all, int64_t width) {
        return all.at((pairs - 1) * width).along(axis, -width);
      };
      write_share(own(alphas, 1), own(moves, size), own(turn.scalars, 1));
      turn.store(next, NNRUN_FMA, {own(alphas, 1), own(changes, size), next});
    });
    turn.store(next, NNRUN_MULTIPLY, {next, turn.scalars.at(scale)});
    program.set_label("oldest pair first");
    program.loop(pairs, 0, [&](Axis axis) {
      const Operand share = program.local(type, 1);
      write_share(share, changes.along(axis, size), turn.scalars.along(axis));
      program.map(NNRUN_SUBTRACT, {}, share, {share, alphas.along(axis)});
      turn.store(next, NNRUN_FMA, {share, moves.along(axis, size), next});
    });
  }

 private:
  static constexpr int64_t pairs = 10;
  /// First comes 1 over each pair's curvature, the oldest first. 0 makes a pair count for nothing.
  enum Slot { scale = pairs, has_new_pair, slot_end };
  static constexpr const char* moves_name = "past_moves";
  static constexpr const char* changes_name = "past_gradient_changes";
  /// Its inverse still fits f32.
  static constexpr double least_curvature = 1e-36;

  static bool remembers(const Iteration& it) { return it.memory[pairs - 1] != 0; }

  /// With a new pair, drops an array's oldest vector for `newest`. Returns the oldest that is left.
  static Operand push(const DirectionUpdate& turn, const char* name, const Operand& newest) {
    const int64_t size = turn.shape.n;
    const Type type = newest.element_type();
    const TensorView kept{turn.names.named(name, type, pairs * size), {pairs, size}};
    const TensorView moved{turn.program.local(type, pairs * size), kept.shape};
    turn.program.map(NNRUN_COPY, {pairs - 1, size}, moved.elements(), {kept.elements().at(size)});
    turn.store(moved.first.at((pairs - 1) * size).along(Axis::n), NNRUN_COPY, {newest});
    turn.program.map(NNRUN_SELECT, kept.shape, kept.elements(),
                     {turn.scalars.at(has_new_pair), moved.elements(), kept.elements()});
    return kept.first.along(Axis::n);
  }
};

}  // namespace

const Descent& lbfgs() {
  static const Lbfgs rule;
  return rule;
}

}  // namespace nnrun
