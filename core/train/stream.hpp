#pragma once

#include <memory>
#include <span>
#include <vector>

#include "data/live_query.hpp"
#include "train/predict.hpp"

namespace nnrun {

class Predictor;

/// A model in service: it takes rows as they come, and gives the bits that `predict` gives for all
/// of them at once. Its memory grows with the number of sequences, not with their rows.
class Stream {
 public:
  /// The model and the observer outlive it. Refuses convolutions that look ahead along the steps.
  /// With `takes_all_measured`, feedback carries the rows' measured outputs after the warm-up too.
  Stream(const Model& model, const PredictOptions& options, Device device, Observer& observer,
         bool takes_all_measured = false);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// Of the columns that it reads, with all targets.
  const Schema& schema() const;
  const std::vector<std::string>& kept_columns() const;

  /// These three are those of `LiveQuery`.
  void follow(RowReader& reader, const Renames& renames = {},
              DateOrder date_order = DateOrder::automatic);
  void add_row();
  void add_step(std::span<const double> inputs, std::span<const double> measured = {});

  /// The predictions that have become known since the last call, in the order of their rows. Taps
  /// that look ahead hold back so many rows.
  Prediction take() { return next(false); }
  /// Ends every sequence, and gives all that is left. Later rows start anew.
  Prediction flush() { return next(true); }

 private:
  Prediction next(bool is_last);

  Device device_;
  Observer& observer_;
  std::unique_ptr<Predictor> predictor_;
  Diagnostics diagnostics_;
  std::vector<LiveQuery> queries_;  ///< For each of the predictor's readings
};

}  // namespace nnrun
