#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/program.hpp"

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
  void add(const EpochRecord& record) {
    records_.push_back(record);
    if (is_validated() && !record.validation_loss) return;
    if (lowest_epoch_ == 0 || record.loss() < records_[lowest_epoch_ - 1].loss())
      lowest_epoch_ = epochs();
  }

  const std::vector<EpochRecord>& records() const { return records_; }
  int64_t epochs() const { return std::ssize(records_); }
  /// Then the first epoch is, and those that aren't can't be the best.
  bool is_validated() const { return !records_.empty() && records_.front().validation_loss; }
  /// Counted from 1: the first with the lowest validation loss, or without any the last.
  int64_t best_epoch() const { return is_validated() ? lowest_epoch_ : epochs(); }
  /// The first with the lowest `EpochRecord::loss`.
  int64_t lowest_epoch() const { return lowest_epoch_; }

 private:
  std::vector<EpochRecord> records_;
  int64_t lowest_epoch_ = 0;
};

struct StoredTensor {
  Type type = Type::f64;  ///< f32 or f64
  std::vector<int64_t> shape;
  std::vector<double> values;

  void serialize(auto& archive) { archive(type, shape, values); }
};

namespace stop {
inline constexpr const char* epochs = "epochs";
inline constexpr const char* patience = "patience";
inline constexpr const char* dropped = "dropped";  ///< Its round never came
inline constexpr const char* diverged = "diverged";
}  // namespace stop

/// One network of a run between two steps: all that it needs to go on, on any device.
struct MemberState {
  History history;
  /// Those on the device that outlast an epoch. None before the first. Once it has diverged, only
  /// the weights of its `kept_epoch`, if that was sound.
  std::map<std::string, StoredTensor> arrays;
  std::vector<double> scalars;  ///< Its optimizer's, on the host
  /// Set once its optimizer can go no further or needn't, to the key that says so, such as "goal".
  std::string optimizer_stop;
  /// Set once it has diverged: "in epoch 3: the training loss is not finite".
  std::string divergence;
  int64_t steps_done = 0;  ///< Of the epoch after its history's last

  bool can_go_on() const { return optimizer_stop.empty() && divergence.empty(); }
  /// Whether it diverged without a sound epoch, and so gives no model.
  bool is_lost() const { return !divergence.empty() && arrays.empty(); }
  /// The epoch whose weights are its model, from 1. After a divergence, the last won't do.
  int64_t kept_epoch() const {
    return divergence.empty() ? history.best_epoch() : history.lowest_epoch();
  }
  /// The record of that epoch, if any has run.
  std::optional<EpochRecord> kept() const {
    if (history.epochs() == 0) return std::nullopt;
    return history.records()[kept_epoch() - 1];
  }
};

inline int64_t most_epochs(std::span<const MemberState> members) {
  int64_t most = 0;
  for (const MemberState& member : members) most = std::max(most, member.history.epochs());
  return most;
}

}  // namespace nnrun
