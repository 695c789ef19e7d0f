#include "data/step_reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "data/files/limits.hpp"
#include "data/huge_pages.hpp"

namespace nnrun {

StepReader::StepReader(RowReader& reader, NamedColumns time, NamedColumns sequence, DateOrder order,
                       Steps& steps)
    : reader_(reader),
      time_(std::move(time)),
      sequence_(std::move(sequence)),
      steps_(steps),
      first_record_(steps.record_count),
      time_is_number_(time_.size() == 1 &&
                      reader.columns()[time_[0].position].kind == CellKind::number),
      order_(order) {}

std::string_view StepReader::joined_time(const auto& cell) {
  if (time_.size() == 1) return cell(time_[0].position);
  (joined_ = cell(time_[0].position)) += ' ';
  return joined_ += cell(time_[1].position);
}

void StepReader::add_row(bool usable) {
  if (steps_.usable.size() == most_rows) {
    throw InputError("{}: more than {} rows", reader_.place(), most_rows);
  }
  add_record(record_in_file());
  steps_.usable.push_back(usable);
  if (!time_.empty()) add_time(usable);
}

std::size_t StepReader::add_rows(const PlainRows& rows) {
  const std::size_t most = std::min(rows.count, most_rows - steps_.usable.size());
  std::size_t row = 0;
  for (; row < most; ++row) {
    const auto record = sequence_.empty() ? 0 : names_.find(rows.cell(row, sequence_[0].position));
    if (!record) break;
    if (time_is_number_) {
      const double time = rows.number(row, time_[0].position);
      if (!std::isfinite(time)) break;
      add_to_every_reading(time);
    } else if (!time_.empty()) {
      const auto cell = [&](std::size_t column) { return rows.cell(row, column); };
      if (!add_recent_time(joined_time(cell))) break;
    }
    add_record(*record);
  }
  steps_.usable.insert(steps_.usable.end(), row, true);
  return row;
}

void StepReader::add_record(std::size_t record_in_file) {
  const std::size_t record = first_record_ + record_in_file;
  if (steps_.keeps_records) steps_.records.push_back(static_cast<std::uint32_t>(record));
  steps_.record_count = std::max(steps_.record_count, record + 1);
}

void StepReader::finish() {
  if (order_ == DateOrder::automatic && !doubt_.empty()) {
    throw InputError(
        "{} may have the day or the month first; set data.date_order to \"dmy\" or \"mdy\"",
        doubt_);
  }
}

std::size_t StepReader::record_in_file() {
  const Origin& origin = reader_.origin();
  if (origin.steps > 0)
    return names_.number_of(std::to_string((reader_.line() - 1) / origin.steps));
  if (sequence_.empty()) return 0;
  const std::string_view name = reader_.text(sequence_[0].position);
  if (name.empty()) {
    throw InputError("{}: column {} has no value, so the row belongs to no sequence",
                     reader_.place(), in_quotes(sequence_[0].name));
  }
  return names_.number_of(name);
}

void StepReader::add_time(bool usable) {
  if (!usable && reader_.text(time_[0].position).empty()) {
    return add_to_every_reading(std::numeric_limits<double>::quiet_NaN());
  }
  if (time_is_number_) {
    double time = 0;
    if (!reader_.numbers({&time_[0].position, 1}, &time)) refuse_time("");
    return add_to_every_reading(time);
  }
  const std::string_view text =
      joined_time([&](std::size_t column) { return reader_.text(column); });
  if (add_recent_time(text)) return;
  add_written_time(text);
  recent_.remember(text);
  recent_time_ = steps_.times.back();
  if (!month_first_times_.empty()) recent_month_first_ = month_first_times_.back();
}

bool StepReader::add_recent_time(std::string_view text) {
  const double step = recent_.step_to(text);
  if (std::isnan(step)) return false;
  add_to_every_reading(recent_time_ + step);
  if (!month_first_times_.empty()) month_first_times_.back() = recent_month_first_ + step;
  return true;
}

void StepReader::add_written_time(std::string_view text) {
  if (starts_with_year(text)) {
    if (const auto time = parse_time(text, DateOrder::automatic))
      return add_to_every_reading(*time);
  }
  const auto read_as = [&](DateOrder order) {
    return order_ == order || order_ == DateOrder::automatic ? parse_time(text, order)
                                                             : std::nullopt;
  };
  const auto day_first = read_as(DateOrder::day_first);
  const auto month_first = read_as(DateOrder::month_first);
  if (day_first && month_first) {
    if (doubt_.empty() && *day_first != *month_first)
      doubt_ = fmt::format("{}: {}", reader_.place(), in_quotes(text));
    add_to_every_reading(*day_first);
    if (!doubt_.empty()) month_first_times_.back() = *month_first;
    return;
  }
  if (!day_first && !month_first) refuse_time(text);
  order_ = day_first ? DateOrder::day_first : DateOrder::month_first;
  if (month_first) std::ranges::copy_backward(month_first_times_, steps_.times.end());
  month_first_times_ = std::vector<double>();
  add_to_every_reading(day_first ? *day_first : *month_first);
}

void StepReader::add_to_every_reading(double time) {
  std::vector<double>& times = steps_.times;
  if (times.size() == times.capacity()) reserve_huge_pages(times, 2 * times.size() + 1);
  times.push_back(time);
  if (order_ == DateOrder::automatic && !doubt_.empty()) month_first_times_.push_back(time);
}

void StepReader::refuse_time(std::string_view text) const {
  throw InputError(
      "{}: {} in column {} is not a time{}", reader_.place(),
      text.empty() ? "the missing cell" : in_quotes(text), in_quotes(time_[0].name),
      is_date_or_time(text) ? " with day and month in the order of the other rows" : "");
}

}  // namespace nnrun
