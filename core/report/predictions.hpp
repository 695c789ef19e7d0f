#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "data/query.hpp"
#include "data/schema.hpp"

namespace nnrun {

/// Gives `write` the CSV, a piece at a time: the query's time columns, then each target in the
/// user's units or labels, then if asked each class's probability. `outputs` are the network's.
void write_predictions(const Schema& schema, const Query& query, std::span<const double> outputs,
                       bool probabilities, const std::function<void(std::string_view)>& write);

}  // namespace nnrun
