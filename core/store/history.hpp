#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "store/files.hpp"

namespace nnrun {

struct EpochRecord {
  double train_loss = 0;
  std::optional<double> validation_loss;
  uint64_t digest = 0;  ///< Of the weights after the epoch
};

class History {
 public:
  void add(const EpochRecord& record);

  const std::vector<EpochRecord>& records() const { return records_; }
  int64_t epochs() const { return std::ssize(records_); }
  /// Counted from 1: the first with the lowest validation loss, or without any the last.
  int64_t best_epoch() const { return best_epoch_; }

 private:
  std::vector<EpochRecord> records_;
  int64_t best_epoch_ = 0;
};

/// history.csv, which grows as a run goes on.
class HistoryFile {
 public:
  /// Starts the file anew, so that rows past the checkpoint that a run resumes from are gone.
  HistoryFile(const std::filesystem::path& path, const History& history);

  /// Appends the records that the file lacks.
  void catch_up(const History& history);
  void sync() const { file_.sync(); }

 private:
  OpenFile file_;
  int64_t rows_;
};

}  // namespace nnrun
