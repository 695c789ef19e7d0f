#include "data/views/periods.hpp"

#include <date/date.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/unicode.hpp"

namespace nnrun {
namespace {

Aggregate aggregate_of(const NamedColumn& column, const Resampling& rule) {
  for (const auto& [name, aggregate] : rule.aggregates) {
    if (folded(name) != folded(column.name)) continue;
    if (!column.is_text || aggregate == Aggregate::first || aggregate == Aggregate::last)
      return aggregate;
    throw InputError(R"(data.resample: column {} holds text, so it takes "first" or "last")",
                     in_quotes(name));
  }
  return column.is_text ? Aggregate::last : Aggregate::mean;
}

double combined(Aggregate aggregate, double earlier, double value) {
  switch (aggregate) {
    case Aggregate::min: return std::min(earlier, value);
    case Aggregate::max: return std::max(earlier, value);
    case Aggregate::first: return earlier;
    case Aggregate::last: return value;
    case Aggregate::mean:
    case Aggregate::sum: break;
  }
  return earlier + value;
}

}  // namespace

Period period_of(double time, const Resampling& rule) {
  constexpr double day = 86400, first_monday = 4 * day;
  if (rule.unit == Resampling::Unit::months) {
    const date::year_month_day it =
        date::sys_days(date::days(static_cast<int>(std::floor(time / day))));
    const double month = 12.0 * static_cast<int>(it.year()) + static_cast<unsigned>(it.month()) - 1;
    const auto start_of = [](double months) {
      const date::year_month first = date::year(0) / 1 + date::months(static_cast<int>(months));
      return day * date::sys_days(first / 1).time_since_epoch().count();
    };
    const double first = rule.every * std::floor(month / rule.every);
    return {start_of(first), start_of(first + rule.every)};
  }
  const bool has_weeks =
      rule.unit == Resampling::Unit::seconds && std::fmod(rule.every, 7 * day) == 0;
  const double origin = has_weeks ? first_monday : 0;
  // 0.3 is a little less than three times 0.1 in binary.
  const double periods = (time - origin) / rule.every;
  const double count = std::floor(periods + std::abs(periods) * 0x1p-50);
  const double rate = 1 / rule.every;
  const auto start_of = [&](double it) {
    return origin + (rate == std::round(rate) ? it / rate : it * rule.every);
  };
  return {start_of(count), start_of(count + 1)};
}

PeriodTotals::PeriodTotals(const RawColumns& cells, const Resampling& rule)
    : cells_(&cells), totals_(cells.columns().size(), NAN), counts_(totals_.size()) {
  for (const NamedColumn& column : cells.columns())
    aggregates_.push_back(aggregate_of(column, rule));
}

void PeriodTotals::add(std::span<const double> row) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    const double value = row[i];
    if (std::isnan(value)) continue;
    if (cells_->columns()[i].is_text) {
      if (cells_->words(i)[static_cast<std::size_t>(value)].empty()) continue;
      // In a stream, a column that starts empty shows only later that it holds text.
      if (aggregates_[i] != Aggregate::first) aggregates_[i] = Aggregate::last;
    }
    totals_[i] = counts_[i]++ == 0 ? value : combined(aggregates_[i], totals_[i], value);
  }
}

std::size_t PeriodTotals::finish(Period period, double step, std::vector<double>& row) {
  // Fewer readings would pass for a low total.
  const double enough = step > 0 ? 0.9 * std::floor((period.end - period.start) / step) : 0;
  std::size_t short_sums = 0;
  row = totals_;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (aggregates_[i] == Aggregate::mean) row[i] /= counts_[i];
    if (aggregates_[i] != Aggregate::sum || counts_[i] >= enough) continue;
    row[i] = NAN;
    ++short_sums;
  }
  std::ranges::fill(totals_, NAN);
  std::ranges::fill(counts_, 0);
  return short_sums;
}

}  // namespace nnrun
