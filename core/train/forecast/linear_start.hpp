#pragma once

#include <span>
#include <vector>

#include "train/spec.hpp"

// A forecast's network is a linear model of its window, plus hidden layers that start at zero.
namespace nnrun {

/// Gives each forecast among them the least-squares fit to its training windows, as its norm leaves
/// them. docs/forecasting.md has the method.
void add_linear_starts(std::span<Spec> specs);

/// The weighted squared error of such fits, each on training windows that it was not fitted to.
double linear_forecast_error(const Dataset& data, const WindowNorm& norm);

/// Gives the output layer that fit, and no weight on a hidden layer.
void start_from_linear(const Network& network, std::span<const double> fit,
                       std::vector<double>& weights);

}  // namespace nnrun
