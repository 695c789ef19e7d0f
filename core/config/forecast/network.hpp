#pragma once

#include "config/portfolio.hpp"

namespace nnrun {

/// Unless it is given: the one under which the linear model does best on rows that it hasn't seen.
/// The windows are then made to suit it, with the training targets clipped to `limits`.
void choose_window_norm(Job& job, std::span<const Limits> limits, Dataset& data);

/// The targets' history, and all other cells of a window if there are any.
std::vector<Input> forecast_inputs(const Schema& schema);
/// Puts the window's norm before a chain of dense layers, and a linear model beside them.
std::vector<Layer> forecast_layers(std::vector<Layer> chain, const Job& job, const Schema& schema);

Recipes forecast_recipes(const Job& job, const Dataset& data);
/// The linear fit as it is.
KeyValues linear_forecast_recipe();

}  // namespace nnrun
