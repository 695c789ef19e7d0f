#include "data/forecast/windows.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/memory.hpp"
#include "data/encoder.hpp"
#include "data/forecast/dropouts.hpp"
#include "data/forecast/holes.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

double scaled_target(const ForecastRule& rule, std::size_t target, double value,
                     std::span<const Limits> limits, Precision precision) {
  const TargetColumn& column = rule.targets[target];
  const double scaled = column.scaling.apply(limits.empty() ? value : limits[target].clip(value));
  // A network squares them.
  if (scaled * scaled > largest_in(precision) / ForecastRule::most_steps)
    refuse_too_large("a forecast's history", column.name, value);
  return scaled;
}

class WindowMaker {
 public:
  WindowMaker(const ForecastRule& rule, const SeriesSet& set, Precision precision,
              std::span<const Limits> limits)
      : rule_(rule), set_(set), precision_(precision), limits_(limits) {}

  std::span<const double> window_at(const ForecastOrigin& origin) {
    cells_.clear();
    std::size_t place = 0;  // Of the input at hand, in the set's rows
    for (const WindowColumn& it : rule_.columns) {
      const std::size_t first = cells_.size();
      for (std::size_t cell = 0; cell < it.cells(); ++cell) {
        const std::size_t step = origin.step + cell + 1 - it.past;
        const bool exists = origin.step + cell + 1 >= origin.first + it.past && step < origin.end;
        add_cell(it, place, exists ? std::optional(step) : std::nullopt);
      }
      if (it.kind == WindowColumn::Kind::input) place += it.column.stored_width();
      if (it.column.is_text()) continue;
      if (it.kind == WindowColumn::Kind::target && rule_.takes_logarithms)
        blank_dropouts(std::span(cells_).subspan(first), rule_.dropout_share,
                       it.column.scaling.apply(0));
      fill_holes(std::span(cells_).subspan(first),
                 rule_.seasons.empty() ? 1 : rule_.seasons.front());
    }
    return cells_;
  }

 private:
  void add_cell(const WindowColumn& it, std::size_t place, std::optional<std::size_t> step) {
    if (it.kind == WindowColumn::Kind::target) {
      return cells_.push_back(
          step ? scaled_target(rule_, it.index, set_.target(*step, it.index), limits_, precision_)
               : NAN);
    }
    const std::size_t first = cells_.size(), width = it.column.stored_width();
    cells_.resize(first + width, it.column.is_ranked() ? -1 : it.column.is_text() ? 0 : NAN);
    if (!step) return;
    if (it.kind == WindowColumn::Kind::calendar) {
      const double time = set_.times[*step];
      if (!std::isnan(time)) cells_[first + calendar_index(rule_.calendar[it.index], time)] = 1;
    } else if (const std::uint32_t row = set_.rows[*step]; row != SeriesSet::no_row) {
      for (std::size_t cell = 0; cell < width; ++cell)
        cells_[first + cell] = set_.inputs.at(row, place + cell);
    }
  }

  const ForecastRule& rule_;
  const SeriesSet& set_;
  Precision precision_;
  std::span<const Limits> limits_;
  std::vector<double> cells_;
};

}  // namespace

bool has_history(const ForecastRule& rule, const SeriesSet& set, const ForecastOrigin& origin,
                 std::size_t target) {
  const std::size_t reach = std::min<std::size_t>(rule.history, origin.step + 1 - origin.first);
  for (std::size_t back = 0; back < reach; ++back) {
    if (!std::isnan(set.target(origin.step - back, target))) return true;
  }
  return false;
}

void ForecastOrigins::add(const ForecastRule& rule, Sequence series, Sequence scored) {
  std::size_t start = scored.first;
  while (start > series.first && !set->is_measured(start - 1)) --start;
  if (start > series.first) {
    --start;
  } else {
    while (start < scored.end() && !set->is_measured(start)) ++start;
    start += std::clamp<std::size_t>((scored.end() - start) / 2, 1, rule.least_history()) - 1;
  }
  for (std::size_t step = start, next = scored.first; step < scored.end(); ++step) {
    while (next < scored.end() && (next <= step || !set->is_measured(next))) ++next;
    if (next == scored.end() || next > step + rule.horizon || !set->is_measured(step)) continue;
    ++scored_rows;  // The next measured one
    list.push_back({static_cast<std::uint32_t>(step), static_cast<std::uint32_t>(series.first),
                    static_cast<std::uint32_t>(scored.first),
                    static_cast<std::uint32_t>(scored.end())});
  }
}

void ForecastOrigins::thin_to(const Schema& schema, std::size_t cells) {
  constexpr std::size_t fewest = 256;
  const std::size_t most = std::max(cells / (schema.input_width() + schema.output_width()), fewest);
  if (list.size() <= most) return;
  // By the golden ratio, since every nth origin could be the same hour of each day.
  const std::uint64_t share = UINT64_MAX / list.size() * most;
  std::erase_if(list, [&](const ForecastOrigin& it) {
    return it.step * std::uint64_t{0x9E3779B97F4A7C15} > share;
  });
}

double ForecastOrigins::measured(std::size_t origin, std::size_t target, std::size_t ahead) const {
  const ForecastOrigin& it = list[origin];
  const std::size_t step = it.step + ahead;
  return step >= it.from && step < it.end ? set->target(step, target) : NAN;
}

std::vector<std::uint8_t> ForecastOrigins::folds(std::size_t count) const {
  constexpr std::size_t series_in_a_fold = 6, parts_of_a_lone_fold = 6;
  std::vector<Sequence> runs;
  append_runs(
      {0, list.size()},
      [&](std::size_t a, std::size_t b) { return list[a].first == list[b].first; }, runs);
  const std::size_t parts = count > 1 ? count : parts_of_a_lone_fold;
  std::vector<std::uint8_t> all;
  for (std::size_t number = 0; number < runs.size(); ++number) {
    const std::size_t length = runs[number].length;
    for (std::size_t left = length; left-- > 0;) {
      const std::size_t part = runs.size() >= series_in_a_fold * parts
                                   ? number % parts
                                   : (left * parts + number % parts) / length;
      all.push_back(static_cast<std::uint8_t>(std::min(part, count)));
    }
  }
  return all;
}

std::vector<std::int32_t> ForecastOrigins::apart_from(std::span<const std::uint8_t> folds,
                                                      std::size_t fold, std::size_t horizon) const {
  std::vector<bool> is_near(list.size());
  const auto mark = [&](const auto& rows) {
    const ForecastOrigin* held_out = nullptr;
    for (const std::size_t row : rows) {
      const ForecastOrigin& it = list[row];
      if (folds[row] == fold) held_out = &it;
      if (held_out != nullptr && held_out->first == it.first &&
          std::max(it.step, held_out->step) - std::min(it.step, held_out->step) < horizon)
        is_near[row] = true;
    }
  };
  const auto rows = std::views::iota(std::size_t{0}, list.size());
  mark(rows);
  mark(rows | std::views::reverse);
  std::vector<std::int32_t> apart, others;
  for (const std::size_t row : rows) {
    if (!is_near[row]) apart.push_back(static_cast<std::int32_t>(row));
    if (folds[row] != fold) others.push_back(static_cast<std::int32_t>(row));
  }
  // A series that is short beside the horizon can't spare them.
  return 2 * apart.size() >= others.size() ? apart : others;
}

double ForecastOrigins::naive_forecast(std::size_t origin, std::size_t target, std::size_t ahead,
                                       std::size_t season, std::size_t history) const {
  const ForecastOrigin& it = list[origin];
  const std::size_t reach = std::min<std::size_t>(history, it.step + 1 - it.first);
  for (std::size_t back = (season - ahead % season) % season; back < reach; back += season) {
    if (const double value = set->target(it.step - back, target); !std::isnan(value)) return value;
  }
  return season > 1 ? naive_forecast(origin, target, ahead, 1, history) : NAN;
}

Matrix windows_at(const Schema& schema, const SeriesSet& set,
                  std::span<const ForecastOrigin> origins, Precision precision,
                  std::span<const Limits> limits) {
  require_memory(origins.size() * schema.stored_width() * element_size(precision));
  Matrix windows(precision, origins.size(), schema.stored_width());
  WindowMaker maker(*schema.forecast, set, precision, limits);
  for (std::size_t row = 0; const ForecastOrigin& origin : origins)
    windows.set_row(row++, maker.window_at(origin));
  return windows;
}

Split split_at(const Schema& schema, ForecastOrigins origins, Precision precision,
               std::span<const Limits> limits) {
  const ForecastRule& rule = *schema.forecast;
  const std::size_t rows = origins.list.size(), width = schema.output_width();
  Split split{.rows = rows,
              .own_rows = rows > 0 ? origins.scored_rows : 0,
              .inputs = windows_at(schema, *origins.set, origins.list, precision, limits),
              .targets = Matrix(precision, rows, width)};
  split.measured.reserve(rows * width);
  std::vector<double> scaled(width);
  for (std::size_t row = 0; row < rows; ++row) {
    bool is_forecast = true;
    for (std::size_t output = 0; output < width; ++output) {
      const std::size_t target = output / rule.horizon;
      if (output % rule.horizon == 0)
        is_forecast = has_history(rule, *origins.set, origins.list[row], target);
      const double value =
          is_forecast ? origins.measured(row, target, output % rule.horizon + 1) : NAN;
      split.measured.push_back(value);
      split.missing_targets += std::isnan(value) ? 1 : 0;
      scaled[output] = scaled_target(rule, target, value, limits, precision);
    }
    split.targets.set_row(row, scaled);
  }
  split.origins = std::make_shared<const ForecastOrigins>(std::move(origins));
  return split;
}

std::vector<bool> lacking_histories(const ForecastRule& rule, const SeriesSet& set,
                                    std::span<const ForecastOrigin> origins) {
  std::vector<bool> lacks;
  for (const ForecastOrigin& origin : origins) {
    for (std::size_t target = 0; target < set.width; ++target)
      lacks.push_back(origin.end > 0 && !has_history(rule, set, origin, target));
  }
  return lacks;
}

void warn_of_dropouts(const ForecastRule& rule, const SeriesSet& set, const RowPlaces& places,
                      Diagnostics& diagnostics) {
  Tally tally;
  for (const Sequence series : set.series) {
    for (std::size_t target = 0; target < set.width; ++target) {
      std::vector<double> kept = set.values(series, target);
      blank_dropouts(kept, rule.dropout_share);
      for (std::size_t step = series.first; step < series.end(); ++step) {
        if (std::isnan(kept[step - series.first]) && !std::isnan(set.target(step, target)))
          tally.add([&] { return places(set.rows[step]); });
      }
    }
  }
  if (!tally) return;
  diagnostics.warnings.push_back(tally.describe("target",
                                                "of 0 or less, or far below the values around, "
                                                "taken as missing in a forecast's history") +
                                 ", since model.window_norm is \"log\"");
}

const InputColumn* lacking_input(const ForecastRule& rule, const SeriesSet& set, std::size_t step,
                                 std::size_t end) {
  const std::uint32_t row = step < end ? set.rows[step] : SeriesSet::no_row;
  for (std::size_t index = 0, place = 0; const InputColumn& input : rule.inputs) {
    if (rule.is_known_ahead[index++] &&
        (row == SeriesSet::no_row || std::isnan(set.inputs.at(row, place))))
      return &input;
    place += input.stored_width();
  }
  return nullptr;
}

}  // namespace nnrun
