#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "data/calendar.hpp"
#include "data/forecast/time_grid.hpp"
#include "data/schema.hpp"

// A forecast's network takes rows like any other. Each row is a window: what is known of a series
// at one step, its origin. The outputs are each target's next `horizon` values.
namespace nnrun {

/// The cells that a window has of one column, the oldest first.
struct WindowColumn {
  enum class Kind { target, input, calendar };

  Kind kind;
  std::size_t index;   ///< Among the rule's columns of that kind
  InputColumn column;  ///< What each cell is
  std::size_t past;    ///< Up to the origin, and with it
  std::size_t ahead = 0;

  std::size_t cells() const { return past + ahead; }
};

/// How series become windows. It is part of the stored model.
struct ForecastRule {
  static constexpr std::size_t most_steps = 8192;  ///< Of the history, and of the horizon

  std::size_t horizon = 1;
  std::size_t history = 1;           ///< The steps of each target that a window holds
  std::vector<std::size_t> seasons;  ///< In steps, ascending, and none beyond the history
  TimeGrid grid;
  std::vector<CalendarPart> calendar;  ///< Of the origin
  /// The columns of a file.
  std::vector<InputColumn> inputs;
  std::vector<TargetColumn> targets;
  std::vector<bool> is_known_ahead;   ///< For each input
  std::vector<Limits> target_ranges;  ///< Of the training rows
  std::vector<WindowColumn> columns;  ///< In a window's order. `windowed` sets them
  /// Its network does, so a target's dropouts are holes in the history.
  bool takes_logarithms = false;
  double dropout_share = 0;  ///< For `blank_dropouts`

  /// With fewer steps behind it, most of a window would be filled in.
  std::size_t least_history() const {
    return std::max((history + 2) / 3, seasons.empty() ? 1 : seasons.front());
  }
  /// Whether a linear model of its windows has no more than some 30 million weights.
  bool is_small_enough(const Schema& files) const;
};

/// The schema of the windows. The rule has all but the columns, which are those of `files`.
Schema windowed(Schema files, ForecastRule rule);

/// Without the files' columns.
nlohmann::json forecast_to_json(const ForecastRule& rule);
/// `windowed`, by a stored rule. Throws an InputError that starts with `file` if that is damaged.
Schema windowed_from_json(Schema files, const nlohmann::json& stored, std::string_view file);

}  // namespace nnrun
