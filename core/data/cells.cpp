#include "data/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <initializer_list>

#include "base/facts.hpp"
#include "data/times.hpp"
#include "data/unicode.hpp"

namespace nnrun {
namespace {

using Words = std::initializer_list<std::string_view>;

bool is_among(std::string_view cell, Words words) {
  return std::ranges::find(words, cell) != words.end();
}

bool take_prefix(std::string_view& text, Words prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

bool take_suffix(std::string_view& text, Words suffixes) {
  for (const std::string_view suffix : suffixes) {
    if (!text.ends_with(suffix)) continue;
    text.remove_suffix(suffix.size());
    return true;
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char c) { return c > ' ' && c < '\x7F'; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  const Words blanks = {" ", "\t", "\u00A0", "\u200B", "\uFEFF"};
  while (take_prefix(text, blanks) || take_suffix(text, blanks)) continue;
  return text;
}

bool is_missing(std::string_view cell) {
  return cell.size() <= 4 && is_among(cell, {"", "NA", "?", "NaN", "nan", "NAN", "-nan", "N/A",
                                             "n/a", "#N/A", "<NA>", "NaT", "null", "NULL", "\\N"});
}

bool is_missing_number(std::string_view cell) {
  return is_missing(cell) || is_among(cell, {"-", "--", "\u2013", "\u2014", ".", "None", "none",
                                             "na", "n.a.", "Null", "missing"});
}

bool parse_plain_number(std::string_view cell, char decimal, double& value) {
  const char* begin = std::to_address(cell.begin());
  const char* end = std::to_address(cell.end());
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto [stop, error] = fast_float::from_chars_advanced(begin, end, value, options);
  return stop == end && error != std::errc::invalid_argument;
}

std::optional<double> parse_number(std::string_view cell, char decimal) {
  cell = trimmed(cell);
  double value = 0;
  if (cell.ends_with(',')) return std::nullopt;
  if (parse_plain_number(cell, decimal, value)) return value;

  std::string plain = take_prefix(cell, {"-", "\u2212"}) ? "-" : "";
  if (plain.empty()) take_prefix(cell, {"+"});
  const std::string_view first = take_digits(cell);
  plain += first;
  const Words separators = {decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
  while (take_prefix(cell, separators)) {
    const std::string_view group = take_digits(cell);
    if (first.empty() || first.size() > 3 || first[0] == '0' || group.size() != 3) return {};
    plain += group;
  }
  plain += cell;
  if (cell.starts_with('-') || !parse_plain_number(plain, decimal, value)) return {};
  return value;
}

std::optional<double> parse_censored(std::string_view cell, char decimal) {
  if (is_among(cell, {"BDL", "bdl", "BLQ", "BLOQ"})) return 0;
  const bool is_below = take_prefix(cell, {"<=", "<", "\u2264"});
  if (!is_below && !take_prefix(cell, {">=", ">", "\u2265"})) return std::nullopt;
  if (is_below && is_among(folded(cell), {"lod", "loq", "lloq", "dl", "mdl", "rl"})) return 0;
  const auto limit = parse_number(cell, decimal);
  return limit && is_below && *limit > 0 ? *limit / 2 : limit;
}

CellKind kind_of(std::string_view cell) {
  cell = trimmed(cell);
  if (is_missing_number(cell)) return CellKind::missing;
  if (is_number(cell)) return CellKind::number;
  if (is_date_or_time(cell)) return CellKind::date;
  const Words signs = {"%", "$", "\u20AC", "\u00A3", "(", ")", "-"};
  const bool before = take_prefix(cell, signs), after = take_suffix(cell, signs);
  return (before || after) && is_number(cell) ? CellKind::number : CellKind::text;
}

std::string listed_columns(std::span<const std::string> names) {
  constexpr std::size_t most_named = 8;
  std::string text = names.size() == 1 ? "column " : "columns ";
  for (std::size_t i = 0; i < std::min(names.size(), most_named); ++i)
    text += (i == 0 ? "" : ", ") + in_quotes(names[i]);
  return text + (names.size() > most_named ? ", ..." : "");
}

std::string in_quotes(std::string_view cell) {
  std::size_t length = std::min<std::size_t>(cell.size(), 60);
  while (length > 0 && length < cell.size() && (cell[length] & 0xC0) == 0x80) --length;
  return toml_string(cell.substr(0, length)) + (length < cell.size() ? "..." : "");
}

}  // namespace nnrun
