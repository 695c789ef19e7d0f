#include "run/report/predictions.hpp"

#include <algorithm>
#include <cmath>

#include "run/report/csv_text.hpp"
#include "run/report/metrics.hpp"

namespace nnrun {
namespace {

using Role = PredictionColumn::Role;

PredictionColumn label_column(const EnsemblePredictions& predictions) {
  const std::vector<std::string>& labels = predictions.schema.labels;
  const auto likeliest = [&](size_t row) {
    const auto own = std::span(predictions.outputs).subspan(row * labels.size(), labels.size());
    return std::isnan(own[0]) ? own[0] : static_cast<double>(likeliest_class(own));
  };
  return {predictions.schema.targets.front().name, Role::prediction, likeliest, labels};
}

void add_derivatives(const EnsemblePredictions& predictions, size_t output, const std::string& name,
                     std::vector<PredictionColumn>& columns) {
  const auto& [delays, is_read, values] = predictions.jacobian;
  const bool has_taps = delays != std::vector<int64_t>{0};
  for (size_t cell = 0; cell < is_read.size(); ++cell) {
    if (!is_read[cell]) continue;
    const std::string tap = has_taps ? "@" + std::to_string(delays[cell % delays.size()]) : "";
    const size_t first = output * is_read.size() + cell;
    const size_t stride = predictions.schema.output_width() * is_read.size();
    columns.push_back({fmt::format("d_{}/d_{}{}", name,
                                   predictions.schema.inputs[cell / delays.size()].name, tap),
                       Role::derivative, [=, &predictions](size_t row) {
                         return predictions.jacobian.values[row * stride + first];
                       }});
  }
}

void add_interval_columns(const Prediction& piece, std::vector<PredictionColumn>& columns) {
  for (const EnsemblePredictions& predictions : piece.predictions) {
    if (!predictions.intervals) return;
    for (size_t target = 0; const TargetColumn& column : predictions.schema.targets) {
      const auto ends = [&predictions, target](size_t row) {
        return predictions.interval(row, target);
      };
      columns.push_back(
          {column.name + "_low", Role::low, [=](size_t row) { return ends(row).low; }});
      columns.push_back(
          {column.name + "_high", Role::high, [=](size_t row) { return ends(row).high; }});
      ++target;
    }
  }
  columns.push_back({"outside_range", Role::outside_range,
                     [&piece](size_t row) { return piece.is_outside_range[row] ? 1 : 0; }});
}

void add_cell(const PredictionColumn& column, size_t row, CsvText& csv) {
  const double value = column.at(row);
  const bool is_blank = std::isnan(value) && column.role != Role::derivative;
  if (column.labels.empty() && !is_blank) return csv.add_number(value);
  csv.add_text(std::isnan(value) ? "" : column.labels[static_cast<size_t>(value)]);
}

}  // namespace

std::vector<PredictionColumn> prediction_columns(const Prediction& piece, bool probabilities) {
  const std::vector<EnsemblePredictions>& all = piece.predictions;
  std::vector<PredictionColumn> columns, spreads, derivatives;
  for (const EnsemblePredictions& predictions : all) {
    const Schema& schema = predictions.schema;
    const bool has_classes = schema.task == Task::classification;
    if (has_classes) columns.push_back(label_column(predictions));
    const size_t width = has_classes && !probabilities ? 0 : schema.output_width();
    for (size_t output = 0; output < width; ++output) {
      const Scaling scaling = has_classes ? Scaling{} : schema.targets[output].scaling;
      const auto value = [=, &predictions](size_t row) {
        return predictions.prediction(row, output);
      };
      const auto spread = [=, &predictions](size_t row) {
        return predictions.spreads[row * width + output] * scaling.divisor;
      };
      columns.push_back({(has_classes ? "p_" : "") + schema.output_name(output, all.size() > 1),
                         has_classes ? Role::probability : Role::prediction, value});
      add_derivatives(predictions, output, columns.back().name, derivatives);
      if (predictions.has_spreads)
        spreads.push_back({columns.back().name + "_std", Role::spread, spread});
    }
  }
  add_interval_columns(piece, spreads);
  for (auto& spread : spreads) {
    const auto has_its_name = [&](const auto& column) { return column.name == spread.name; };
    while (std::ranges::any_of(columns, has_its_name)) spread.name += "_";
    columns.push_back(std::move(spread));
  }
  std::ranges::move(derivatives, std::back_inserter(columns));
  return columns;
}

void write_predictions(const Prediction& piece, bool probabilities, bool with_header,
                       const std::function<void(std::string_view)>& write) {
  const Query& query = piece.query;
  constexpr size_t piece_size = 1 << 16;
  const std::vector<PredictionColumn> columns = prediction_columns(piece, probabilities);
  CsvText csv;
  if (with_header) {
    for (const TextColumn& column : query.time) csv.add_text(column.name);
    for (const PredictionColumn& column : columns) csv.add_text(column.name);
    csv.end_row();
  }
  for (const size_t row : query.output_rows) {
    for (const TextColumn& column : query.time) csv.add_text(column.cells[row]);
    for (const PredictionColumn& column : columns) {
      query.is_predicted[row] ? add_cell(column, row, csv) : csv.add_text("");
    }
    csv.end_row();
    if (csv.size() >= piece_size) write(csv.take());
  }
  write(csv.take());
}

}  // namespace nnrun
