#include "run/report/reliability.hpp"

#include <cmath>

namespace nnrun {

void Reliability::add(const Scoring& scoring, size_t first_row, std::span<const double> outputs) {
  const size_t width = scoring.schema.output_width();
  target = scoring.schema.targets.front().name;
  split = scoring.name;
  label = width == 2 ? scoring.schema.labels.back() : "";
  for (size_t row = first_row; !outputs.empty(); ++row, outputs = outputs.subspan(width)) {
    const size_t shown = width == 2 ? 1 : likeliest_class(outputs.first(width));
    const double probability = outputs[shown];
    if (!scoring.counts(row) || !(probability >= 0 && probability <= 1)) continue;
    const auto place = static_cast<size_t>(probability * static_cast<double>(bins.size()));
    Bin& bin = bins[std::min(place, bins.size() - 1)];
    ++bin.rows;
    bin.probabilities += probability;
    bin.hits += std::cmp_equal(scoring.split.classes[row], shown) ? 1 : 0;
  }
}

std::vector<Point> Reliability::points() const {
  std::vector<Point> all;
  for (const Bin& bin : bins) {
    if (bin.rows > 0) all.push_back({bin.probabilities / bin.rows, bin.hits / bin.rows});
  }
  return all;
}

double Reliability::expected_calibration_error() const {
  double rows = 0, distances = 0;
  for (const Bin& bin : bins) {
    rows += bin.rows;
    distances += std::abs(bin.probabilities - bin.hits);
  }
  return distances / rows;
}

}  // namespace nnrun
