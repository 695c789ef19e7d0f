#include "search/out_of_fold.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/dataset_views.hpp"
#include "nnrun/math.h"
#include "search/load_mismatch.hpp"
#include "train/outputs.hpp"
#include "train/programs/arrays.hpp"
#include "train/state_transfer.hpp"

namespace nnrun::search {

double log_of_probability(double probability) {
  return nnrun_log_f64(std::max(probability, 1e-37));
}

Predictions times(Predictions scores, double factor) {
  for (double& score : scores) score *= factor;
  return scores;
}

// Without a clone, each of exp's fma is a call into the C library.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
[[gnu::target_clones("fma", "default"), gnu::flatten]]
#endif
void softmax_in_place(std::span<double> scores) {
  const double largest = std::ranges::max(scores);
  double total = 0;
  for (double& score : scores) total += score = nnrun_exp_f64(score - largest);
  for (double& score : scores) score /= total;
}

OutOfFold::OutOfFold(const Search& search, size_t folds, size_t most_values)
    : search_(search), schema_(search.data().schema), width_(schema_.output_width()) {
  const bool has_classes = schema_.task == Task::classification;
  std::vector<Limits> ranges;
  while (!has_classes && ranges.size() < width_)
    ranges.push_back(training_range(search.data(), ranges.size()));
  for (const Spec& spec : std::span(search.candidates.front().folds).first(folds)) {
    const Split& split = spec.data->validation;
    const std::vector<bool> is_predicted =
        predicted_rows(*spec.network, split.rows, split.sequences);
    const size_t stride = split.rows * width_ * folds / most_values + 1;
    std::vector<uint32_t>& rows = rows_.emplace_back();
    for (size_t row = 0, seen = 0; row < split.rows; ++row) {
      const double weight = split.weights.empty() ? 1 : split.weights.at(row, 0);
      if (!is_predicted[row] || weight == 0 || (has_classes && split.classes[row] < 0)) continue;
      const auto is_empty = [](double it) { return std::isnan(it); };
      if (!has_classes &&
          std::ranges::all_of(std::span(split.measured).subspan(row * width_, width_), is_empty))
        continue;
      if (seen++ % stride != 0) continue;
      rows.push_back(row);
      total_weight_ += weights_.emplace_back(weight);
      if (has_classes) targets_.push_back(split.classes[row]);
      for (size_t cell = row * width_; const Limits& range : ranges) {
        // The job's own validation rows may rightly lie beyond the training rows.
        const double measured = split.measured[cell++];
        targets_.push_back(search.data().folds > 0 ? range.clip(measured) : measured);
      }
    }
  }
}

Predictions OutOfFold::predictions_of(const Candidate& candidate,
                                      std::span<const MemberState> states) const {
  Predictions predictions;
  for (size_t fold = 0; fold < rows_.size(); ++fold) {
    const Spec& spec = candidate.folds[fold];
    const std::vector<double>& outputs =
        stored_values(states[candidate.first_member + fold], array::validation_outputs,
                      spec.method.type, static_cast<int64_t>(spec.data->validation.rows * width_));
    for (const size_t row : rows_[fold]) {
      for (size_t output = 0; output < width_; ++output) {
        const double value = outputs[row * width_ + output];
        predictions.push_back(schema_.task == Task::classification
                                  ? log_of_probability(value)
                                  : spec.data->schema.targets[output].scaling.undo(value));
      }
    }
  }
  return predictions;
}

double OutOfFold::error_of_classes(std::span<double> errors, size_t row) const {
  softmax_in_place(errors);
  errors[static_cast<size_t>(targets_[row])] -= 1;
  double sum = 0;
  for (const double error : errors) sum += error * error;
  return sum;
}

double OutOfFold::error_of_numbers(std::span<const double> predictions, size_t row) const {
  const double huber_delta = search_.candidates.front().whole.method.huber_delta;
  double sum = 0;
  for (size_t output = 0; output < width_; ++output) {
    const double target = targets_[row * width_ + output];
    const double unit = schema_.targets[output].scaling.divisor;
    const double prediction = schema_.targets[output].bounds.clip(predictions[output]);
    if (!std::isnan(target))
      sum += search_.criterion->of_numbers(prediction / unit, target / unit, huber_delta);
  }
  return sum / static_cast<double>(width_);
}

std::vector<double> OutOfFold::losses_of_folds(const Predictions& predictions) const {
  std::vector<double> losses;
  for (size_t row = 0; const std::vector<uint32_t>& fold : rows_) {
    double sum = 0, weight = 0;
    for (const size_t end = row + fold.size(); row < end; weight += weights_[row++])
      sum += weights_[row] * error_of_numbers(std::span(predictions).subspan(row * width_), row);
    if (weight > 0) losses.push_back(sum / weight);
  }
  return losses;
}

// A fold that has gone astray is left out of the model, so it mustn't rule the comparison. A
// geometric mean would go too far: it would let a stretch at rest decide.
double OutOfFold::error_of_free_runs(const Predictions& predictions) const {
  const std::vector<double> losses = losses_of_folds(predictions);
  double root = 0;
  for (const double loss : losses) root += std::sqrt(std::sqrt(loss));
  root /= static_cast<double>(losses.size());
  return root * root * root * root;
}

double OutOfFold::error(Predictions predictions) const {
  if (search_.matches_loads) return load_mismatch(predictions, targets_, weights_);
  const bool has_classes = schema_.task == Task::classification;
  double sum = 0;
  for (size_t row = 0; row < weights_.size(); ++row) {
    const auto own = std::span(predictions).subspan(row * width_, width_);
    sum += weights_[row] * (has_classes ? error_of_classes(own, row) : error_of_numbers(own, row));
  }
  const double mean = search_.runs_free() ? error_of_free_runs(predictions) : sum / total_weight_;
  if (std::isnan(mean)) return HUGE_VAL;
  const double unit = width_ == 1 ? schema_.targets.front().scaling.divisor : 1;
  const std::string_view name = search_.criterion->name;
  return name == "mse" ? std::sqrt(mean) * unit : name == "mae" ? mean * unit : mean;
}

// The Brier score and not the cross-entropy, which a few sure mistakes rule. A prior of half a
// row's weight keeps a few rows that are all right from making the model sure of everything.
double OutOfFold::inverse_temperature(const Predictions& predictions) const {
  if (schema_.task != Task::classification) return 1;
  const auto cost_at = [&](double factor) {
    return error(times(predictions, factor)) +
           0.5 * (factor - 1) * (factor - 1) / static_cast<double>(weights_.size());
  };
  double best = 1, least = cost_at(best), step = 2;
  for (int round = 0; round < 4; ++round, step = std::sqrt(step)) {
    for (const double factor : {best * step, best / step}) {
      const double cost = cost_at(factor);
      if (cost >= least) continue;
      least = cost;
      best = factor;
      break;
    }
  }
  return best;
}

OutOfFold OutOfFold::without(size_t fold) const {
  OutOfFold others = *this;
  for (size_t member = 0, row = 0; member < rows_.size(); ++member) {
    if (member % search_.data().folds == fold)
      std::fill_n(others.weights_.begin() + static_cast<ptrdiff_t>(row), rows_[member].size(), 0);
    row += rows_[member].size();
  }
  others.total_weight_ = std::accumulate(others.weights_.begin(), others.weights_.end(), 0.0);
  return others;
}

}  // namespace nnrun::search
