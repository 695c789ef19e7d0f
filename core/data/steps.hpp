#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "data/raw_columns.hpp"
#include "data/sequence.hpp"

namespace nnrun {

/// Where each row stands in time, in the order of the files.
struct Steps {
  /// A record is a file, or its rows with one value in the sequence column, or one of an array's
  /// sequences. Records are numbered from 0 as they appear.
  std::vector<std::uint32_t> records;
  std::size_t record_count = 0;
  bool keeps_records = true;  ///< Only a `Timeline` needs them
  std::vector<double> times;  ///< Empty without a time column; NaN only in an unusable row
  std::vector<bool> usable;   ///< False for a row that is dropped
};

/// Rows put into sequences. Training and prediction share it, so they can't differ.
class Timeline {
 public:
  /// Refuses a time that repeats or runs backwards within a record.
  Timeline(const Steps& steps, const RowPlaces& places);

  /// 1.5 times the median step among the first `rows`; 0 where there is no step.
  double default_max_gap(std::size_t rows) const;
  void cut_at_gaps(double max_gap);
  void report_gaps(const RowPlaces& places, Remarks& remarks) const;

  /// The rows' numbers, record after record.
  const std::vector<std::uint32_t>& order() const { return order_; }
  std::span<const std::uint32_t> rows_of(Sequence part) const {
    return std::span(order_).subspan(part.first, part.length);
  }
  /// The parts of `order()` between gaps. They still hold their unusable rows.
  const std::vector<Sequence>& stretches() const { return stretches_; }
  /// What is left of a stretch between its unusable rows.
  std::vector<Sequence> usable_runs(Sequence stretch) const;

 private:
  /// Calls `visit(earlier, later)` with the places in `order_` of successive times.
  void for_each_step(Sequence stretch, const auto& visit) const;
  double time_at(std::size_t place) const { return steps_.times[order_[place]]; }
  void require_rising_times(const RowPlaces& places) const;

  const Steps& steps_;
  std::vector<std::uint32_t> order_;
  std::vector<Sequence> stretches_;
};

/// Appends the runs of neighbours in `whole` that `belong_together(place - 1, place)`.
void append_runs(Sequence whole, const auto& belong_together, std::vector<Sequence>& runs) {
  for (std::size_t place = whole.first; place < whole.end(); ++place) {
    if (place == whole.first || !belong_together(place - 1, place)) runs.push_back({place, 0});
    ++runs.back().length;
  }
}

}  // namespace nnrun
