#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/files/input_file.hpp"
#include "job/encoding.hpp"

namespace nnrun {

/// One row of a table: a line, or several where quotes hold line ends.
struct Record {
  /// Without their quotes and the blanks around them. A quote inside quotes is still doubled.
  std::vector<std::string_view> cells;
  /// For each cell: its value if it is a plain number and numbers were asked for, else NaN.
  std::vector<double> numbers;
  std::size_t line = 0;
  const char* flaw = nullptr;  ///< Why the cells can't be trusted
  bool has_doubled_quote = false;
  bool starts_with_hash = false;

  bool is_blank() const { return cells.size() == 1 && cells[0].empty(); }
  /// The number of cells without the empty ones at the end.
  std::size_t used_width() const;
};

/// Cuts a file into records, whatever its encoding and line ends. A delimiter ' ' stands for any
/// run of blanks. Cells last until the next call of `next`.
class RecordReader {
 public:
  RecordReader(InputFile& file, Encoding encoding);

  /// The first records that are not yet read, which stay unread.
  std::vector<Record> sample(char delimiter, std::size_t most) const;
  /// From now on, reads numbers with this mark while it cuts: they find their own end.
  void expect_numbers(char decimal) { decimal_ = decimal; }
  bool next(char delimiter, Record& record);
  /// Without reading on in the file, so that earlier cells stay. False where it would have to.
  bool next_in_text(char delimiter, Record& record) { return split(delimiter, cursor_, record); }
  /// Holding it keeps the cells that have been cut from it.
  std::shared_ptr<const std::string> text() const { return text_; }
  bool is_at_end() const { return ended_ && cursor_.position == text_->size(); }
  /// Passes over whole lines, quotes or not.
  void skip_to_line(std::size_t line);
  /// Whether nothing but white space is left. Ends the life of the cells.
  bool only_blanks_left();

 private:
  struct Cursor {
    std::size_t position = 0, line = 1;
  };

  bool split(char delimiter, Cursor& cursor, Record& record) const;
  void refill();

  InputFile& file_;
  std::optional<Decoder> decoder_;
  std::shared_ptr<const std::string> text_ = std::make_shared<std::string>();
  Cursor cursor_;
  char decimal_ = 0;
  bool ended_ = false;
};

}  // namespace nnrun
