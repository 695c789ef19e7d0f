#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/matrix.hpp"
#include "data/sequence.hpp"
#include "nn/network.hpp"

namespace nnrun {

/// Which of `rows` the network predicts: those of its sequences after the warm-up and from step
/// `from_step` on, or the last of each. Without sequences, all.
std::vector<bool> predicted_rows(const Network& network, size_t rows,
                                 std::span<const Sequence> sequences, int64_t from_step = 1);

/// The first of the most probable.
size_t likeliest_class(std::span<const double> probabilities);

bool are_finite(std::span<const double> values);

/// A size that no sound prediction for these rows comes near.
double far_beyond(const Matrix& targets);

/// A network's outputs for neighbouring rows, which are whole sequences if it takes those.
struct OutputBlock {
  std::span<const double> values;  ///< Rows x outputs
  std::span<const Sequence> sequences;
  size_t rows_before = 0, sequences_before = 0;
};

/// "step 12 of sequence 3", for the prediction at a step that counts from 0.
std::string step_text(const Network& network, size_t step, size_t sequence);

/// The `step_text`, for a network that takes sequences, of the first prediction that isn't
/// finite, or is larger than `most`.
std::optional<std::string> find_blow_up(const Network& network, const OutputBlock& block,
                                        double most = std::numeric_limits<double>::max());

}  // namespace nnrun
