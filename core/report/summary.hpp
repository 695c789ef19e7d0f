#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/dataset.hpp"
#include "report/metrics.hpp"

namespace nnrun {

/// A finished run. docs/run-folder.md explains each field.
struct Summary {
  std::string fingerprint;
  std::filesystem::path folder;
  std::string backend, backend_version, device, driver;
  std::string optimizer, loss, precision, math;
  uint64_t seed = 0;
  int64_t parameters = 0, epochs_run = 0, best_epoch = 0, steps_per_epoch = 0;
  std::string stop;
  std::optional<double> seconds_per_step;
  std::vector<Metrics> metrics;
  std::vector<DataFile> files;
  std::vector<std::string> warnings;  ///< About the metrics
};

std::string summary_text(const Summary& summary);
std::string summary_json(const Summary& summary);

}  // namespace nnrun
