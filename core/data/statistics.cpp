#include "data/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun {
namespace {

// The loops below run across the columns and select instead of branching, so they vectorise.

void for_training_rows(const RowStore& store, std::span<const Part> parts, const auto& visit) {
  std::vector<std::size_t> chosen;
  store.for_each_piece([&](RowStore::Rows rows) {
    // After a random split, a branch on each row's part can't be predicted.
    chosen.resize(rows.count);
    std::size_t count = 0;
    for (std::size_t i = 0; i < rows.count; ++i) {
      chosen[count] = i;
      count += parts[rows.first + i] == Part::train;
    }
    for (std::size_t i = 0; i < count; ++i) visit(rows[chosen[i]].data());
  });
}

void add_deviations(const RowStore& store, std::span<const Part> parts,
                    std::vector<ColumnSummary>& summaries) {
  const std::size_t width = store.width();
  std::vector<double> mean(width), unit(width), squares(width);
  for (std::size_t i = 0; i < width; ++i) {
    mean[i] = summaries[i].mean;
    // A power of two changes no digit, and keeps the squares from overflowing or vanishing.
    const int exponent = std::clamp(std::ilogb(summaries[i].high - summaries[i].low), -1000, 1000);
    unit[i] = std::ldexp(1.0, -exponent);
  }
  for_training_rows(store, parts, [&, width](const double* values) {
    for (std::size_t i = 0; i < width; ++i) {
      const double distance = (values[i] - mean[i]) * unit[i], square = distance * distance;
      squares[i] += std::isnan(square) ? 0.0 : square;
    }
  });
  for (std::size_t i = 0; i < width; ++i) {
    summaries[i].deviation =
        std::sqrt(squares[i] / static_cast<double>(summaries[i].count)) / unit[i];
  }
}

}  // namespace

std::vector<ColumnSummary> summarize(const RawColumns& columns, std::span<const Part> parts,
                                     bool with_deviation) {
  const std::size_t width = columns.store().width();
  std::vector<double> low(width, HUGE_VAL), high(width, -HUGE_VAL), sum(width), count(width);
  std::vector<std::pair<std::size_t, std::vector<bool>>> words_seen;
  for (std::size_t i = 0; i < width; ++i) {
    if (columns.columns()[i].is_text) words_seen.emplace_back(i, columns.words(i).size());
  }
  for_training_rows(columns.store(), parts, [&, width](const double* values) {
    for (std::size_t i = 0; i < width; ++i) {
      const double value = values[i], lowest = low[i], highest = high[i];
      low[i] = value < lowest ? value : lowest;
      high[i] = value > highest ? value : highest;
    }
    for (std::size_t i = 0; i < width; ++i) {
      const double value = values[i];
      sum[i] += std::isnan(value) ? 0.0 : value;
      count[i] += std::isnan(value) ? 0.0 : 1.0;
    }
    for (auto& [column, seen] : words_seen) seen[static_cast<std::size_t>(values[column])] = true;
  });

  std::vector<ColumnSummary> summaries(width);
  for (std::size_t i = 0; i < width; ++i) {
    if (count[i] == 0) continue;
    const double mean = sum[i] / count[i];
    // Rounding can carry the mean of equal values just past them.
    summaries[i] = {static_cast<std::size_t>(count[i]), low[i], high[i],
                    std::isfinite(mean) ? std::clamp(mean, low[i], high[i]) : mean};
  }
  for (const auto& [column, seen] : words_seen) {
    for (std::size_t word = 0; word < seen.size(); ++word) {
      if (seen[word]) summaries[column].words.push_back(columns.words(column)[word]);
    }
    std::ranges::sort(summaries[column].words);
  }
  if (with_deviation) add_deviations(columns.store(), parts, summaries);
  return summaries;
}

}  // namespace nnrun
