#include "report/confusion.hpp"

#include "report/worst.hpp"

namespace nnrun {

Confusion confusion_of(const Scoring& scoring, std::span<const double> outputs) {
  constexpr size_t most_classes = 20;
  const std::vector<std::string>& labels = scoring.schema.labels;
  std::vector<double> mistakes(labels.size());
  for_each_verdict(scoring, outputs, [&](size_t actual, size_t predicted) {
    mistakes[actual] += actual == predicted ? 0 : 1;
  });
  const std::vector<size_t> shown = worst_of(mistakes, most_classes);
  Confusion confusion{scoring.name, labels.size()};
  std::vector<size_t> places(labels.size() + 1, shown.size());
  for (const size_t label : shown) {
    places[label] = confusion.rows.size();
    confusion.rows.push_back({labels[label], 0, 0, std::vector<int64_t>(shown.size() + 1)});
  }
  for_each_verdict(scoring, outputs, [&](size_t actual, size_t predicted) {
    const size_t row = places[actual], column = places[predicted];
    if (column < shown.size()) ++confusion.rows[column].predicted;
    if (row == shown.size()) return;
    ++confusion.rows[row].actual;
    ++confusion.rows[row].taken_for[column];
  });
  return confusion;
}

}  // namespace nnrun
