#include "io/export/c/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "io/export/interface.hpp"

namespace nnrun::exporting {
namespace {

constexpr size_t line_width = 100;

bool is_ascii_letter(char letter) { return letter > 0 && std::isalpha(letter) != 0; }

/// The last space that fits among those in the fewest parentheses, unless it leaves a stub.
size_t best_break(std::string_view code, size_t room) {
  size_t best = code.find(' ');
  int depth = 0, best_depth = INT32_MAX;
  for (size_t place = 0; place <= room; ++place) {
    depth += code[place] == '(' ? 1 : code[place] == ')' ? -1 : 0;
    if (code[place] != ' ' || (depth > best_depth && best > room / 3)) continue;
    best = place;
    best_depth = depth;
  }
  return best;
}

}  // namespace

bool is_word_letter(char letter) {
  return letter == '_' || is_ascii_letter(letter) || (letter >= '0' && letter <= '9');
}

std::string fill(std::string_view pattern, const Blanks& blanks) {
  std::string text;
  for (size_t sign = 0; (sign = pattern.find('$')) != pattern.npos;) {
    size_t end = sign + 1;
    while (end < pattern.size() && is_ascii_letter(pattern[end])) ++end;
    text += pattern.substr(0, sign);
    text += blanks.at(std::string(pattern.substr(sign + 1, end - sign - 1)));
    pattern.remove_prefix(end);
  }
  return text += pattern;
}

std::string c_type(Type type) { return type == Type::f32 ? "float" : "double"; }

Blanks blanks_of(Type type) {
  const bool is_f32 = type == Type::f32;
  return {{"real", c_type(type)},
          {"type", is_f32 ? "f32" : "f64"},
          {"f", is_f32 ? "f" : ""},
          {"bits", is_f32 ? "uint32_t" : "uint64_t"}};
}

std::string real_literal(double value, Type type) {
  if (std::isinf(value)) return fmt::format("{}({})INFINITY", value < 0 ? "-" : "", c_type(type));
  value = finite_in(type, value);
  const char* suffix = type == Type::f32 ? "f" : "";
  const bool is_short = std::abs(value) < 0x1p16 && std::trunc(value * 2) == value * 2;
  return (is_short ? fmt::format("{:.1f}", value) : fmt::format("{:a}", value)) + suffix;
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || byte > '~') {
      literal += fmt::format("\\{:03o}", byte);
      continue;
    }
    if (letter == '"' || letter == '\\' || (letter == '?' && literal.back() == '?'))
      literal += '\\';
    literal += letter;
  }
  return literal + '"';
}

std::string real_list(std::span<const double> values, Type type, size_t indent) {
  std::string text = "{";
  size_t column = indent;
  for (const double value : values) {
    const std::string literal = real_literal(value, type);
    const bool is_first = text.size() == 1, fits = column + literal.size() + 4 <= line_width;
    if (!is_first) text += fits ? ", " : ",\n" + std::string(indent, ' ');
    column = (is_first || !fits ? indent : column + 2) + literal.size();
    text += literal;
  }
  return text + '}';
}

std::string real_table(std::string_view name, std::span<const double> values, Type type) {
  return fmt::format("static const {} {}[{}] =\n    {};\n", c_type(type), name, values.size(),
                     real_list(values, type, 5));
}

std::string code_line(size_t indent, std::string_view code) {
  std::string text(indent, ' ');
  for (size_t room = line_width - indent; code.size() > room; room = line_width - indent - 4) {
    const size_t space = best_break(code, room);
    if (space == code.npos) break;
    text += fmt::format("{}\n{:{}}", code.substr(0, space), "", indent + 4);
    code.remove_prefix(space + 1);
  }
  return (text += code) + '\n';
}

std::string for_each_i(size_t indent, int64_t count, std::string_view statement) {
  return code_line(indent, fmt::format("for (size_t i = 0; i < {}; ++i) {{", count)) +
         code_line(indent + 2, statement) + code_line(indent, "}");
}

std::string plus(const std::string& text, int64_t offset) {
  return offset == 0 ? text
                     : fmt::format("{} {} {}", text, offset < 0 ? '-' : '+', std::abs(offset));
}

std::string Identifiers::add(std::string_view name, std::string_view suffix) {
  std::string stem;
  for (const char letter : name) {
    if (is_word_letter(letter) && letter != '_') {
      stem += static_cast<char>(std::tolower(letter));
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  constexpr size_t longest = 40;
  stem.resize(std::min(stem.size(), longest));
  if (stem.ends_with('_')) stem.pop_back();
  if (stem.empty() || !is_ascii_letter(stem.front())) stem.insert(0, "x");
  stem += suffix;
  std::string identifier = stem;
  for (int number = 2; !taken_.insert(identifier).second; ++number) {
    identifier = fmt::format("{}_{}", stem, number);
  }
  return identifier;
}

std::string in_capitals(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

}  // namespace nnrun::exporting
