#include "run/report/residuals.hpp"

namespace nnrun {
namespace {

/// Less their mean, and 0 for NaN.
std::vector<double> centred(std::vector<double> values) {
  double sum = 0, count = 0;
  for (const double value : values) {
    sum += std::isnan(value) ? 0 : value;
    count += std::isnan(value) ? 0 : 1;
  }
  for (double& value : values) value = std::isnan(value) ? 0 : value - sum / count;
  return values;
}

/// For each lag from 0, the sum of `earlier` times `later` that many steps on.
std::vector<double> lagged_products(std::span<const double> earlier, std::span<const double> later,
                                    std::span<const size_t> ends, size_t lags) {
  std::vector<double> sums(lags + 1);
  for (size_t step = 0; const size_t end : ends) {
    for (; step < end; ++step) {
      const size_t count = std::min(sums.size(), end - step);
      for (size_t lag = 0; lag < count; ++lag) sums[lag] += earlier[step] * later[step + lag];
    }
  }
  return sums;
}

double excess_of(const CrossCorrelation& it) {
  const auto [low, high] = std::ranges::minmax(it.values);
  return std::max(-low, high) / it.by_chance;
}

}  // namespace

void correlate(const Residuals& residuals, const Scoring& scoring, Response& response) {
  constexpr size_t most_lags = 40, most_inputs_tried = 16, most_inputs_shown = 3;
  size_t longest = 0;
  for (size_t start = 0; const size_t end : residuals.ends)
    longest = std::max(longest, end - std::exchange(start, end));
  const size_t lags = std::min(most_lags, longest / 2);
  const std::vector<double> errors = centred(residuals.errors);
  const std::vector<double> own = lagged_products(errors, errors, residuals.ends, lags);
  response.correlated = std::ranges::count_if(residuals.errors, is_drawable);
  if (lags == 0 || !(own[0] > 0)) return;
  for (size_t lag = 1; lag <= lags; ++lag) response.autocorrelation.push_back(own[lag] / own[0]);

  const std::vector<InputColumn>& columns = scoring.schema.inputs;
  if (columns.empty() || columns.size() > most_inputs_tried) return;
  const Matrix inputs = scoring.split.inputs.some_rows(residuals.rows);
  for (size_t next = 0; const InputColumn& column : columns) {
    const size_t stored = std::exchange(next, next + column.stored_width());
    if (column.is_text()) continue;
    std::vector<double> values(errors.size());
    for (size_t step = 0; step < values.size(); ++step) values[step] = inputs.at(step, stored);
    values = centred(std::move(values));
    const std::vector<double> its_own = lagged_products(values, values, residuals.ends, lags);
    if (!(its_own[0] > 1e-12 * static_cast<double>(values.size()) && is_drawable(its_own[0])))
      continue;
    // Bartlett's formula: two slow series are often alike by chance.
    double inflation = 1;
    for (size_t lag = 1; lag <= lags; ++lag)
      inflation += 2 * own[lag] / own[0] * its_own[lag] / its_own[0];
    CrossCorrelation& cross = response.inputs.emplace_back(CrossCorrelation{
        column.name, lagged_products(values, errors, residuals.ends, lags),
        std::min(
            1.96 * std::sqrt(std::max(inflation, 0.1) / static_cast<double>(response.correlated)),
            1.0)});
    for (double& value : cross.values) value /= std::sqrt(own[0] * its_own[0]);
  }
  std::ranges::stable_sort(response.inputs, std::greater(), excess_of);
  response.inputs.resize(std::min(response.inputs.size(), most_inputs_shown));
}

}  // namespace nnrun
