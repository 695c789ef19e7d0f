#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/facts.hpp"
#include "base/pace.hpp"
#include "data/dataset.hpp"
#include "run/importance/importance.hpp"
#include "run/report/baseline.hpp"
#include "run/report/coverage.hpp"
#include "run/report/metrics.hpp"
#include "run/report/trials.hpp"
#include "train/session.hpp"

namespace nnrun {

/// One network of a finished run.
struct MemberSummary {
  std::string fingerprint;  ///< Of the model that it is alone; empty if it has none, or in a search
  uint64_t seed = 0;
  std::string target;     ///< Empty unless each has its own members
  int64_t candidate = 0;  ///< From 1, in a search
  int64_t epochs_run = 0, best_epoch = 0;
  std::string stop;
  std::optional<double> train_loss, validation_loss;  ///< Of its best epoch
  bool is_in_model = false;
};

/// A finished run. docs/run-folder.md explains each field.
struct Summary {
  std::string fingerprint;
  std::filesystem::path folder;
  std::string backend, backend_version, device, driver;
  std::string optimizer, loss, precision, math;
  int64_t parameters = 0, epochs_run = 0, best_epoch = 0, steps_per_epoch = 0;
  std::string stop;
  std::optional<double> seconds_per_step;
  std::optional<Pace> usual_pace;  ///< On the first device; not stored
  std::string combine;             ///< Empty unless a target has several members
  std::vector<MemberSummary> members;
  std::vector<SearchSummary> searches;  ///< None, one, or one for each target
  std::vector<DeviceSummary> devices;
  std::vector<Metrics> metrics;
  std::vector<Metrics> metrics_before;  ///< Of the model that training started from, if any
  Baseline baseline;
  std::vector<Coverage> coverage;
  Importance importance;
  std::string test_digest;  ///< Of the scored test rows; empty without any
  std::vector<DataFile> files;
  std::map<std::string, std::string> record;
  std::vector<std::string> warnings;  ///< About the members and the metrics

  /// Those of the scored split that training saw least of.
  const Metrics& held_out() const { return metrics[baseline.held_out()]; }
};

/// For the plan and the summary of a job in fast math.
inline Fact fast_math_fact() { return {"math", "fast, so another device may give another model"}; }

/// How long it trained, why it stopped, and how fast it was.
std::vector<Fact> ending_facts(const Summary& summary);
/// "rmse 1.5, mae 1.1, r2 0.97"
std::string scores_text(const Metrics& metrics);
/// Each target's scores, and how the model stands to the baseline, on the held-out rows.
std::vector<Fact> baseline_facts(const Metrics& model, const Baseline& baseline);
/// As `metrics.test` is in the summary.
std::string metrics_json(const Metrics& metrics);
std::string summary_text(const Summary& summary);
std::string summary_json(const Summary& summary);

/// One object. A topic that comes several times has its texts on lines of their own.
std::string facts_json(const std::vector<Fact>& facts);

}  // namespace nnrun
