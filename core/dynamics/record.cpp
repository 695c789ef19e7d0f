#include "dynamics/record.hpp"

#include <algorithm>

namespace nnrun::dynamics {
namespace {

constexpr size_t enough_samples = 4000;

/// The mean square of the outputs' change over `lag` steps, in their variances: 2 for white noise.
double variogram(const Record& record, size_t lag, std::span<const double> variances) {
  const std::vector<Moment> moments = moments_of(record, lag, 1, enough_samples);
  double sum = 0, count = 0;
  for (size_t output = 0; output < record.outputs; ++output) {
    if (!(variances[output] > 1e-12)) continue;
    for (const auto [sequence, step] : moments) {
      const Dense& rows = record.sequences[sequence];
      const size_t column = record.inputs + output;
      const double change = rows(step, column) - rows(step - lag, column);
      sum += change * change / variances[output];
      ++count;
    }
  }
  return count > 0 ? sum / count : 2;
}

std::vector<double> output_variances(const Record& record) {
  const std::vector<Moment> moments = moments_of(record, 0, 1, enough_samples);
  std::vector<double> variances;
  for (size_t column = record.inputs; column < record.width(); ++column) {
    Regression own(0, 1);
    for (const auto [sequence, step] : moments)
      own.add(record.sequences[sequence].row(step).subspan(column, 1));
    variances.push_back(own.covariance()(0, 0));
  }
  return variances;
}

/// What each of the regressors from `first` on takes off the residual, in that order, as a share of
/// what is left at the end. The last `outputs` columns are the targets.
std::vector<double> gains_in_turn(const Dense& covariance, std::span<const size_t> order,
                                  size_t first, size_t outputs) {
  Dense ordered(order.size(), order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) ordered(i, j) = covariance(order[i], order[j]);
  }
  const Dense lower = cholesky(ordered);
  const size_t regressors = order.size() - outputs;
  std::vector<double> gains(regressors - first);
  for (size_t row = regressors; row < order.size(); ++row) {
    double left = 1e-9;
    for (const double entry : lower.row(row).subspan(regressors)) left += entry * entry;
    for (size_t index = 0; const double entry : lower.row(row).subspan(first, gains.size()))
      gains[index++] += entry * entry / left / static_cast<double>(outputs);
  }
  return gains;
}

/// How many of the last `gains` are no more than chance gives, or than a trifle of them all.
size_t idle_lags(std::span<const double> gains, double samples) {
  double total = 0;
  for (const double gain : gains) total += gain;
  const auto by_chance = [&](size_t lags) { return static_cast<double>(2 * lags + 10) / samples; };
  if (!(total > 2 * by_chance(gains.size()))) return 0;
  size_t lags = 0;
  for (double lost = 0; lags < gains.size(); ++lags) {
    lost += gains[gains.size() - 1 - lags];
    if (lost > std::clamp(by_chance(lags + 1), 1e-4 * total, 0.02 * total)) break;
  }
  return lags;
}

}  // namespace

size_t Record::longest() const {
  size_t most = 0;
  for (const Dense& sequence : sequences) most = std::max(most, sequence.rows());
  return most;
}

std::vector<Moment> moments_of(const Record& record, size_t before, size_t after, size_t most) {
  const auto count_in = [&](const Dense& it) {
    return it.rows() + 1 - std::min(it.rows() + 1, before + after);
  };
  size_t total = 0;
  for (const Dense& sequence : record.sequences) total += count_in(sequence);
  const size_t wanted = std::min(total, most);
  std::vector<Moment> moments;
  for (size_t sequence = 0, passed = 0; moments.size() < wanted;) {
    const size_t place = moments.size() * total / wanted - passed;
    if (place < count_in(record.sequences[sequence])) {
      moments.push_back({sequence, before + place});
    } else {
      passed += count_in(record.sequences[sequence++]);
    }
  }
  return moments;
}

BlockMeans::BlockMeans(const Record& record, size_t block) : block_(block) {
  for (const Dense& rows : record.sequences) {
    Dense& means = means_.emplace_back(rows.rows(), rows.columns());
    for (size_t column = 0; column < rows.columns(); ++column) {
      double sum = 0;
      for (size_t step = 0; step < rows.rows(); ++step) {
        sum += rows(step, column);
        if (step + 1 < block) continue;
        means(step + 1 - block, column) = sum / static_cast<double>(block);
        sum -= rows(step + 1 - block, column);
      }
    }
  }
}

size_t time_scale(const Record& record) {
  const std::vector<double> variances = output_variances(record);
  // Noise adds the same to the change over any number of steps.
  const double least = variogram(record, 1, variances), enough = least + 0.25 * (2 - least);
  if (least > 0.75 && !(variogram(record, 2, variances) < enough && least < 1.75)) return 1;
  size_t scale = 2;
  while (16 * scale <= record.longest() && variogram(record, scale, variances) < enough) scale *= 2;
  return scale;
}

// Each input's shortest lags are left out of a long ARX model for as long as that costs nothing.
std::vector<size_t> dead_times(const Record& record, size_t time_scale) {
  constexpr size_t output_lags = 6, most_regressors = 96;
  const size_t inputs = record.inputs, outputs = record.outputs;
  const size_t block = std::max<size_t>(time_scale / 16, 1);
  const size_t lags =
      std::min(most_regressors, record.longest() / block / 8) / std::max<size_t>(inputs, 1);
  std::vector<size_t> times(inputs);
  if (lags < 6 || outputs > 16) return times;

  const BlockMeans means(record, block);
  const size_t first_input = output_lags * outputs, regressors = first_input + lags * inputs;
  Regression arx(regressors, outputs);
  std::vector<double> sample;
  for (const Moment moment : moments_of(record, lags * block, block, enough_samples)) {
    sample.clear();
    const auto add = [&](size_t lag, size_t first, size_t count) {
      const auto values = means.at(moment, -static_cast<ptrdiff_t>(lag)).subspan(first, count);
      sample.insert(sample.end(), values.begin(), values.end());
    };
    for (size_t lag = 1; lag <= output_lags; ++lag) add(lag, inputs, outputs);
    for (size_t input = 0; input < inputs; ++input) {
      for (size_t lag = lags; lag-- > 0;) add(lag, input, 1);
    }
    add(0, inputs, outputs);
    arx.add(sample);
  }
  const Dense covariance = arx.covariance();
  std::vector<size_t> order(regressors + outputs);
  for (size_t index = 0; index < order.size(); ++index) order[index] = index;
  for (size_t& time : times) {
    const auto own = order.begin() + static_cast<ptrdiff_t>(first_input);
    std::rotate(own, own + static_cast<ptrdiff_t>(lags),
                order.end() - static_cast<ptrdiff_t>(outputs));
    // Overlapping blocks aren't independent samples.
    const size_t blocks = moments_of(record, 0, 1, enough_samples * block).size() / block;
    const double samples = std::min(arx.samples(), static_cast<double>(blocks));
    const size_t idle =
        idle_lags(gains_in_turn(covariance, order, regressors - lags, outputs), samples);
    time = (std::max<size_t>(idle, 1) - 1) * block;
  }
  return times;
}

}  // namespace nnrun::dynamics
