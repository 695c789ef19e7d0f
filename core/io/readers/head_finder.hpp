#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "data/reader.hpp"
#include "io/readers/record_batch.hpp"

namespace nnrun {

/// What stands above a table's data.
struct Head {
  std::optional<Record> header;
  std::size_t rows = 0;  ///< Titles, names and units, without comments
};

std::set<std::string> folded_names(std::span<const std::string> names);

/// Tells the rows above the data from the data, by the columns that hold numbers or dates.
class HeadFinder {
 public:
  HeadFinder(std::span<const Record> rows, char delimiter, const WantedColumns& wanted,
             const std::string& file);

  std::size_t width() const { return width_; }
  /// With the empty cells at the rows' ends.
  std::size_t padded_width() const { return usual_width_; }
  /// `comments` are those right above the first row. Their first cells lose the '#'.
  Head find(std::span<const Record> comments, Presence header);
  /// Whether `title` would have been the header, had the names in the next row not been wanted.
  bool was_outranked(const Record& title, const Record& header) const;

 private:
  struct Count {
    std::size_t words = 0, values = 0;
  };
  struct Rank {
    std::size_t wanted_names = 0;
    bool is_more_than_units = false, is_words_alone = false;
    std::size_t filled_cells = 0;

    auto operator<=>(const Rank&) const = default;
  };

  bool starts_with_categories() const;
  std::size_t first_data_row() const;
  std::optional<Record> best_header(std::span<const Record> candidates, bool may_be_prose) const;
  std::optional<Record> commented_header(std::span<const Record> comments) const;
  std::optional<Record> uneven_header(std::span<const Record> candidates,
                                      const std::optional<Record>& rival) const;
  std::size_t end_of_units(std::size_t first, std::size_t end) const;
  std::size_t end_of_titles(std::size_t end) const;
  void mark_text_columns(const Record& header);
  void check_names(const Record& header) const;

  bool fits(const Record& row) const;
  bool is_remark(const Record& row) const;
  bool is_setting(const Record& row) const;
  Count count(const Record& row) const;
  Rank rank(const Record& row) const;

  std::span<const Record> rows_;
  char delimiter_;
  const std::string& file_;
  std::size_t usual_width_, width_ = 0;  ///< With and without empty cells at the end
  std::vector<FileColumn> columns_;
  bool has_value_columns_ = false;
  std::set<std::string> wanted_, wanted_as_text_;  ///< Folded
};

}  // namespace nnrun
