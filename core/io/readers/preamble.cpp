#include "io/readers/preamble.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "data/cells.hpp"
#include "data/unicode.hpp"

namespace nnrun {
namespace {

using Pieces = std::vector<std::string_view>;

constexpr std::size_t longest_preamble = 10'000;
/// Units and the like may stand between the names and the numbers.
constexpr std::size_t lines_to_the_data = 8;

Pieces leading_lines(std::string_view text) {
  Pieces lines;
  while (!text.empty() && lines.size() < longest_preamble + lines_to_the_data) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
  }
  return lines;
}

/// Those that aren't empty. A stray quote in a preamble must not reach beyond its line.
Pieces cells_in(std::string_view line, char delimiter) {
  Pieces cells;
  while (!line.empty()) {
    const std::size_t end = std::min(line.find(delimiter), line.size());
    std::string_view cell = trimmed(line.substr(0, end));
    if (cell.size() > 1 && cell.front() == '"') cell = cell.substr(1, cell.size() - 2);
    if (!cell.empty()) cells.push_back(cell);
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  return cells;
}

std::size_t names_in(std::span<const std::string_view> lines, char delimiter,
                     const std::set<std::string>& wanted) {
  const Pieces cells = cells_in(lines[0], delimiter);
  if (std::ranges::any_of(cells, is_value, kind_of)) return 0;
  const std::size_t names = count_wanted(cells, wanted);
  const auto has_values = [&](std::string_view line) {
    return std::ranges::any_of(cells_in(line, delimiter), is_value, kind_of);
  };
  const auto below = lines.first(std::min(lines.size(), lines_to_the_data + 1));
  return names > 0 && std::ranges::any_of(below, has_values) ? names : 0;
}

}  // namespace

std::size_t count_wanted(std::span<const std::string_view> cells,
                         const std::set<std::string>& wanted) {
  std::set<std::string> found;
  for (const std::string_view cell : cells) {
    if (std::string name = folded(trimmed(cell)); wanted.contains(name))
      found.insert(std::move(name));
  }
  return found.size();
}

std::size_t preamble_lines(std::string_view text, const std::set<std::string>& wanted,
                           std::size_t fewest) {
  const Pieces lines = leading_lines(text);
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < std::min(lines.size(), longest_preamble + 1); ++i) {
    const std::string_view line = trimmed(lines[i]);
    if (line.find_first_of("#-0123456789") == 0) continue;
    // Settings may name the channels too, so the later line wins, unless it repeats the header.
    if (best && lines[i] == lines[*best]) continue;
    for (const char delimiter : {'\t', ';', '|', ',', ' '}) {
      if (delimiter != ' ' && line.find(delimiter) == line.npos) continue;
      const std::size_t names = names_in(std::span(lines).subspan(i), delimiter, wanted);
      if (names < fewest) continue;
      fewest = names;
      best = i;
    }
  }
  return best.value_or(0);
}

}  // namespace nnrun
