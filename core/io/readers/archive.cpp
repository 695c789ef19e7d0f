#include "io/readers/archive.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace nnrun {

Archive::Archive(InputFile& file) : name_(file.name()), size_(file.most_left()) {
  if (!file.is_plain())
    throw InputError("{}: .mat, .npz and .zip can't be read from a pipe or through gzip", name_);
  stored_ = file.finish();
}

std::string Archive::list_variables() const {
  constexpr std::size_t most_listed = 20;
  std::string text;
  for (std::size_t listed = 0; const Variable& variable : variables_) {
    if (!variable.obstacle.empty()) continue;
    if (++listed > most_listed) return text + " and more";
    text +=
        fmt::format("{}{} ({})", listed > 1 ? ", " : "", variable.name, shape_text(variable.shape));
  }
  if (text.empty()) text = "no array of numbers";
  return complaint_.empty() ? text : text + ", and a part that can't be read (" + complaint_ + ")";
}

FileArray Archive::open(const std::string& variable) const {
  const auto is_wanted = [&](const Variable& it) {
    return variable.empty() ? it.obstacle.empty() || variables_.size() == 1 : it.name == variable;
  };
  const auto found = std::ranges::find_if(variables_, is_wanted);
  if (variable.empty() && std::ranges::count_if(variables_, is_wanted) != 1) {
    throw InputError(
        "{} holds {}; name the inputs and the targets as in {{ file = \"{}\", x = \"X\", y = "
        "\"T\" }}",
        name_, list_variables(), stored_.path.filename().string());
  }
  if (found == variables_.end())
    throw InputError("{} has no variable \"{}\"; it holds {}", name_, variable, list_variables());
  if (!found->obstacle.empty()) throw InputError("{}", found->obstacle);
  return open_at(static_cast<std::size_t>(found - variables_.begin()));
}

std::unique_ptr<Archive> open_archive(InputFile& file) {
  const std::string_view start = file.peek();
  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06")) return open_zip(file);
  if (start.starts_with("MATLAB 5.0 MAT") || start.starts_with("MATLAB 7.3 MAT"))
    return open_mat(file);
  return nullptr;
}

}  // namespace nnrun
