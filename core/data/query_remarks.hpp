#pragma once

#include <algorithm>
#include <string>

#include "data/diagnostics.hpp"
#include "data/schema.hpp"
#include "data/tally.hpp"

// What there is to say of the rows that a model is asked about, be they a file or a stream.
namespace nnrun {

/// Whether it lies further outside the training range than that range is wide.
inline bool is_far(const InputColumn& input, double value) {
  return std::max(input.low - value, value - input.high) > input.high - input.low;
}

std::string describe_far_values(const InputColumn& input, const Tally& values);
std::string describe_short_sequences(const Tally& sequences, std::size_t warmup);
/// Says what the model's rule makes of rows with a missing input, or refuses them.
void report_incomplete_rows(const Schema& schema, const Tally& rows, Diagnostics& diagnostics);

}  // namespace nnrun
