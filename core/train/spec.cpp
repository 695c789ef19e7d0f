#include "train/spec.hpp"

#include <algorithm>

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

bool Spec::Hyperparameters::validates_after(int64_t epoch) const {
  if (epoch == 1 || std::max<int64_t>(schedule.epochs - epoch, 0) % validation_stride == 0)
    return true;
  return schedule.rate_in(epoch) <
         std::min(schedule.rate_in(epoch - 1), schedule.rate_in(epoch + 1));
}

int64_t Spec::Method::age_in(int64_t epoch) const {
  if (epoch >= opening_epochs()) return epoch - opening_epochs();
  return epoch < open_epochs ? epoch : (epoch - open_epochs) % span_epochs;
}

int64_t Spec::Method::feedback_period_in(int64_t epoch, int64_t warmup) const {
  if (feedback_mode == FeedbackMode::open || epoch < open_epochs) return 1;
  return epoch < opening_epochs() ? warmup + spans[(epoch - open_epochs) / span_epochs] : 0;
}

double Spec::work() const {
  // What takes as long as so many multiply-adds of a large product.
  constexpr double for_a_unit = 120, for_a_basis_function = 120, for_an_update = 30,
                   for_a_step = 2e5;
  auto rows = network->takes_sequences() ? 0 : static_cast<double>(data->train.rows);
  for (const Sequence window : data->windows)
    rows += network->takes_sequences() ? static_cast<double>(window.length) : 0;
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
    // Each weight's sensitivities go through the whole network, a few lanes at a time.
    if (network->has_state())
      epoch += 3 * rows * weights * static_cast<double>(network->product_count());
  }
  return epoch * static_cast<double>(hyperparameters.epochs) * (method.type == Type::f64 ? 2 : 1);
}

}  // namespace nnrun
