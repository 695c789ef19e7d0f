#include "data/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun {
namespace {

/// The training rows among a few neighbours.
using ChosenRows = std::span<const double* const>;

void for_training_rows(const RowStore& store, std::span<const Part> parts,
                       std::span<const Limits> limits, const auto& visit) {
  std::vector<const double*> chosen;
  std::vector<double> clipped;
  store.for_each_piece([&](RowStore::Rows rows) {
    if (!limits.empty()) {
      clipped.resize(rows.count * rows.width);
      for (std::size_t i = 0; i < clipped.size(); ++i)
        clipped[i] = limits[i % rows.width].clip(rows.values[i]);
      rows.values = clipped.data();
    }
    // After a random split, a branch on each row's part can't be predicted.
    chosen.resize(rows.count);
    std::size_t count = 0;
    for (std::size_t i = 0; i < rows.count; ++i) {
      chosen[count] = rows[i].data();
      count += parts.empty() || parts[rows.first + i] == Part::train;
    }
    visit(ChosenRows(chosen).first(count));
  });
}

/// Two columns go down the rows side by side, in one register. A last one alone goes twice.
using Pair [[gnu::vector_size(2 * sizeof(double))]] = double;

Pair pair_at(const double* row, std::size_t first, std::size_t width) {
  return Pair{row[first], row[std::min(first + 1, width - 1)]};
}

struct Totals {
  Pair low{HUGE_VAL, HUGE_VAL}, high = -low, sum{}, count{};

  void add(Pair value) {
    low = value < low ? value : low;
    high = value > high ? value : high;
    const auto is_number = value <= high;
    sum += is_number ? value : 0;
    count += is_number ? Pair{1, 1} : 0;
  }
};

void add_deviations(const RowStore& store, std::span<const Part> parts,
                    std::span<const Limits> limits, std::vector<ColumnSummary>& summaries) {
  const std::size_t width = store.width();
  std::vector<double> means(width), units(width);
  for (std::size_t i = 0; i < width; ++i) {
    means[i] = summaries[i].mean;
    // A power of two changes no digit, and keeps the squares from overflowing or vanishing.
    const int exponent = std::clamp(std::ilogb(summaries[i].high - summaries[i].low), -1000, 1000);
    units[i] = std::ldexp(1.0, -exponent);
  }
  std::vector<Pair> squares((width + 1) / 2);
  for_training_rows(store, parts, limits, [&, width](ChosenRows rows) {
    for (std::size_t i = 0; i < width; i += 2) {
      const Pair mean = pair_at(means.data(), i, width), unit = pair_at(units.data(), i, width);
      Pair sum = squares[i / 2];
      for (const double* row : rows) {
        const Pair distance = (pair_at(row, i, width) - mean) * unit, square = distance * distance;
        sum += square > 0 ? square : 0;  // Not NaN
      }
      squares[i / 2] = sum;
    }
  });
  for (std::size_t i = 0; i < width; ++i) {
    summaries[i].deviation =
        std::sqrt(squares[i / 2][i % 2] / static_cast<double>(summaries[i].count)) / units[i];
  }
}

ColumnSummary merged(const ColumnSummary& a, const ColumnSummary& b) {
  if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
  const double share = static_cast<double>(b.count) / static_cast<double>(a.count + b.count);
  const double gap = b.mean - a.mean;
  const double variance = (1 - share) * (a.deviation * a.deviation + share * gap * gap) +
                          share * b.deviation * b.deviation;
  return {a.count + b.count, std::min(a.low, b.low), std::max(a.high, b.high), a.mean + share * gap,
          std::sqrt(variance)};
}

}  // namespace

std::vector<ColumnSummary> summarize(const RawColumns& columns, std::span<const Part> parts,
                                     bool with_deviation, std::span<const Limits> limits) {
  const std::size_t width = columns.store().width();
  std::vector<Totals> totals((width + 1) / 2);
  std::vector<std::pair<std::size_t, std::vector<bool>>> words_seen;
  for (std::size_t i = 0; i < width; ++i) {
    if (columns.columns()[i].is_text) words_seen.emplace_back(i, columns.words(i).size());
  }
  for_training_rows(columns.store(), parts, limits, [&, width](ChosenRows rows) {
    for (std::size_t i = 0; i < width; i += 2) {
      Totals pair = totals[i / 2];
      for (const double* row : rows) pair.add(pair_at(row, i, width));
      totals[i / 2] = pair;
    }
    for (auto& [column, seen] : words_seen) {
      for (const double* row : rows) seen[static_cast<std::size_t>(row[column])] = true;
    }
  });

  std::vector<ColumnSummary> summaries(width);
  for (std::size_t i = 0; i < width; ++i) {
    const Totals& pair = totals[i / 2];
    const double count = pair.count[i % 2], low = pair.low[i % 2], high = pair.high[i % 2];
    if (count == 0) continue;
    const double mean = pair.sum[i % 2] / count;
    // Rounding can carry the mean of equal values just past them.
    summaries[i] = {static_cast<std::size_t>(count), low, high,
                    std::isfinite(mean) ? std::clamp(mean, low, high) : mean};
  }
  for (const auto& [column, seen] : words_seen) {
    for (std::size_t word = 0; word < seen.size(); ++word) {
      if (seen[word]) summaries[column].words.push_back(columns.words(column)[word]);
    }
    std::ranges::sort(summaries[column].words);
  }
  if (with_deviation) add_deviations(columns.store(), parts, limits, summaries);
  return summaries;
}

void share_within_channels(std::span<ColumnSummary> pixels, std::size_t count) {
  std::vector<ColumnSummary> channels(count);
  for (size_t place = 0; const ColumnSummary& pixel : pixels) {
    ColumnSummary& channel = channels[place++ % channels.size()];
    channel = merged(channel, pixel);
  }
  for (size_t place = 0; ColumnSummary & pixel : pixels)
    pixel = channels[place++ % channels.size()];
}

}  // namespace nnrun
