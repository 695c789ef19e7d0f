#pragma once

#include "config/job.hpp"
#include "data/schema.hpp"
#include "data/table.hpp"

// The columns of a job that starts from a stored model.
namespace nnrun {

/// Takes back the time and the sequence column that the job has from its model, if the data lacks
/// them.
void drop_absent_columns(Job& job, const RowReader& first, const Renames& renames);

/// Refuses columns of another number or kind, and gives categories and labels the model's spelling.
void conform_to_start(Table& table, const Job& job);

/// Gives a schema that was fitted to the new rows the model's scaling, and the categories and
/// classes of both.
void keep_start_scaling(Schema& fitted, const Job& job, Diagnostics& diagnostics);

}  // namespace nnrun
