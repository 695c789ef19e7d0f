#pragma once

#include "data/memory_table.hpp"
#include "nnrun/nnrun.h"

namespace nnrun::api {

/// Of data that is no file. It borrows from the caller, and has no digest yet.
MemoryTable table_of(const nnrun_data& data);

/// The rows that a model is asked about.
Source source_of(const nnrun_data* data);

}  // namespace nnrun::api
