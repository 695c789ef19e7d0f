#include "data/step_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "data/column_names.hpp"
#include "data/huge_pages.hpp"
#include "data/limits.hpp"
#include "data/time_parts.hpp"

namespace nnrun {

StepReader::StepReader(RowReader& reader, std::vector<NamedColumns> times, NamedColumns sequence,
                       Dictionary& names, Steps& steps, std::vector<TimeColumn>& columns)
    : reader_(reader),
      times_(std::move(times)),
      sequence_(std::move(sequence)),
      all_names_(names),
      steps_(steps),
      columns_(columns),
      first_record_(steps.record_count) {
  for (std::size_t i = columns.size(); i < times_.size(); ++i)
    columns.emplace_back().is_number = is_number(times_[i]);
}

bool StepReader::is_number(const NamedColumns& time) const {
  return time.size() == 1 && reader_.columns()[time[0].position].kind == CellKind::number;
}

std::string_view StepReader::joined(const NamedColumns& time, const auto& cell) {
  if (time.size() < 2) return time.empty() ? "" : cell(time[0].position);
  const auto is_a_number = [&](const NamedColumn& it) {
    return reader_.columns()[it.position].kind == CellKind::number;
  };
  const bool is_rewritten = reader_.columns()[time[0].position].is_time;
  if (!is_rewritten && (time.size() > 2 || std::ranges::any_of(time, is_a_number))) {
    std::vector<std::string> parts;
    parts.reserve(time.size());
    for (const NamedColumn& part : time) parts.emplace_back(cell(part.position));
    return joined_ = time_from_parts(parts, part_after_year(time[1].name));
  }
  (joined_ = cell(time[0].position)) += ' ';
  return joined_ += cell(time[1].position);
}

double StepReader::number_at(const NamedColumn& time) {
  double number = NAN;
  if (!time.is_optional || kind_of(reader_.text(time.position)) == CellKind::number)
    reader_.numbers({&time.position, 1}, &number);
  return number;
}

void StepReader::add_row() {
  if (steps_.usable.size() == most_rows) {
    throw InputError("{}: more than {} rows", reader_.place(), most_rows);
  }
  add_record(record_in_file());
  steps_.usable.push_back(!reader_.is_padding());
  const auto cell = [&](std::size_t column) { return reader_.text(column); };
  for (std::size_t i = 0; i < times_.size(); ++i) {
    is_number(times_[i]) ? columns_[i].add_number(number_at(times_[i][0]))
                         : columns_[i].add_text(joined(times_[i], cell));
  }
}

std::size_t StepReader::add_rows(const PlainRows& rows) {
  std::size_t most = std::min(rows.count, most_rows - steps_.usable.size());
  for (const NamedColumns& time : times_) {
    for (std::size_t row = 0; row < most && is_number(time); ++row) {
      if (!std::isfinite(rows.number(row, time[0].position))) most = row;
    }
  }
  std::size_t count = 0;
  for (; count < most; ++count) {
    const auto record =
        sequence_.empty() ? 0 : names_.find(rows.cell(count, sequence_[0].position));
    if (!record) break;
    add_record(*record);
  }
  steps_.usable.insert(steps_.usable.end(), count, true);
  for (std::size_t i = 0; i < times_.size(); ++i) {
    const bool has_numbers = is_number(times_[i]);
    for (std::size_t row = 0; row < count; ++row) {
      const auto cell = [&](std::size_t column) { return rows.cell(row, column); };
      has_numbers ? columns_[i].add_number(rows.number(row, times_[i][0].position))
                  : columns_[i].add_text(joined(times_[i], cell));
    }
  }
  return count;
}

void StepReader::add_record(std::size_t record_in_file) {
  const std::size_t record = first_record_ + record_in_file;
  if (steps_.lists_records)
    append_on_huge_pages(steps_.records, static_cast<std::uint32_t>(record));
  if (record < steps_.record_count) return;
  steps_.record_count = record + 1;
  if (sequence_.empty()) return;
  const std::size_t name = all_names_.number_of(names_.words()[record_in_file]);
  steps_.record_names.push_back(static_cast<std::uint32_t>(name));
}

std::size_t StepReader::record_in_file() {
  const Origin& origin = reader_.origin();
  if (origin.steps > 0) return (reader_.line() - 1) / origin.steps;
  if (sequence_.empty()) return 0;
  const std::string_view name = reader_.text(sequence_[0].position);
  if (name.empty()) {
    throw InputError("{}: column {} has no value, so the row belongs to no sequence",
                     reader_.place(), in_quotes(sequence_[0].name));
  }
  return names_.number_of(name);
}

}  // namespace nnrun
