#include "dynamics/subspace.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun::dynamics {
namespace {

void append(std::vector<double>& sample, std::span<const double> values) {
  sample.insert(sample.end(), values.begin(), values.end());
}

class SubspaceFitter {
 public:
  SubspaceFitter(const Record& record, size_t states, Horizon horizon, std::vector<Moment> moments)
      : record_(record),
        states_(states),
        blocks_(static_cast<ptrdiff_t>(horizon.blocks)),
        block_(horizon.block),
        means_(record, block_),
        moments_(std::move(moments)) {
    find_states(horizon.blocks * record.width(), horizon.blocks);
  }

  // Summed over a block, the state's steps obey the same law as each one does. So this is a model
  // at the record's own rate, from changes that are large enough to stand out from the noise.
  SubspaceFit fit() const {
    const size_t inputs = record_.inputs;
    const auto block = static_cast<double>(block_);
    Regression change(states_ + inputs, states_), output(states_ + inputs, record_.outputs);
    std::vector<double> sample;
    for (const Moment moment : moments_) {
      const Dense now = state_at(moment);
      const Dense step = state_at({moment.sequence, moment.step + block_}) - now;
      sample.clear();
      append(sample, (now + step * ((block - 1) / (2 * block))).values());
      append(sample, means_.at(moment, 0).first(inputs));
      append(sample, step.values());
      change.add(sample);
      sample.clear();
      append(sample, now.values());
      append(sample, record_.sequences[moment.sequence].row(moment.step));
      output.add(sample);
    }
    const Regression::Fit of_state = change.fit(), of_output = output.fit();
    const Dense per_step = of_state.weights * (1 / block);
    return {{.f = per_step.some_rows(0, states_),
             .g = per_step.some_rows(states_, inputs),
             .state_bias = of_state.intercept * (1 / block),
             .k = Dense(record_.outputs, states_),
             .c = of_output.weights.some_rows(0, states_),
             .d = of_output.weights.some_rows(states_, inputs),
             .output_bias = of_output.intercept},
            of_state.noise * (1 / block),
            of_output.noise};
  }

 private:
  void find_states(size_t past, size_t blocks) {
    const size_t inputs = record_.inputs, future = blocks * record_.outputs;
    Regression regression(past + blocks * inputs, future);
    std::vector<double> sample;
    for (const Moment moment : moments_) {
      sample.clear();
      for (ptrdiff_t at = 1; at <= blocks_; ++at) append(sample, means_.at(moment, -at));
      for (ptrdiff_t at = 0; at < blocks_; ++at)
        append(sample, means_.at(moment, at).first(inputs));
      for (ptrdiff_t at = 0; at < blocks_; ++at)
        append(sample, means_.at(moment, at).subspan(inputs));
      regression.add(sample);
    }
    const Dense gain = regression.fit().weights.some_rows(0, past);
    const Spectrum spectrum =
        spectrum_of(gain.transposed() * regression.covariance().block(0, past, 0, past) * gain);
    Dense directions(future, states_);
    for (size_t state = 0; state < std::min(states_, future); ++state) {
      // Beyond the system's own order, a record without noise leaves only rounding errors.
      if (!(spectrum.values[state] > 1e-12 * spectrum.values[0])) break;
      for (size_t row = 0; row < future; ++row)
        directions(row, state) = spectrum.vectors(row, state) / std::sqrt(spectrum.values[state]);
    }
    const Dense encoder = gain * directions;
    offset_ = regression.means().block(0, 1, 0, past) * encoder * -1;
    for (ptrdiff_t at = 0; at < blocks_; ++at)
      encoders_.push_back(encoder.some_rows(at * record_.width(), record_.width()));
  }

  Dense state_at(Moment moment) const {
    Dense state = offset_;
    for (ptrdiff_t at = 0; const Dense& encoder : encoders_)
      add_product(state.values(), means_.at(moment, --at), encoder);
    return state;
  }

  const Record& record_;
  size_t states_;
  ptrdiff_t blocks_;
  size_t block_;
  BlockMeans means_;
  std::vector<Moment> moments_;
  std::vector<Dense> encoders_;  ///< From each block of the past to the state, the latest first
  Dense offset_;
};

}  // namespace

std::optional<SubspaceFit> subspace_fit(const Record& record, size_t states, Horizon horizon) {
  const size_t reach = horizon.blocks * horizon.block;
  const size_t regressors = horizon.blocks * (record.width() + record.inputs);
  std::vector<Moment> moments =
      moments_of(record, reach, reach, std::max<size_t>(4000, 8 * regressors));
  if (moments.size() < std::max(2 * regressors, reach)) return std::nullopt;
  return SubspaceFitter(record, states, horizon, std::move(moments)).fit();
}

}  // namespace nnrun::dynamics
