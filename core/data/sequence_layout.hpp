#pragma once

#include <cstdint>
#include <vector>

#include "data/query.hpp"
#include "data/steps.hpp"

namespace nnrun {

/// Where the rows of a file for a sequential model stand in their sequences. Its *places* are the
/// steps, sequence after sequence, and then the rows that lack an input.
class SequenceLayout {
 public:
  SequenceLayout(const Timeline& timeline, const Steps& steps, bool one_prediction,
                 const RowPlaces& places, Diagnostics& diagnostics);

  const std::vector<Sequence>& sequences() const { return sequences_; }
  std::size_t row_at(std::size_t place) const { return rows_[place]; }
  /// From 0 within its sequence; SIZE_MAX for a row that is in none.
  std::size_t step_of(std::size_t row) const;
  /// Whether pieces of the file, in their order, give the predictions in the order of all rows.
  bool is_divisible() const { return is_divisible_; }

  /// A `Query` without its numbers.
  struct Piece {
    Query query;
    std::vector<std::uint32_t> rows;  ///< For each of the query's, that of the file
    std::vector<bool> is_bridge;      ///< It repeats the row before it, across a short gap
  };
  /// For some of the file's rows.
  Piece piece(Sequence rows, Reach reach) const;

 private:
  std::size_t sequence_at(std::size_t place) const;
  bool is_bridge(std::size_t place) const { return place > 0 && rows_[place] == rows_[place - 1]; }

  std::vector<std::uint32_t> places_, rows_;  ///< By row, and by place
  std::vector<Sequence> sequences_;
  std::size_t steps_ = 0;
  std::optional<std::vector<std::uint32_t>> last_rows_;  ///< Where only those are printed
  bool is_divisible_;
};

}  // namespace nnrun
