#pragma once

#include <span>
#include <vector>

#include "search/out_of_fold.hpp"

// Weighted means of candidates' predictions, found by greedy forward selection (Caruana et al.,
// 2004). Among equals the first is taken.
namespace nnrun::search {

/// A blend is tried some hundred times, and more rows than give this many outputs change little.
inline constexpr size_t most_values_to_blend = 1 << 17;

/// The places of so many of `all`: the best, and then one by one those that most improve the plain
/// mean, or without `blends` the next best.
std::vector<size_t> best_team(const OutOfFold& rows, std::span<const Predictions> all, size_t size,
                              bool blends);

/// One for each of `all`, with the sum 1.
std::vector<double> blend_weights(const OutOfFold& rows, std::span<const Predictions> all);

/// Equal weights for the best few, as many as stay within a tenth of the least error. A handful
/// of free runs can't support a finer choice, and more networks hedge against new inputs.
std::vector<double> equal_weights(const OutOfFold& rows, std::span<const Predictions> all);

Predictions blended(std::span<const Predictions> all, std::span<const double> weights);

}  // namespace nnrun::search
