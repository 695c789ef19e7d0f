#pragma once

#include "config/job.hpp"
#include "data/dataset.hpp"

namespace nnrun {

/// Gives the schema's targets their bounds: the job's, or those that the training and validation
/// rows suggest.
void settle_bounds(Job& job, Dataset& dataset);

}  // namespace nnrun
