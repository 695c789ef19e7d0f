#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "data/sequence.hpp"
#include "data/time_column.hpp"

namespace nnrun {

/// Finds the gaps among times that come one at a time, by a file's rules. Where those look at the
/// whole column, it goes by the rows so far.
class LiveClock {
 public:
  /// What it remembers of one sequence.
  struct Latest {
    std::array<double, 3> times{NAN, NAN, NAN};  ///< In each of `date_orders`
    double midnight = 0;                         ///< Of times of day
    std::size_t rows = 0;                        ///< Since that time
  };

  LiveClock(const SequenceRule& rule, DateOrder order, const RowPlaces& places,
            Diagnostics& diagnostics);

  /// As `absent_steps`, for the one time that `column` holds, which is that of `row`.
  std::optional<std::size_t> advance(Latest& latest, const TimeColumn& column, std::size_t row);
  /// Refuses rows that come at another rate than the model's, once there are enough to tell.
  void check_rate(bool has_ended);

 private:
  std::array<double, 3> times_of(const TimeColumn& column, Latest& latest) const;
  void keep_in_place(std::size_t row, double fall, bool is_number);

  SequenceRule rule_;
  const RowPlaces& places_;
  Diagnostics& diagnostics_;
  std::array<double, 3> unrest_{};  ///< How badly each order fits the steps so far
  std::vector<double> first_steps_;
  std::string file_;
  std::size_t rows_ = 0, repeats_ = 0;
  bool has_checked_rate_ = false, has_met_fault_ = false;
};

}  // namespace nnrun
