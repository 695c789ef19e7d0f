#pragma once

#include <span>
#include <string>
#include <string_view>

namespace nnrun {

/// The known name that takes the fewest edits to reach, case aside. The first wins a tie.
std::string nearest_name(std::string_view name, std::span<const std::string> known);

/// The end of a message about an unknown name: `did you mean "adam"? Known: sgd, adam, adamw`.
/// It guesses only where a name is close, and cuts a long list short.
std::string suggest_name(std::string_view name, std::span<const std::string> known);

}  // namespace nnrun
