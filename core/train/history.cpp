#include "train/history.hpp"

namespace nnrun {

void History::add(const EpochRecord& record) {
  records_.push_back(record);
  if (lowest_epoch_ == 0 || record.loss() < records_[lowest_epoch_ - 1].loss()) {
    lowest_epoch_ = epochs();
  }
}

std::optional<EpochRecord> History::best() const {
  return records_.empty() ? std::nullopt : std::optional(records_[best_epoch() - 1]);
}

}  // namespace nnrun
