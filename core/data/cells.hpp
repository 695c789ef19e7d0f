#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace nnrun {

enum class CellKind { missing, number, date, text };

inline bool is_value(CellKind kind) { return kind == CellKind::number || kind == CellKind::date; }

/// Without blanks, no-break spaces and zero-width marks at either end.
std::string_view trimmed(std::string_view text);

/// Empty, NA, NaN, ? and their kin.
bool is_missing(std::string_view cell);
/// Those, and what stands for a gap only among numbers, such as "-" and "None".
bool is_missing_number(std::string_view cell);

/// A number as programs write it, with nothing around it. Infinity and NaN count.
bool parse_plain_number(std::string_view cell, char decimal, double& value);
/// Also as people write it: "+5", a typeset minus, and thousands in groups of three.
std::optional<double> parse_number(std::string_view cell, char decimal);

/// A measurement beyond an instrument's limit: half of the limit for "<0.05", 0 for "<LOD", and the
/// limit for ">100".
std::optional<double> parse_censored(std::string_view cell, char decimal);

inline bool is_censored(std::string_view cell) {
  return parse_censored(cell, '.') || parse_censored(cell, ',');
}

/// What a cell is meant as, with either decimal mark. "12%", "$5" and "(5)" count as numbers, so
/// that they are refused rather than taken for categories.
CellKind kind_of(std::string_view cell);

/// For messages: in quotes, and cut short.
std::string in_quotes(std::string_view cell);

/// `columns "a", "b"`, or the first few of many.
std::string listed_columns(std::span<const std::string> names);

}  // namespace nnrun
