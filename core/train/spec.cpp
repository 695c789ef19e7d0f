#include "train/spec.hpp"

#include "base/division.hpp"

namespace nnrun {

Spec::Hyperparameters Spec::Hyperparameters::in_epoch(int64_t epoch) const {
  Hyperparameters now = *this;
  if (!fades) return now;
  const double left = schedule.fading_in(epoch);
  now.dropout *= left;
  now.update.weight_decay *= left;
  return now;
}

double Spec::work() const {
  // What takes as long as so many multiply-adds of a large product.
  constexpr double for_a_unit = 120, for_a_basis_function = 120, for_an_update = 30,
                   for_a_step = 2e5;
  const auto rows = static_cast<double>(data->train.rows);
  const auto weights = static_cast<double>(network->parameter_count());
  double for_a_row = 3 * static_cast<double>(network->product_count());
  for (const Layer& layer : network->layers()) {
    for_a_row += for_a_unit * static_cast<double>(layer.width());
    if (!layer.embedding) continue;
    const Embedding& it = *layer.embedding;
    for_a_row +=
        for_a_basis_function * static_cast<double>(total_count(it.numbers) * it.size * it.terms);
  }
  double epoch = rows * for_a_row + static_cast<double>(divide_up(examples(), batch)) *
                                        (for_an_update * weights + for_a_step);
  if (method.optimizer->is_least_squares()) {
    const double errors = rows * static_cast<double>(network->output_width());
    epoch += weights * weights * (errors / 2 + weights);
  }
  return epoch * static_cast<double>(hyperparameters.epochs) * (method.type == Type::f64 ? 2 : 1);
}

}  // namespace nnrun
