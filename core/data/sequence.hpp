#pragma once

#include <cstddef>

namespace nnrun {

/// Neighbouring rows that are successive steps. Neither taps nor state reach beyond them.
struct Sequence {
  std::size_t first = 0;
  std::size_t length = 0;  ///< From 1 up

  std::size_t end() const { return first + length; }
  std::size_t last() const { return end() - 1; }
  bool operator==(const Sequence&) const = default;
};

/// How rows become sequences. It is part of the stored model.
struct SequenceRule {
  double max_gap = 0;              ///< A longer step in time ends a sequence; 0 for none
  bool one_prediction = false;     ///< For each sequence, not for each step
  double step = 0;                 ///< The time between rows; 0 where it varies or isn't known
  std::size_t max_hole = 0;        ///< The most steps over which an input's last value is held
  bool bridges_gaps = false;       ///< Up to `max_hole` absent rows are such steps too, and no gap
  bool has_compact_dates = false;  ///< Its times are numbers such as 20200131

  bool operator==(const SequenceRule&) const = default;
};

}  // namespace nnrun
