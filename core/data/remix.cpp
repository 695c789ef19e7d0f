#include "data/remix.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "data/clock.hpp"
#include "data/dataset_views.hpp"
#include "nnrun/math.h"

namespace nnrun {
namespace {

/// The training rows, in the user's units.
class Readings {
 public:
  explicit Readings(const Dataset& data) : data_(data) {
    std::vector<std::int32_t> all(data.train.rows);
    std::iota(all.begin(), all.end(), 0);
    inputs = data.train.inputs.some_rows(all);
  }

  double meter(std::size_t row) const {
    return data_.schema.inputs[0].scaling.undo(inputs.at(row, 0));
  }
  double load(std::size_t row, std::size_t target) const {
    return data_.schema.targets[target].scaling.undo(data_.train.targets.at(row, target));
  }

  Matrix inputs;  ///< Scaled

 private:
  const Dataset& data_;
};

/// 1 where the rows have no dates, or are unevenly spaced.
std::size_t rows_in_a_day(const Dataset& data) {
  const double step = data.schema.sequences->step;
  const auto is_dated = [](const Split* it) { return are_dates(it->times, !it->has_dates); };
  if (step == 0 ||
      std::ranges::none_of(std::array{&data.train, &data.validation, &data.test}, is_dated))
    return 1;
  return static_cast<std::size_t>(std::max(std::round(seconds_in_a_day / step), 1.0));
}

/// The rows that one sequence takes its loads from.
class Rotation {
 public:
  Rotation(Sequence sequence, std::size_t day, std::size_t targets)
      : rows(sequence), day_(rows.length < 2 * day ? 1 : day), steps_(targets) {}

  /// By whole days, give or take an hour: people cook and wash at their usual times, when the rest
  /// of the house is busy too. Both draws are from 0 to below 1.
  void move(std::size_t target, double draw_of_days, double draw_of_hours) {
    const auto days = static_cast<std::size_t>(draw_of_days * static_cast<double>(whole_days()));
    const double beyond = static_cast<double>(day_) * (1 + (2 * draw_of_hours - 1) / 24);
    steps_[target] = days * day_ + static_cast<std::size_t>(std::round(beyond));
  }
  bool moves(std::size_t target) const { return steps_[target] > 0; }
  std::size_t source_of(std::size_t row, std::size_t target) const {
    return rows.first + (row - rows.first + steps_[target]) % (whole_days() * day_);
  }

  Sequence rows;

 private:
  std::size_t whole_days() const { return rows.length / day_; }

  std::size_t day_;
  std::vector<std::size_t> steps_;
};

void append(const Dataset& whole, const Readings& readings, const Rotation& rotation,
            Split& mixed) {
  const InputColumn& input = whole.schema.inputs[0];
  std::vector<double> inputs(readings.inputs.columns()), targets(whole.schema.targets.size());
  mixed.sequences.push_back({mixed.rows, rotation.rows.length});
  for (std::size_t row = rotation.rows.first; row < rotation.rows.end(); ++row, ++mixed.rows) {
    double taken = 0, added = 0;
    for (std::size_t target = 0; target < targets.size(); ++target) {
      targets[target] = whole.train.targets.at(row, target);
      // A load that wasn't measured can't be taken out, so it stays unknown.
      if (!rotation.moves(target) || std::isnan(targets[target])) continue;
      const double moved = readings.load(rotation.source_of(row, target), target);
      const double load = std::isnan(moved) ? 0 : moved;
      taken += readings.load(row, target);
      added += load;
      targets[target] = whole.schema.targets[target].scaling.apply(load);
    }
    // With solar panels a meter can read less than its loads, and less than nothing.
    const double rest = std::max(readings.meter(row) - taken, input.low < 0 ? -HUGE_VAL : 0);
    for (std::size_t column = 0; column < inputs.size(); ++column)
      inputs[column] = readings.inputs.at(row, column);
    if (taken != added) inputs[0] = input.scaling.apply(input.limits.clip(rest + added));
    mixed.inputs.set_row(mixed.rows, inputs);
    mixed.targets.set_row(mixed.rows, targets);
    if (!mixed.weights.empty()) mixed.weights.copy_row(mixed.rows, whole.train.weights, row);
  }
}

}  // namespace

std::vector<bool> loads_of_the_input(const Dataset& data) {
  const Schema& schema = data.schema;
  std::vector<bool> are_loads(schema.targets.size());
  if (schema.task != Task::regression || schema.inputs.size() != 1 || schema.inputs[0].is_text())
    return are_loads;
  const Readings readings(data);
  for (std::size_t target = 0; target < are_loads.size(); ++target) {
    double products = 0, squares = 0;
    for (const Sequence sequence : data.train.sequences) {
      for (std::size_t row = sequence.first + 1; row < sequence.end(); ++row) {
        const double step = readings.load(row, target) - readings.load(row - 1, target);
        if (std::isnan(step)) continue;
        products += step * (readings.meter(row) - readings.meter(row - 1));
        squares += step * step;
      }
    }
    // Other units, or a clock that lags, would leave the load's ghost in the meter.
    are_loads[target] = std::abs(products - squares) < 0.25 * squares;
  }
  return are_loads;
}

Dataset remixed(const Dataset& whole, std::size_t copies, std::uint64_t seed) {
  const std::vector<bool> are_loads = loads_of_the_input(whole);
  const Readings readings(whole);
  const auto room_like = [&](const Matrix& it) {
    return it.empty() ? it : Matrix(it.precision(), (copies + 1) * it.rows(), it.columns());
  };
  const Split& own = whole.train;
  Split mixed{.own_rows = (copies + 1) * own.own_rows,
              .inputs = room_like(own.inputs),
              .targets = room_like(own.targets),
              .missing_targets = (copies + 1) * own.missing_targets,
              .weights = room_like(own.weights)};
  const std::size_t day = rows_in_a_day(whole);
  const auto key = static_cast<std::int32_t>(seed ^ seed >> 32);
  for (std::size_t copy = 0; copy <= copies; ++copy) {
    for (const Sequence sequence : own.sequences) {
      const auto draw = [&](std::size_t index) {
        return 0x1p-32 *
               static_cast<std::uint32_t>(nnrun_random(key, static_cast<std::int32_t>(mixed.rows),
                                                       static_cast<std::int32_t>(index)));
      };
      Rotation rotation(sequence, day, are_loads.size());
      for (std::size_t target = 0; copy > 0 && target < are_loads.size(); ++target) {
        if (are_loads[target]) rotation.move(target, draw(2 * target), draw(2 * target + 1));
      }
      append(whole, readings, rotation, mixed);
    }
  }
  std::vector<Sequence> windows = mixed.sequences;
  return {.schema = whole.schema,
          .train = std::move(mixed),
          .validation = whole.validation,
          .test = split_of_rows(own, {}),
          .windows = std::move(windows)};
}

}  // namespace nnrun
