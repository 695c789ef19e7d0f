#include "run/importance/importance.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/division.hpp"
#include "data/cells.hpp"
#include "data/forecast/rule.hpp"
#include "nnrun/math.h"
#include "run/importance/leaks.hpp"
#include "run/report/worst.hpp"
#include "train/predictor.hpp"

namespace nnrun {
namespace {

/// What is shuffled as one: an input, or all cells that a forecast's window has of a column.
struct ShuffledColumn {
  std::string name;
  size_t width;
};

std::vector<ShuffledColumn> shuffled_columns(const Schema& schema) {
  std::vector<ShuffledColumn> all;
  if (!schema.forecast) {
    for (const InputColumn& it : schema.inputs) all.push_back({it.name, it.stored_width()});
    return all;
  }
  for (const WindowColumn& it : schema.forecast->columns)
    all.push_back({it.column.name, it.cells() * it.column.stored_width()});
  return all;
}

/// The most rows that it takes for a thirtieth of the training's work, or for a moment's.
size_t affordable_rows(const Ensemble& ensemble, double training_work) {
  constexpr double least_work = 1e9, most_rows = 100'000, most_values = 1 << 22;
  constexpr double for_a_unit = 60, for_a_value = 30, for_a_row = 500;
  constexpr size_t copies_of_an_output = 8;
  const Network& network = ensemble.network;
  const auto values = static_cast<double>(ensemble.schema.stored_width() +
                                          copies_of_an_output * network.output_width());
  const double of_a_member = static_cast<double>(network.product_count()) +
                             for_a_unit * static_cast<double>(layer_values(network));
  const double of_a_row =
      for_a_row + for_a_value * values + of_a_member * static_cast<double>(ensemble.members.size());
  const auto passes = static_cast<double>(shuffled_columns(ensemble.schema).size() + 1);
  const double work = std::max(training_work / 30, least_work);
  return static_cast<size_t>(std::min({work / of_a_row / passes, most_rows, most_values / values}));
}

/// For each row another, whose input it takes. All inputs are shuffled alike, so that they compare.
std::vector<size_t> donors_among(size_t rows) {
  std::vector<size_t> donors(rows);
  std::iota(donors.begin(), donors.end(), 0);
  for (size_t row = rows; row-- > 1;) {
    const auto draw = static_cast<uint32_t>(nnrun_random(0, static_cast<int32_t>(row), 0));
    std::swap(donors[row], donors[uint64_t{draw} * row >> 32]);
  }
  return donors;
}

/// The mean squared error over all targets, or the log loss.
double mean_error(const Query& query, const EnsemblePredictions& predictions) {
  const Schema& schema = predictions.schema;
  const size_t width = schema.targets.size();
  double sum = 0, count = 0;
  for (size_t cell = 0; cell < query.measured.size(); ++cell) {
    const size_t row = cell / width;
    const double measured = query.measured[cell];
    if (std::isnan(measured)) continue;
    ++count;
    if (schema.task == Task::regression) {
      const double error = predictions.prediction(row, cell % width) - measured;
      sum += error * error;
    } else {
      const auto label = static_cast<size_t>(measured);
      sum += log_loss(label < schema.labels.size() ? predictions.prediction(row, label) : 0);
    }
  }
  return sum / count;
}

/// For no input, and then for each, the `mean_error` with it shuffled.
std::vector<double> shuffled_errors(const Ensemble& ensemble, Query query, const Device& device) {
  EnsemblePredictor predictor(ensemble, device, {}, Arrival::again);
  const Matrix original = query.inputs;
  const std::vector<size_t> donors = donors_among(query.rows);
  std::vector<double> errors{mean_error(query, predictor.predictions_for(query, false))};
  query.inputs = Matrix(original.precision(), query.rows, original.columns());
  for (size_t row = 0; row < query.rows; ++row) query.inputs.copy_row(row, original, row);
  for (size_t first = 0; const ShuffledColumn& input : shuffled_columns(ensemble.schema)) {
    for (size_t row = 0; row < query.rows; ++row)
      query.inputs.copy_cells(row, original, donors[row], first, input.width);
    errors.push_back(mean_error(query, predictor.predictions_for(query, false)));
    for (size_t row = 0; row < query.rows; ++row)
      query.inputs.copy_cells(row, original, row, first, input.width);
    first += input.width;
  }
  return errors;
}

/// Among the inputs that the model leans on most. A lone input had better give the target.
std::vector<Importance::Leak> find_leaks(const Ensemble& ensemble, const Dataset& data,
                                         const Split& held_out, std::span<const double> errors) {
  constexpr size_t most_suspects = 8, most_rows = 4096;
  const Schema& schema = ensemble.schema;
  if (schema.inputs.size() < 2 || schema.forecast) return {};
  const Sample known = sample_of(data.train, schema, ensemble.network, most_rows, 0);
  const Sample asked = sample_of(held_out, schema, ensemble.network, most_rows, 0);
  std::vector<Importance::Leak> leaks;
  for (const size_t input : worst_of(errors, most_suspects)) {
    for (const size_t target : targets_given_away(schema, input, known.query, asked.query))
      leaks.push_back({schema.inputs[input].name, schema.targets[target].name});
  }
  return leaks;
}

}  // namespace

Scores Importance::ranked() const {
  Scores all = growth;
  std::ranges::stable_sort(all, std::greater(), [](const auto& it) {
    return std::isnan(it.second) ? HUGE_VAL : it.second;
  });
  return all;
}

std::vector<std::string> Importance::warnings() const {
  constexpr size_t most_named = 5;
  std::vector<std::string> texts;
  for (const auto& [input, target] : std::span(leaks).first(std::min(leaks.size(), most_named))) {
    texts.push_back(fmt::format(
        "the input {} alone gives {} away. If it is made from that target, or won't be known when "
        "you predict, it is a leak: list it in data.ignore",
        in_quotes(input), in_quotes(target)));
  }
  return texts;
}

void ImportanceMeter::add(std::span<const Examinee> examinees, const Device& device, double work) {
  constexpr size_t fewest_rows = 64, rows_for_a_steady_mean = 1024;
  const auto& [ensemble, data] = examinees.front();
  const Schema& schema = ensemble.schema;
  const size_t size = affordable_rows(ensemble, work);
  is_complete_ = is_complete_ && size >= fewest_rows && !schema.image && !schema.inputs.empty();
  if (!is_complete_) return;
  const auto held_out = data->test.rows > 0 ? &Dataset::test : &Dataset::validation;
  const size_t each = divide_up(static_cast<int64_t>(size), std::ssize(examinees));
  std::vector<double> errors(shuffled_columns(schema).size() + 1);
  size_t rows = 0;
  for (const Examinee& one : examinees) {
    Sample sample = sample_of(*one.data.*held_out, schema, ensemble.network, each,
                              std::min(each, rows_for_a_steady_mean));
    if (sample.distinct_rows < 2) continue;
    rows += sample.distinct_rows;
    const double share = static_cast<double>(sample.distinct_rows) / static_cast<double>(rows);
    const std::vector<double> own = shuffled_errors(one.ensemble, std::move(sample.query), device);
    for (size_t i = 0; i < own.size(); ++i) errors[i] += share * (own[i] - errors[i]);
  }
  is_complete_ = rows > 0;
  if (!is_complete_) return;
  importance_.split = held_out == &Dataset::test ? "test" : "validation";
  importance_.measure = schema.task == Task::regression ? "rmse" : "log_loss";
  importance_.rows = std::max(importance_.rows, rows);

  const auto targets = static_cast<double>(schema.targets.size());
  targets_ += targets;
  unshuffled_ += targets * errors.front();
  // A model's ensembles read the same columns.
  const std::vector<ShuffledColumn> columns = shuffled_columns(schema);
  added_.resize(columns.size());
  for (size_t input = 0; input < added_.size(); ++input) {
    added_[input].first = columns[input].name;
    added_[input].second += targets * (errors[input + 1] - errors.front());
  }
  std::ranges::move(find_leaks(ensemble, *data, *data.*held_out, std::span(errors).subspan(1)),
                    std::back_inserter(importance_.leaks));
}

Importance ImportanceMeter::result() && {
  if (!is_complete_) return {};
  const auto error = [&](double sum) {
    return importance_.measure == "rmse" ? std::sqrt(sum / targets_) : sum / targets_;
  };
  importance_.error = error(unshuffled_);
  for (const auto& [name, added] : added_)
    importance_.growth.emplace_back(name, error(unshuffled_ + added) - importance_.error);
  return std::move(importance_);
}

}  // namespace nnrun
