#pragma once

#include "train/example.hpp"

namespace nnrun {

/// The part of the Jacobian that is held at once: some blocks of the sum over the examples, some
/// examples of one block, or a stretch of one sequence. Its rows keep their order in each case.
struct SlabSize {
  int64_t blocks = 1;  ///< A power of two; 1 also where a block takes several slabs
  int64_t examples = 1;
  int64_t stretches = 1;  ///< To a sequence
  Padding padding;        ///< Of a stretch
  int64_t rows_of_example = 1;

  int64_t rows() const { return examples * rows_of_example; }
};

/// `bytes` is 0 for the usual.
SlabSize choose_slab_size(const Plan& plan, int64_t bytes);

}  // namespace nnrun
