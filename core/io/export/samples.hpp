#pragma once

#include <vector>

#include "io/export/interface.hpp"
#include "train/predict.hpp"

namespace nnrun::exporting {

/// Made-up inputs within the training rows' ranges, since a model holds no data. Sequences take
/// the rows in turn, and start over after the last.
struct Samples {
  /// A model that takes steps gets `steps` or one more after its warm-up; their number is odd.
  Samples(const Model& model, const Interface& interface, size_t distinct_rows, size_t count,
          size_t steps);

  std::vector<std::vector<double>> rows;  ///< As a caller gives them
  std::vector<double> measured;           ///< With feedback, the targets of each warm-up step
  size_t sequences;
  size_t length = 1;
};

/// Runs `predict` on them. With `narrow` it downcasts to f32.
Prediction predict_samples(const Model& model, const Interface& interface, const Samples& samples,
                           bool narrow, const Device& device, Observer& observer);

/// The interface's outputs at each sequence's last step, in the user's units.
std::vector<std::vector<double>> last_predictions(const Model& model, const Interface& interface,
                                                  const Prediction& prediction,
                                                  const Samples& samples);

}  // namespace nnrun::exporting
