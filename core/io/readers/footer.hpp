#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "io/readers/layout.hpp"

namespace nnrun {

/// What stands below a table's data: statistics, a legend, or a line that is cut off or repeated.
struct Footer {
  std::size_t records = 0;
  /// A lone row of totals beside names or dates stays among the rows, and is left out later.
  std::size_t total_line = 0;
  Diagnostics diagnostics;
};

/// Whether `cell` heads such a row.
bool names_a_total(std::string_view cell);

/// `last` are the file's last records, with their numbers parsed.
Footer find_footer(std::span<const Record> last, bool has_final_line_end, const Layout& layout,
                   const TableSettings& settings, const std::string& file);

}  // namespace nnrun
