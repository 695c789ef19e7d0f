#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "data/reader.hpp"
#include "io/readers/records.hpp"

namespace nnrun {

/// How a text table is arranged, as its first rows show it.
struct Layout {
  char delimiter = ',';
  char decimal = 0;                             ///< 0 where no cell has shown it
  std::optional<Record> header;                 ///< Its cells last until the records move on
  std::vector<std::vector<std::string>> units;  ///< The rows between the header and the data
  std::vector<FileColumn> columns;              ///< Without their names
  std::size_t fewest_cells = 0;  ///< Of a row. Below a long header it may lack its last ones
  /// Below a short header: the first of the columns that have no name.
  std::size_t first_unnamed = 0;
  std::size_t last_head_line = 0;  ///< Records that start after it are data
  std::size_t first_data_line = 0;
};

Layout find_layout(RecordReader& records, const TableSettings& settings,
                   const WantedColumns& wanted, const std::string& file, Diagnostics& diagnostics);

}  // namespace nnrun
