#include "data/raw_columns.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr std::size_t most_categories = 100'000;

}  // namespace

std::size_t Dictionary::number_of(std::string_view word) {
  if (const auto known = numbers_.find(word); known != numbers_.end()) return known->second;
  numbers_.emplace(word, words_.size());
  words_.emplace_back(word);
  return words_.size() - 1;
}

std::optional<std::size_t> Dictionary::find(std::string_view cell) const {
  const auto known = numbers_.find(cell);
  return known == numbers_.end() || cell.empty() ? std::nullopt : std::optional(known->second);
}

RawColumns::RawColumns(const NamedColumns& columns)
    : columns_(columns),
      positions_(columns.size()),
      dictionaries_(columns.size()),
      row_(columns.size()),
      store_(columns.size()) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].is_text) text_columns_.push_back(i);
  }
  locate(columns);
}

void RawColumns::locate(const NamedColumns& columns, std::shared_ptr<const StoredRows> mapped) {
  std::ranges::transform(columns, positions_.begin(), &NamedColumn::position);
  const auto is_mapped = [&](std::size_t position) { return position < mapped->width(); };
  mapped_ = nullptr;
  if (mapped && text_columns_.empty() && std::ranges::all_of(positions_, is_mapped))
    mapped_ = std::make_shared<MappedColumns>(MappedColumns{std::move(mapped), positions_});
}

bool RawColumns::read(RowReader& reader) {
  bool complete = true;
  std::size_t next = 0;
  const auto read_numbers_up_to = [&](std::size_t end) {
    complete &= reader.numbers(std::span(positions_).subspan(next, end - next), row_.data() + next);
    next = end + 1;
  };
  for (const std::size_t column : text_columns_) {
    read_numbers_up_to(column);
    const std::size_t number = dictionaries_[column].number_of(reader.text(positions_[column]));
    if (number == most_categories) {
      throw InputError(
          "{}: column {} has more than {} different texts; data.ignore leaves a column out",
          reader.place(), in_quotes(columns_[column].name), most_categories);
    }
    row_[column] = static_cast<double>(number);
  }
  read_numbers_up_to(row_.size());
  return complete;
}

std::size_t RawColumns::read(const PlainRows& rows) {
  const std::size_t width = positions_.size();
  plain_values_.resize(rows.count * width);
  double* out = plain_values_.data();
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (const std::size_t position : positions_) *out++ = rows.number(row, position);
  }
  for (const std::size_t column : text_columns_) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      const auto number = dictionaries_[column].find(rows.cell(row, positions_[column]));
      plain_values_[row * width + column] = number ? static_cast<double>(*number) : NAN;
    }
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const auto other = std::ranges::find_if_not(plain_values_, is_finite);
  return other == plain_values_.end() ? rows.count : (other - plain_values_.begin()) / width;
}

const std::string& RawColumns::first_missing() const {
  const auto missing = std::ranges::find_if(row_, [](double value) { return std::isnan(value); });
  return columns_[static_cast<std::size_t>(missing - row_.begin())].name;
}

void RowPlaces::add(std::size_t line, std::size_t count) {
  const bool continues = !runs_.empty() && runs_.back().origin + 1 == origins_.size() &&
                         line - runs_.back().first_line == rows_ - runs_.back().first_row;
  if (!continues) runs_.push_back({rows_, origins_.size() - 1, line});
  rows_ += count;
}

std::string RowPlaces::operator()(std::size_t row) const {
  const Run& run = std::ranges::upper_bound(runs_, row, {}, &Run::first_row)[-1];
  return origins_[run.origin].place(run.first_line + row - run.first_row);
}

}  // namespace nnrun
