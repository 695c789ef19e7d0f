#include <fmt/format.h>

#include <algorithm>

#include "usage/usage.hpp"

namespace nnrun {
namespace {

constexpr const char* file_names = ":files\n";

std::string offer(const std::string& typed, const std::string& word, const std::string& purpose) {
  return word.starts_with(typed) ? fmt::format("{}\t{}\n", word, purpose) : "";
}

const Usage::Option* option_with_value(const Usage& usage, const std::string& name) {
  const auto found = std::ranges::find(usage.options, name, &Usage::Option::name);
  const bool is_one = name.starts_with('-') && found != usage.options.end();
  return is_one && !found->value.empty() ? &*found : nullptr;
}

/// The value starts at `start` of the typed word, or after its last comma.
std::string offer_values(const Usage::Option& option, const std::string& typed, size_t start,
                         const KnownValues& known_values) {
  if (option.value == "DIR" || option.value == "FILE") return file_names;
  if (const size_t equals = typed.find('=', start); equals != typed.npos) return file_names;
  const std::string before = typed.substr(0, std::max(start, typed.rfind(',') + 1));
  std::string text;
  for (const std::string& value : option.choices.empty() ? known_values(option) : option.choices) {
    text += offer(typed, before + value, "");
  }
  return text;
}

/// The command that the words name, or else the default; and how many operands follow it.
struct Place {
  const Usage* usage;
  bool is_named = false;
  int operands = 0;
};

Place place_after(const Usage& program, std::span<const std::string> words) {
  Place place{program.commands.empty() ? &program : &program.commands.front()};
  for (size_t at = 0; at < words.size(); ++at) {
    const auto command = std::ranges::find(program.commands, words[at], &Usage::name);
    if (command != program.commands.end() && !place.is_named && place.operands == 0) {
      place = {&*command, true};
    } else if (option_with_value(*place.usage, words[at]) != nullptr) {
      ++at;
    } else if (!words[at].starts_with('-')) {
      ++place.operands;
    }
  }
  return place;
}

}  // namespace

std::string completions(const Usage& program, std::span<const std::string> words,
                        const KnownValues& known_values) {
  const std::string& typed = words.back();
  const std::span<const std::string> before = words.first(words.size() - 1);
  const auto [usage, is_named, operands] = place_after(program, before);
  if (const auto* option = before.empty() ? nullptr : option_with_value(*usage, before.back())) {
    return offer_values(*option, typed, 0, known_values);
  }
  if (const size_t equals = typed.find('='); typed.starts_with('-') && equals != typed.npos) {
    const Usage::Option* option = option_with_value(*usage, typed.substr(0, equals));
    return option == nullptr ? "" : offer_values(*option, typed, equals + 1, known_values);
  }

  std::string text;
  int operand = 0;
  for (const Usage::Option& option : usage->options) {
    if (typed.starts_with('-')) {
      text += offer(typed, option.name, option.purpose);
    } else if (option.is_positional() && operand++ == operands) {
      text += offer_values(option, typed, 0, known_values) + file_names;
    }
  }
  if (is_named || operands > 0) return text;
  for (const Usage& command : program.commands) text += offer(typed, command.name, command.purpose);
  return text;
}

}  // namespace nnrun
