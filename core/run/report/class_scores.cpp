#include "run/report/class_scores.hpp"

#include <algorithm>
#include <cmath>

#include "nnrun/math.h"

namespace nnrun {
namespace {

/// The chance that a positive row has a higher score than a negative one. A tie counts half.
double area_under_curve(std::vector<double> positives, std::vector<double> negatives) {
  std::ranges::sort(positives);
  std::ranges::sort(negatives);
  double wins = 0;
  for (size_t below = 0, up_to = 0; const double score : positives) {
    while (below < negatives.size() && negatives[below] < score) ++below;
    while (up_to < negatives.size() && negatives[up_to] <= score) ++up_to;
    wins += static_cast<double>(below + up_to) / 2;
  }
  return wins / static_cast<double>(positives.size()) / static_cast<double>(negatives.size());
}

}  // namespace

double log_loss(double probability) {
  return -nnrun_log_f64(std::clamp(probability, 0x1p-52, 1 - 0x1p-52));
}

void ClassScorer::add(size_t actual, double predicted, std::span<const double> probabilities) {
  hits_.resize(std::max(hits_.size(), actual + 1));
  ++hits_[actual].actual;
  if (!std::isnan(predicted)) {
    Hits& given = hits_[static_cast<size_t>(predicted)];
    ++given.predicted;
    given.both += &given == &hits_[actual] ? 1 : 0;
  }
  ++count_;
  const bool has_none = probabilities.empty() || std::isnan(predicted);
  losses_ += has_none ? NAN : log_loss(actual < classes_ ? probabilities[actual] : 0);
  ranks_ = ranks_ && !has_none && can_keep(actual_.size() + 1);
  if (!ranks_) return kept_.clear();
  actual_.push_back(actual);
  kept_.insert(kept_.end(), probabilities.begin() + (classes_ == 2 ? 1 : 0), probabilities.end());
}

double ClassScorer::f1() const {
  double sum = 0, count = 0;
  for (const Hits& own : hits_) {
    sum += own.f1();
    count += own.is_empty() ? 0 : 1;
  }
  return sum / count;
}

double ClassScorer::auc() const {
  const size_t first = classes_ == 2 ? 1 : 0, width = classes_ - first;
  double sum = 0, count = 0;
  for (size_t label = first; label < classes_ && ranks_; ++label) {
    if (hits_[label].actual == 0 || hits_[label].actual == count_) continue;
    std::vector<double> positives, negatives;
    for (size_t row = 0; row < actual_.size(); ++row)
      (actual_[row] == label ? positives : negatives).push_back(kept_[row * width + label - first]);
    sum += area_under_curve(std::move(positives), std::move(negatives));
    ++count;
  }
  return sum / count;
}

}  // namespace nnrun
