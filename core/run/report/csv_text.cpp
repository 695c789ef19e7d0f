#include "run/report/csv_text.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace nnrun {
namespace {

bool is_unsigned_number(std::string_view text) {
  std::string digits(text);
  std::ranges::replace(digits, ',', '.');
  const char* end = digits.data() + digits.size();
  double number = 0;
  return !digits.starts_with('-') && std::from_chars(digits.data(), end, number).ptr == end &&
         std::isfinite(number);
}

/// As a whole cell, a number such as the label -1 is none, and neither is a sign alone.
bool looks_like_formula(std::string_view text, bool is_whole) {
  text.remove_prefix(std::min(text.find_first_not_of(" \""), text.size()));
  // In East Asian settings the full-width signs count too.
  for (const std::string_view sign : {"=", "@", "+", "-", "＝", "＠", "＋", "－"}) {
    if (!text.starts_with(sign)) continue;
    if (!is_whole) return true;
    if (text == sign) return false;
    return (sign != "+" && sign != "-") || !is_unsigned_number(text.substr(1));
  }
  return false;
}

/// A spreadsheet that expects semicolons or tabs overlooks quotes that follow a comma. For it, a
/// cell starts after each of those, and after each line end.
std::string disarmed(std::string_view cell) {
  constexpr std::string_view separators = ";\t\r\n";
  const bool is_whole = cell.find_first_of(separators) == cell.npos;
  std::string text;
  while (!cell.empty()) {
    const size_t end = std::min(cell.find_first_of(separators), cell.size());
    if (looks_like_formula(cell.substr(0, end), is_whole)) text += '\'';
    text += cell.substr(0, end + 1);
    cell.remove_prefix(std::min(end + 1, cell.size()));
  }
  return text;
}

}  // namespace

void CsvText::add_text(std::string_view cell) {
  const bool needs_quotes = cell.find_first_of(",;\t\"\r\n") != cell.npos;
  if (needs_quotes) text_ += '"';
  for (const char letter : disarmed(cell)) text_.append(letter == '"' ? 2 : 1, letter);
  text_ += needs_quotes ? "\"," : ",";
}

void CsvText::add_number(double value) {
  if (std::isnan(value)) return add_text("nan");
  char digits[32];
  text_.append(digits, fmt::format_to(digits, FMT_COMPILE("{},"), value));
}

void CsvText::end_row() {
  text_.pop_back();
  // Most readers skip a blank line, and the rows would no longer line up.
  if (text_.empty() || text_.back() == '\n') text_ += "\"\"";
  text_ += '\n';
}

}  // namespace nnrun
