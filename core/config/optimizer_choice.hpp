#pragma once

#include <optional>
#include <string>

#include "config/job.hpp"
#include "data/dataset.hpp"
#include "nn/network.hpp"

// What `optimizer = "auto"` stands for. It depends on the job and its data alone.
namespace nnrun {

struct OptimizerChoice {
  std::string name, reason;
};

/// Where the job's other keys leave no choice.
std::optional<OptimizerChoice> choose_optimizer_by_keys(Job& job);

/// Where they do. Of the data it needs only the schema and the number of rows.
OptimizerChoice choose_optimizer_by_data(Job& job, const Dataset& data, const Network& network);

}  // namespace nnrun
