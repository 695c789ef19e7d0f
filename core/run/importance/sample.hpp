#pragma once

#include "data/dataset.hpp"
#include "data/query.hpp"
#include "nn/network.hpp"

namespace nnrun {

/// Some of a split's rows, to ask an ensemble about.
struct Sample {
  Query query;  ///< `measured` has numbers or classes, and NaN in the rows that aren't scored
  size_t distinct_rows = 0;  ///< The scored ones, without repeats
};

/// About `size` rows, evenly spread. Sequences are cut into windows, unless they have one
/// prediction. Fewer than `least` are repeated.
Sample sample_of(const Split& split, const Schema& schema, const Network& network, size_t size,
                 size_t least);

}  // namespace nnrun
