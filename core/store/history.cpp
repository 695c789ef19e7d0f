#include "store/history.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <iterator>

namespace nnrun {

void History::add(const EpochRecord& record) {
  records_.push_back(record);
  if (best_epoch_ == 0 || !record.validation_loss ||
      record.validation_loss < records_[best_epoch_ - 1].validation_loss) {
    best_epoch_ = epochs();
  }
}

HistoryFile::HistoryFile(const std::filesystem::path& path)
    : file_(path, O_WRONLY | O_CREAT | O_TRUNC) {
  file_.write("epoch,train_loss,validation_loss,digest\n");
}

void HistoryFile::catch_up(const History& history) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (int64_t row = rows_; row < history.epochs(); ++row) {
    const EpochRecord& record = history.records()[row];
    fmt::format_to(out, "{},{},", row + 1, record.train_loss);
    if (record.validation_loss) fmt::format_to(out, "{}", *record.validation_loss);
    fmt::format_to(out, ",{:016x}\n", record.digest);
  }
  file_.write(text);
  rows_ = history.epochs();
}

}  // namespace nnrun
