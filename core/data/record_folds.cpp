#include "data/record_folds.hpp"

#include <algorithm>
#include <cmath>

#include "data/dataset_views.hpp"
#include "data/steps.hpp"

namespace nnrun {
namespace {

/// Validation runs in every epoch, so neither a stretch nor the long run has more rows.
constexpr std::size_t longest_run = 1 << 15;
constexpr std::uint8_t no_fold = UINT8_MAX;

bool is_measured(const Split& split, std::size_t row) {
  const std::size_t width = split.targets.columns();
  return (split.weights.empty() || split.weights.at(row, 0) > 0) &&
         std::ranges::any_of(std::span(split.measured).subspan(row * width, width),
                             [](double value) { return !std::isnan(value); });
}

Split split_of_sequences(const Split& whole, std::span<const Sequence> pieces) {
  std::vector<std::int32_t> rows;
  std::vector<Sequence> sequences;
  for (const Sequence piece : pieces) {
    sequences.push_back({rows.size(), piece.length});
    for (std::size_t row = piece.first; row < piece.end(); ++row)
      rows.push_back(static_cast<std::int32_t>(row));
  }
  Split some = split_of_rows(whole, rows);
  some.sequences = std::move(sequences);
  return some;
}

}  // namespace

void deal_stretches(Dataset& data, std::size_t folds, std::size_t warmup) {
  constexpr std::size_t fewest_rows = 20;
  std::vector<std::size_t> scored;
  for (const Sequence sequence : data.train.sequences) {
    for (std::size_t row = sequence.first + warmup; row < sequence.end(); ++row) {
      if (is_measured(data.train, row)) scored.push_back(row);
    }
  }
  if (scored.size() < std::max(fewest_rows, folds)) return;
  data.folds = folds;
  data.fold_of_row.assign(data.train.rows, no_fold);
  const std::size_t parts = folds == 1 ? 5 : folds;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const std::size_t end = (parts - fold) * scored.size() / parts;
    const std::size_t length =
        std::min(end - (parts - fold - 1) * scored.size() / parts, longest_run);
    std::fill(&data.fold_of_row[scored[end - length]], &data.fold_of_row[scored[end - 1]] + 1,
              fold);
  }
  for (const Sequence sequence : data.train.sequences)
    std::fill_n(&data.fold_of_row[sequence.first], std::min(warmup, sequence.length), no_fold);
}

Dataset record_fold(const Dataset& whole, std::size_t fold, std::size_t warmup) {
  const auto is_held_out = [&](std::size_t row) { return whole.fold_of_row[row] == fold; };
  std::vector<Sequence> training, validation, long_runs;
  for (std::size_t room = longest_run; const Sequence sequence : whole.train.sequences) {
    if (sequence.length <= warmup) continue;
    std::vector<Sequence> runs;
    append_runs(
        {sequence.first + warmup, sequence.length - warmup},
        [&](std::size_t a, std::size_t b) { return is_held_out(a) == is_held_out(b); }, runs);
    // Rows that only warm up teach nothing, so either side may take them from the other.
    for (const Sequence run : runs)
      (is_held_out(run.first) ? validation : training)
          .push_back({run.first - warmup, run.length + warmup});
    if (room > warmup)
      room -=
          long_runs.emplace_back(Sequence{sequence.first, std::min(sequence.length, room)}).length;
  }
  const std::size_t held_out = validation.size();
  validation.insert(validation.end(), long_runs.begin(), long_runs.end());
  Dataset own{.schema = whole.schema,
              .train = split_of_sequences(whole.train, training),
              .validation = split_of_sequences(whole.train, validation),
              .test = split_of_rows(whole.train, {})};
  const std::size_t scored_rows = own.validation.sequences[held_out - 1].end();
  std::ranges::fill(
      std::span(own.validation.measured).subspan(scored_rows * whole.schema.targets.size()),
      std::nan(""));
  return own;
}

}  // namespace nnrun
