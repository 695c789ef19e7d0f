#include "train/system_record.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "data/evenly_spaced.hpp"

namespace nnrun {
namespace {

std::vector<Sequence> stretches_of(const Split& split) {
  constexpr size_t longest = 1 << 15, most_rows = 1 << 17;
  std::vector<Sequence> all;
  for (const Sequence sequence : split.sequences) {
    for (size_t first = sequence.first; first < sequence.end(); first += longest)
      all.push_back({first, std::min(longest, sequence.end() - first)});
  }
  const size_t most = all.size() * most_rows / split.rows + 1;
  return evenly_spaced(std::move(all), most);
}

/// By straight lines, and at the ends by the nearest value. Returns whether the column has any.
bool fill_holes(dynamics::Dense& rows, size_t column) {
  size_t hole = 0;
  for (size_t step = 0; step < rows.rows(); ++step) {
    const double after = rows(step, column);
    if (std::isnan(after)) continue;
    const double slope =
        hole == 0 ? 0 : (after - rows(hole - 1, column)) / static_cast<double>(step - hole + 1);
    for (; hole < step; ++hole)
      rows(hole, column) = after - slope * static_cast<double>(step - hole);
    hole = step + 1;
  }
  if (hole == 0) return false;
  for (; hole < rows.rows(); ++hole) rows(hole, column) = rows(hole - 1, column);
  return true;
}

}  // namespace

SystemRecord::SystemRecord(const Dataset& data, std::span<const int64_t> delays) {
  struct Tap {
    size_t column;
    int64_t delay;
  };
  std::vector<Tap> taps;
  for (size_t weight_row = 0; const int64_t delay : delays | std::views::reverse) {
    for (size_t stored = 0; const InputColumn& input : data.schema.inputs) {
      for (size_t part = 0; !input.is_ranked() && part < input.width(); ++part) {
        taps.push_back({stored + part, delay});
        weight_rows.push_back(weight_row + part);
      }
      stored += input.stored_width();
      weight_row += input.width();
    }
  }
  record.inputs = taps.size();
  record.outputs = data.schema.targets.size();

  const Split& split = data.train;
  for (const Sequence stretch : stretches_of(split)) {
    std::vector<int32_t> numbers(stretch.length);
    std::iota(numbers.begin(), numbers.end(), static_cast<int32_t>(stretch.first));
    const Matrix inputs = split.inputs.some_rows(numbers);
    dynamics::Dense rows(stretch.length, record.width());
    for (int64_t step = 0; const int32_t row : numbers) {
      auto cell = rows.row(step).begin();
      for (const auto [column, delay] : taps)
        *cell++ = inputs.at(std::clamp<int64_t>(step - delay, 0, std::ssize(numbers) - 1), column);
      const bool counts = split.weights.empty() || split.weights.at(row, 0) > 0;
      for (size_t output = 0; output < record.outputs; ++output)
        *cell++ = counts ? split.targets.at(row, output) : std::nan("");
      ++step;
    }
    const auto is_filled = [&](size_t column) { return fill_holes(rows, column); };
    if (std::ranges::all_of(std::views::iota(record.inputs, record.width()), is_filled))
      record.sequences.push_back(std::move(rows));
  }
}

}  // namespace nnrun
