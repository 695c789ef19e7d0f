#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/dims.hpp"
#include "data/cells.hpp"
#include "data/diagnostics.hpp"
#include "data/plain_rows.hpp"
#include "data/settings.hpp"

namespace nnrun {

/// Rows that stay where they lie, such as in a mapped file, and can be read in any order.
class BorrowedRows {
 public:
  /// Reads a row. Each thread takes its own.
  using Cursor = std::function<void(std::size_t row, double* out)>;

  virtual ~BorrowedRows() = default;
  virtual std::size_t width() const = 0;
  virtual Cursor cursor() const = 0;
};

/// A column with cells such as 1.234, and none that shows which mark is the decimal one.
struct DecimalDoubt {
  struct Reading {
    double first = 0, low = 0, high = 0;
  };

  std::size_t line = 0;  ///< Of the first such cell
  std::string cell;
  Reading taken, other;  ///< What those cells are with each mark
  /// Thousands stand beside whole numbers, and three decimals don't.
  bool looks_misread = false;
};

/// What a caller will look for, which helps to tell a table's header from the rows around it.
struct WantedColumns {
  std::vector<std::string> names;
  std::vector<std::string> text_names;  ///< Those that hold text, whatever their cells look like
};

/// A column of a file, as its first rows show it.
struct FileColumn {
  std::string name;  ///< "column3" or "x3" where the file gives none
  CellKind kind = CellKind::number;
  bool is_named = false;
  bool is_nearly_empty = false;
  bool is_time_of_day = false;     ///< Its dates are clocks alone
  bool is_like_unix_time = false;  ///< Its numbers have 9 to 13 digits before any point
  bool is_target = false;          ///< It comes from a source's `y`
  bool shows_decimal = false;      ///< It can be read with only one decimal mark
  std::optional<DecimalDoubt> doubt;
  bool is_time = false;  ///< The rows were chosen, joined or resampled by it
};

/// Counts a column's first cells. The column is what most of them are.
class CellCensus {
 public:
  void add(std::string_view cell);
  /// Without a name yet.
  FileColumn column() const;

 private:
  std::array<std::size_t, 4> kinds_{};
  std::size_t censored_ = 0, clocks_ = 0, unix_times_ = 0;
};

/// Where rows come from, for messages.
struct Origin {
  std::string file;
  bool has_lines = true;
  std::size_t steps = 0;                ///< Of each sequence, in an array that is read as sequences
  std::vector<std::int64_t> row_shape;  ///< An array's axes after the first

  /// The shape of a row of an array that is N x H x W, or N x H x W x C.
  std::optional<Dims> image() const {
    if (steps > 0 || row_shape.size() < 2 || row_shape.size() > 3) return std::nullopt;
    return Dims{{row_shape[0], row_shape[1]}, row_shape.size() == 3 ? row_shape[2] : 1};
  }

  /// "line 12", "row 12" or "sequence 2, step 5"
  std::string place_within(std::size_t line) const {
    if (steps == 0) return (has_lines ? "line " : "row ") + std::to_string(line);
    return "sequence " + std::to_string((line - 1) / steps + 1) + ", step " +
           std::to_string((line - 1) % steps + 1);
  }
  /// "a.csv:12" or "a.npy: row 12"
  std::string place(std::size_t line) const {
    return file + (has_lines ? ":" + std::to_string(line) : ": " + place_within(line));
  }
};

/// The rows of one source, read once and in order. A file format implements this and nothing else.
class RowReader {
 public:
  virtual ~RowReader() = default;

  const std::vector<FileColumn>& columns() const { return columns_; }
  const Origin& origin() const { return origin_; }
  bool has_header() const { return has_header_; }
  std::string place() const { return origin_.place(line()); }

  virtual bool next() = 0;
  /// The current row's line, or its number from 1.
  virtual std::size_t line() const = 0;
  /// Where rows are passed over, the current one's number among its file's rows of data; else 0.
  virtual std::size_t number() const { return 0; }
  /// Whether the current row only fills up an array's shorter sequence.
  virtual bool is_padding() const { return false; }
  /// Finite numbers, and NaN for missing cells. True if none is missing.
  virtual bool numbers(std::span<const std::size_t> columns, double* out) = 0;
  /// UTF-8, empty for a missing cell. "NA" stays, since it may be a name. It lasts until the next
  /// call.
  virtual std::string_view text(std::size_t column) = 0;
  /// After the last row: whether that one holds the totals of the others.
  virtual bool ends_in_totals() const { return false; }
  /// Up to `most` rows right behind the current one. They stay unread, but for those that `pass`
  /// counts.
  virtual PlainRows plain_rows(std::size_t /*most*/) const { return {}; }
  virtual void pass(std::size_t /*plain_rows*/) {}
  /// Where the first columns can be read again later, by `line() - 1`; null if they can't.
  virtual std::shared_ptr<const BorrowedRows> mapped_rows() const { return nullptr; }
  /// After the last row: the files that were read, without their keys.
  virtual std::vector<DataFile> finish() = 0;

 protected:
  std::vector<FileColumn> columns_;
  Origin origin_;
  bool has_header_ = false;
};

struct ReadOptions {
  const DataSettings& settings;
  WantedColumns wanted;
};

/// Takes one table of a source, and says whether it wants the next.
using TableVisitor = std::function<bool(RowReader& reader, const Renames& renames)>;

/// Opens the tables of the sources that `key` lists, one after another.
using SourceReader = std::function<void(std::span<const Source> sources, const SettingBase& key,
                                        const ReadOptions&, Diagnostics&, const TableVisitor&)>;

/// Of the `used` columns, those with a doubt that none of the others clears.
std::vector<std::size_t> doubtful_columns(const RowReader& reader,
                                          std::span<const std::size_t> used);

inline constexpr std::string_view decimal_remedy = R"(set data.decimal to "." or "," to settle it)";

/// `a.csv:2: "1.234" in column "a" is read as 1.234, but may be 1234<why>; set data.decimal ...`
std::string describe_doubt(const RowReader& reader, std::size_t column, std::string_view why = "");

}  // namespace nnrun
