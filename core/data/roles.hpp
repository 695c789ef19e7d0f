#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "data/files/reader.hpp"
#include "job/job.hpp"

namespace nnrun {

struct NamedColumn {
  std::string name;      ///< In the job's spelling
  std::size_t position;  ///< In the file at hand, from 0
  bool is_text = false;
  std::size_t group =
      0;  ///< The number of a custom network's input or layer, or of a query's target
};
using NamedColumns = std::vector<NamedColumn>;

/// What each column is for. The first training file decides.
struct Roles {
  NamedColumns inputs, targets, time, sequence, weight;
  Task task = Task::regression;
  std::size_t file_width = 0;
  bool file_has_header = false;
};

Roles assign_roles(const Job& job, const RowReader& reader, const Renames& renames,
                   Remarks& remarks);

/// The same roles, with their positions in the file of `reader`.
Roles locate_roles(Roles roles, const RowReader& reader, const Renames& renames, Remarks& remarks);

}  // namespace nnrun
