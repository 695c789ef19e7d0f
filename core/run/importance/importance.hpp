#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/dataset.hpp"
#include "run/report/metrics.hpp"
#include "runtime/device.hpp"
#include "train/model.hpp"

namespace nnrun {

/// How much a model's error on held-out rows grows when one input is shuffled among them.
struct Importance {
  struct Leak {
    std::string input, target;
  };

  std::string split, measure;  ///< "rmse" or "log_loss"
  size_t rows = 0;
  double error = 0;  ///< With no input shuffled
  Scores growth;     ///< In the order of the inputs; empty where it wasn't measured
  std::vector<Leak> leaks;

  /// The most important first.
  Scores ranked() const;
  std::vector<std::string> warnings() const;
};

/// Networks, and data whose held-out rows they haven't seen.
struct Examinee {
  Ensemble ensemble;
  std::shared_ptr<const Dataset> data;
};

/// Measures one ensemble of a model after another.
class ImportanceMeter {
 public:
  /// The ensemble, or its members each on its fold. `work` is that of its training, as `Spec::work`
  /// counts it, and sets how many rows are taken.
  void add(std::span<const Examinee> examinees, const Device& device, double work);
  /// Nothing if an ensemble had no held-out rows, or would have cost too much.
  Importance result() &&;

 private:
  Importance importance_;
  /// Sums over the targets of their mean squared errors, or log losses.
  double unshuffled_ = 0, targets_ = 0;
  Scores added_;  ///< To those, by each input
  bool is_complete_ = true;
};

}  // namespace nnrun
