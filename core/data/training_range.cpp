#include "data/training_range.hpp"

#include <algorithm>

namespace nnrun {
namespace {

/// Scaled and rounded as the inputs are. New rows of the same kind often lie a little outside.
Limits familiar_values(const InputColumn& input, Precision precision) {
  const double margin = (input.high - input.low) / 10;
  const auto scaled = [&](double value) {
    const double wide = input.scaling.apply(value);
    return precision == Precision::f32 ? static_cast<float>(wide) : wide;
  };
  // An outlier that was clipped in training widens the range up to its limit, and is as strange.
  const double low = input.low == input.limits.low ? input.low + margin : input.low - margin;
  const double high = input.high == input.limits.high ? input.high - margin : input.high + margin;
  return {scaled(low), scaled(high)};
}

}  // namespace

void mark_rows_outside_range(const Schema& schema, const Matrix& inputs, std::vector<bool>& marks) {
  std::vector<Limits> familiar;
  familiar.reserve(schema.inputs.size());
  for (const InputColumn& input : schema.inputs)
    familiar.push_back(input.is_text() ? Limits{.low = 0}
                                       : familiar_values(input, inputs.precision()));
  const auto is_outside = [&](std::size_t row) {
    for (std::size_t index = 0, first = 0; const InputColumn& input : schema.inputs) {
      double value = inputs.at(row, first);
      if (input.is_text() && !input.is_ranked()) {
        value = -1;
        for (std::size_t one = 0; one < input.width(); ++one) value += inputs.at(row, first + one);
      }
      if (familiar[index++].clip(value) != value) return true;
      first += input.stored_width();
    }
    return false;
  };
  for (std::size_t row = 0; row < marks.size(); ++row) marks[row] = marks[row] || is_outside(row);
}

}  // namespace nnrun
