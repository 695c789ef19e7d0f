#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "io/readers/record_batch.hpp"
#include "io/readers/text_reader.hpp"

namespace nnrun {

/// Cuts a file into records, whatever its encoding and line ends. Cells last until the next call.
///
/// Other threads split the text ahead, in batches that end at line ends. Only the batch before can
/// tell that such an end lay inside quotes; the two are then joined and split again.
class RecordReader {
 public:
  RecordReader(InputFile& file, Encoding encoding, std::size_t batch_size = 1 << 18);

  /// Passes over whole lines, quotes or not.
  void skip_to_line(std::size_t line);
  /// The first records that aren't blank, which stay unread.
  std::vector<Record> sample(char delimiter, std::size_t most);

  /// The text that `sample` has looked at, which starts on `line`.
  std::string_view sampled_text() const { return text_.at_hand(); }
  std::size_t line() const { return line_; }

  /// Ends the use of those above, and begins that of `next`.
  void start(Punctuation punctuation);
  /// Text that is already split keeps the earlier mark.
  void set_decimal(char decimal) {
    if (!is_kept_) punctuation_.decimal = decimal;  // Else another reading would inherit it.
  }
  /// Goes back to the first record. From the first call, which comes before any `next`, all records
  /// stay in memory.
  void rewind();
  bool next(Record& record) {
    while (taken_ == batch_.size()) {
      if (batch_.is_last()) return false;
      take_batch();
    }
    batch_.get(taken_++, line_, record);
    return true;
  }

  /// Some of the next records, which stay unread.
  PlainRows plain_rows(std::size_t most, std::size_t width) const {
    PlainRows rows = batch_.plain_rows(taken_, most, width);
    rows.first_line += line_;
    return rows;
  }
  void pass(std::size_t plain_rows) { taken_ += plain_rows; }

  /// Whether the latest record lies in the last batch: the whole file, or over a quarter of
  /// `batch_size`. Those below are for that batch.
  bool is_near_end() const { return batch_.is_last(); }
  std::vector<Record> last_records(std::size_t most);
  bool has_final_line_end() const {
    return batch_.text().ends_with('\n') || batch_.text().ends_with('\r');
  }
  /// Of records that are unread.
  void drop_last(std::size_t count) { batch_.keep_first(std::max(taken_, batch_.size() - count)); }

 private:
  void take_batch();
  void repeat_batch();
  /// `open_record` is the text between `line_` and the batch.
  void await_batch(std::string_view open_record);
  void split_ahead();
  [[noreturn]] void refuse_bytes_after(std::string_view text) const;

  std::string name_;
  TextReader text_;
  std::size_t batch_size_;
  Punctuation punctuation_;
  RecordBatch batch_, spare_;
  std::size_t line_ = 1, taken_ = 0;  ///< The batch's first line, and its records that were read
  std::deque<std::future<RecordBatch>> ahead_;
  std::deque<RecordBatch> passed_, to_repeat_;  ///< Where they are kept
  std::size_t first_line_ = 1;
  bool is_kept_ = false, has_more_text_ = true;
  std::exception_ptr failure_;  ///< Of reading ahead. It waits for the rows above it.
};

}  // namespace nnrun
