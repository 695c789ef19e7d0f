#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/matrix.hpp"
#include "data/remarks.hpp"
#include "data/schema.hpp"
#include "job/job.hpp"

namespace nnrun {

/// The training, validation or test rows, in the order of their files.
struct Split {
  std::size_t rows = 0;
  Matrix inputs;  ///< Scaled, rows x `Schema::input_width()`

  /// Regression: rows x targets, scaled and in the user's units. NaN marks an empty cell.
  Matrix targets;
  std::vector<double> measured;
  std::size_t missing_targets = 0;  ///< The number of those cells

  std::vector<std::int32_t> classes;  ///< Classification: each row's index in `Schema::labels`
  Matrix weights;                     ///< rows x 1 as given, or empty without `data.sample_weight`
};

struct DataFile {
  std::string key;  ///< "data.train", "data.validation" or "data.test"
  std::filesystem::path path;
  std::string sha256;  ///< Of the file as it is stored
};

struct Dataset {
  Schema schema;
  Split train, validation, test;
  std::vector<DataFile> files;
  Remarks remarks;
};

struct TargetRange {
  double low, high;
};

/// Reads, splits and scales a job's data, and `choose`s the defaults under `job.data`.
/// With `target_range`, the training rows' regression targets are scaled to span it.
Dataset load_dataset(Job& job, std::optional<TargetRange> target_range = std::nullopt);

}  // namespace nnrun
