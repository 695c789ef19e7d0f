#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "data/calendar.hpp"
#include "data/reader.hpp"
#include "data/settings.hpp"

namespace nnrun {

struct NamedColumn {
  std::string name;      ///< In the job's spelling
  std::size_t position;  ///< In the file at hand, from 0
  bool is_text = false;
  std::size_t group =
      0;  ///< The number of a custom network's input or layer, or of a query's target
  bool is_optional = false;  ///< The job didn't ask for it, so a rule may leave it out
  bool is_declared_text = false;
  bool starts_empty = false;  ///< The first rows don't show its kind
  bool may_be_index = false;  ///< It is the first, and has no name
  bool is_time = false;       ///< As `FileColumn::is_time`
  /// Where it is set, the file has a time at the position, and this part of it is a category.
  std::optional<CalendarPart> calendar;
  DateOrder date_order = DateOrder::automatic;  ///< Of that time
};
using NamedColumns = std::vector<NamedColumn>;

/// What each column is for. The first training file decides.
struct Roles {
  NamedColumns inputs, targets, time, sequence, group, weight;
  NamedColumns known_ahead;  ///< Those of the inputs whose future a forecast sees
  /// The job's `time`, or else the columns that might be one.
  std::vector<NamedColumns> times;
  /// With those, and with taps or state: the columns that might tell interleaved series apart.
  NamedColumns series_keys;
  Task task = Task::regression;
  std::size_t file_width = 0;
  bool file_has_header = false;
};

/// The same roles, with their positions in the file of `reader`.
Roles locate_roles(Roles roles, const RowReader& reader, const Renames& renames,
                   Diagnostics& diagnostics);

}  // namespace nnrun
