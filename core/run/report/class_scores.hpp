#pragma once

#include <deque>
#include <span>
#include <vector>

namespace nnrun {

/// How often one answer was given, was due, and was both.
struct Hits {
  double predicted = 0, actual = 0, both = 0;

  void add(bool is_predicted, bool is_actual) {
    predicted += is_predicted ? 1 : 0;
    actual += is_actual ? 1 : 0;
    both += is_predicted && is_actual ? 1 : 0;
  }
  bool is_empty() const { return predicted + actual == 0; }
  /// Each is 0 where it would divide by 0, as in scikit-learn.
  double precision() const { return predicted > 0 ? both / predicted : 0; }
  double recall() const { return actual > 0 ? both / actual : 0; }
  double f1() const { return is_empty() ? 0 : 2 * both / (predicted + actual); }
};

/// Of the probability that a row's own class was given. That counts as at least 2^-52.
double log_loss(double probability);

/// The scores of one column of labels, as scikit-learn defines them.
class ClassScorer {
 public:
  /// The probabilities that are kept for the AUC of more than two classes.
  static constexpr size_t most_kept = 1 << 22;

  /// Rows may have further classes, which the model doesn't know. There are at least `rows`.
  ClassScorer(size_t classes, size_t rows)
      : classes_(classes), hits_(classes), ranks_(can_keep(rows)) {}

  /// `predicted` is NaN for no class. Without `probabilities` there is no log loss and no AUC.
  void add(size_t actual, double predicted, std::span<const double> probabilities);

  const std::vector<Hits>& hits() const { return hits_; }
  /// The mean over the classes that some row has or was given.
  double f1() const;
  /// The mean over the classes that some rows have and others don't, each against the rest.
  double auc() const;
  double mean_log_loss() const { return losses_ / count_; }

 private:
  bool can_keep(size_t rows) const { return classes_ == 2 || rows * classes_ <= most_kept; }

  size_t classes_;
  std::vector<Hits> hits_;
  double count_ = 0, losses_ = 0;
  bool ranks_;
  std::vector<size_t> actual_;
  std::deque<double> kept_;  ///< Each row's probabilities; of two classes only the second's
};

}  // namespace nnrun
