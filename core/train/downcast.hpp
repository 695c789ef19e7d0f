#pragma once

#include <string>
#include <vector>

#include "train/predict.hpp"

// Running an f64 network in f32.
namespace nnrun {

/// With its weights rounded to f32. Throws InputError if one is too large.
Ensemble downcast(Ensemble ensemble);

/// With its numbers rounded to f32, as if it had been read so. Throws InputError if one is too
/// large.
Query downcast(Query query);

/// How far an ensemble's predictions in f32 lie from those in f64.
class DowncastCosts {
 public:
  void add(const Query& query, const EnsemblePredictions& in_f64,
           const EnsemblePredictions& in_f32);
  /// One for each target.
  std::vector<std::string> lines(const Schema& schema) const;

 private:
  struct Changes {
    double largest = 0, squares = 0, count = 0;

    void add(double change);
  };

  std::vector<Changes> changes_;  ///< By target
  int64_t predictions_ = 0, other_classes_ = 0;
};

}  // namespace nnrun
