#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "usage/usage.hpp"

namespace nnrun {
namespace {

/// Roff would turn these into typography that can't be pasted into a shell, or into requests.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      case '~': escaped += "\\(ti"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

std::string capitals(std::string text) {
  std::ranges::transform(text, text.begin(), [](char it) { return std::toupper(it); });
  return text;
}

std::string synopsis(const std::string& invocation, const Usage& usage) {
  std::string text = fmt::format("\\fB{}\\fR [\\fIOPTION\\fR]...", invocation);
  for (const Usage::Option& option : usage.options) {
    if (!option.is_positional()) continue;
    text += fmt::format(fmt::runtime(option.is_required ? " \\fI{}\\fR" : " [\\fI{}\\fR]"),
                        roff(option.name));
  }
  return text + "\n";
}

std::string option_list(const Usage& usage, bool is_command) {
  std::string text;
  for (const Usage::Option& option : usage.options) {
    if (is_command && option.name == "--help") continue;
    text += fmt::format(".TP\n\\f{}{}\\fR", option.is_positional() ? 'I' : 'B', roff(option.name));
    if (!option.is_positional() && !option.value.empty()) {
      text += fmt::format(" \\fI{}\\fR", roff(option.value));
    }
    text += fmt::format("\n{}\n", roff(option.purpose));
  }
  return text;
}

std::string footer_sections(const Usage& usage, bool is_command) {
  std::string text;
  std::istringstream lines(usage.footer);
  bool is_verbatim = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  ") != is_verbatim) text += is_verbatim ? ".EE\n" : ".EX\n";
    is_verbatim = line.starts_with("  ");
    if (line.empty()) continue;
    if (is_verbatim || !line.ends_with(':')) {
      text += roff(std::string_view(line).substr(is_verbatim ? 2 : 0)) + "\n";
    } else {
      text += is_command ? ".PP\n" : ".SH " + capitals(line.substr(0, line.size() - 1)) + "\n";
    }
  }
  return is_verbatim ? text + ".EE\n" : text;
}

}  // namespace

std::string manual(const Usage& program) {
  std::string summary = program.purpose.substr(0, program.purpose.find('.'));
  summary[0] = static_cast<char>(std::tolower(summary[0]));
  std::string text =
      fmt::format(".TH {} 1 \"\" \"nnrun {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n",
                  capitals(program.name), NNRUN_VERSION, program.name, roff(summary));
  text += synopsis(program.name, program.commands.empty() ? program : program.commands.front());
  for (const Usage& command : program.commands) {
    text += ".br\n" + synopsis(program.name + " " + command.name, command);
  }
  text += fmt::format(".SH DESCRIPTION\n{}\n.SH OPTIONS\n{}", roff(program.purpose),
                      option_list(program, false));
  if (!program.commands.empty()) text += ".SH COMMANDS\n";
  for (const Usage& command : program.commands) {
    text += fmt::format(".SS {}\n{}.\n{}{}", command.name, roff(command.purpose),
                        option_list(command, true), footer_sections(command, true));
  }
  return text + footer_sections(program, false);
}

}  // namespace nnrun
