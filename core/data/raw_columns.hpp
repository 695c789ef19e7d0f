#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/reader.hpp"
#include "data/roles.hpp"
#include "data/row_store.hpp"
#include "data/sequence.hpp"

namespace nnrun {

/// A column's cells as the file has them.
struct TextColumn {
  std::string name;
  std::vector<std::string> cells;
};

/// Numbers the different cells of a text column in the order in which they appear.
class Dictionary {
 public:
  std::size_t number_of(std::string_view word);
  /// Of a cell that is a word with a number already, as it is written. Not of a missing one.
  std::optional<std::size_t> find(std::string_view cell) const;
  const std::vector<std::string>& words() const { return words_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, std::size_t, Hash, std::equal_to<>> numbers_;
  std::vector<std::string> words_;
};

/// Some columns of many rows, as the files have them. A text cell is its number in a dictionary.
class RawColumns {
 public:
  explicit RawColumns(const NamedColumns& columns);

  /// Takes the columns' positions in the next file. Rows that `mapped` holds stay there.
  void locate(const NamedColumns& columns, std::shared_ptr<const BorrowedRows> mapped = nullptr);
  /// Reads the reader's current row, for `keep_row`.
  void read(RowReader& reader);
  std::span<const double> row() const { return row_; }
  /// What that row would hold for this word of a text column.
  std::size_t number_of(std::size_t column, std::string_view word) {
    return dictionaries_[column].number_of(word);
  }
  void keep_row(const RowReader& reader) {
    mapped_ ? store_.append_mapped(mapped_, reader.line() - 1) : store_.append(row_);
  }
  /// Reads the first of `rows` that have all their numbers and no new word, and counts them.
  std::size_t read(const PlainRows& rows);
  void keep_rows(std::size_t count) { store_.append(plain_values_.data(), count); }

  /// Takes other rows in the place of its own.
  void replace_rows(RowStore store) {
    store_ = std::move(store);
    is_complete_ = false;
  }
  /// After the last row.
  void finish();

  /// These four change how the rows read from now on.
  void remove(const std::vector<std::size_t>& columns);
  /// Each of a column's words becomes the one at its place in `spellings`.
  void respell(std::size_t column, const std::vector<std::string>& spellings);
  /// A column's numbers become words, as if it had been read as text.
  void turn_to_text(std::size_t column);
  /// A column's cells with that value become missing.
  void blank(std::vector<std::pair<std::size_t, double>> values);

  const NamedColumns& columns() const { return columns_; }
  /// Whether no number is missing.
  bool is_complete() const { return is_complete_; }
  bool is_empty(std::size_t column) const { return std::ranges::count(undecided_, column) > 0; }
  /// Whether an optional column was given up, as having too many different texts.
  bool has_overflowed(std::size_t column) const { return has_overflowed_[column]; }
  const std::vector<std::string>& words(std::size_t column) const {
    return dictionaries_[column].words();
  }
  RowStore& store() { return store_; }
  const RowStore& store() const { return store_; }

 private:
  void decide_kinds(RowReader& reader);
  double number_of_text(RowReader& reader, std::size_t column);

  NamedColumns columns_;
  std::vector<std::size_t> positions_, text_columns_;
  std::vector<std::size_t> undecided_;  ///< Columns that have been empty so far
  std::vector<bool> has_overflowed_;
  bool is_complete_ = true;
  std::vector<Dictionary> dictionaries_;
  std::vector<double> row_, plain_values_;
  std::shared_ptr<const MappedColumns> mapped_;
  RowStore store_;
};

/// The file and line of each row, in little memory.
class RowPlaces {
 public:
  void start_file(const Origin& origin) {
    origins_.push_back(origin);
    files_.push_back({rows_, 0});
    next_number_ = 1;
  }
  /// Rows from consecutive lines.
  void add(std::size_t line, std::size_t count = 1);
  /// The reader's current row.
  void add(const RowReader& reader);
  std::size_t line_of(std::size_t row) const {
    return run_of(row).first_line + row - run_of(row).first_row;
  }
  /// Only the latest row's place can then be told.
  void forget_earlier_rows() { runs_.erase(runs_.begin(), runs_.end() - 1); }
  std::string operator()(std::size_t row) const;
  /// The rows of each file.
  const std::vector<Sequence>& files() const { return files_; }
  const Origin& origin_of(std::size_t row) const { return origins_[run_of(row).origin]; }
  /// Among its file's rows of data, from 1.
  std::size_t number_in_file(std::size_t row) const {
    return run_of(row).first_number + row - run_of(row).first_row;
  }

 private:
  struct Run {
    std::size_t first_row, origin, first_line, first_number;
  };

  const Run& run_of(std::size_t row) const;

  std::vector<Origin> origins_;
  std::vector<Sequence> files_;
  std::vector<Run> runs_;
  std::size_t rows_ = 0, next_number_ = 1;
};

}  // namespace nnrun
