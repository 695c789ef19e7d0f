#pragma once

#include "config/job.hpp"
#include "data/reader.hpp"

namespace nnrun {

/// Reads sources with the selections, joins and resampling that the job asks for.
SourceReader reader_for(const Job& job, const SourceReader& read);

}  // namespace nnrun
