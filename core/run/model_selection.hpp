#pragma once

#include <list>

#include "config/run_plan.hpp"
#include "io/model_file.hpp"
#include "run/report/findings.hpp"
#include "run/report/summary.hpp"
#include "run/report/test_predictions.hpp"
#include "train/epoch_loop.hpp"

namespace nnrun {

struct SelectedModel {
  Summary summary;  ///< Without a folder, devices or a speed
  Findings findings;
  Model model;
  std::string model_bytes;
  std::vector<TestPredictions> predictions;  ///< One for each ensemble
  std::list<Plan> merged_plans;  ///< Those of searches' models, which the predictions refer to
};

/// Once all members have ended: picks those of the model, and scores it. Throws DivergenceError.
SelectedModel select_model(const RunPlan& run_plan, EpochLoop& loop);

}  // namespace nnrun
