#pragma once

#include <cstddef>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "data/files/records.hpp"

namespace nnrun {

/// The rest of a reader's records, cut a batch ahead by a second thread. From the first `next`
/// until it returns false, the reader and its file are that thread's.
class RecordQueue {
 public:
  RecordQueue(RecordReader& reader, char delimiter);

  /// The cells last until the next call.
  bool next(Record& record);

 private:
  struct Batch {
    std::shared_ptr<const std::string> text;
    std::vector<Record> records;  ///< Those past `count` only keep their memory
    std::size_t count = 0;
  };

  Batch cut(Batch batch);

  RecordReader& reader_;
  char delimiter_;
  Batch current_;
  std::size_t taken_ = 0;
  std::future<Batch> ahead_;
};

}  // namespace nnrun
