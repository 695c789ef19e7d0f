#include "io/readers/archive.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace nnrun {

std::string Archive::list_variables() const {
  constexpr std::size_t most_listed = 20;
  std::string text;
  for (std::size_t listed = 0; const Variable& variable : variables_) {
    if (!variable.obstacle.empty() && !variable.is_table && variable.length == 0) continue;
    if (++listed > most_listed) return text + " and more";
    const std::string size =
        variable.is_table            ? "a table"
        : variable.cells > 0         ? fmt::format("cells of {}", shape_text(variable.shape))
        : !variable.obstacle.empty() ? fmt::format("{} texts or times", variable.length)
                                     : shape_text(variable.shape);
    text += fmt::format("{}{} ({})", listed > 1 ? ", " : "", variable.name, size);
  }
  if (text.empty()) text = "no array of numbers";
  return complaint_.empty() ? text : text + ", and a part that can't be read (" + complaint_ + ")";
}

const Variable& Archive::find(const std::string& variable) const {
  const auto is_wanted = [&](const Variable& it) {
    return variable.empty() ? it.obstacle.empty() || variables_.size() == 1 : it.name == variable;
  };
  const auto found = std::ranges::find_if(variables_, is_wanted);
  if (variable.empty() && std::ranges::count_if(variables_, is_wanted) != 1) {
    const auto unread = std::ranges::find_if(variables_, [](const Variable& it) {
      return !it.obstacle.empty() && !it.is_table && it.length == 0;
    });
    throw InputError(
        "{} holds {}; name the inputs and the targets as in {{ file = \"{}\", x = \"X\", y = "
        "\"T\" }}{}",
        name_, list_variables(), stored_.path.filename().string(),
        unread == variables_.end() ? "" : ". " + unread->obstacle);
  }
  if (found == variables_.end())
    throw InputError("{} has no variable \"{}\"; it holds {}", name_, variable, list_variables());
  if (!found->obstacle.empty() && found->length == 0) throw InputError("{}", found->obstacle);
  return *found;
}

FileArray Archive::open(const std::string& variable, const Source& source, Samples likely) const {
  const Variable& found = find(variable);
  const auto index = static_cast<std::size_t>(&found - variables_.data());
  if (found.obstacle.empty()) return open_at(index, source, likely);
  const std::string name = name_ + ":" + found.name;
  const ArchiveColumn column = std::move(columns(index).at(0));
  if (const auto* numbers = std::get_if<0>(&column.cells)) return {name, *numbers, 1, {}, stored_};
  return {name, std::get<1>(column.cells), stored_};
}

}  // namespace nnrun
