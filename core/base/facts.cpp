#include "base/facts.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace nnrun {

void add_fact(std::vector<Fact>& facts, std::string_view after, Fact fact) {
  const auto last = std::ranges::find(facts.rbegin(), facts.rend(), after, &Fact::topic);
  facts.insert(last == facts.rend() ? facts.end() : last.base(), std::move(fact));
}

std::string facts_text(const std::vector<Fact>& facts) {
  constexpr size_t topic_width = 12, text_width = 88;
  std::string lines;
  for (const Fact& fact : facts) {
    std::string_view topic = fact.topic, rest = fact.text;
    while (!rest.empty()) {
      size_t end = rest.size() <= text_width ? rest.npos : rest.rfind(' ', text_width);
      if (end == rest.npos && rest.size() > text_width) end = rest.find(' ');
      lines += fmt::format("{:{}} {}\n", topic, topic_width - 1, rest.substr(0, end));
      rest = end == rest.npos ? "" : rest.substr(end + 1);
      topic = "";
    }
  }
  return lines;
}

std::string table_text(const std::vector<Row>& rows, std::string_view indent) {
  std::vector<size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const Row& row : rows) {
    for (size_t cell = 0; cell < row.size(); ++cell) {
      widths[cell] = std::max(widths[cell], row[cell].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    text += indent;
    for (size_t cell = 0; cell + 1 < row.size(); ++cell) {
      text += fmt::format("{:{}}  ", row[cell], widths[cell]);
    }
    text += row.back() + "\n";
  }
  return text;
}

std::string size_text(uint64_t bytes) {
  constexpr const char* units[] = {"kB", "MB", "GB", "TB", "PB"};
  double size = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; size >= 999.5 && unit + 1 < std::size(units); ++unit) size /= 1000;
  return fmt::format("{:.3g} {}", size, units[unit]);
}

std::string duration_text(double seconds) {
  if (seconds < 999.5e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  if (seconds < 999.5e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.2f} s", seconds);
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '\t') {
      quoted += "\\t";
    } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7F') {
      quoted += fmt::format("\\u{:04X}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') quoted += '\\';
      quoted += c;
    }
  }
  return quoted + '"';
}

}  // namespace nnrun
