#include "config/view_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "config/forms.hpp"
#include "data/cells.hpp"
#include "data/times.hpp"

namespace nnrun::form {
namespace {

RowRange read_row_range(const JobValue& value) {
  const std::string_view text = value.text;
  const std::size_t colon = text.find(':');
  const auto row = [&](std::string_view digits, std::size_t open) {
    digits = trimmed(digits);
    if (digits.empty() || digits == "end") return open;
    std::size_t number = 0;
    const char *first = &digits.front(), *end = first + digits.size();
    return std::from_chars(first, end, number).ptr == end ? number : 0;
  };
  RowRange range{0, 0};
  if (value.kind == JobValue::Kind::text && colon != text.npos)
    range = {row(text.substr(0, colon), 1), row(text.substr(colon + 1), SIZE_MAX)};
  if (range.first == 0 || range.last < range.first)
    value.expected(R"(the first and the last row, counted from 1, as in "101:500" or "101:")");
  return range;
}

TimeSpan read_time_span(const JobValue& value) {
  constexpr double day = 86400;
  const auto instant = [](std::string text, double time, bool is_date) {
    return TimeSpan{std::move(text), time, std::nextafter(time, HUGE_VAL), is_date};
  };
  const bool is_number =
      value.kind == JobValue::Kind::integer || value.kind == JobValue::Kind::real;
  if (is_number && std::isfinite(value.real)) return instant(value.text, value.real, false);
  const std::string& text = value.text;
  const auto time = text.size() >= 7 && text[4] == '-' && text[5] >= '0' && text[5] <= '9'
                        ? scan_time(text)
                        : std::nullopt;
  if (!time)
    value.expected(R"(a number, or a time such as "2024-03", "2024-03-01" or "2024-03-01 14:30")");
  TimeSpan span = instant(toml_string(text), time->seconds, true);
  const std::size_t colon = text.find(':');
  if (text.size() == 7) {
    int days = 31;
    while (!scan_time(fmt::format("{}-{}", text, days))) --days;
    span.end = span.start + days * day;
  } else if (colon == text.npos) {
    span.end = span.start + day;
  } else if (text.find_first_of(".,") == text.npos) {
    span.end = span.start + (text.size() > colon + 3 && text[colon + 3] == ':' ? 1 : 60);
  }
  return span;
}

struct PeriodUnit {
  std::string_view name;
  double size;
  Resampling::Unit unit = Resampling::Unit::seconds;
};

/// A period is written in the last that divides it.
constexpr PeriodUnit period_units[] = {{"ms", 1e-3},
                                       {"s", 1},
                                       {"min", 60},
                                       {"h", 3600},
                                       {"d", 86400},
                                       {"w", 604800},
                                       {"mo", 1, Resampling::Unit::months},
                                       {"y", 12, Resampling::Unit::months}};

Resampling read_period(const JobValue& value) {
  if (value.kind != JobValue::Kind::text) return {positive.read(value)};
  const std::size_t split =
      std::min(value.text.find_first_not_of("0123456789. "), value.text.size());
  const double count = parse_number(trimmed(value.text.substr(0, split)), '.').value_or(0);
  std::string name = value.text.substr(split);
  if (name == "H" || name == "D" || name == "W" || name == "Y") name[0] += 'a' - 'A';
  const auto* unit = std::ranges::find(period_units, name, &PeriodUnit::name);
  if (unit != std::end(period_units) && count > 0) {
    const double every = unit->size < 1 ? count / 1000 : count * unit->size;
    if (unit->unit == Resampling::Unit::seconds
            ? std::isfinite(every)
            : every == std::floor(every) && every <= Resampling::most_months)
      return {every, unit->unit};
  }
  value.expected(R"(a number, or a period such as "15min", in ms, s, min, h, d, w, mo or y)");
}

std::string write_period(const Resampling& resampling) {
  if (resampling.unit == Resampling::Unit::of_the_column) return Real::write(resampling.every);
  std::string text = fmt::format("{:f}s", resampling.every);
  for (const PeriodUnit& it : period_units) {
    const double count = it.size < 1 ? resampling.every * 1000 : resampling.every / it.size;
    if (it.unit == resampling.unit && count == std::floor(count))
      text = fmt::format("{:.0f}{}", count, it.name);
  }
  return toml_string(text);
}

}  // namespace

RowSelection Selection::read(const JobValue& source) {
  RowSelection selection;
  if (const JobValue* rows = source.find("rows")) selection.rows = read_row_range(*rows);
  if (const JobValue* from = source.find("from")) selection.from = read_time_span(*from);
  if (const JobValue* to = source.find("to")) selection.to = read_time_span(*to);
  if (!selection.from || !selection.to) return selection;
  if (selection.from->is_date != selection.to->is_date)
    source.refuse("from and to must both be dates, or both numbers");
  if (selection.to->end <= selection.from->start) source.refuse("from is later than to");
  return selection;
}

std::string Selection::write(const RowSelection& selection) {
  const auto& [rows, from, to] = selection;
  std::string text;
  if (!rows.is_all()) {
    text = fmt::format(R"(, rows = "{}:{}")", rows.first,
                       rows.last == SIZE_MAX ? "" : std::to_string(rows.last));
  }
  if (from) text += ", from = " + from->text;
  if (to) text += ", to = " + to->text;
  return text;
}

Resampling Resample::read(const JobValue& value) {
  if (value.kind != JobValue::Kind::table) return read_period(value);
  const JobValue* every = value.find("every");
  if (every == nullptr) value.refuse(R"(the table needs a period, such as every = "1h")");
  Resampling resampling = read_period(*every);
  for (const JobValue& column : value.items) {
    if (&column != every)
      resampling.aggregates[column.name] = Choice<Aggregate>{aggregate_names}.read(column);
  }
  return resampling;
}

std::string Resample::write(const Resampling& resampling) {
  if (resampling.aggregates.empty()) return write_period(resampling);
  std::string text = "{ every = " + write_period(resampling);
  for (const auto& [column, aggregate] : resampling.aggregates)
    text +=
        ", " + toml_string(column) + " = " + Choice<Aggregate>{aggregate_names}.write(aggregate);
  return text + " }";
}

}  // namespace nnrun::form
