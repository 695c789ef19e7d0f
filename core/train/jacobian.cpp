#include "train/jacobian.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/memory.hpp"

namespace nnrun {

void require_jacobian(const Network& network) {
  if (network.timing().readout != Readout::step)
    throw InputError("--jacobian: with model.readout, a prediction has a whole sequence as input");
  if (network.convolutions().is_along_steps()) {
    throw InputError(
        "--jacobian: the model's convolutions slide along the steps; with model.delays they slide "
        "along taps, which have derivatives");
  }
}

TapColumns::TapColumns(const Ensemble& ensemble) : schema_(ensemble.schema) {
  std::vector<int64_t> firsts{0};  // Of each column, among the network's inputs
  std::vector<size_t> stored_at{0};
  for (const InputColumn& column : schema_.inputs) {
    firsts.push_back(firsts.back() + static_cast<int64_t>(column.width()));
    stored_at.push_back(stored_at.back() + column.stored_width());
  }
  std::set<int64_t> delays;
  int64_t place = 0;
  for (const auto& [input, run] : ensemble.network.input_taps()) {
    const size_t first = std::ranges::lower_bound(firsts, input->first) - firsts.begin();
    for (int64_t delay = run.oldest; delay > run.oldest - run.count; --delay) {
      delays.insert(delay);
      for (size_t i = first; firsts[i] < input->first + input->width; ++i) {
        if (schema_.inputs[i].is_text()) continue;
        entries_.push_back(
            {static_cast<size_t>(place + firsts[i] - input->first), i, stored_at[i], delay});
      }
      place += input->width;
    }
  }
  empty_.delays.assign(delays.begin(), delays.end());
  empty_.is_read.resize(schema_.inputs.size() * delays.size());
  for (Entry& entry : entries_) {
    entry.cell = entry.input * delays.size() +
                 (std::ranges::lower_bound(empty_.delays, entry.delay) - empty_.delays.begin());
    empty_.is_read[entry.cell] = true;
  }
}

Jacobian TapColumns::for_rows(size_t rows) const {
  Jacobian jacobian = empty_;
  const size_t count = rows * schema_.output_width() * empty_.is_read.size();
  if (count > size_t{1} << 24) require_memory(count * sizeof(double));
  jacobian.values.resize(count);
  return jacobian;
}

void TapColumns::add(std::span<const double> by_taps, const Query& query, Sequence sequence,
                     size_t row, size_t output, Jacobian& jacobian) const {
  const auto is_clipped = [&](const Entry& entry, const InputColumn& input) {
    if (input.limits == Limits{}) return false;
    const auto read = static_cast<size_t>(std::clamp<int64_t>(
        static_cast<int64_t>(row) - entry.delay, static_cast<int64_t>(sequence.first),
        static_cast<int64_t>(sequence.last())));
    const auto is_at = [&](double limit) {
      const double scaled = input.scaling.apply(limit),
                   stored = query.inputs.at(read, entry.stored_at);
      return stored == scaled || stored == static_cast<float>(scaled);
    };
    return is_at(input.limits.low) || is_at(input.limits.high);
  };
  const double unit =
      schema_.task == Task::regression ? schema_.targets[output].scaling.divisor : 1;
  const std::span<double> own = jacobian.of(row, output, schema_.output_width());
  for (const Entry& entry : entries_) {
    const InputColumn& input = schema_.inputs[entry.input];
    if (!is_clipped(entry, input))
      own[entry.cell] += by_taps[entry.place] * unit / input.scaling.divisor;
  }
}

}  // namespace nnrun
