#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/query.hpp"

namespace nnrun {

/// Holds the steps of live sequences until they can be predicted, and then only as many as taps
/// still reach. Rows leave it in the order in which they came.
class StepQueue {
 public:
  /// One sequence.
  struct Run {
    std::size_t lane = 0, number = 0;
    std::size_t steps = 0;
    bool has_ended = false;
    /// For each step from `first_held` on, its scaled inputs and targets.
    std::vector<double> values;
    std::size_t first_held = 0;
    std::size_t taken = 0, due = 0;  ///< The steps that earlier queries had, and this one will have
    std::size_t shift = 0;           ///< From steps to that query's rows
    bool is_listed = false;
  };
  using RunPointer = std::shared_ptr<Run>;

  /// Where a sequence has `one_prediction`, its other steps wait for no row to be printed.
  StepQueue(std::size_t inputs, std::size_t targets, Precision precision, Reach reach,
            bool one_prediction);

  RunPointer start(std::size_t lane);
  /// Its inputs, and then its targets.
  void add_step(const RunPointer& run, std::span<const double> values);
  /// With the inputs of the step before, and no targets.
  void add_bridge(const RunPointer& run);
  /// Asks for the prediction of the run's latest step, or without a run for an empty one.
  void print(const RunPointer& run, std::vector<std::string> cells);

  /// All that can be predicted by now. `columns` name the cells.
  Query take(std::span<const std::string> columns);

 private:
  struct Line {
    RunPointer run;
    std::size_t step;
    std::vector<std::string> cells;
  };

  void list(const RunPointer& run);
  void add_stretch(Run& run, Query& query) const;
  void move_steps(Run& run, Sequence rows, Query& query) const;

  std::size_t inputs_, width_;
  Precision precision_;
  Reach reach_;
  bool one_prediction_;
  std::size_t runs_ = 0;
  std::deque<Line> lines_;
  std::vector<RunPointer> listed_;  ///< Those that the next query has steps of
};

}  // namespace nnrun
