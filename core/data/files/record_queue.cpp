#include "data/files/record_queue.hpp"

#include <algorithm>
#include <utility>

namespace nnrun {

RecordQueue::RecordQueue(RecordReader& reader, char delimiter)
    : reader_(reader),
      delimiter_(delimiter),
      ahead_(std::async(std::launch::deferred, &RecordQueue::cut, this, Batch())) {}

bool RecordQueue::next(Record& record) {
  if (taken_ == current_.count) {
    if (!ahead_.valid()) return false;
    Batch spent = std::exchange(current_, ahead_.get());
    taken_ = 0;
    if (current_.count == 0) return false;
    if (!reader_.is_at_end()) ahead_ = std::async(&RecordQueue::cut, this, std::move(spent));
  }
  if (const std::size_t soon = taken_ + 4; soon < current_.count) {
    // They are in the other core's cache.
    const Record& coming = current_.records[soon];
    __builtin_prefetch(coming.cells.data());
    __builtin_prefetch(coming.cells.front().data());
    for (std::size_t i = 0; i < std::min<std::size_t>(coming.numbers.size(), 32); i += 8)
      __builtin_prefetch(&coming.numbers[i]);
  }
  std::swap(record, current_.records[taken_++]);
  return true;
}

/// Only a batch's first record reads on in the file, so an error comes after the rows above it.
RecordQueue::Batch RecordQueue::cut(Batch batch) {
  constexpr std::size_t most_cells = 1 << 17, most_records = 1 << 14;
  batch.text = nullptr;
  batch.count = 0;
  for (std::size_t cells = 0; cells < most_cells && batch.count < most_records; ++batch.count) {
    if (batch.count == batch.records.size()) batch.records.emplace_back();
    Record& record = batch.records[batch.count];
    if (!(batch.count == 0 ? reader_.next(delimiter_, record)
                           : reader_.next_in_text(delimiter_, record)))
      break;
    cells += record.cells.size();
  }
  batch.text = reader_.text();
  return batch;
}

}  // namespace nnrun
