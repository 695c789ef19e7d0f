#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/console.hpp"
#include "store/checkpoint.hpp"
#include "store/run_folder.hpp"
#include "training/evaluator.hpp"
#include "training/plan.hpp"
#include "training/trainer.hpp"

namespace nnrun {

/// What is the same for every optimizer: validation, the best weights, stopping and checkpoints.
class EpochLoop {
 public:
  struct Outcome {
    std::string stop;  ///< The key that ended it: "epochs" or "patience"
    std::optional<double> seconds_per_step;
  };

  /// All four outlive it.
  EpochLoop(const Plan& plan, Workspace& workspace, Trainer& trainer, const Evaluator& evaluator);

  void restore(const Checkpoint& checkpoint);
  /// Trains, validates and records one epoch. Throws DivergenceError.
  void run_epoch();
  /// Runs epochs to the end and leaves a checkpoint. After a stop signal it leaves one too, and
  /// throws an Error with the signal's exit status.
  Outcome run(const RunFolder& folder, Console& console);

  const History& history() const { return history_; }
  /// Null while the job has more epochs to run.
  const char* stop_reason() const;
  /// Those of the best validation epoch, or without one the latest.
  std::vector<double> best_weights() const;
  /// Throws the DivergenceError "... <what> not finite", with a hint.
  [[noreturn]] void diverge(int64_t epoch, std::string_view what) const;

 private:
  /// Returns the seconds per step, if more than one epoch ran.
  std::optional<double> run_epochs(const RunFolder& folder, HistoryFile& file, Console& console);
  /// The start of a sentence about a validation loss that isn't finite.
  std::string what_blew_up() const;
  void save(const RunFolder& folder) const;

  const Plan& plan_;
  Workspace& workspace_;
  Trainer& trainer_;
  const Evaluator& evaluator_;
  std::vector<std::string> state_;
  std::optional<Routine> keep_best_;
  double validation_mass_;
  History history_;
  double seconds_aside_ = 0;  ///< Spent on validation and checkpoints
};

}  // namespace nnrun
