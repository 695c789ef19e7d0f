#include "data/missing_codes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace nnrun {
namespace {

constexpr std::size_t most_codes = 8, fewest_repeats = 3;

/// A run of nines, the end of an integer type, or a fill value such as netCDF's 9.97e36.
bool looks_like_a_code(double value) {
  const double size = std::abs(value);
  if (!(size >= 99)) return false;
  for (const double other : {-999.25, -6999.0, -7777.0, -8888.0, -32767.0, -32768.0, 32767.0,
                             65535.0, -2147483648.0, 2147483647.0, 4294967295.0}) {
    if (value == other) return true;
  }
  double power = 100;
  while (power <= size && power < 1e12) power *= 10;
  for (const double last_place : {1.0, 0.1, 0.01, 0.001}) {
    const double nines = power - last_place;
    // An array of f32 has it rounded.
    if (std::abs(size - nines) < 1e-15 * power || size == static_cast<float>(nines)) return true;
  }
  return size >= 1e20;
}

/// Such as -200 among readings from 0 up, where it recurs.
bool may_be_a_code(double value) { return value <= -99 && value == std::floor(value); }

/// A long tail may reach a run of nines by itself, as a capped income does.
bool lies_apart(double value, Limits rest, bool has_long_tail) {
  const double width = rest.high - rest.low;
  if (value < 0 && rest.low >= 0) return true;
  if (value < 0) return rest.low - value > (has_long_tail ? 10 : 1) * width;
  return width > 0 && value - rest.high > (has_long_tail ? 10 : 2) * width;
}

/// One column's training values, with the suspects apart.
class Suspects {
 public:
  explicit Suspects(std::size_t index, double lowest) : column(index), lowest_(lowest) {}

  void add(double value) {
    constexpr std::size_t sample_size = 10'000;
    if (std::isnan(value)) return;
    const bool is_suspect = looks_like_a_code(value) || (value == lowest_ && may_be_a_code(value));
    if (is_suspect && (counts_.size() < most_codes || counts_.contains(value))) {
      ++counts_[value];
      return;
    }
    rest_ = {std::min(rest_.low, value), std::max(rest_.high, value)};
    if (rest_count_++ % stride_ == 0) sample_.push_back(value);
    if (sample_.size() < sample_size) return;
    for (std::size_t i = 0; i < sample_size / 2; ++i) sample_[i] = sample_[2 * i];
    sample_.resize(sample_size / 2);
    stride_ *= 2;
  }

  std::vector<double> codes() {
    constexpr std::size_t fewest_others = 10;
    std::vector<double> found;
    if (rest_count_ < fewest_others) return found;
    const bool has_long_tail =
        rest_.high - rest_.low > 5 * (quantile(sample_, 0.9) - quantile(sample_, 0.1));
    for (const auto& [value, count] : counts_) {
      const bool is_code =
          looks_like_a_code(value)
              ? lies_apart(value, rest_, has_long_tail) && !is_a_price(value)
              : count >= fewest_repeats && rest_.low >= 0 && rest_.high > 0 && !is_of_levels();
      if (is_code) found.push_back(value);
    }
    return found;
  }

  Limits range_without(std::span<const double> codes) const {
    Limits range = rest_;
    for (const auto& [value, count] : counts_) {
      if (std::ranges::count(codes, value) == 0)
        range = {std::min(range.low, value), std::max(range.high, value)};
    }
    return range.low <= range.high ? range : Limits{};
  }

  std::size_t column;

 private:
  /// As 99 is, beside 9, 19 and 29.
  bool is_a_price(double value) const {
    const auto ends_in_9 = [](double other) { return fmt::format("{:.7g}", other).ends_with('9'); };
    return value > 0 && ends_in_9(value) &&
           2 * std::ranges::count_if(sample_, ends_in_9) > std::ssize(sample_);
  }

  /// In -100, 0, 100 the first is a setting like the others.
  bool is_of_levels() {
    constexpr std::ptrdiff_t most_levels = 10;
    std::ranges::sort(sample_);
    std::vector<double> levels = sample_;
    return std::ranges::unique(levels).begin() - levels.begin() <= most_levels;
  }

  double lowest_;
  std::map<double, std::size_t> counts_;
  Limits rest_{HUGE_VAL, -HUGE_VAL};
  std::vector<double> sample_;
  std::size_t rest_count_ = 0, stride_ = 1;
};

bool ends_in_a_code(const ColumnSummary& column) {
  return looks_like_a_code(column.low) || looks_like_a_code(column.high) ||
         may_be_a_code(column.low);
}

}  // namespace

ColumnCodes listed_codes(const RawColumns& columns, const MissingCodes& listed) {
  ColumnCodes codes;
  for (const NamedColumn& column : columns.columns()) {
    std::vector<double>& own = codes.emplace_back();
    for (const std::string& name : {std::string(), column.name}) {
      if (listed.contains(name) && !column.is_text)
        std::ranges::copy(listed.at(name), std::back_inserter(own));
    }
  }
  return codes;
}

FoundCodes find_codes(const RawColumns& columns, std::span<const Part> parts,
                      std::span<const ColumnSummary> whole) {
  std::vector<Suspects> all;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (!columns.columns()[i].is_text && ends_in_a_code(whole[i]))
      all.emplace_back(i, whole[i].low);
  }
  FoundCodes found{ColumnCodes(whole.size()), ColumnCodes(whole.size())};
  if (all.empty()) return found;
  columns.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    if (parts[row] != Part::train) return;
    for (Suspects& own : all) own.add(values[own.column]);
  });
  std::vector<Limits> ranges(whole.size());
  for (Suspects& own : all) {
    found.of_training[own.column] = own.codes();
    ranges[own.column] = own.range_without(found.of_training[own.column]);
  }
  found.all = find_new_codes(columns, whole, ranges);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    for (const double code : found.of_training[i]) {
      if (std::ranges::count(found.all[i], code) == 0) found.all[i].push_back(code);
    }
  }
  return found;
}

bool is_new_code(double value, Limits range) {
  return looks_like_a_code(value) && lies_apart(value, range, true);
}

ColumnCodes find_new_codes(const RawColumns& columns, std::span<const ColumnSummary> whole,
                           std::span<const Limits> ranges) {
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const bool leaves_range = whole[i].low < ranges[i].low || whole[i].high > ranges[i].high;
    if (!columns.columns()[i].is_text && leaves_range && ends_in_a_code(whole[i]))
      suspects.push_back(i);
  }
  ColumnCodes codes(whole.size());
  if (suspects.empty()) return codes;
  std::vector<std::size_t> negatives(whole.size()), lowest(whole.size());
  columns.store().for_each_row([&](std::size_t, std::span<const double> values) {
    for (const std::size_t i : suspects) {
      negatives[i] += values[i] < 0;
      lowest[i] += values[i] == whole[i].low;
      if (is_new_code(values[i], ranges[i]) && codes[i].size() < most_codes &&
          std::ranges::count(codes[i], values[i]) == 0)
        codes[i].push_back(values[i]);
    }
  });
  for (const std::size_t i : suspects) {
    const bool stands_alone = lowest[i] >= fewest_repeats && lowest[i] == negatives[i];
    if (stands_alone && may_be_a_code(whole[i].low) && !looks_like_a_code(whole[i].low) &&
        ranges[i].low >= 0 && ranges[i].high > 0)
      codes[i].push_back(whole[i].low);
  }
  return codes;
}

bool blank_codes(RawColumns& columns, const ColumnCodes& codes) {
  std::vector<std::pair<std::size_t, double>> cells;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    for (const double code : codes[i]) cells.emplace_back(i, code);
  }
  if (cells.empty()) return false;
  columns.blank(std::move(cells));
  return true;
}

void report_codes(const RawColumns& columns, const ColumnCodes& codes, Diagnostics& diagnostics) {
  std::map<double, std::vector<std::string>> names;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    for (const double code : codes[i]) names[code].push_back(columns.columns()[i].name);
  }
  for (const auto& [code, own] : names) {
    diagnostics.repair(
        fmt::format("{} in {} is read as a missing value; data.missing_codes says otherwise", code,
                    listed_columns(own)));
  }
}

}  // namespace nnrun
