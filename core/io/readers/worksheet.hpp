#pragma once

#include <cstdint>
#include <memory>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "io/readers/input_file.hpp"

// The XML of a workbook, as ECMA-376 gives it.
namespace nnrun {

/// A name without its namespace's prefix, which only some programs write.
std::string_view local_name(const char* name);
/// The first child, or the attribute's value, of that local name.
pugi::xml_node child_named(pugi::xml_node parent, std::string_view name);
std::string_view attribute_named(pugi::xml_node node, std::string_view name);

/// Calls `visit` for each child of the element `list`, while it returns true, and holds only a few
/// at a time. They are named `item`. Returns the XML that follows the list.
std::string for_each_item(InputFile& xml, std::string_view list, std::string_view item,
                          const std::function<bool(pugi::xml_node)>& visit);

/// The text of a string, which may come in runs of several fonts.
std::string text_of_string(pugi::xml_node string);

/// What a workbook's sheets share.
struct SheetContext {
  enum class Style : std::uint8_t { number, date, clock };

  std::vector<std::string> strings;
  std::vector<Style> styles;
  bool counts_from_1904 = false;
};

/// The cells of a sheet that aren't empty, with their dates written out.
struct Worksheet {
  struct Cell {
    std::uint32_t row;
    std::uint16_t column;
    bool is_number;
    std::size_t start, size;  ///< In `texts`
  };

  /// Of the first `first_rows` that aren't empty.
  Worksheet(InputFile& xml, const SheetContext& context, std::size_t first_rows = SIZE_MAX);

  std::string_view text_of(const Cell& cell) const {
    return std::string_view(texts).substr(cell.start, cell.size);
  }
  /// As a table with tabs, whose lines are the sheet's rows.
  std::string as_text(char decimal, const std::string& name) const;

  std::vector<Cell> cells;  ///< Row by row
  std::string texts;
};

}  // namespace nnrun
