#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "train/predict.hpp"

namespace nnrun {

/// Sums the predictions of each day, apart for each file and sequence.
class DailyPredictions {
 public:
  /// Refuses a model without numbers or without a time.
  explicit DailyPredictions(const Model& model);

  /// A piece that was read with `PredictOptions::dates`. Refuses one that has none.
  void add(const Prediction& piece);
  /// A line for each day: how many rows were predicted, how many `hours` they last, and each
  /// target's total. That is value x hours where the rows have an `even_step`, and else their sum.
  std::string csv() const;

 private:
  struct Totals {
    int64_t rows = 0;
    std::vector<double> sums;
  };
  struct Series {
    std::vector<std::string> cells;  ///< That tell it apart
    std::map<int64_t, Totals> days;
    std::vector<double> first_dates;
    Totals* latest = nullptr;
  };

  Series& series_of(std::vector<std::string> cells);

  std::vector<std::string> time_columns_, targets_, series_columns_;
  std::deque<Series> series_;
  std::map<std::vector<std::string>, size_t> places_;
};

}  // namespace nnrun
