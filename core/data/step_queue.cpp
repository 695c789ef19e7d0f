#include "data/step_queue.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nnrun {

StepQueue::StepQueue(std::size_t inputs, std::size_t targets, Precision precision, Reach reach,
                     bool one_prediction)
    : inputs_(inputs),
      width_(inputs + targets),
      precision_(precision),
      reach_(reach),
      one_prediction_(one_prediction) {}

StepQueue::RunPointer StepQueue::start(std::size_t lane) {
  return std::make_shared<Run>(Run{.lane = lane, .number = ++runs_});
}

void StepQueue::list(const RunPointer& run) {
  if (!std::exchange(run->is_listed, true)) listed_.push_back(run);
}

void StepQueue::add_step(const RunPointer& run, std::span<const double> values) {
  run->values.insert(run->values.end(), values.begin(), values.end());
  // The latest step may turn out to be the one that is printed.
  const std::size_t waiting = std::max<std::size_t>(reach_.future, 1);
  if (++run->steps <= waiting || !one_prediction_) return;
  run->due = run->steps - waiting;
  list(run);
}

void StepQueue::add_bridge(const RunPointer& run) {
  const std::span last = std::span(run->values).last(width_).first(inputs_);
  std::vector<double> values(last.begin(), last.end());
  values.resize(width_, NAN);
  add_step(run, values);
}

void StepQueue::print(const RunPointer& run, std::vector<std::string> cells) {
  lines_.push_back({run, run ? run->steps - 1 : 0, std::move(cells)});
}

void StepQueue::add_stretch(Run& run, Query& query) const {
  const Reach context{std::min(reach_.past, run.taken),
                      std::min(reach_.future, run.steps - run.due)};
  query.stretches.push_back(
      {run.lane, run.number, run.taken, context, run.has_ended && run.due == run.steps});
  query.sequences.push_back({query.rows, context.past + run.due - run.taken + context.future});
  run.shift = query.rows - (run.taken - context.past);
  query.rows = query.sequences.back().end();
}

void StepQueue::move_steps(Run& run, Sequence rows, Query& query) const {
  for (std::size_t row = rows.first; row < rows.end(); ++row) {
    const auto values =
        std::span(run.values).subspan((row - run.shift - run.first_held) * width_, width_);
    query.inputs.set_row(row, values.first(inputs_));
    query.targets.set_row(row, values.subspan(inputs_));
  }
  run.taken = run.due;
  run.is_listed = false;
  // A bridge needs the latest step.
  const std::size_t kept = std::min(std::max<std::size_t>(reach_.past, 1), run.taken);
  const std::size_t spent = run.taken - kept - run.first_held;
  run.values.erase(run.values.begin(),
                   run.values.begin() + static_cast<std::ptrdiff_t>(spent * width_));
  run.first_held += spent;
}

Query StepQueue::take(std::span<const std::string> columns) {
  const auto end = std::ranges::find_if(lines_, [&](const Line& it) {
    return it.run && !it.run->has_ended && it.step + reach_.future >= it.run->steps;
  });
  const std::ranges::subrange ready(lines_.begin(), end);
  std::size_t empty_lines = 0;
  for (const Line& line : ready) {
    empty_lines += line.run ? 0 : 1;
    if (!line.run) continue;
    line.run->due = line.step + 1;
    list(line.run);
  }

  Query query;
  for (const RunPointer& run : listed_) add_stretch(*run, query);
  std::size_t next_empty = query.rows;
  query.is_predicted.assign(query.rows, true);
  query.is_predicted.resize(query.rows += empty_lines);
  query.inputs = Matrix(precision_, query.rows, inputs_);
  query.targets = Matrix(precision_, query.rows, width_ - inputs_);
  for (std::size_t index = 0; const RunPointer& run : listed_)
    move_steps(*run, query.sequences[index++], query);
  listed_.clear();

  for (const std::string& name : columns)
    query.time.push_back({name, std::vector<std::string>(query.rows)});
  for (Line& line : ready) {
    const std::size_t row = line.run ? line.step + line.run->shift : next_empty++;
    query.output_rows.push_back(row);
    for (std::size_t i = 0; i < std::min(line.cells.size(), columns.size()); ++i)
      query.time[i].cells[row] = std::move(line.cells[i]);
    if (line.run) continue;
    query.inputs.set_row(row, std::vector<double>(inputs_));
    query.targets.set_row(row, std::vector<double>(width_ - inputs_, NAN));
  }
  lines_.erase(lines_.begin(), end);
  return query;
}

}  // namespace nnrun
