#pragma once

#include <string>
#include <vector>

#include "train/predict.hpp"

// Running an f64 network in f32.
namespace nnrun {

/// With its weights rounded to f32. Throws InputError if one is too large.
Ensemble downcast(Ensemble ensemble);

/// With its numbers rounded to f32, as if it had been read so. Throws InputError if one is too
/// large.
Query downcast(Query query);

/// How far the answers in f32 lie from those in f64: a line for each target.
std::vector<std::string> downcast_costs(const Query& query, const EnsemblePredictions& in_f64,
                                        const EnsemblePredictions& in_f32);

}  // namespace nnrun
