#pragma once

#include <functional>
#include <vector>

#include "train/example.hpp"

namespace nnrun {

/// Writes one example's work into the open loop, and last its sums over `example.batch`, each into
/// a local tensor of its own, which it returns. Where `example.is_real` is 0 it must add zeros. It
/// may open one level of loops, and is called several times, on other programs too.
using ExampleSums = std::function<std::vector<TensorView>(NamedProgram&, const TrainingExample&)>;

/// The sums over all training examples, in at most `train.shards` blocks, and in working memory
/// that doesn't grow with their number. It stands outside all loops. `example.share` is 1 over the
/// `training_sample_weight`.
///
/// `budget` is that memory in bytes, or 0 for the usual. It changes at most the sign of a zero.
std::vector<TensorView> sum_over_examples(NamedProgram& program, const Plan& plan,
                                          const ExampleSums& write, int64_t budget = 0);

}  // namespace nnrun
