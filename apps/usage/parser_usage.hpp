#pragma once

#include <CLI/CLI.hpp>
#include <optional>

#include "usage/usage.hpp"

namespace nnrun {

inline Usage::Option usage_of(const CLI::Option& option) {
  Usage::Option usage{option.get_name(), "", option.get_description(), option.get_required()};
  if (option.get_items_expected_max() == 0) return usage;
  // Checks follow the name of the type, as in "TEXT:{f32,f64}".
  const std::string type = option.get_type_name();
  usage.value = type.substr(0, type.find(':'));
  if (const size_t brace = type.find('{'); brace != type.npos) {
    usage.choices = CLI::detail::split(type.substr(brace + 1, type.size() - brace - 2), ',');
    usage.value = CLI::detail::join(usage.choices, "|");
  }
  return usage;
}

inline Usage usage_of(const CLI::App& app) {
  Usage usage{app.get_name(), app.get_description(), {}, app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (!option->get_group().empty()) usage.options.push_back(usage_of(*option));  // Not hidden
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    usage.commands.push_back(usage_of(*command));
  }
  return usage;
}

/// Shows an option's value as the man page does, without CLI11's notes on types and checks.
class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    const Usage::Option usage = usage_of(*option);
    return usage.is_positional() ? "" : " " + usage.value;
  }
};

/// The answer to `--manual`, which the build asks, or to `--complete WORD...`, which a shell asks.
inline std::optional<std::string> describe_usage(const CLI::App& app,
                                                 std::span<const std::string> words,
                                                 const KnownValues& known_values) {
  if (words.size() == 1 && words[0] == "--manual") return manual(usage_of(app));
  if (words.size() < 2 || words[0] != "--complete") return std::nullopt;
  return completions(usage_of(app), words.subspan(1), known_values);
}

}  // namespace nnrun
