#pragma once

#include <memory>
#include <span>
#include <vector>

#include "data/dataset.hpp"
#include "data/forecast/rule.hpp"
#include "data/forecast/series.hpp"

namespace nnrun {

/// A step that a forecast is made at. All are steps of a `SeriesSet`.
struct ForecastOrigin {
  std::uint32_t step;
  std::uint32_t first;  ///< Of its series
  /// The forecast is scored on the steps from `from` on, and nothing from `end` on is read.
  std::uint32_t from, end;
};

/// Those of a split's rows.
struct ForecastOrigins {
  std::shared_ptr<const SeriesSet> set;
  std::vector<ForecastOrigin> list;
  std::size_t scored_rows = 0;  ///< Of the table

  /// Adds the rolling origins for some steps of a series: each measured step with one of them in
  /// its horizon. They start at the last measured one before those; and where there is none, once
  /// half of them or `ForecastRule::least_history` has passed.
  void add(const ForecastRule& rule, Sequence series, Sequence scored);
  /// Keeps an even sample whose windows and targets have about so many cells.
  void thin_to(const Schema& schema, std::size_t cells);
  /// What is measured so many steps after an origin, or NaN where that isn't scored.
  double measured(std::size_t origin, std::size_t target, std::size_t ahead) const;
  /// Deals the origins into so many folds: whole series if there are many, else stretches of time.
  /// A lone fold has the latest origins, and the others get the number 1.
  std::vector<std::uint8_t> folds(std::size_t count) const;
  /// Those outside a fold, but for the ones that have targets in common with it.
  std::vector<std::int32_t> apart_from(std::span<const std::uint8_t> folds, std::size_t fold,
                                       std::size_t horizon) const;
  /// The last measured value that lies a multiple of `season` before that step; else the last.
  double naive_forecast(std::size_t origin, std::size_t target, std::size_t ahead,
                        std::size_t season, std::size_t history) const;
};

/// The most cells that test rows, or those of `evaluate`, are scored with.
inline constexpr std::size_t most_scored_cells = 1 << 22;

/// A row for each origin, of nothing after it but what is known ahead. Targets are clipped to
/// `limits`, if there are any.
Matrix windows_at(const Schema& schema, const SeriesSet& set,
                  std::span<const ForecastOrigin> origins, Precision precision,
                  std::span<const Limits> limits = {});

/// Those windows with their targets.
Split split_at(const Schema& schema, ForecastOrigins origins, Precision precision,
               std::span<const Limits> limits = {});

/// Whether the window has a measured value of the target, and so something to forecast it from.
bool has_history(const ForecastRule& rule, const SeriesSet& set, const ForecastOrigin& origin,
                 std::size_t target);
/// Origins x targets: those without.
std::vector<bool> lacking_histories(const ForecastRule& rule, const SeriesSet& set,
                                    std::span<const ForecastOrigin> origins);

/// For a rule that `takes_logarithms`.
void warn_of_dropouts(const ForecastRule& rule, const SeriesSet& set, const RowPlaces& places,
                      Diagnostics& diagnostics);

/// The first input that is known ahead, but that this step lacks; null if there is none.
const InputColumn* lacking_input(const ForecastRule& rule, const SeriesSet& set, std::size_t step,
                                 std::size_t end);

}  // namespace nnrun
