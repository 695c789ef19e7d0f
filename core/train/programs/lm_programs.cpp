#include "train/programs/lm_programs.hpp"

#include <algorithm>

#include "optim/full_batch/vectors.hpp"
#include "train/programs/epoch_result.hpp"
#include "train/programs/normal_matrix.hpp"
#include "train/programs/objective.hpp"

namespace nnrun::lm {
namespace {

class IterationWriter {
 public:
  IterationWriter(const Plan& plan, Share share)
      : program_(plan.is_fast, share),
        plan_(plan),
        columns_(plan.network),
        size_(columns_.error()),
        stride_(columns_.stride()),
        flat_size_(plan.network.flat_size()) {}

  NamedProgram linearize() {
    write_normal_matrix(program_, plan_, matrix());
    leave_out_fixed_tensors();
    program_.set_label("normal equations");
    program_.map(NNRUN_COPY, {1, size_}, first_diagonal(), {diagonal_of(matrix())});
    program_.map(NNRUN_COPY, {1, size_}, first_gradient(), {last_row(matrix()).along(Axis::n)});
    program_.map(NNRUN_COPY, {}, reading(Readings::squared_errors), {last_row(matrix()).at(size_)});
    write_dot(program_, reading(Readings::squared_weights), weights(), weights(), flat_size_);
    if (plan_.optimizer->is_bayesian) write_inverse_trace();
    return std::move(program_);
  }

  NamedProgram try_step() {
    const Operand gradient = last_row(matrix());
    program_.set_label("gradient");
    for_each_tensor([&](Shape shape, int64_t offset, int64_t column) {
      program_.map(NNRUN_FMA, shape, gradient.at(column).along(Axis::n),
                   {control(Control::decay), weights().at(offset).along(Axis::n),
                    first_gradient().at(column)});
    });
    // Of the mean, since the sum's square could leave f32's range with tiny or huge row weights.
    const Operand mean = program_.local(plan_.type, size_);
    program_.map(NNRUN_DIVIDE, {1, size_}, mean.along(Axis::n),
                 {gradient.along(Axis::n), sample_weight(program_, plan_)});
    write_dot(program_, reading(Readings::squared_gradient), mean, mean, size_);

    // With the gradient as one more row, the factor's last row is the forward substitution. A
    // failed pivot before that row spreads NaN through the step; its own pivot is of no use.
    const Operand lower = factor(Control::damping, size_ + 1);
    const Operand step = reals(size_);
    const auto backwards = [&](const Operand& first) {
      return first.at(size_ - 1).along(Axis::m, -1);
    };
    program_.set_label("step");
    program_.solve({size_, 1}, backwards(step),
                   backwards(lower.at((size_ - 1) * stride_)).along(Axis::k, -stride_),
                   backwards(last_row(lower)));
    for_each_tensor([&](Shape shape, int64_t offset, int64_t column) {
      program_.map(NNRUN_SUBTRACT, shape, trial().at(offset).along(Axis::n),
                   {weights().at(offset).along(Axis::n), step.at(column).along(Axis::n)});
    });
    write_dot(program_, reading(Readings::trial_squared_weights), trial(), trial(), flat_size_);
    const Operand loss = mean_loss(program_, plan_, array::trial_weights);
    program_.map(NNRUN_COPY, {}, reading(Readings::trial_loss), {loss});
    return std::move(program_);
  }

  NamedProgram accept() {
    const Operand all = weights().along(Axis::n);
    program_.set_label("accepted step");
    program_.map(NNRUN_SELECT, {1, flat_size_}, all,
                 {control(Control::accepted), trial().along(Axis::n), all});
    write_epoch_result(program_, reading(Readings::trial_loss), weights(), flat_size_);
    return std::move(program_);
  }

 private:
  Operand reals(int64_t count) { return program_.local(plan_.type, count); }
  Operand reals(const char* name, int64_t count) { return program_.named(name, plan_.type, count); }
  Operand weights() { return reals(array::weights, flat_size_); }
  Operand trial() { return reals(array::trial_weights, flat_size_); }
  Operand control(Control::Place place) { return reals(array::controls, Control::count).at(place); }
  Operand reading(Readings::Place place) {
    return reals(array::readings, Readings::count).at(place);
  }

  /// Trials rewrite its diagonal and its last row from these copies, and so need no pass over it.
  Operand matrix() { return reals("lm.matrix", (size_ + 1) * stride_); }
  Operand first_diagonal() { return reals("lm.diagonal", size_).along(Axis::n); }
  Operand first_gradient() { return reals("lm.gradient", size_).along(Axis::n); }

  Operand entries(const Operand& it) const { return it.along(Axis::m, stride_).along(Axis::n); }
  Operand diagonal_of(const Operand& it) const { return it.along(Axis::n, stride_ + 1); }
  Operand last_row(const Operand& it) const { return it.at(size_ * stride_); }

  template <typename Visit>
  void for_each_tensor(const Visit& visit) const {
    for (const Parameter& tensor : plan_.network.parameters()) {
      visit(Shape{1, tensor.count()}, tensor.offset, columns_.of(tensor.offset));
    }
  }

  /// With zeros in their rows and columns, their step is 0.
  void leave_out_fixed_tensors() {
    const Operand zero = constant(plan_.type, 0);
    for (const Parameter& tensor : plan_.network.parameters()) {
      if (tensor.rate != 0) continue;
      const int64_t first = columns_.of(tensor.offset), end = first + tensor.count();
      const Operand rows = matrix().at(first * stride_);
      program_.set_label("fixed weights");
      program_.map(NNRUN_COPY, {tensor.count(), end}, entries(rows), {zero});
      program_.map(NNRUN_COPY, {size_ + 1 - end, tensor.count()},
                   entries(matrix().at(end * stride_ + first)), {zero});
    }
  }

  /// Of the matrix's first `rows` rows, with `shift` on the diagonal.
  Operand factor(Control::Place shift, int64_t rows) {
    const Operand lower = reals(rows * stride_);
    program_.set_label("factorization");
    program_.map(NNRUN_ADD, {1, size_}, diagonal_of(matrix()), {first_diagonal(), control(shift)});
    program_.cholesky(rows, entries(lower), entries(matrix()));
    return lower;
  }

  /// The sum of the squares of the factor's inverse. That is a triangle too, so each panel of its
  /// columns is solved from the diagonal down.
  void write_inverse_trace() {
    constexpr int64_t most_panels = 8, narrowest_panel = 64;
    const int64_t width = std::max(narrowest_panel, divide_up(size_, most_panels * 16) * 16);
    const Operand lower = factor(Control::decay, size_);
    program_.set_label("trace of the inverse");
    const Operand identity = write_identity(), norms = reals(size_);
    for (int64_t first = 0; first < size_; first += width) {
      const int64_t rows = size_ - first, count = std::min(width, rows);
      const Operand panel = reals(rows * width);
      program_.solve({rows, count}, panel.along(Axis::m, width).along(Axis::n),
                     lower.at(first * (stride_ + 1)).along(Axis::m, stride_).along(Axis::k),
                     identity);
      const Operand column = panel.along(Axis::m, width).along(Axis::n);
      program_.map(NNRUN_MULTIPLY, {rows, count}, column, {column, column});
      program_.reduce(NNRUN_ADD, {1, count}, {rows, sum_block}, norms.at(first).along(Axis::n),
                      panel.along(Axis::k, width).along(Axis::n));
    }
    program_.reduce(NNRUN_ADD, {}, {size_, sum_block}, reading(Readings::inverse_trace),
                    norms.along(Axis::k));
  }

  /// Each row is a view of zeros with a one in their middle.
  Operand write_identity() {
    const Operand zeros = reals(2 * size_), one = zeros.at(size_);
    program_.map(NNRUN_COPY, {1, 2 * size_}, zeros.along(Axis::n), {constant(plan_.type, 0)});
    program_.map(NNRUN_COPY, {}, one, {constant(plan_.type, 1)});
    return one.along(Axis::m, -1).along(Axis::n);
  }

  NamedProgram program_;
  const Plan& plan_;
  JacobianColumns columns_;
  int64_t size_, stride_, flat_size_;
};

}  // namespace

NamedProgram linearizing_program(const Plan& plan, Share share) {
  return IterationWriter(plan, share).linearize();
}

NamedProgram trial_program(const Plan& plan, Share share) {
  return IterationWriter(plan, share).try_step();
}

NamedProgram accepting_program(const Plan& plan, Share share) {
  return IterationWriter(plan, share).accept();
}

}  // namespace nnrun::lm
