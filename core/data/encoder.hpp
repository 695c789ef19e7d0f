#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "data/matrix.hpp"
#include "data/raw_columns.hpp"
#include "data/schema.hpp"
#include "data/tally.hpp"

namespace nnrun {

/// The largest finite number of a precision.
double largest_in(Precision precision);

[[noreturn]] void refuse_too_large(const std::string& place, const std::string& column,
                                   double value);

/// Writes a raw row's targets, scaled, as row `out_row` of `out`.
class TargetEncoder {
 public:
  TargetEncoder(const Schema& schema, const RowPlaces& places)
      : columns_(schema.targets), places_(places), scaled_(columns_.size()) {}

  void encode(std::size_t row, std::span<const double> values, Matrix& out, std::size_t out_row);

 private:
  const std::vector<TargetColumn>& columns_;
  const RowPlaces& places_;
  std::vector<double> scaled_;
};

/// Turns raw rows into a network's inputs. Training and prediction share it, so they can't differ.
class InputEncoder {
 public:
  /// `is_query` is that of `match_categories`.
  InputEncoder(const Schema& schema, const RawColumns& raw, const RowPlaces& places,
               bool is_query = false);

  /// Writes raw row `row` as row `out_row` of `out`. A missing number becomes the training mean.
  void encode(std::size_t row, std::span<const double> values, Matrix& out, std::size_t out_row);
  /// For the words that the raw columns have met since. False if there are none.
  bool learn_new_words();
  /// Counts what an encoder of later rows has met.
  void append(const InputEncoder& later);
  void warn_of_unknown_categories(Diagnostics& diagnostics) const;

 private:
  void expand(std::size_t row, std::span<const double> values);

  const Schema& schema_;
  const RawColumns& raw_;
  const RowPlaces& places_;
  bool is_query_;
  std::vector<double> offsets_, divisors_, means_, scaled_, expanded_;
  std::vector<std::size_t> clipped_;  ///< The columns that have limits
  std::vector<std::vector<std::optional<std::size_t>>> categories_;
  std::vector<Tally> unknown_;
};

}  // namespace nnrun
