#include "store/history.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <iterator>

namespace nnrun {
namespace {

std::string rows_from(int64_t first, const History& history) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (int64_t row = first; row < history.epochs(); ++row) {
    const EpochRecord& record = history.records()[row];
    fmt::format_to(out, "{},{},", row + 1, record.train_loss);
    if (record.validation_loss) fmt::format_to(out, "{}", *record.validation_loss);
    fmt::format_to(out, ",{:016x}\n", record.digest);
  }
  return text;
}

OpenFile start_file(const std::filesystem::path& path, const History& history) {
  replace_file(path, "epoch,train_loss,validation_loss,digest\n" + rows_from(0, history));
  return {path, O_WRONLY | O_APPEND};
}

}  // namespace

void History::add(const EpochRecord& record) {
  records_.push_back(record);
  if (best_epoch_ == 0 || !record.validation_loss ||
      record.validation_loss < records_[best_epoch_ - 1].validation_loss) {
    best_epoch_ = epochs();
  }
}

HistoryFile::HistoryFile(const std::filesystem::path& path, const History& history)
    : file_(start_file(path, history)), rows_(history.epochs()) {}

void HistoryFile::catch_up(const History& history) {
  file_.write(rows_from(rows_, history));
  rows_ = history.epochs();
}

}  // namespace nnrun
