#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/diagnostics.hpp"
#include "data/raw_columns.hpp"
#include "data/sequence.hpp"

namespace nnrun {

/// Where each row stands in time, in the order of the files.
struct Steps {
  /// A record is a file, or its rows with one value in the sequence column, or one of an array's
  /// sequences. Records are numbered from 0 as they appear.
  std::vector<std::uint32_t> records;
  std::size_t record_count = 0;
  bool lists_records = true;  ///< Independent rows can do without
  /// With a sequence column, each record's value there, numbered across files.
  std::vector<std::uint32_t> record_names;
  std::vector<double> times;  ///< Empty without a time column; NaN where a row has none
  bool has_dates = false;     ///< The times are seconds since 1970, or since midnight
  bool has_compact_dates = false;
  std::vector<bool> usable;  ///< False for a row that is dropped
};

/// How many steps must be bridged between two times that are so many `rows` apart. None for a gap.
std::optional<std::size_t> absent_steps(const SequenceRule& rule, double earlier, double later,
                                        double rows);

/// Rows put into sequences. Training and prediction share it, so they can't differ.
class Timeline {
 public:
  /// A record whose time only falls is reversed. One where it repeats or turns is refused.
  Timeline(const Steps& steps, const RowPlaces& places);

  bool was_reversed() const { return was_reversed_; }
  std::span<const double> times() const { return steps_.times; }
  /// The time between neighbours in the records that start among these rows, gaps included.
  std::vector<double> step_lengths(Sequence rows) const;
  void cut_at_gaps(const SequenceRule& rule);
  void report_gaps(const RowPlaces& places, Diagnostics& diagnostics) const;

  /// The rows' numbers, record after record.
  const std::vector<std::uint32_t>& order() const { return order_; }
  std::span<const std::uint32_t> rows_of(Sequence part) const {
    return std::span(order_).subspan(part.first, part.length);
  }
  /// The parts of `order()` between gaps. They still hold their unusable rows.
  const std::vector<Sequence>& stretches() const { return stretches_; }
  /// What is left of a stretch between its unusable rows.
  std::vector<Sequence> usable_runs(Sequence stretch) const;

  /// Calls `visit(row, is_bridge)` for each step of a part of a stretch. The steps that bridge a
  /// short gap repeat the row before it.
  void for_each_step(Sequence part, const auto& visit) const {
    for (std::size_t place = part.first; place < part.end(); ++place) {
      const bool is_bridged = place > part.first && !missing_before_.empty();
      for (int left = is_bridged ? missing_before_[place] : 0; left > 0; --left)
        visit(order_[place - 1], true);
      visit(order_[place], false);
    }
  }

 private:
  /// Calls `visit(earlier, later)` with the places in `order_` of successive times.
  void for_each_pair(Sequence stretch, const auto& visit) const;
  double time_at(std::size_t place) const { return steps_.times[order_[place]]; }
  void put_in_order(Sequence record, const RowPlaces& places);

  const Steps& steps_;
  std::vector<std::uint32_t> order_;
  std::vector<Sequence> records_, stretches_;
  std::vector<std::uint16_t> missing_before_;  ///< By place; empty where no gap is bridged
  bool was_reversed_ = false;
};

/// Appends the runs of neighbours in `whole` that `belong_together(place - 1, place)`.
void append_runs(Sequence whole, const auto& belong_together, std::vector<Sequence>& runs) {
  for (std::size_t place = whole.first; place < whole.end(); ++place) {
    if (place == whole.first || !belong_together(place - 1, place)) runs.push_back({place, 0});
    ++runs.back().length;
  }
}

}  // namespace nnrun
