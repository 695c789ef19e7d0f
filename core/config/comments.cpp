#include "config/comments.hpp"

#include <algorithm>

namespace nnrun {
namespace {

std::string_view unindented(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

bool holds_no_key(std::string_view line) {
  return unindented(line).empty() || unindented(line).starts_with('#');
}

std::string_view from_column(std::string_view line, std::size_t column) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool starts_character = (line[i] & 0xC0) != 0x80;
    if (starts_character && --column == 0) return line.substr(i);
  }
  return {};
}

}  // namespace

bool is_commented_key(std::string_view line) {
  const std::size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", 2);
  return line.starts_with("# ") && end != line.npos && line.substr(end).starts_with(" = ");
}

CommentFinder::CommentFinder(std::span<const std::string> lines)
    : lines_(lines), lists_defaults_(std::ranges::count(lines, defaults_notice) > 0) {
  for (std::size_t i = 0; i < lines.size() && holds_no_key(lines[i]); ++i) {
    if (unindented(lines[i]).empty()) opening_end_ = i;
  }
}

Comment CommentFinder::around(std::size_t line, std::size_t last_line,
                              std::size_t end_column) const {
  if (line == 0 || last_line == 0 || std::max(line, last_line) > lines_.size()) return {};
  std::size_t first = line - 1;
  while (first > opening_end_ && holds_no_key(lines_[first - 1])) --first;
  const std::string_view rest = unindented(from_column(lines_[last_line - 1], end_column));
  return {comments_between(first, line - 1), std::string(rest.starts_with('#') ? rest : "")};
}

std::string CommentFinder::comments_between(std::size_t first, std::size_t end) const {
  std::string text;
  for (const std::string& line : lines_.subspan(first, end - first)) {
    if (line == defaults_notice || (lists_defaults_ && is_commented_key(line))) continue;
    if (!unindented(line).empty()) (text += unindented(line)) += '\n';
  }
  return text;
}

}  // namespace nnrun
