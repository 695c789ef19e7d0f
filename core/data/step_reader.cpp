#include "data/step_reader.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/error.hpp"
#include "data/files/limits.hpp"
#include "data/times.hpp"

namespace nnrun {

StepReader::StepReader(RowReader& reader, NamedColumns time, NamedColumns sequence, DateOrder order,
                       Steps& steps)
    : reader_(reader),
      time_(std::move(time)),
      sequence_(std::move(sequence)),
      steps_(steps),
      first_record_(steps.record_count) {
  if (order != DateOrder::month_first) readings_.push_back({DateOrder::day_first});
  if (order != DateOrder::day_first) readings_.push_back({DateOrder::month_first});
}

void StepReader::add_row(bool usable) {
  if (steps_.records.size() == most_rows) {
    throw InputError("{}: more than {} rows", reader_.place(), most_rows);
  }
  const std::size_t record = first_record_ + record_in_file();
  steps_.records.push_back(static_cast<std::uint32_t>(record));
  steps_.record_count = std::max(steps_.record_count, record + 1);
  steps_.usable.push_back(usable);
  if (!time_.empty()) add_time(usable);
}

void StepReader::finish() {
  if (readings_.size() > 1 && !doubt_.empty()) {
    throw InputError(
        "{} may have the day or the month first; set data.date_order to \"dmy\" or \"mdy\"",
        doubt_);
  }
  steps_.times.insert(steps_.times.end(), readings_[0].times.begin(), readings_[0].times.end());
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
  if (starts_with_year(text)) {
    if (const auto time = parse_time(text, DateOrder::automatic))
      return add_to_every_reading(*time);
  }
  for (auto reading = readings_.begin(); reading != readings_.end();) {
    if (const auto time = parse_time(text, reading->order)) {
      reading++->times.push_back(*time);
    } else {
      reading = readings_.erase(reading);
    }
  }
  if (readings_.empty()) refuse_time(text);
  if (doubt_.empty() && readings_.front().times.back() != readings_.back().times.back()) {
    doubt_ = fmt::format("{}: {}", reader_.place(), in_quotes(text));
  }
}

void StepReader::add_to_every_reading(double time) {
  for (Reading& reading : readings_) reading.times.push_back(time);
}

void StepReader::refuse_time(std::string_view text) const {
  throw InputError(
      "{}: {} in column {} is not a time{}", reader_.place(),
      text.empty() ? "the missing cell" : in_quotes(text), in_quotes(time_[0].name),
      is_date_or_time(text) ? " with day and month in the order of the other rows" : "");
}

}  // namespace nnrun
