#include "run/importance/sample.hpp"

#include <algorithm>
#include <cmath>

#include "run/report/metrics.hpp"
#include "train/programs/step_program.hpp"

namespace nnrun {
namespace {

/// Rows to take together. The first `context` and the last `ahead` only feed the others.
struct Excerpt {
  Sequence rows;
  size_t context = 0, ahead = 0;
};

std::vector<Excerpt> windows_of(const Scoring& scoring, const Network& network, size_t size) {
  constexpr size_t steps_to_settle = 256;
  const auto [past, future] = reach_of(network);
  const size_t lead = past + static_cast<size_t>(network.timing().warmup) +
                      (network.has_state() ? std::min(steps_to_settle, size / 4) : 0);
  const size_t length = std::max<size_t>(std::min(8 * (lead + future), size / 2), 64);
  std::vector<Excerpt> windows;
  for (const Sequence whole : scoring.split.sequences) {
    if (network.timing().readout != Readout::step) {
      if (scoring.counts(whole.last())) windows.push_back({whole});
      continue;
    }
    for (size_t row = whole.first; row < whole.end();) {
      if (!scoring.counts(row)) {
        ++row;
        continue;
      }
      const size_t end = std::min(row + length, whole.end());
      const size_t context = std::min(lead, row - whole.first);
      const size_t ahead = std::min(future, whole.end() - end);
      windows.push_back({{row - context, context + end - row + ahead}, context, ahead});
      row = end;
    }
  }
  return windows;
}

/// Evenly spread ones that have about `size` rows in all.
std::vector<Excerpt> thinned_to(size_t size, const std::vector<Excerpt>& all) {
  size_t rows = 0;
  for (const Excerpt& window : all) rows += window.rows.length;
  if (rows <= size) return all;
  const size_t count = std::max<size_t>(all.size() * size / rows, 1);
  std::vector<Excerpt> some;
  some.reserve(count);
  for (size_t index = 0; index < count; ++index)
    some.push_back(all[(2 * index + 1) * all.size() / (2 * count)]);
  return some;
}

}  // namespace

Sample sample_of(const Split& split, const Schema& schema, const Network& network, size_t size,
                 size_t least) {
  const Scoring scoring{"", schema, split, predicted_rows(network, split.rows, split.sequences)};
  std::vector<Excerpt> windows = thinned_to(size, windows_of(scoring, network, size));
  const size_t count = split.sequences.empty() ? std::min(size, split.rows) : 0;
  for (size_t index = 0; index < count; ++index) {
    if (const size_t row = index * split.rows / count; scoring.counts(row))
      windows.push_back({{row, 1}});
  }

  Sample sample;
  Query& query = sample.query;
  std::vector<int32_t> rows;
  const auto add = [&](const Excerpt& window, bool is_repeat) {
    if (schema.sequences) query.sequences.push_back({rows.size(), window.rows.length});
    for (size_t row = window.rows.first; row < window.rows.end(); ++row) {
      const bool counts = scoring.counts(row) && row >= window.rows.first + window.context &&
                          row + window.ahead < window.rows.end();
      rows.push_back(static_cast<int32_t>(row));
      sample.distinct_rows += counts && !is_repeat ? 1 : 0;
      for (size_t target = 0; target < schema.targets.size(); ++target)
        query.measured.push_back(counts ? scoring.measured(row, target) : NAN);
    }
  };
  for (const Excerpt& window : windows) add(window, false);
  for (const size_t once = rows.size(); once > 0 && rows.size() + once <= least;) {
    for (const Excerpt& window : windows) add(window, true);
  }
  query.rows = rows.size();
  query.inputs = split.inputs.some_rows(rows);
  if (network.has_feedback()) query.targets = split.targets.some_rows(rows);
  return sample;
}

}  // namespace nnrun
