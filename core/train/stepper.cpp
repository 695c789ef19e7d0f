#include "train/stepper.hpp"

#include <algorithm>

#include "train/evaluator.hpp"
#include "train/member_mean.hpp"

namespace nnrun {
namespace {

/// Each program takes this many times the rows of the last.
constexpr size_t growth = 16;

size_t most_rows_in_a_run(const Ensemble& ensemble, const Device& device) {
  const Network& network = ensemble.network;
  int64_t row_values = layer_values(network);
  for (const auto& [input, run] : network.input_taps()) row_values += input->width * run.count;
  const uint64_t room = std::min<uint64_t>(1 << 23, device.room() / 128);
  const size_t fitting = room / static_cast<size_t>(row_values) / ensemble.members.size();
  return std::clamp<size_t>(std::bit_floor(fitting), 1, growth * growth * growth);
}

}  // namespace

Stepper::Stepper(const Ensemble& ensemble, Device device, bool differentiates)
    : ensemble_(ensemble),
      workspace_(std::move(device), std::ssize(ensemble.members)),
      reach_(reach_of(ensemble.network)),
      most_rows_(most_rows_in_a_run(ensemble, workspace_.device())),
      input_rows_(reach_.past + most_rows_ + reach_.future) {
  if (differentiates) tap_columns_.emplace(ensemble);
  const Network& network = ensemble.network;
  const Array& weights = workspace_.allocate(array::weights, ensemble.type,
                                             workspace_.members() * network.flat_size());
  for (int64_t member = 0; const std::vector<double>& own : ensemble.members)
    weights.write(own, network.flat_size() * member++);
  // Programs of all sizes share these.
  const auto allocate = [&](const char* name, Type type, size_t count) {
    workspace_.allocate(name, type, static_cast<int64_t>(std::max<size_t>(count, 1)));
  };
  allocate(array::inputs, ensemble.type, input_rows_ * ensemble.schema.stored_width());
  allocate(StepProgram::places, Type::i32, 3 * most_rows_);
  if (!network.takes_sequences()) return;
  allocate(StepProgram::measured, ensemble.type, most_rows_ * ensemble.schema.targets.size());
  allocate(StepProgram::clock, ensemble.type, most_rows_ * (1 + network.convolutions().depth));
}

const Stepper::Prepared& Stepper::prepared(size_t count) {
  if (const auto known = programs_.find(count); known != programs_.end()) return known->second;
  StepProgram step(ensemble_, static_cast<int64_t>(count), static_cast<int64_t>(input_rows_),
                   tap_columns_.has_value());
  Routine routine = workspace_.prepare(step.program);
  return programs_.emplace(count, Prepared{std::move(step), std::move(routine)}).first->second;
}

void Stepper::run(const Query& query, std::span<const size_t> sequences,
                  EnsemblePredictions& predictions) {
  predictions.outputs.resize(query.rows * ensemble_.schema.output_width());
  if (predictions.has_spreads) predictions.spreads.resize(predictions.outputs.size());
  if (tap_columns_) predictions.jacobian = tap_columns_->for_rows(query.rows);
  rows_.clear();
  if (ensemble_.network.takes_sequences()) {
    for (const size_t index : sequences) run_stretch(query, index, predictions);
    return;
  }
  for (size_t row = 0; row < query.rows && query.sequences.empty(); ++row)
    add_row({row, {row, 1}}, query, predictions);
  for (const size_t index : sequences) {
    const Sequence own = query.own_rows(index);
    for (size_t row = own.first; row < own.end(); ++row)
      add_row({row, query.sequences[index]}, query, predictions);
  }
  if (!rows_.empty()) run_rows(query, predictions);
}

void Stepper::add_row(Row row, const Query& query, EnsemblePredictions& predictions) {
  if (!rows_.empty() && row.row - rows_.front().row >= most_rows_) run_rows(query, predictions);
  rows_.push_back(row);
}

void Stepper::run_rows(const Query& query, EnsemblePredictions& predictions) {
  size_t count = 1;
  while (count < rows_.size()) count = std::min(count * growth, most_rows_);
  write_inputs(query, rows_.size(), count);
  compute(prepared(count), nullptr, query, predictions);
}

void Stepper::run_stretch(const Query& query, size_t index, EnsemblePredictions& predictions) {
  const Stretch stretch = query.stretch(index);
  const Sequence own = query.own_rows(index);
  std::vector<std::byte>& state = states_[stretch.lane];
  if (stretch.steps_before == 0) state.clear();
  for (size_t first = own.first, count = 0; first < own.end(); first += count) {
    // No step may pad a run, since the state is that of its last.
    const size_t left = own.end() - first;
    for (count = 1; count * growth <= left;) count *= growth;
    if (left >= most_rows_) count = most_rows_;
    for (size_t row = first; row < first + count; ++row)
      rows_.push_back({row, query.sequences[index]});
    const Prepared& program = prepared(count);
    write_inputs(query, 1, 1);
    if (ensemble_.network.has_feedback()) {
      const size_t size = query.targets.row_size();
      workspace_[StepProgram::measured].memory.write_bytes(
          query.targets.bytes().subspan(first * size, count * size));
    }
    if (program.step.clock_width > 0)
      write_clock(program.step, stretch.steps_before + first - own.first);
    compute(program, program.step.state_size > 0 ? &state : nullptr, query, predictions);
  }
  if (stretch.is_last) states_.erase(stretch.lane);
}

void Stepper::write_inputs(const Query& query, size_t placed, size_t room_for_places) {
  const size_t first = rows_.front().row - std::min(reach_.past, rows_.front().row);
  const size_t end = std::min(rows_.back().row + 1 + reach_.future, query.rows);
  if (const size_t size = query.inputs.row_size(); size > 0) {
    workspace_[array::inputs].memory.write_bytes(
        query.inputs.bytes().subspan(first * size, (end - first) * size));
  }
  std::vector<int32_t> places(3 * room_for_places);
  for (size_t index = 0; const auto& [row, sequence] : std::span(rows_).first(placed)) {
    for (const size_t place : {row, sequence.first, sequence.last()})
      places[index++] = static_cast<int32_t>(std::clamp(place, first, end - 1) - first);
  }
  if (places != places_) workspace_[StepProgram::places].memory.write(places_ = std::move(places));
}

void Stepper::write_clock(const StepProgram& step, size_t first_step) {
  const Network& network = ensemble_.network;
  const StepGrid& last = network.convolutions().steps;
  std::vector<double> clock;
  for (size_t index = 0; index < rows_.size(); ++index) {
    const auto now = static_cast<int64_t>(first_step + index);
    const int64_t read = last.has_every_step()
                             ? std::max<int64_t>(now + 1 - network.timing().warmup, 0)
                             : last.count(now + 1);
    clock.push_back(static_cast<double>(read));
    StepGrid grid;
    for (const Layer& layer : std::span(network.layers()).first(step.clock_width - 1)) {
      grid = grid.after(*layer.conv);
      clock.push_back(static_cast<double>(grid.count(now + 1) - grid.count(now)));
    }
  }
  workspace_[StepProgram::clock].write(clock);
}

void Stepper::compute(const Prepared& program, std::vector<std::byte>* state, const Query& query,
                      EnsemblePredictions& predictions) {
  const size_t outputs = ensemble_.schema.output_width();
  const auto width = static_cast<size_t>(program.step.result_width);
  const Array& results = workspace_[program.step.results];
  const int64_t each = results.size() / workspace_.members();
  for (size_t output = 0; output < (tap_columns_ ? outputs : 1); ++output) {
    if (tap_columns_) {
      std::vector<double> seed(outputs);
      seed[output] = 1;
      workspace_[StepProgram::seed].write(seed);
    }
    if (state != nullptr) {
      state->resize(workspace_[StepProgram::state].memory.bytes());
      workspace_[StepProgram::state].memory.write_bytes(*state);
    }
    program.routine.run();
    const std::vector<double> all = results.read();
    MemberMean mean(ensemble_.takes_median, predictions.has_spreads);
    for (auto own = all.begin(); own != all.end(); own += each)
      mean.add({own, own + static_cast<std::ptrdiff_t>(rows_.size() * width)});
    // A row has the outputs, and then the derivatives of `output`.
    const auto ranked_by = [&](size_t cell) {
      return cell % width < outputs ? cell : cell - cell % width + output;
    };
    const std::vector<double> spreads = mean.spreads(), means = std::move(mean).means(ranked_by);
    for (size_t first = 0; const auto& [row, sequence] : rows_) {
      std::copy_n(&means[first], outputs, &predictions.outputs[row * outputs]);
      if (predictions.has_spreads)
        std::copy_n(&spreads[first], outputs, &predictions.spreads[row * outputs]);
      if (tap_columns_) {
        tap_columns_->add(std::span(means).subspan(first + outputs, width - outputs), query,
                          sequence, row, output, predictions.jacobian);
      }
      first += width;
    }
  }
  if (state != nullptr) workspace_[StepProgram::state].memory.read_bytes(*state);
  rows_.clear();
}

}  // namespace nnrun
