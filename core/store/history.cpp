#include "store/history.hpp"

namespace nnrun {

void History::add(const EpochRecord& record) {
  records_.push_back(record);
  if (best_epoch_ == 0 || !record.validation_loss ||
      record.validation_loss < records_[best_epoch_ - 1].validation_loss) {
    best_epoch_ = epochs();
  }
}

std::optional<EpochRecord> History::best() const {
  return records_.empty() ? std::nullopt : std::optional(records_[best_epoch_ - 1]);
}

}  // namespace nnrun
