#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/raw_columns.hpp"
#include "data/reader.hpp"
#include "data/sampling.hpp"

// Choosing, joining and resampling by time need all of a file's times first: only all its dates
// tell whether the day comes first, and its rows may be in any order. So the file is held as a
// frame, and the result is read like any other file.
namespace nnrun {

/// What a job or a model looks for in a frame.
struct FrameRequest {
  ColumnRefs time;    ///< Empty where it is to be found
  ColumnRefs series;  ///< The column that tells series apart, if any
  ColumnRefs used, text, ignored;
  bool uses_the_rest = false;
  DateOrder date_order = DateOrder::automatic;
  Resampling resampling;
  MissingCodes missing_codes;
  bool finds_codes = false;
};

struct Frame {
  static constexpr std::uint32_t no_row = UINT32_MAX;

  /// Some columns of one file.
  struct Block {
    RawColumns cells;
    std::vector<std::optional<std::size_t>> positions;  ///< Of those among the frame's columns
    std::vector<std::uint32_t> rows;  ///< For each row of the frame, one of `cells`, or `no_row`
  };

  std::size_t rows() const { return times.size(); }
  /// Leaves these rows, in this order.
  void keep(std::span<const std::uint32_t> kept);
  /// The times in seconds since 1970, from dates, Unix times or numbers such as 20200131. Other
  /// numbers are refused, with `remedy`.
  std::vector<double> calendar_times(std::string_view remedy) const;
  /// The rows that have a time, by series and then by time.
  std::vector<std::uint32_t> in_order() const;
  /// Of the rows `in_order`.
  Sampling sampling(std::span<const std::uint32_t> order) const;
  /// Refuses rows `in_order` that are of several series, unless a column is named for that.
  void require_one_series(std::span<const std::uint32_t> order) const;

  std::vector<FileColumn> columns;  ///< One that isn't in a block is empty, or the time
  std::vector<std::size_t> time_columns;
  std::optional<std::size_t> series_column;
  /// A file has two: the columns in use, and a few others, which may tell series apart.
  std::vector<Block> blocks;
  bool has_dates = false;

  std::vector<double> times;  ///< A row without one has that of the row above, or else NaN
  std::vector<bool> is_timed;
  std::vector<std::uint32_t> series;  ///< Numbers in `series_names`; all 0 without such a column
  Dictionary series_names;
  std::vector<std::uint32_t> sources;  ///< Each row's number in `places`
  RowPlaces places;

  Origin origin;
  bool has_header = false;
  std::vector<DataFile> files;
};

/// The columns that the request names as the time, or else those that look like it. May be empty.
std::vector<std::size_t> find_time_columns(const RowReader& reader, const Renames& renames,
                                           const FrameRequest& request);

/// Those of a file's columns that a frame has.
struct HeldColumns {
  NamedColumns used, spare, time, series;
};

HeldColumns columns_to_hold(const RowReader& reader, const Renames& renames,
                            std::span<const std::size_t> time_columns, const FrameRequest& request);

Frame read_frame(RowReader& reader, const Renames& renames, std::vector<std::size_t> time_columns,
                 const FrameRequest& request, Diagnostics& diagnostics);

/// Applies `from` and `to`.
void select_by_time(Frame& frame, const RowSelection& selection);

std::unique_ptr<RowReader> open_frame(Frame frame);

}  // namespace nnrun
