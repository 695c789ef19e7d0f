#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/plain_rows.hpp"

namespace nnrun {

/// One row of a table: a line, or several where quotes hold line ends.
struct Record {
  /// Without their quotes and the blanks around them. A quote inside quotes is still doubled.
  std::span<std::string_view> cells;
  /// Once parsed, for each cell: its value if it is a plain number; else it is not finite.
  const double* numbers = nullptr;
  std::size_t line = 0;
  const char* flaw = nullptr;  ///< Why the cells can't be trusted
  bool has_quotes = false, has_doubled_quote = false;
  bool starts_with_hash = false;

  bool is_blank() const { return cells.size() == 1 && cells[0].empty() && !flaw; }
  /// The number of cells without the empty ones at the end.
  std::size_t used_width() const;
};

struct Punctuation {
  char delimiter = ',';  ///< ' ' stands for any run of blanks
  char decimal = '.';    ///< With 0, only whole numbers are plain
};

/// A stretch of a table's text, and the records that it holds.
class RecordBatch {
 public:
  /// `text` must not end between a CR and its LF. It `is_last` if the file ends with it.
  void assign(std::string_view text, bool is_last);
  /// Cuts whole records from the start of the text, until `most` that aren't blank.
  void split(char delimiter, std::size_t most = SIZE_MAX);
  /// Cuts all whole records, and reads their numbers.
  void parse(Punctuation punctuation);

  std::string_view text() const { return std::string_view(padded_text_).substr(0, text_size_); }
  bool is_last() const { return is_last_; }
  /// The text behind the records.
  std::string_view rest() const { return text().substr(used_size_); }
  std::size_t size() const { return bounds_.size() - 1; }
  void keep_first(std::size_t records) { bounds_.resize(records + 1); }
  std::size_t lines() const { return bounds_.back().lines; }

  /// Where the text starts on `first_line`.
  void get(std::size_t index, std::size_t first_line, Record& record) {
    const Bound &start = bounds_[index], &end = bounds_[index + 1];
    record.cells = {cells_.data() + start.cells, end.cells - start.cells};
    record.numbers = numbers_.data() + start.cells;
    record.line = first_line + start.lines;
    record.flaw = flaws[end.flaw];
    record.has_quotes = end.has_quotes;
    record.has_doubled_quote = end.has_doubled_quote;
    record.starts_with_hash = end.starts_with_hash;
  }

  /// The records from `first` on that are one line of `width` cells, and unremarkable. Lines
  /// count from 0.
  PlainRows plain_rows(std::size_t first, std::size_t most, std::size_t width) const;

 private:
  class Splitter;

  enum Flaw : std::uint8_t { none, open_quote, text_after_quote, nul_byte, too_wide };
  static constexpr const char* flaws[] = {
      nullptr, "a quote is never closed", "text follows a closing quote",
      "this is not text: it holds a NUL byte", "the row has over 4,194,304 cells"};

  /// How much lies before a record's end, and what that record was like.
  struct Bound {
    std::uint32_t cells = 0, lines = 0;
    Flaw flaw = none;
    bool has_quotes = false, has_doubled_quote = false, starts_with_hash = false;
  };

  std::string padded_text_;
  std::size_t text_size_ = 0, used_size_ = 0;
  bool is_last_ = false;
  std::vector<Bound> bounds_{1};
  /// They only grow, so that a batch that is used again allocates nothing.
  std::vector<std::string_view> cells_;
  std::vector<double> numbers_;
};

}  // namespace nnrun
