#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace nnrun {

struct EpochRecord {
  double train_loss = 0;
  std::optional<double> validation_loss;
  uint64_t digest = 0;  ///< Of the weights after the epoch

  /// What epochs and members are ranked by.
  double loss() const { return validation_loss.value_or(train_loss); }
  void serialize(auto& archive) { archive(train_loss, validation_loss, digest); }
};

class History {
 public:
  void add(const EpochRecord& record);

  const std::vector<EpochRecord>& records() const { return records_; }
  int64_t epochs() const { return std::ssize(records_); }
  /// Counted from 1: the first with the lowest validation loss, or without any the last.
  int64_t best_epoch() const { return is_validated() ? lowest_epoch_ : epochs(); }
  /// The record of that epoch, if any has run.
  std::optional<EpochRecord> best() const;
  /// The first with the lowest `EpochRecord::loss`.
  int64_t lowest_epoch() const { return lowest_epoch_; }

 private:
  bool is_validated() const { return !records_.empty() && records_.back().validation_loss; }

  std::vector<EpochRecord> records_;
  int64_t lowest_epoch_ = 0;
};

}  // namespace nnrun
