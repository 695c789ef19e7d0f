#include "api/results.hpp"

#include <algorithm>
#include <cmath>

#include "run/report/predictions.hpp"

namespace nnrun::api {
namespace {

using Role = PredictionColumn::Role;

static_assert(NNRUN_ROLE_PREDICTION == static_cast<int>(Role::prediction) &&
              NNRUN_ROLE_PROBABILITY == static_cast<int>(Role::probability) &&
              NNRUN_ROLE_SPREAD == static_cast<int>(Role::spread) &&
              NNRUN_ROLE_LOW == static_cast<int>(Role::low) &&
              NNRUN_ROLE_HIGH == static_cast<int>(Role::high) &&
              NNRUN_ROLE_OUTSIDE_RANGE == static_cast<int>(Role::outside_range));

std::vector<const char*> pointers_to(std::span<const std::string> texts) {
  std::vector<const char*> pointers(texts.size());
  std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
  return pointers;
}

}  // namespace

void Headings::add(std::string name, int32_t role, std::span<const std::string> labels) {
  Texts& own = *texts_.emplace_back(
      std::make_unique<Texts>(std::move(name), std::vector(labels.begin(), labels.end())));
  own.pointers = pointers_to(own.labels);
  headings_.push_back({own.name.c_str(), role, own.pointers.data(), own.pointers.size()});
}

void ResultTable::add(Prediction piece, bool probabilities, std::span<const int64_t> delays) {
  Query& query = piece.query;
  std::vector<PredictionColumn> columns = prediction_columns(piece, probabilities);
  std::erase_if(columns, [](const PredictionColumn& it) { return it.role == Role::derivative; });
  if (headings_.size() == 0) {
    for (PredictionColumn& column : columns)
      headings_.add(std::move(column.name), static_cast<int32_t>(column.role), column.labels);
    for (const TextColumn& column : query.time) key_cells_.push_back({column.name});
  }
  rows += query.output_rows.size();
  for (const size_t row : query.output_rows) {
    for (const PredictionColumn& column : columns)
      values_.push_back(query.is_predicted[row] ? column.at(row) : NAN);
    for (size_t key = 0; key < key_cells_.size(); ++key)
      key_cells_[key].cells.push_back(std::move(query.time[key].cells[row]));
  }
  if (!piece.predictions.front().jacobian.delays.empty()) add_derivatives(piece, delays);
}

void ResultTable::add_derivatives(const Prediction& piece, std::span<const int64_t> delays) {
  const size_t inputs = piece.predictions.front().schema.inputs.size();
  size_t outputs = 0;
  for (const EnsemblePredictions& own : piece.predictions) outputs += own.schema.output_width();
  jacobian = {.axes = 4, .shape = {rows, outputs, inputs, delays.size()}};
  for (const size_t row : piece.query.output_rows) {
    const bool is_predicted = piece.query.is_predicted[row];
    for (const EnsemblePredictions& own : piece.predictions) {
      const size_t pairs = own.schema.output_width() * inputs, count = own.jacobian.delays.size();
      const size_t first = derivatives_.size();
      derivatives_.resize(first + pairs * delays.size(), is_predicted ? 0 : NAN);
      for (size_t tap = 0; is_predicted && tap < count; ++tap) {
        const size_t place =
            std::ranges::lower_bound(delays, own.jacobian.delays[tap]) - delays.begin();
        for (size_t pair = 0; pair < pairs; ++pair) {
          derivatives_[first + pair * delays.size() + place] =
              own.jacobian.values[(row * pairs + pair) * count + tap];
        }
      }
    }
  }
}

nnrun_table* ResultTable::hand_over(std::unique_ptr<ResultTable> table) {
  for (const auto& [name, cells] : table->key_cells_) {
    const auto& words = table->key_pointers_.emplace_back(pointers_to(cells));
    table->keys_.push_back(
        {name.c_str(),
         {.axes = 1, .shape = {words.size()}, .words = words.data(), .word_count = words.size()}});
  }
  table->width = table->headings_.size();
  table->headings = table->headings_.data();
  table->values = table->values_.data();
  table->keys = table->keys_.data();
  table->key_count = table->keys_.size();
  table->jacobian.elements = table->derivatives_.data();
  return table.release();
}

}  // namespace nnrun::api

void nnrun_free_table(nnrun_table* table) { delete static_cast<nnrun::api::ResultTable*>(table); }
