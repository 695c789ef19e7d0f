#include "run/report/confusion.hpp"

#include "run/report/worst.hpp"

namespace nnrun {
namespace {

constexpr size_t no_class = SIZE_MAX;

/// Calls `visit(actual, predicted)` for each scored row.
void for_each_verdict(const Scoring& scoring, std::span<const double> predictions,
                      const auto& visit) {
  for (size_t row = 0; row < scoring.split.rows; ++row) {
    if (!scoring.counts(row)) continue;
    visit(static_cast<size_t>(scoring.split.classes[row]),
          std::isnan(predictions[row]) ? no_class : static_cast<size_t>(predictions[row]));
  }
}

}  // namespace

Confusion confusion_of(const Scoring& scoring, std::span<const double> predictions) {
  constexpr size_t most_classes = 20;
  std::vector<double> mistakes(scoring.schema.labels.size());
  for_each_verdict(scoring, predictions, [&](size_t actual, size_t predicted) {
    // Of the classes that no training row has, those that these rows lack too stay at -1.
    mistakes.resize(std::max(mistakes.size(), actual + 1), -1);
    if (actual != predicted) mistakes[actual] = std::max(mistakes[actual], 0.0) + 1;
  });
  Confusion confusion{scoring.schema.targets.front().name, scoring.name,
                      mistakes.size() - std::ranges::count(mistakes, -1)};
  const std::vector<size_t> shown = worst_of(mistakes, std::min(most_classes, confusion.classes));
  std::vector<size_t> places(mistakes.size(), shown.size());
  for (const size_t label : shown) {
    places[label] = confusion.rows.size();
    confusion.rows.push_back(
        {scoring.label_of(label), 0, 0, std::vector<int64_t>(shown.size() + 1)});
  }
  for_each_verdict(scoring, predictions, [&](size_t actual, size_t predicted) {
    const size_t row = places[actual];
    const size_t column = predicted == no_class ? shown.size() : places[predicted];
    if (column < shown.size()) ++confusion.rows[column].predicted;
    if (row == shown.size()) return;
    ++confusion.rows[row].actual;
    ++confusion.rows[row].taken_for[column];
  });
  return confusion;
}

}  // namespace nnrun
