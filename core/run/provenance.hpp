#pragma once

#include <string>

#include "run/report/test_predictions.hpp"
#include "train/plan.hpp"

// From a plan's rows and classes back to what the user's files call them.
namespace nnrun {

RowOrigin origin_of_test_row(const Dataset& data, size_t row);

/// Indices beyond the schema's labels stand for those that no training row has.
std::string label_of(const Plan& plan, size_t index);

/// Whether the test rows are drawn from more than one file.
bool has_several_test_files(const DataSettings& keys, std::span<const DataFile> all);

}  // namespace nnrun
