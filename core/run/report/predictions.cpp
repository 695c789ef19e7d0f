#include "run/report/predictions.hpp"

#include <algorithm>
#include <cmath>

#include "run/report/csv_text.hpp"
#include "run/report/metrics.hpp"

namespace nnrun {
namespace {

/// A column after the time columns.
struct PredictionColumn {
  std::string name;
  std::function<void(CsvText&, size_t row)> add_cell;
};

PredictionColumn label_column(const EnsemblePredictions& predictions) {
  return {predictions.schema.targets.front().name, [&](CsvText& csv, size_t row) {
            const std::vector<std::string>& labels = predictions.schema.labels;
            const auto own =
                std::span(predictions.outputs).subspan(row * labels.size(), labels.size());
            csv.add_text(std::isnan(own[0]) ? "" : labels[likeliest_class(own)]);
          }};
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
                       [=, &predictions](CsvText& csv, size_t row) {
                         csv.add_number(predictions.jacobian.values[row * stride + first]);
                       }});
  }
}

void add_interval_columns(const Prediction& piece, std::vector<PredictionColumn>& columns) {
  for (const EnsemblePredictions& predictions : piece.predictions) {
    if (!predictions.intervals) return;
    for (size_t target = 0; const TargetColumn& column : predictions.schema.targets) {
      for (const auto& [suffix, end] :
           {std::pair("_low", &Limits::low), {"_high", &Limits::high}}) {
        columns.push_back(
            {column.name + suffix, [&predictions, target, end = end](CsvText& csv, size_t row) {
               csv.add_number(predictions.interval(row, target).*end);
             }});
      }
      ++target;
    }
  }
  columns.push_back({"outside_range", [&piece](CsvText& csv, size_t row) {
                       csv.add_text(piece.is_outside_range[row] ? "1" : "0");
                     }});
}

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
      const auto add_output = [=, &predictions](CsvText& csv, size_t row) {
        csv.add_number(predictions.prediction(row, output));
      };
      const auto add_spread = [=, &predictions](CsvText& csv, size_t row) {
        csv.add_number(predictions.spreads[row * width + output] * scaling.divisor);
      };
      columns.push_back(
          {(has_classes ? "p_" : "") + schema.output_name(output, all.size() > 1), add_output});
      add_derivatives(predictions, output, columns.back().name, derivatives);
      if (predictions.has_spreads) spreads.push_back({columns.back().name + "_std", add_spread});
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

}  // namespace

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
      query.is_predicted[row] ? column.add_cell(csv, row) : csv.add_text("");
    }
    csv.end_row();
    if (csv.size() >= piece_size) write(csv.take());
  }
  write(csv.take());
}

}  // namespace nnrun
