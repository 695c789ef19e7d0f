#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compare/attempt.hpp"
#include "run/run.hpp"

namespace nnrun::checking {

/// What verifying needs of a run.json.
struct StoredSummary {
  Summary summary;
  std::string nnrun_version;
  int64_t arithmetic_version = 0;
};

struct Verification {
  /// Where several apply, the first of the changes is the verdict.
  enum class Verdict {
    identical,
    apart,
    changed_model,
    changed_data,
    changed_rules,
    changed_arithmetic
  };

  Verdict verdict = Verdict::identical;
  StoredSummary stored;
  std::string model_fingerprint;  ///< Of the model file as it is now
  Attempt attempt;                ///< In exact math it ends with the first epoch that differs

  struct ChangedFile {
    std::string key, path, stored_sha256, sha256;  ///< A hash is empty where the file is absent
  };
  std::vector<ChangedFile> changed_files;
  std::vector<std::string> changed_rules;  ///< Of reading the data, since the run's release
  std::optional<int64_t> first_differing_epoch;
  std::optional<Distance> distance;  ///< In fast math

  bool passes() const { return verdict == Verdict::identical || verdict == Verdict::apart; }
};

/// Trains a finished run again. It only reads the folder. `overrides` may name another backend, or
/// other places for the data.
Verification verify(const std::filesystem::path& folder, const std::vector<Override>& overrides,
                    const Frontend& frontend);

}  // namespace nnrun::checking
