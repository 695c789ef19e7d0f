#pragma once

#include <span>
#include <vector>

#include "data/query.hpp"
#include "train/model.hpp"

namespace nnrun {

/// The derivatives of an ensemble's predictions by its inputs, in the user's units. A state counts
/// as given, so they are those of the direct way from each tap.
struct Jacobian {
  std::vector<int64_t> delays;  ///< Ascending
  std::vector<bool> is_read;    ///< Inputs x delays: whether it is a number that the network reads
  std::vector<double> values;   ///< Rows x outputs x inputs x delays; 0 where it isn't

  std::span<double> of(size_t row, size_t output, size_t outputs) {
    return std::span(values).subspan((row * outputs + output) * is_read.size(), is_read.size());
  }
};

/// Throws InputError for a network whose prediction is no function of one step's taps and state.
void require_jacobian(const Network& network);

/// From the derivatives by a network's taps, side by side, to those by its columns.
class TapColumns {
 public:
  /// The ensemble outlives it.
  explicit TapColumns(const Ensemble& ensemble);

  /// With all zeros.
  Jacobian for_rows(size_t rows) const;
  /// Adds those of one output in a row of `sequence`.
  void add(std::span<const double> by_taps, const Query& query, Sequence sequence, size_t row,
           size_t output, Jacobian& jacobian) const;

 private:
  struct Entry {
    size_t place;  ///< Among the taps' values
    size_t input, stored_at;
    int64_t delay;
    size_t cell = 0;  ///< Among inputs x delays
  };

  const Schema& schema_;
  std::vector<Entry> entries_;
  Jacobian empty_;
};

}  // namespace nnrun
