#include "config/long_tails.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/optimizer_keys.hpp"

namespace nnrun {
namespace {

bool leaves_loss_open(Job& job) {
  const auto is_standardized = [](ScaleRule rule) {
    return rule.kind == ScaleRule::Kind::robust || rule.kind == ScaleRule::Kind::standard;
  };
  // Without a hidden layer, a straight line is what the user wants.
  const bool is_perceptron = !job.is_custom() && !job.is_sequential() && job.model.conv->empty() &&
                             !job.model.hidden->empty();
  return is_perceptron && !job.start && !job.train.loss.is_set() &&
         !job.model.output_activation.is_set() && !asks_for_least_squares(job) &&
         is_standardized(job.data.scale->inputs) && is_standardized(job.data.scale->targets);
}

/// From the mean, in standard deviations.
double furthest_value(Scaling scaling, Limits extremes) {
  return std::max(scaling.apply(extremes.high), -scaling.apply(extremes.low));
}

}  // namespace

double least_variation(const Schema& schema, std::span<const Limits> target_extremes) {
  double least = schema.task == Task::regression ? HUGE_VAL : 0;
  for (size_t target = 0; const Limits extremes : target_extremes) {
    const Scaling scaling = schema.targets[target++].scaling;
    least = std::min(
        least, extremes.low >= 0 && scaling.offset > 0 ? scaling.divisor / scaling.offset : 0);
  }
  return least;
}

const char* loss_for_long_tails(const Schema& schema, std::span<const Limits> target_extremes) {
  if (least_variation(schema, target_extremes) < 2) return nullptr;
  double of_inputs = 0;
  for (const InputColumn& input : schema.inputs) {
    if (!input.is_text())
      of_inputs = std::max(of_inputs, furthest_value(input.scaling, {input.low, input.high}));
  }
  bool has_zeros = false;
  for (size_t target = 0; const Limits extremes : target_extremes) {
    const Scaling scaling = schema.targets[target++].scaling;
    // A tail that an input has too may well be in proportion to it, which "exp" fits badly.
    if (furthest_value(scaling, extremes) <= 2 * of_inputs) return nullptr;
    has_zeros = has_zeros || extremes.low == 0;
  }
  return has_zeros ? "poisson" : "gamma";
}

std::string choose_loss_for_long_tails(Job& job, const Schema& schema,
                                       std::span<const Limits> target_extremes) {
  const char* loss = loss_for_long_tails(schema, target_extremes);
  if (loss == nullptr || !leaves_loss_open(job)) return "";
  job.train.loss.choose(loss);
  job.model.output_activation.choose("exp");
  return fmt::format("the loss is {}, since the targets have a long tail", *job.train.loss);
}

}  // namespace nnrun
