#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/workspace.hpp"
#include "train/predict.hpp"
#include "train/programs/step_program.hpp"

namespace nnrun {

/// Takes all members of an ensemble through any number of rows, or of a sequence's next steps, and
/// keeps each sequence's state for its next stretch. Its few programs serve for all of them, down
/// to one row. They give the bits of an `Evaluator`.
class Stepper {
 public:
  /// The ensemble outlives it, and `takes_steps`.
  Stepper(const Ensemble& ensemble, Device device, bool differentiates);

  /// Fills in `predictions` for these of the query's sequences, or without any for all its rows.
  void run(const Query& query, std::span<const size_t> sequences, EnsemblePredictions& predictions);

 private:
  struct Prepared {
    StepProgram step;
    Routine routine;
  };
  struct Row {
    size_t row;
    Sequence sequence;
  };

  const Prepared& prepared(size_t count);
  void add_row(Row row, const Query& query, EnsemblePredictions& predictions);
  void run_rows(const Query& query, EnsemblePredictions& predictions);
  void run_stretch(const Query& query, size_t index, EnsemblePredictions& predictions);
  /// Of all `rows_`, with the places of the first `placed`.
  void write_inputs(const Query& query, size_t placed, size_t room_for_places);
  void write_clock(const StepProgram& step, size_t first_step);
  /// Runs it for `rows_`. `state` is null where there is none.
  void compute(const Prepared& program, std::vector<std::byte>* state, const Query& query,
               EnsemblePredictions& predictions);

  const Ensemble& ensemble_;
  Workspace workspace_;
  Reach reach_;
  std::optional<TapColumns> tap_columns_;
  size_t most_rows_, input_rows_;
  std::map<size_t, Prepared> programs_;              ///< By their number of rows
  std::map<size_t, std::vector<std::byte>> states_;  ///< By `Stretch::lane`
  std::vector<Row> rows_;                            ///< Those of the next run
  std::vector<int32_t> places_;                      ///< As the device has them
};

}  // namespace nnrun
