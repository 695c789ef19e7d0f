#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/files/reader.hpp"
#include "data/roles.hpp"
#include "data/row_store.hpp"

namespace nnrun {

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
  void locate(const NamedColumns& columns, std::shared_ptr<const StoredRows> mapped = nullptr);
  /// Reads the reader's current row into `row()`. True if no number is missing.
  bool read(RowReader& reader);
  void keep_row(const RowReader& reader) {
    mapped_ ? store_.append_mapped(mapped_, reader.line() - 1) : store_.append(row_);
  }
  /// Reads the first of `rows` that have all their numbers and no new word, and counts them.
  std::size_t read(const PlainRows& rows);
  void keep_rows(std::size_t count) { store_.append(plain_values_.data(), count); }

  const NamedColumns& columns() const { return columns_; }
  std::span<const double> row() const { return row_; }
  /// The name of the first column that has a missing number in `row()`.
  const std::string& first_missing() const;
  const std::vector<std::string>& words(std::size_t column) const {
    return dictionaries_[column].words();
  }
  RowStore& store() { return store_; }
  const RowStore& store() const { return store_; }

 private:
  NamedColumns columns_;
  std::vector<std::size_t> positions_, text_columns_;
  std::vector<Dictionary> dictionaries_;
  std::vector<double> row_, plain_values_;
  std::shared_ptr<const MappedColumns> mapped_;
  RowStore store_;
};

/// The file and line of each kept row, in little memory.
class RowPlaces {
 public:
  void start_file(const Origin& origin) { origins_.push_back(origin); }
  /// Rows from consecutive lines.
  void add(std::size_t line, std::size_t count = 1);
  std::string operator()(std::size_t row) const;

 private:
  struct Run {
    std::size_t first_row, origin, first_line;
  };

  std::vector<Origin> origins_;
  std::vector<Run> runs_;
  std::size_t rows_ = 0;
};

}  // namespace nnrun
