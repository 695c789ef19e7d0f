#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace nnrun {

/// A program or one of its commands, as its parser defines it.
struct Usage {
  struct Option {
    std::string name;   ///< "--out", or "JOB" for a positional one
    std::string value;  ///< What follows it, such as "DIR"; empty for a flag
    std::string purpose;
    bool is_required = false;
    std::vector<std::string> choices;

    bool is_positional() const { return !name.starts_with('-'); }
  };

  std::string name, purpose;
  std::vector<Option> options;
  /// The end of its help: headings that end in ':', indented lines to keep as they are, and prose.
  std::string footer;
  /// The first is the default.
  std::vector<Usage> commands;
};

/// The man page, in roff.
std::string manual(const Usage& program);

/// The values that an option can take, beyond its fixed choices.
using KnownValues = std::function<std::vector<std::string>(const Usage::Option&)>;

/// What the last of `words` could become, one a line, each with a tab and its purpose. The line
/// ":files" stands for the names of files.
std::string completions(const Usage& program, std::span<const std::string> words,
                        const KnownValues& known_values);

}  // namespace nnrun
