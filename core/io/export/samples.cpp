#include "io/export/samples.hpp"

#include <algorithm>
#include <cmath>

#include "nnrun/math.h"

namespace nnrun::exporting {
namespace {

double draw_input(const InputColumn& input, size_t row, size_t column) {
  const int32_t bits = nnrun_random(0, static_cast<int32_t>(row), static_cast<int32_t>(column));
  const double share = bits * 0x1p-32 + 0.5;
  if (input.is_text()) return std::floor(share * static_cast<double>(input.width()));
  return input.low * (1 - share) + input.high * share;
}

std::vector<double> scaled_row(const Schema& schema, const Interface& interface,
                               std::span<const double> row) {
  std::vector<double> scaled;
  for (size_t column = 0; column < row.size(); ++column) {
    const InputColumn& input = schema.inputs[column];
    if (!input.is_text()) scaled.push_back(input.scaling.apply(input.limits.clip(row[column])));
    if (input.has_flag) scaled.push_back(0);
    const std::vector<double> indices = category_indices(input, interface.inputs[column]);
    if (input.is_ranked()) {
      const auto own = std::ranges::find(indices, row[column]);
      scaled.push_back(own == indices.end() ? -1 : static_cast<double>(own - indices.begin()));
    } else {
      for (const double index : indices) scaled.push_back(index == row[column] ? 1 : 0);
    }
  }
  return scaled;
}

}  // namespace

Samples::Samples(const Model& model, const Interface& interface, size_t distinct_rows, size_t count,
                 size_t steps)
    : rows(distinct_rows), sequences(count) {
  if (interface.takes_steps) length = (interface.timing.warmup + steps) | 1;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t column = 0; const InputColumn& input : interface.inputs) {
      rows[row].push_back(finite_in(interface.type, draw_input(input, row, column++)));
    }
  }
  if (!interface.has_feedback) return;
  for (const TargetColumn& target : model.targets()) {
    measured.push_back(finite_in(interface.type, target.scaling.undo(0.25)));
  }
}

Prediction predict_samples(const Model& model, const Interface& interface, const Samples& samples,
                           bool narrow, const Device& device, Observer& observer) {
  const auto load = [&](const Schema& schema, const QueryOptions& options) {
    const size_t rows = samples.sequences * samples.length;
    Query query{.rows = rows,
                .inputs = Matrix(options.precision, rows, schema.stored_width()),
                .is_predicted = std::vector(rows, true),
                .targets = Matrix(options.precision, rows, samples.measured.size())};
    std::vector<double> targets = samples.measured;
    for (size_t column = 0; column < targets.size(); ++column) {
      targets[column] = schema.targets[column].scaling.apply(targets[column]);
    }
    for (size_t row = 0; row < rows; ++row) {
      query.inputs.set_row(row,
                           scaled_row(schema, interface, samples.rows[row % samples.rows.size()]));
      query.targets.set_row(row, targets);
      if (schema.sequences && row % samples.length == 0) {
        query.sequences.push_back({row, samples.length});
      }
    }
    return QueryRows::whole(std::move(query));
  };
  Prediction all;
  predict(model, load, {.downcasts = narrow}, device, observer,
          [&](Prediction piece) { all = std::move(piece); });
  return all;
}

std::vector<std::vector<double>> last_predictions(const Model& model, const Interface& interface,
                                                  const Prediction& prediction,
                                                  const Samples& samples) {
  std::vector<std::vector<double>> all(samples.sequences);
  for (size_t sequence = 0; sequence < all.size(); ++sequence) {
    const size_t row = (sequence + 1) * samples.length - 1;
    for (const EnsemblePredictions& predictions : prediction.predictions) {
      for (size_t output = 0; output < predictions.schema.output_width(); ++output) {
        all[sequence].push_back(predictions.prediction(row, output));
      }
    }
  }
  if (!interface.interval) return all;
  for (std::vector<double>& outputs : all) outputs.resize(interface.outputs.size());
  for (int64_t first = 0; const Ensemble& ensemble : model.ensembles) {
    const Intervals intervals(ensemble.calibrations, *interface.interval);
    for (size_t target = 0; const TargetColumn& column : ensemble.schema.targets) {
      for (std::vector<double>& outputs : all) {
        const auto [low, high] = intervals.around(target, outputs[first], column.bounds);
        outputs[first + interface.predictions] = low;
        outputs[first + 2 * interface.predictions] = high;
      }
      ++target, ++first;
    }
  }
  return all;
}

}  // namespace nnrun::exporting
