#include "data/encoder.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "base/error.hpp"
#include "data/categories.hpp"

namespace nnrun {

double largest_in(Precision precision) { return precision == Precision::f32 ? FLT_MAX : DBL_MAX; }

void refuse_too_large(const std::string& place, const std::string& column, double value) {
  throw InputError("{}: {} in column {} is too large for the precision, as data.scale scales it",
                   place, value, in_quotes(column));
}

void TargetEncoder::encode(std::size_t row, std::span<const double> values, Matrix& out,
                           std::size_t out_row) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    scaled_[i] = columns_[i].scaling.apply(values[i]);
    if (std::abs(scaled_[i]) > largest_in(out.precision()))
      refuse_too_large(places_(row), columns_[i].name, values[i]);
  }
  out.set_row(out_row, scaled_);
}

InputEncoder::InputEncoder(const Schema& schema, const RawColumns& raw, const RowPlaces& places,
                           bool is_query)
    : schema_(schema),
      raw_(raw),
      places_(places),
      is_query_(is_query),
      scaled_(schema.inputs.size()),
      categories_(schema.inputs.size()),
      unknown_(schema.inputs.size()) {
  learn_new_words();
  for (std::size_t i = 0; i < schema.inputs.size(); ++i) {
    const InputColumn& column = schema.inputs[i];
    const Scaling scaling = column.is_text() ? Scaling{} : column.scaling;
    offsets_.push_back(scaling.offset);
    divisors_.push_back(scaling.divisor);
    means_.push_back(column.mean);
    if (column.limits != Limits{}) clipped_.push_back(i);
  }
  if (std::ranges::any_of(schema.inputs, &InputColumn::is_text) ||
      schema.stored_width() > scaled_.size())
    expanded_.resize(schema.stored_width());
}

bool InputEncoder::learn_new_words() {
  bool has_learned = false;
  for (std::size_t i = 0; i < categories_.size(); ++i) {
    const auto words = std::span(raw_.words(i)).subspan(categories_[i].size());
    if (words.empty()) continue;
    std::ranges::copy(match_categories(words, schema_.inputs[i].categories, is_query_),
                      std::back_inserter(categories_[i]));
    has_learned = true;
  }
  return has_learned;
}

void InputEncoder::encode(std::size_t row, std::span<const double> values, Matrix& out,
                          std::size_t out_row) {
  const double largest = largest_in(out.precision());
  std::uint64_t signs = 0;  // Of the room left below `largest`: a form that vectorises.
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i], mean = means_[i];
    scaled_[i] = Scaling{offsets_[i], divisors_[i]}.apply(std::isnan(value) ? mean : value);
    signs |= std::bit_cast<std::uint64_t>(largest - std::abs(scaled_[i]));
  }
  for (const std::size_t i : clipped_) {
    const InputColumn& column = schema_.inputs[i];
    if (!std::isnan(values[i])) scaled_[i] = column.scaling.apply(column.limits.clip(values[i]));
  }
  for (std::size_t i = 0; signs >> 63 && i < values.size(); ++i) {
    if (std::abs(scaled_[i]) > largest)
      refuse_too_large(places_(row), schema_.inputs[i].name, values[i]);
  }
  if (!expanded_.empty()) expand(row, values);
  out.set_row(out_row, expanded_.empty() ? scaled_ : expanded_);
}

void InputEncoder::expand(std::size_t row, std::span<const double> values) {
  std::ranges::fill(expanded_, 0.0);
  for (std::size_t i = 0, first = 0; i < scaled_.size();
       first += schema_.inputs[i++].stored_width()) {
    if (!schema_.inputs[i].is_text()) {
      expanded_[first] = scaled_[i];
      if (schema_.inputs[i].has_flag && std::isnan(values[i])) expanded_[first + 1] = 1;
      continue;
    }
    const auto word = static_cast<std::size_t>(scaled_[i]);
    const std::optional<std::size_t> category = categories_[i][word];
    if (schema_.inputs[i].is_ranked()) {
      expanded_[first] = category ? static_cast<double>(*category) : -1;
    } else if (category) {
      expanded_[first + *category] = 1;
    }
    if (!category)
      unknown_[i].add([&] { return in_quotes(raw_.words(i)[word]) + " at " + places_(row); });
  }
}

void InputEncoder::append(const InputEncoder& later) {
  for (std::size_t i = 0; i < unknown_.size(); ++i) unknown_[i].append(later.unknown_[i]);
}

void InputEncoder::warn_of_unknown_categories(Diagnostics& diagnostics) const {
  for (std::size_t i = 0; i < unknown_.size(); ++i) {
    if (!unknown_[i]) continue;
    diagnostics.warnings.push_back(
        fmt::format("column {}: {}", in_quotes(schema_.inputs[i].name),
                    unknown_[i].describe(
                        "row", "with a category that no training row has, read as none of them")));
  }
}

}  // namespace nnrun
