#include "data/step_reader.hpp"

#include <algorithm>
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
      order_(order) {}

void StepReader::add_row(bool usable) {
  if (steps_.usable.size() == most_rows) {
    throw InputError("{}: more than {} rows", reader_.place(), most_rows);
  }
  const std::size_t record = first_record_ + record_in_file();
  if (steps_.keeps_records) steps_.records.push_back(static_cast<std::uint32_t>(record));
  steps_.record_count = std::max(steps_.record_count, record + 1);
  steps_.usable.push_back(usable);
  if (!time_.empty()) add_time(usable);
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
  const std::size_t first = time_[0].position;
  if (double time = 0; time_.size() == 1 && reader_.columns()[first].kind != CellKind::number &&
                       common_times_.parse(reader_.as_written(first), time))
    return add_to_every_reading(time);
  add_other_time(usable);
}

void StepReader::add_other_time(bool usable) {
  if (!usable && reader_.text(time_[0].position).empty()) {
    return add_to_every_reading(std::numeric_limits<double>::quiet_NaN());
  }
  if (time_.size() == 1 && reader_.columns()[time_[0].position].kind == CellKind::number) {
    double time = 0;
    if (!reader_.numbers({&time_[0].position, 1}, &time)) refuse_time("");
    return add_to_every_reading(time);
  }
  std::string_view text = reader_.text(time_[0].position);
  if (time_.size() > 1) {
    (joined_ = text) += ' ';
    text = joined_ += reader_.text(time_[1].position);
  }
  if (double time = 0; common_times_.parse(text, time)) return add_to_every_reading(time);
  add_written_time(text);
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
