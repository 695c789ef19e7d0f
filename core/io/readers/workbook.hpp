#pragma once

#include <memory>
#include <string>

#include "data/reader.hpp"
#include "io/readers/zip_file.hpp"

namespace nnrun {

/// Whether it is a workbook or another office document.
bool is_document(const ZipFile& zip);

/// One sheet of an .xlsx workbook as a text table, whose lines are its rows, so that all rules for
/// such tables hold for it. `settings` are changed to say how that text is written. Without a name
/// it is the one sheet that has the most of the `wanted` columns.
std::unique_ptr<InputFile> open_sheet(const ZipFile& zip, const std::string& sheet,
                                      const WantedColumns& wanted, TableSettings& settings,
                                      Diagnostics& diagnostics);

}  // namespace nnrun
