#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "config/job.hpp"
#include "run/report/baseline.hpp"
#include "run/report/findings.hpp"
#include "train/predict.hpp"

namespace nnrun {

/// How a stored model does on some rows.
struct Assessment {
  Metrics metrics;
  Baseline baseline;  ///< It predicts these rows' own mean, or their commonest class
  Findings findings;
  std::vector<std::string> warnings;  ///< About the predictions
};

/// Scores files, or tables in memory, as a run scores its test rows. Of `settings` it takes
/// `table`, `on_above` and `score_from`.
Assessment evaluate(const Model& model, std::span<const Source> sources,
                    const DataSettings& settings, bool downcasts, const Device& device,
                    Observer& observer);

/// A job that only holds such settings has this key too, since `data.score_from` needs steps.
inline const Override any_steps{"model.delays", "0:1"};

/// Gives those last two the values in a run's record, unless they are given.
void take_scoring(const KeyValues& record, DataSettings& settings);
/// The same where `model` is a run folder.
void take_scoring_of_run(const std::filesystem::path& model, DataSettings& settings);

std::string assessment_text(const Assessment& assessment);

}  // namespace nnrun
