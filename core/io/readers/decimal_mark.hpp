#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "data/reader.hpp"
#include "io/readers/record_batch.hpp"

namespace nnrun {

/// Finds the decimal mark from the cells that are numbers with only one of the two.
class DecimalPoll {
 public:
  explicit DecimalPoll(char delimiter) : delimiter_(delimiter) {}

  void add(std::string_view cell, std::size_t line);
  /// 0 where all cells read alike with either mark. Cells such as "1,234" with nothing to settle
  /// them are an error.
  char result(const std::string& file) const;

 private:
  char delimiter_;
  std::size_t points_ = 0, commas_ = 0, doubtful_line_ = 0;
  std::string doubtful_;
};

/// Polls the columns of numbers alone, and sets their `shows_decimal` and `doubt`.
char find_decimal(std::span<const Record> rows, std::span<FileColumn> columns, char delimiter,
                  const std::string& file);

}  // namespace nnrun
