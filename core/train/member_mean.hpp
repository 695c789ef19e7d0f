#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace nnrun {

/// The mean of the members' outputs, as docs/ensembles.md defines it to the bit: widened to f64,
/// added from the first member to the last, and divided by their number. A median is the mean of
/// the middle one or two, where NaN is the largest.
class MemberMean {
 public:
  /// Spreads take three times the memory of the mean.
  explicit MemberMean(bool takes_median, bool with_spreads = false)
      : takes_median_(takes_median), with_spreads_(with_spreads) {}

  void add(std::vector<double> outputs);

  /// Standard deviations, over the number of members.
  std::vector<double> spreads() const;
  /// A median's derivative is that of the members in the middle, so for each cell `ranked_by` gives
  /// the one whose values put them in order.
  std::vector<double> means(const std::function<size_t(size_t)>& ranked_by = std::identity()) &&;

 private:
  /// Sums of the distances from the first member, which lose little to cancellation.
  struct Deviations {
    double first = 0, sum = 0, squares = 0;
  };

  std::vector<double> medians(const std::function<size_t(size_t)>& ranked_by) const;

  bool takes_median_, with_spreads_;
  int64_t members_ = 0;
  std::vector<double> sums_;
  std::vector<std::vector<double>> outputs_;  ///< Each member's, for a median
  std::vector<Deviations> deviations_;
};

}  // namespace nnrun
