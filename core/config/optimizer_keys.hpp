#pragma once

#include <string>

#include <optional>
#include "config/job.hpp"
#include "data/dataset.hpp"
#include "nn/network.hpp"

// The keys that set the families of optimizers apart.
namespace nnrun {

/// For the job's `train.optimizer`: chooses its defaults, and rules out the keys that it has no use
/// for. The data has not been rounded to a precision yet.
const Optimizer& settle_optimizer(Job& job);

/// Refuses what Levenberg-Marquardt can't train, before any memory is allocated.
void check_least_squares(const Job& job, const Network& network, Task task);

inline constexpr const char* lighter_optimizers =
    "Use lbfgs, scg or adam, whose memory grows only in step with the weights";

/// What `optimizer = "auto"` stands for. It depends on the job and its data alone.
struct OptimizerChoice {
  std::string name, reason;
};

/// Where the job's other keys leave no choice.
std::optional<OptimizerChoice> choose_optimizer_by_keys(Job& job);

/// By its optimizer, or with "auto" by a key that chooses one.
bool asks_for_least_squares(Job& job);

/// Where they do. Of the data it needs only the schema and the number of rows.
OptimizerChoice choose_optimizer_by_data(Job& job, const Dataset& data, const Network& network);

}  // namespace nnrun
