#include "train/forecast/linear_start.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "data/forecast/dropouts.hpp"
#include "dynamics/linear_algebra.hpp"
#include "nnrun/math.h"
#include "train/forecast/features.hpp"

namespace nnrun {
namespace {

using dynamics::Dense;

/// The weighted sums of products of some features and their target, which comes last.
class NormalEquations {
 public:
  explicit NormalEquations(size_t features) : size_(features), sums_(features + 1, features + 1) {}

  void add(std::span<const double> features, double target, double weight) {
    for (size_t row = 0; row <= size_; ++row) {
      const double factor = weight * (row < size_ ? features[row] : target);
      double* sums = sums_.row(row).data();
      for (size_t column = 0; column < std::min(row + 1, size_); ++column)
        sums[column] += factor * features[column];
    }
    sums_(size_, size_) += weight * target * target;
  }
  void add(const NormalEquations& more) { sums_ = std::move(sums_) + more.sums_; }

  /// Ridge regression toward `prior`, with a penalty in proportion to each feature's squares.
  std::vector<double> solve(std::span<const double> prior, double penalty,
                            std::span<const double> stiffness) const {
    Dense matrix(size_, size_), right(size_, 1);
    for (size_t row = 0; row < size_; ++row) {
      right(row, 0) = sums_(size_, row);
      for (size_t column = 0; column < size_; ++column) {
        matrix(row, column) = at(row, column);
        right(row, 0) -= at(row, column) * prior[column];
      }
      // The last term keeps a feature that is 0 but for rounding from any weight.
      matrix(row, row) += penalty * stiffness[row] * matrix(row, row) + 1e-9 * sums_(size_, size_);
    }
    const Dense change = dynamics::solve(matrix, std::move(right));
    std::vector<double> weights(prior.begin(), prior.end());
    for (size_t row = 0; row < size_; ++row) weights[row] += change(row, 0);
    return weights;
  }

  double squared_error(std::span<const double> weights) const {
    double error = sums_(size_, size_);
    for (size_t row = 0; row < size_; ++row) {
      double sum = -2 * sums_(size_, row);
      for (size_t column = 0; column < size_; ++column) sum += at(row, column) * weights[column];
      error += weights[row] * sum;
    }
    return error;
  }

 private:
  double at(size_t a, size_t b) const { return sums_(std::max(a, b), std::min(a, b)); }

  size_t size_;
  Dense sums_;  ///< The lower triangle
};

/// The training windows are cut into so many stretches, to choose the penalties by.
constexpr size_t stretches = 5;
/// One regression's sums in each of those, and then its weights without each and with all.
using Sums = std::vector<NormalEquations>;
using Fits = std::vector<std::vector<double>>;

/// One fit for each regression, and their error on the stretches that are left out.
struct Attempt {
  std::vector<Fits> fits;
  double error = 0;
};

/// Each counts by its likelihood, given so many independent errors. With few, the best is mostly
/// luck.
std::vector<Fits> weighted_mean(std::span<const Attempt> attempts, double samples) {
  const Attempt& best = *std::ranges::min_element(attempts, {}, &Attempt::error);
  std::vector<Fits> mean = best.fits;
  double total = 1;
  for (const Attempt& it : attempts) {
    const double weight = nnrun_exp_f64(-samples / 2 * (it.error / best.error - 1));
    if (&it == &best || !(best.error > 0) || !(weight > 1e-3)) continue;
    total += weight;
    for (size_t index = 0; index < mean.size(); ++index) {
      for (size_t stretch = 0; stretch <= stretches; ++stretch) {
        for (size_t feature = 0; double& own : mean[index][stretch])
          own += weight / total * (it.fits[index][stretch][feature++] - own);
      }
    }
  }
  return mean;
}

/// Fits all regressions toward each of the priors, with each of a range of penalties.
std::vector<Attempt> cross_validate(std::span<const Sums> regressions, std::span<const Fits> priors,
                                    std::span<const double> stiffness) {
  std::vector<Sums> without;
  for (const Sums& sums : regressions) {
    Sums& own = without.emplace_back(stretches + 1, NormalEquations(stiffness.size()));
    for (size_t left_out = 0; left_out <= stretches; ++left_out) {
      for (size_t stretch = 0; stretch < stretches; ++stretch) {
        if (stretch != left_out) own[left_out].add(sums[stretch]);
      }
    }
  }
  std::vector<Attempt> attempts;
  for (const Fits& prior : priors) {
    for (const double penalty : {100.0, 20.0, 4.0, 1.0, 0.2, 2e-2, 1e-4, 1e-8}) {
      Attempt& it = attempts.emplace_back(Attempt{std::vector<Fits>(regressions.size())});
      for (size_t index = 0; index < regressions.size(); ++index) {
        for (size_t stretch = 0; stretch <= stretches; ++stretch) {
          const std::vector<double>& fit = it.fits[index].emplace_back(
              without[index][stretch].solve(prior[stretch], penalty, stiffness));
          if (stretch < stretches) it.error += regressions[index][stretch].squared_error(fit);
        }
      }
    }
  }
  return attempts;
}

/// What `NormalizedWindow` does to one series.
class HostNorm {
 public:
  HostNorm(const WindowNorm& norm, std::span<const double> values) : kind_(norm.kind) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    level_ = kind_ == Kind::log ? norm.zero : kind_ == Kind::none ? 0 : mean;
    if (kind_ == Kind::log || kind_ == Kind::scale) {
      scale_ = std::max(kind_ == Kind::log ? mean - level_ : std::sqrt(squares / count),
                        WindowNorm::least_scale);
    }
  }

  /// About how much of an error in the normalized values reaches the forecast.
  double scale() const { return scale_; }
  double apply(double value) const {
    const double ratio = (value - level_) / scale_;
    return kind_ == Kind::log ? nnrun_log_f64(std::max(ratio, WindowNorm::least_ratio)) : ratio;
  }
  double undo(double value) const {
    return (kind_ == Kind::log ? nnrun_exp_f64(value) : value) * scale_ + level_;
  }

 private:
  using Kind = WindowNorm::Kind;

  Kind kind_;
  double level_ = 0, scale_ = 1;
};

/// The weights of one target's features. All steps ahead first share theirs, and then groups of
/// steps move away from those as far as the rows bear out.
class TargetFit {
 public:
  TargetFit(const Dataset& data, const WindowNorm& norm, size_t target)
      : rule_(*data.schema.forecast),
        split_(data.train),
        norm_(norm),
        features_(rule_, target),
        target_(target) {
    // The further ahead, the more alike neighbouring steps are.
    for (size_t group = 0; group_of_step_.size() < rule_.horizon; ++group)
      group_of_step_.insert(group_of_step_.end(), 1 + group_of_step_.size() / 12, group);
    group_of_step_.resize(rule_.horizon);
    const Sums empty(stretches, NormalEquations(features_.size()));
    std::vector<Sums> groups(group_of_step_.back() + 1, empty);
    add_windows(groups);
    Sums pooled = empty;
    for (const Sums& sums : groups) {
      for (size_t stretch = 0; stretch < stretches; ++stretch) pooled[stretch].add(sums[stretch]);
    }
    // Windows overlap, and so do their errors.
    const double samples =
        static_cast<double>(split_.rows) / 4 / std::sqrt(static_cast<double>(rule_.horizon));
    // The window may say all, as to exponential smoothing, or nothing beyond the calendar.
    const std::array priors{Fits(stretches + 1, features_.prior()),
                            Fits(stretches + 1, std::vector<double>(features_.size()))};
    fits_ = weighted_mean(cross_validate({&pooled, 1}, priors, features_.stiffness()), samples);
    if (groups.size() == 1) return;
    const std::vector<double> alike(features_.size(), 1);
    fits_ = weighted_mean(cross_validate(groups, fits_, alike), 4 * samples);
  }

  /// For each step ahead, from a normalized row as it is stored. By default by the fit to all.
  std::vector<double> forecast(std::span<const double> window, size_t left_out = stretches) {
    std::span<const double> features = features_.of(window);
    std::vector<double> values;
    for (const size_t group : group_of_step_) {
      const std::vector<double>& weights = fits_[group][left_out];
      values.push_back(std::inner_product(weights.begin(), weights.end(), features.begin(), 0.0));
      features = features.subspan(weights.size());
    }
    return values;
  }

  double held_out_error() {
    double error = 0;
    for_each_window([&](const Sample& it) {
      for (size_t step = 0; const double value : forecast(it.cells, it.stretch)) {
        const double miss = it.norm.undo(value) - measured(it.row, step++);
        if (!std::isnan(miss)) error += it.weight * miss * miss;
      }
    });
    return error;
  }

 private:
  struct Sample {
    size_t row, stretch;
    const Matrix& stored;           ///< The row alone
    std::span<const double> cells;  ///< Normalized
    HostNorm norm;
    double weight;
  };

  double measured(size_t row, size_t step) const {
    return split_.targets.at(row, target_ * rule_.horizon + step);
  }

  /// A dropout's logarithm would pull the fit far more than its error counts.
  std::vector<double> fitted_targets(const Sample& it) const {
    constexpr size_t neighbours = 4;
    const size_t past = std::min(rule_.history, neighbours), end = (target_ + 1) * rule_.history;
    std::vector<double> values;
    for (size_t cell = end - past; cell < end; ++cell) values.push_back(it.stored.at(0, cell));
    for (size_t step = 0; step < rule_.horizon; ++step) values.push_back(measured(it.row, step));
    if (rule_.takes_logarithms) blank_dropouts(values, rule_.dropout_share, norm_.zero);
    values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(past));
    return values;
  }

  void for_each_window(const auto& visit) const {
    constexpr size_t most_work = 1 << 28, fewest_rows = 512, work_of_a_cell = 50;
    const size_t size = features_.size(), width = split_.inputs.columns();
    const size_t work =
        (rule_.horizon * size * size / 2 + work_of_a_cell * width) * rule_.targets.size();
    const size_t most = std::max(most_work / work, fewest_rows);
    const uint64_t share = split_.rows <= most ? UINT64_MAX : UINT64_MAX / split_.rows * most;
    std::vector<double> window(width);
    Matrix stored(split_.inputs.precision(), 1, width);
    for (size_t row = 0; row < split_.rows; ++row) {
      if (row * 0x9E3779B97F4A7C15 > share) continue;  // An even sample, by the golden ratio
      split_.inputs.gather_rows(std::array{static_cast<int32_t>(row)}, stored);
      for (size_t cell = 0; cell < width; ++cell) window[cell] = stored.at(0, cell);
      visit(Sample{row, row * stretches / split_.rows, stored, window, normalize(window, norm_),
                   split_.weights.empty() ? 1 : split_.weights.at(row, 0)});
    }
  }

  void add_windows(std::vector<Sums>& groups) {
    const size_t size = features_.size();
    for_each_window([&](const Sample& it) {
      const double weight = it.norm.scale() * it.norm.scale() * it.weight;
      const std::span<const double> features = features_.of(it.cells);
      const std::vector<double> targets = fitted_targets(it);
      for (size_t step = 0; step < rule_.horizon; ++step) {
        if (std::isnan(targets[step])) continue;
        groups[group_of_step_[step]][it.stretch].add(features.subspan(step * size, size),
                                                     it.norm.apply(targets[step]), weight);
      }
    });
  }

  /// Returns the norm of this fit's target.
  HostNorm normalize(std::span<double> window, const WindowNorm& norm) const {
    const HostNorm of_target(norm, window.subspan(target_ * rule_.history, rule_.history));
    for (size_t target = 0; target < rule_.targets.size(); ++target) {
      const std::span values = window.subspan(target * rule_.history, rule_.history);
      const HostNorm own(norm, values);
      for (double& value : values) value = own.apply(value);
    }
    return of_target;
  }

  const ForecastRule& rule_;
  const Split& split_;
  WindowNorm norm_;
  WindowFeatures features_;
  size_t target_;
  std::vector<size_t> group_of_step_;
  std::vector<Fits> fits_;
};

/// Inputs x outputs, and then the biases.
std::vector<double> fit_linear_forecast(const Dataset& data, const WindowNorm& norm) {
  const Schema& schema = data.schema;
  const size_t horizon = schema.forecast->horizon, outputs = schema.output_width();
  std::vector<double> weights((schema.input_width() + 1) * outputs);
  std::vector<double> window(schema.stored_width());
  for (size_t first = 0; first < outputs; first += horizon) {
    TargetFit fit(data, norm, first / horizon);
    const std::vector<double> biases = fit.forecast(window);
    std::ranges::copy(biases, &weights[schema.input_width() * outputs + first]);
    // The forecast is linear, so a cell's weights are what a 1 there adds to it.
    for (size_t cell = 0, input = 0; const InputColumn& column : schema.inputs) {
      for (size_t own = 0; own < column.width() && !column.is_ranked(); ++own) {
        window[cell + own] = 1;
        for (size_t step = 0; const double value : fit.forecast(window)) {
          weights[(input + own) * outputs + first + step] = value - biases[step];
          ++step;
        }
        window[cell + own] = 0;
      }
      cell += column.stored_width();
      input += column.width();
    }
  }
  return weights;
}

}  // namespace

void add_linear_starts(std::span<Spec> specs) {
  std::map<std::pair<const Dataset*, WindowNorm::Kind>, decltype(Spec::Start::linear)> fits;
  for (Spec& spec : specs) {
    if (!spec.data->schema.forecast) continue;
    const WindowNorm& norm = *spec.network->window_of(*spec.network->outputs().front())->window;
    auto& fit = fits[{spec.data.get(), norm.kind}];
    if (!fit) fit = std::make_shared<std::vector<double>>(fit_linear_forecast(*spec.data, norm));
    spec.start.linear = fit;
  }
}

double linear_forecast_error(const Dataset& data, const WindowNorm& norm) {
  double error = 0;
  for (size_t target = 0; target < data.schema.forecast->targets.size(); ++target)
    error += TargetFit(data, norm, target).held_out_error();
  return error;
}

void start_from_linear(const Network& network, std::span<const double> fit,
                       std::vector<double>& weights) {
  const Layer& output = *network.outputs().front();
  for (const Parameter& tensor : network.parameters_of(&output - network.layers().data())) {
    const std::span own = std::span(weights).subspan(tensor.offset, tensor.count());
    const std::string& source = output.from[tensor.link].source;
    const Layer* layer = network.find_layer(source);
    if (tensor.is_bias()) {
      std::ranges::copy(fit.last(own.size()), own.begin());
    } else if (layer == nullptr || layer->window) {
      const Input* input = network.find_input(layer == nullptr ? source : layer->from[0].source);
      std::ranges::copy(fit.subspan(input->first * tensor.columns, own.size()), own.begin());
    } else {
      std::ranges::fill(own, 0);
    }
  }
}

}  // namespace nnrun
