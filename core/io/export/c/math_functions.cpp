// nnrun/math.h is written in macros, for every language and vector width. This expands them as a
// person would, so that exported C has the same functions in a form that can be read.

#include <algorithm>
#include <sstream>
#include <utility>

#include "io/export/c/library.hpp"
#include "io/export/c/text.hpp"

namespace nnrun::exporting {
namespace {

constexpr const char* math_text =
#include "math_text.inc"
    ;

/// Whether it has an operator outside all parentheses.
bool is_compound(std::string_view expression) {
  int depth = 0;
  return std::ranges::any_of(expression, [&](char letter) {
    depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    return letter == ' ' && depth == 0;
  });
}

/// Takes "(a, b)" from the front of `text`.
std::vector<std::string> take_arguments(std::string_view& text) {
  std::vector<std::string> arguments(1);
  size_t place = 1;
  for (int depth = 0; depth > 0 || text.at(place) != ')'; ++place) {
    const char letter = text.at(place);
    depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    if (letter == ',' && depth == 0) {
      arguments.emplace_back();
    } else if (letter != ' ' || !arguments.back().empty()) {
      arguments.back() += letter;
    }
  }
  text.remove_prefix(place + 1);
  return arguments;
}

class MathReader {
 public:
  explicit MathReader(Type type) : type_(type), blanks_(blanks_of(type)) {
    blanks_["BITS"] = type == Type::f32 ? "UINT32" : "UINT64";
    blanks_["TYPE"] = in_capitals(blanks_["type"]);
  }

  std::vector<Definition> read() && {
    std::istringstream lines(math_text);
    bool applies = true;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("#if")) {
        // Other conditions are about what an includer may define, and this one defines nothing.
        applies = line == "#if NNM_WIDTH == 32" && type_ == Type::f32;
      } else if (line == "#else" || line == "#endif") {
        applies = line == "#endif" || !applies;
      } else if (applies) {
        read_line(line);
      }
    }
    return std::move(definitions_);
  }

 private:
  void read_line(const std::string& line) {
    const size_t indent = line.find_first_not_of(' ');
    if (line.starts_with("#define NNRUN_")) {
      const std::string rest = line.substr(line.find('_') + 1);
      definitions_.push_back({rest.substr(0, rest.find(' ')), "#define " + rest + "\n"});
    } else if (line.starts_with("#define ")) {
      const size_t start = line.find(' ') + 1, end = line.find(' ', start);
      macros_.emplace(line.substr(start, end - start), line.substr(end + 1));
    } else if (is_in_function_ || line.starts_with("NNM_FUNCTION")) {
      read_function(line, indent);
    } else if (line.starts_with("//")) {
      comment_ += "//" + line.substr(std::min(line.find_first_not_of('/'), line.size())) + "\n";
    } else {
      comment_.clear();
    }
  }

  void read_function(const std::string& line, size_t indent) {
    if (!is_in_function_) {
      const size_t name = line.find('(') + 1;
      definitions_.push_back({line.substr(name, line.find(')') - name) + "_" + blanks_["type"],
                              "\n" + std::exchange(comment_, {})});
    }
    is_in_function_ = line != "}";
    std::string& text = definitions_.back().text;
    if (indent == line.npos || line.compare(indent, 2, "//") == 0) {
      text += line + "\n";
      return;
    }
    statement_ += statement_.empty() ? line : " " + line.substr(indent);
    if (std::string_view(";{}").find(line.back()) == line.npos) return;
    const size_t start = statement_.find_first_not_of(' ');
    text += code_line(start, expand(std::exchange(statement_, {}).substr(start)));
  }

  std::string expand(std::string_view text) {
    std::string result;
    for (size_t start = 0; (start = text.find("NNM_")) != text.npos;) {
      result += text.substr(0, start);
      text.remove_prefix(start);
      const std::string name(text.begin(), std::ranges::find_if_not(text, is_word_letter));
      text.remove_prefix(name.size());
      const auto macro = macros_.find(name);
      result += macro != macros_.end() ? expand(fill(macro->second, blanks_))
                                       : expand_call(name.substr(4), take_arguments(text));
    }
    return result += text;
  }

  std::string expand_call(const std::string& name, const std::vector<std::string>& arguments) {
    static const Blanks operators{{"ADD", "$a + $b"},
                                  {"SUB", "$a - $b"},
                                  {"MUL", "$a * $b"},
                                  {"DIV", "$a / $b"},
                                  {"LESS", "$a < $b"},
                                  {"EQUAL", "$a == $b"},
                                  {"SELECT", "$a ? $b : $c"},
                                  {"BITS_ADD", "$a + $b"},
                                  {"BITS_SUB", "$a - $b"},
                                  {"BITS_AND", "$a & $b"},
                                  {"BITS_OR", "$a | $b"},
                                  {"SHIFT_LEFT", "$a << $b"},
                                  {"SPLAT", "$a"},
                                  {"SHIFT_RIGHT", "$a >> $b"}};
    static const Blanks calls{
        {"FMA", "fma$f($a, $b, $c)"},     {"NAME", "$a_$type"},
        {"TO_BITS", "to_bits_$type($a)"}, {"FROM_BITS", "from_bits_$type($a)"},
        {"SCALAR", "$TYPE_$a"},           {"CONSTANT", "$TYPE_$a"},
        {"BITS_SPLAT", "$BITS_C($a)"}};
    const bool is_operator = operators.contains(name);
    Blanks blanks = blanks_;
    for (char key = 'a'; const std::string& argument : arguments) {
      const std::string text = expand(argument);
      blanks[{key++}] = is_operator && is_compound(text) ? "(" + text + ")" : text;
    }
    if (name == "SPLAT" && blanks["a"].find_first_not_of("-0123456789") == std::string::npos) {
      return fill("$a.0$f", blanks);
    }
    if (name == "SPLAT" && type_ == Type::f64 && blanks["a"].ends_with('f')) blanks["a"].pop_back();
    return fill((is_operator ? operators : calls).at(name), blanks);
  }

  Type type_;
  Blanks blanks_;
  Blanks macros_{{"NNM_FUNCTION", "static"}, {"NNM_REAL", "$real"}, {"NNM_BITS", "$bits"}};
  std::vector<Definition> definitions_;
  std::string comment_, statement_;
  bool is_in_function_ = false;
};

}  // namespace

std::vector<Definition> math_functions(Type type) { return MathReader(type).read(); }

}  // namespace nnrun::exporting
