#pragma once

#include "api/table_builder.hpp"
#include "nnrun/nnrun.h"

namespace nnrun::api {

/// Takes all of a stream's record batches. The table holds them, but not the stream.
void add_arrow_columns(ArrowArrayStream& stream, std::string_view name, TableBuilder& builder);

}  // namespace nnrun::api
