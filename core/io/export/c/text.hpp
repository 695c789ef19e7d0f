#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "ir/program.hpp"

// The spelling of C.
namespace nnrun::exporting {

using Blanks = std::map<std::string, std::string, std::less<>>;

/// Replaces each `$` and the letters after it. What it puts in is not read again.
std::string fill(std::string_view pattern, const Blanks& blanks);
/// `$real` is float or double, `$type` f32 or f64, `$f` the suffix of literals and of fma, and
/// `$bits` the unsigned integer of that size.
Blanks blanks_of(Type type);
std::string c_type(Type type);

/// Exact: hexadecimal, unless a short decimal is.
std::string real_literal(double value, Type type);
/// In ASCII and without trigraphs, so it is also safe at the end of a `//` comment.
std::string string_literal(std::string_view text);
/// A list in braces, which goes on in lines of this indent.
std::string real_list(std::span<const double> values, Type type, size_t indent);
/// A definition of a constant array.
std::string real_table(std::string_view name, std::span<const double> values, Type type);

/// A line of code with its line end, broken at spaces where it is too long.
std::string code_line(size_t indent, std::string_view code);
/// A statement for each `i` below `count`.
std::string for_each_i(size_t indent, int64_t count, std::string_view statement);
/// "a + 2", or "a" for 0.
std::string plus(const std::string& text, int64_t offset);

/// Makes distinct identifiers of any names.
class Identifiers {
 public:
  /// The name's ASCII letters and digits in lower case, then `suffix`, and a number if it is taken.
  std::string add(std::string_view name, std::string_view suffix = "");

 private:
  std::set<std::string> taken_;
};

std::string in_capitals(std::string text);
bool is_word_letter(char letter);

}  // namespace nnrun::exporting
