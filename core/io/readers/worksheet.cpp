#include "io/readers/worksheet.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/cells.hpp"
#include "data/time_parts.hpp"

namespace nnrun {
namespace {

constexpr std::size_t rows_of_a_sheet = 1 << 20, columns_of_a_sheet = 1 << 14;
constexpr std::size_t most_sheet_cells = 1 << 28, longest_xml_item = 64 << 20;

/// From 1; 0 for a part that isn't given.
struct CellPlace {
  std::size_t row = 0, column = 0;

  auto operator<=>(const CellPlace&) const = default;
};

/// SIZE_MAX unless it is one.
std::size_t whole_in(std::string_view text) {
  std::size_t number = SIZE_MAX;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

/// "B12"
CellPlace place_of(std::string_view name) {
  CellPlace place;
  for (; !name.empty() && name[0] >= 'A' && name[0] <= 'Z'; name.remove_prefix(1))
    place.column = std::min(26 * place.column + (name[0] - 'A' + 1), 2 * columns_of_a_sheet);
  if (!name.empty()) place.row = whole_in(name);
  return place;
}

/// Where the first tag of that local name starts, and its prefix.
std::pair<std::size_t, std::string> find_tag(std::string_view xml, std::string_view name) {
  for (std::size_t at = 0; (at = xml.find('<', at)) != xml.npos; ++at) {
    const std::string_view tag =
        xml.substr(at + 1, xml.find_first_of(" \t\r\n/<>", at + 1) - at - 1);
    const std::size_t prefix = tag.find(':') + 1;
    if (tag.substr(prefix) == name && xml.find('>', at) != xml.npos)
      return {at, std::string(tag.substr(0, prefix))};
  }
  return {xml.npos, ""};
}

/// Days since 1900, which has a 29th of February for spreadsheets, or since 1904.
std::string text_of_serial(double days, SheetContext::Style style, bool counts_from_1904) {
  const double seconds = std::round(days * 86'400'000) / 1000;
  if (style == SheetContext::Style::clock && days >= 0 && days <= 1) return clock_text(seconds);
  const double days_to_1970 = counts_from_1904 ? 24107 : days < 61 ? 25568 : 25569;
  return date_text(seconds - 86400 * days_to_1970);
}

class SheetParser {
 public:
  SheetParser(Worksheet& sheet, const SheetContext& context, const std::string& name)
      : sheet_(sheet), context_(context), name_(name) {}

  void add_row(pugi::xml_node row) {
    const std::string_view number = attribute_named(row, "r");
    const std::size_t above = place_.row;
    place_ = {number.empty() ? above + 1 : whole_in(number)};
    require(place_.row > above && place_.row <= rows_of_a_sheet);
    for (const pugi::xml_node cell : row) {
      if (local_name(cell.name()) != "c") continue;
      const std::size_t column = place_of(attribute_named(cell, "r")).column;
      require(column == 0 || column > place_.column);
      place_.column = column > 0 ? column : place_.column + 1;
      require(place_.column <= columns_of_a_sheet);
      add_cell(cell);
    }
  }

  /// A cell that is merged with those below it stands for each of them.
  void fill_merged(std::string xml) {
    std::vector<Worksheet::Cell>& cells = sheet_.cells;
    if (cells.empty()) return;
    const auto place = [](const Worksheet::Cell& it) { return CellPlace{it.row, it.column}; };
    const std::size_t size = xml.size(), last_row = cells.back().row;
    std::vector<Worksheet::Cell> copies;
    InputFile rest(name_, bytes_of(std::move(xml)), size, {});
    for_each_item(rest, "mergeCells", "mergeCell", [&](pugi::xml_node merged) {
      const std::string_view range = attribute_named(merged, "ref");
      const CellPlace first = place_of(range), last = place_of(range.substr(range.find(':') + 1));
      const auto top = std::ranges::lower_bound(cells, first, {}, place);
      if (top == cells.end() || place(*top) != first || first.column != last.column) return true;
      for (std::size_t row = first.row + 1; row <= std::min(last.row, last_row); ++row)
        copies.emplace_back(*top).row = static_cast<std::uint32_t>(row);
      require(copies.size() <= std::max(cells.size(), rows_of_a_sheet));
      return true;
    });
    if (copies.empty()) return;
    cells.insert(cells.end(), copies.begin(), copies.end());
    std::ranges::stable_sort(cells, {}, place);
    cells.erase(std::ranges::unique(cells, {}, place).begin(), cells.end());
  }

 private:
  void require(bool holds) const {
    if (!holds) throw InputError("{}: the sheet is damaged near row {}", name_, place_.row);
  }

  void add_cell(pugi::xml_node cell) {
    const std::string_view type = attribute_named(cell, "t");
    const std::string_view value = child_named(cell, "v").child_value();
    if (type == "inlineStr") return add(text_of_string(child_named(cell, "is")));
    if (value.empty() && type != "str" && child_named(cell, "f")) {
      throw InputError(
          "{}:{}: the formula in column {} has no stored result; open the workbook in a "
          "spreadsheet program and save it",
          name_, place_.row, place_.column);
    }
    if (value.empty()) return;
    if (type == "b") return add(value == "0" ? "FALSE" : "TRUE");
    if (type == "s") {
      require(whole_in(value) < context_.strings.size());
      return add(context_.strings[whole_in(value)]);
    }
    if (!type.empty() && type != "n") return add(value);
    const std::string_view index = attribute_named(cell, "s");
    const std::size_t style = index.empty() ? 0 : whole_in(index);
    double days = 0;
    if (style >= context_.styles.size() || context_.styles[style] == SheetContext::Style::number ||
        !parse_plain_number(value, '.', days))
      return add(value, true);
    add(text_of_serial(days, context_.styles[style], context_.counts_from_1904));
  }

  void add(std::string_view text, bool is_number = false) {
    if (trimmed(text).empty()) return;
    std::string& texts = sheet_.texts;
    if (texts.size() + text.size() > texts.capacity()) require_memory(3 * texts.size());
    if (sheet_.cells.size() == sheet_.cells.capacity())
      require_memory(2 * sheet_.cells.size() * sizeof(Worksheet::Cell));
    sheet_.cells.push_back({static_cast<std::uint32_t>(place_.row),
                            static_cast<std::uint16_t>(place_.column), is_number, texts.size(),
                            text.size()});
    texts += text;
  }

  Worksheet& sheet_;
  const SheetContext& context_;
  const std::string& name_;
  CellPlace place_;
};

void append_cell(std::string_view cell, bool has_comma, std::string& table) {
  const bool has_quotes = cell.find('"') != cell.npos;
  if (has_quotes) table += '"';
  for (const char c : cell) {
    if (c == '"') table += c;
    table += c == '\t' || c == '\n' || c == '\r' ? ' ' : c == '.' && has_comma ? ',' : c;
  }
  if (has_quotes) table += '"';
}

}  // namespace

std::string_view local_name(const char* name) {
  const std::string_view whole = name;
  return whole.substr(whole.find(':') + 1);
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node it) { return local_name(it.name()) == name; });
}

std::string_view attribute_named(pugi::xml_node node, std::string_view name) {
  return node.find_attribute([&](pugi::xml_attribute it) { return local_name(it.name()) == name; })
      .value();
}

std::string for_each_item(InputFile& xml, std::string_view list, std::string_view item,
                          const std::function<bool(pugi::xml_node)>& visit) {
  std::string text;
  const auto read_on = [&] {
    if (text.size() > longest_xml_item)
      throw InputError("{}: a row or a text takes more than 64 MiB", xml.name());
    text += xml.take_piece();
  };
  auto [start, prefix] = find_tag(text, list);
  for (; start == text.npos; std::tie(start, prefix) = find_tag(text, list)) {
    if (xml.peek().empty()) return "";
    read_on();
  }
  start = text.find('>', start);
  const bool is_empty = text[start - 1] == '/';
  text.erase(0, start + 1);
  const std::string list_end = fmt::format("</{}{}>", prefix, list);
  const std::string item_end = fmt::format("</{}{}>", prefix, item);
  for (bool is_whole = is_empty; !is_whole;) {
    std::size_t end = text.find(list_end);
    is_whole = end != text.npos;
    if (!is_whole)
      end = text.rfind(item_end) == text.npos ? 0 : text.rfind(item_end) + item_end.size();
    pugi::xml_document items;
    constexpr unsigned options =
        pugi::parse_default | pugi::parse_fragment | pugi::parse_ws_pcdata_single;
    const auto result = items.load_buffer(text.data(), end, options, pugi::encoding_utf8);
    if (!result || (!is_whole && xml.peek().empty())) {
      throw InputError("{}: the workbook is damaged ({})", xml.name(),
                       result ? "its XML ends early" : result.description());
    }
    for (const pugi::xml_node node : items) {
      if (local_name(node.name()) == item && !visit(node)) return "";
    }
    text.erase(0, end);
    read_on();
  }
  while (!xml.peek().empty()) read_on();
  return text;
}

std::string text_of_string(pugi::xml_node string) {
  std::string text;
  for (const pugi::xml_node part : string) {
    const std::string_view name = local_name(part.name());
    if (name == "t" || name == "r")
      text += (name == "t" ? part : child_named(part, "t")).text().get();
  }
  constexpr std::string_view carriage_return = "_x000D_";
  std::string plain;
  for (std::size_t at = 0, found = 0; found != text.npos; at = found + carriage_return.size()) {
    found = text.find(carriage_return, at);
    plain.append(text, at, found - at);
  }
  return plain;
}

Worksheet::Worksheet(InputFile& xml, const SheetContext& context, std::size_t first_rows) {
  SheetParser parser(*this, context, xml.name());
  parser.fill_merged(for_each_item(xml, "sheetData", "row", [&](pugi::xml_node row) {
    const std::size_t before = cells.size();
    parser.add_row(row);
    return cells.size() == before || --first_rows > 0;
  }));
}

std::string Worksheet::as_text(char decimal, const std::string& name) const {
  if (cells.empty()) throw InputError("{}: the sheet is empty", name);
  const auto [left, right] = std::ranges::minmax(cells, {}, &Cell::column);
  const std::size_t width = right.column - left.column + 1, rows = cells.back().row;
  if (width * rows > most_sheet_cells) {
    throw InputError("{}: its cells span {} rows and {} columns, and the limit is {} cells", name,
                     rows, width, most_sheet_cells);
  }
  std::size_t size = width * rows;
  for (const Cell& cell : cells) size += cell.size;
  require_memory(size);
  std::string table;
  table.reserve(size);
  for (std::size_t line = 1, i = 0; line <= rows; ++line, table += '\n') {
    if (cells[i].row != line) continue;
    std::size_t column = left.column;
    for (; i < cells.size() && cells[i].row == line; column = cells[i++].column) {
      table.append(cells[i].column - column, '\t');
      append_cell(text_of(cells[i]), cells[i].is_number && decimal == ',', table);
    }
    table.append(right.column - column, '\t');
  }
  return table;
}

}  // namespace nnrun
