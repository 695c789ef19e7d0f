#pragma once

#include <cstdint>
#include <vector>

namespace nnrun {

/// The mean of the members' outputs, as docs/ensembles.md defines it to the bit: widened to f64,
/// added from the first member to the last, and divided by their number.
class MemberMean {
 public:
  /// Spreads take three times the memory of the mean.
  explicit MemberMean(bool with_spreads = false) : with_spreads_(with_spreads) {}

  void add(std::vector<double> outputs);

  /// Standard deviations, over the number of members.
  std::vector<double> spreads() const;
  std::vector<double> means() &&;

 private:
  /// Sums of the distances from the first member, which lose little to cancellation.
  struct Deviations {
    double first = 0, sum = 0, squares = 0;
  };

  bool with_spreads_;
  int64_t members_ = 0;
  std::vector<double> sums_;
  std::vector<Deviations> deviations_;
};

}  // namespace nnrun
