#include "data/raw_columns.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "data/clock.hpp"
#include "data/times.hpp"

namespace nnrun {
namespace {

constexpr std::size_t most_categories = 100'000;

/// A number is a Unix time.
std::string calendar_word(RowReader& reader, const NamedColumn& column, std::size_t position) {
  const std::string_view cell = trimmed(reader.text(position));
  if (is_missing_number(cell)) return "";
  double time = parse_number(cell, '.').value_or(NAN);
  if (!are_dates({&time, 1}, true)) time = NAN;
  if (const auto written = std::isnan(time) ? scan_time(cell) : std::nullopt) {
    time = written->seconds;
    if (written->date && column.calendar != CalendarPart::hour) {
      if (column.date_order == DateOrder::automatic) {
        throw InputError(
            "{}: the input {} needs the order of day and month in {}; train with data.date_order = "
            "\"dmy\", \"mdy\" or \"ymd\"",
            reader.place(), in_quotes(column.name), in_quotes(cell));
      }
      time += written->date.seconds(column.date_order).value_or(NAN);
    }
  }
  if (std::isnan(time)) {
    throw InputError("{}: {} is not a time that gives the input {}", reader.place(),
                     in_quotes(cell), in_quotes(column.name));
  }
  return calendar_category(*column.calendar, calendar_index(*column.calendar, time));
}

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
      has_overflowed_(columns.size()),
      dictionaries_(columns.size()),
      row_(columns.size()),
      store_(columns.size()) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].is_text) text_columns_.push_back(i);
    if (columns[i].starts_empty && !columns[i].is_text) undecided_.push_back(i);
  }
  locate(columns);
}

void RawColumns::locate(const NamedColumns& columns, std::shared_ptr<const BorrowedRows> mapped) {
  std::ranges::transform(columns, positions_.begin(), &NamedColumn::position);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns_[i].calendar = columns[i].calendar;
    columns_[i].date_order = columns[i].date_order;
  }
  const auto is_mapped = [&](std::size_t position) { return position < mapped->width(); };
  mapped_ = nullptr;
  if (mapped && text_columns_.empty() && std::ranges::all_of(positions_, is_mapped))
    mapped_ = std::make_shared<MappedColumns>(MappedColumns{std::move(mapped), positions_});
}

void RawColumns::read(RowReader& reader) {
  if (!undecided_.empty()) decide_kinds(reader);
  std::size_t next = 0;
  const auto read_numbers_up_to = [&](std::size_t end) {
    is_complete_ &=
        reader.numbers(std::span(positions_).subspan(next, end - next), row_.data() + next);
    next = end + 1;
  };
  for (const std::size_t column : text_columns_) {
    read_numbers_up_to(column);
    row_[column] = has_overflowed_[column] ? 0 : number_of_text(reader, column);
  }
  read_numbers_up_to(row_.size());
}

/// A column whose first rows are empty is what its first value is.
void RawColumns::decide_kinds(RowReader& reader) {
  std::erase_if(undecided_, [&](std::size_t column) {
    const std::string_view cell = reader.text(positions_[column]);
    const CellKind kind = is_censored(cell) ? CellKind::number : kind_of(cell);
    if (kind == CellKind::text || kind == CellKind::date) {
      columns_[column].is_text = true;
      has_overflowed_[column] = kind == CellKind::date && columns_[column].is_optional;
      text_columns_.insert(std::ranges::lower_bound(text_columns_, column), column);
    }
    return kind != CellKind::missing;
  });
}

double RawColumns::number_of_text(RowReader& reader, std::size_t column) {
  Dictionary& words = dictionaries_[column];
  const std::size_t number =
      columns_[column].calendar
          ? words.number_of(calendar_word(reader, columns_[column], positions_[column]))
          : words.number_of(reader.text(positions_[column]));
  if (number < most_categories) return static_cast<double>(number);
  if (!columns_[column].is_optional || store_.rows() >= 2 * most_categories) {
    throw InputError(
        "{}: column {} has more than {} different texts; data.ignore leaves a column out",
        reader.place(), in_quotes(columns_[column].name), most_categories);
  }
  has_overflowed_[column] = true;
  return 0;
}

std::size_t RawColumns::read(const PlainRows& rows) {
  if (!undecided_.empty()) return 0;
  const std::size_t width = positions_.size();
  plain_values_.resize(rows.count * width);
  double* out = plain_values_.data();
  for (std::size_t row = 0; row < rows.count; ++row) {
    for (const std::size_t position : positions_) *out++ = rows.number(row, position);
  }
  for (const std::size_t column : text_columns_) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      const auto number = has_overflowed_[column]
                              ? 0
                              : dictionaries_[column].find(rows.cell(row, positions_[column]));
      plain_values_[row * width + column] = number ? static_cast<double>(*number) : NAN;
    }
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const auto other = std::ranges::find_if_not(plain_values_, is_finite);
  return other == plain_values_.end() ? rows.count : (other - plain_values_.begin()) / width;
}

void RawColumns::finish() {
  for (const std::size_t column : text_columns_) {
    if (!columns_[column].starts_empty) continue;
    const auto empty = static_cast<double>(dictionaries_[column].number_of(""));
    const auto fill = [column, empty](std::size_t, double* values) {
      if (std::isnan(values[column])) values[column] = empty;
    };
    store_.edit(fill, store_.width());
  }
}

void RawColumns::remove(const std::vector<std::size_t>& columns) {
  if (columns.empty()) return;
  std::vector<std::size_t> kept, undecided;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (std::ranges::binary_search(columns, i)) continue;
    if (is_empty(i)) undecided.push_back(kept.size());
    kept.push_back(i);
  }
  const auto keep = [&](auto& items) {
    auto all = std::exchange(items, {});
    for (const std::size_t i : kept) items.push_back(std::move(all[i]));
  };
  keep(columns_);
  keep(dictionaries_);
  keep(has_overflowed_);
  undecided_ = undecided;
  const auto close_up = [kept](std::size_t, double* values) {
    for (std::size_t i = 0; i < kept.size(); ++i) values[i] = values[kept[i]];
  };
  store_.edit(close_up, kept.size());
}

void RawColumns::respell(std::size_t column, const std::vector<std::string>& spellings) {
  std::vector<double> numbers(spellings.size());
  for (std::size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = static_cast<double>(dictionaries_[column].number_of(spellings[i]));
  const auto renumber = [column, numbers](std::size_t, double* values) {
    values[column] = numbers[static_cast<std::size_t>(values[column])];
  };
  store_.edit(renumber, store_.width());
}

void RawColumns::turn_to_text(std::size_t column) {
  const auto key_of = [](double value) { return std::isnan(value) ? HUGE_VAL : value; };
  std::map<double, double> numbers;
  store_.for_each_row([&](std::size_t, std::span<const double> values) {
    const double value = values[column];
    const auto [entry, is_new] = numbers.try_emplace(key_of(value));
    if (!is_new) return;
    const std::string word = std::isnan(value) ? "" : fmt::format("{}", value + 0.0);
    entry->second = static_cast<double>(dictionaries_[column].number_of(word));
  });
  columns_[column].is_text = true;
  const auto renumber = [column, numbers, key_of](std::size_t, double* values) {
    values[column] = numbers.at(key_of(values[column]));
  };
  store_.edit(renumber, store_.width());
}

void RawColumns::blank(std::vector<std::pair<std::size_t, double>> values) {
  is_complete_ = false;
  const auto blank_row = [cells = std::move(values)](std::size_t, double* row) {
    for (const auto& [column, value] : cells)
      row[column] = row[column] == value ? NAN : row[column];
  };
  store_.edit(blank_row, store_.width());
}

void RowPlaces::add(std::size_t line, std::size_t count) {
  const bool continues = !runs_.empty() && runs_.back().origin + 1 == origins_.size() &&
                         line - runs_.back().first_line == rows_ - runs_.back().first_row &&
                         next_number_ - runs_.back().first_number == rows_ - runs_.back().first_row;
  if (!continues) runs_.push_back({rows_, origins_.size() - 1, line, next_number_});
  rows_ += count;
  next_number_ += count;
  files_.back().length += count;
}

void RowPlaces::add(const RowReader& reader) {
  if (const std::size_t number = reader.number(); number > 0) next_number_ = number;
  add(reader.line());
}

const RowPlaces::Run& RowPlaces::run_of(std::size_t row) const {
  return std::ranges::upper_bound(runs_, row, {}, &Run::first_row)[-1];
}

std::string RowPlaces::operator()(std::size_t row) const {
  return origin_of(row).place(line_of(row));
}

}  // namespace nnrun
