#include "gpu/codegen/templates.hpp"

#include <algorithm>
#include <stdexcept>

namespace nnrun::gpu {
namespace {

template <typename Visit>
void for_each_line(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    visit(text.substr(0, length));
    text.remove_prefix(length);
  }
}

}  // namespace

std::string_view embedded_file(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "embedded_files.inc"
  };
  return files.at(name);
}

std::string with_includes(std::string_view name) {
  constexpr std::string_view directive = "#include \"";
  std::string text;
  for_each_line(embedded_file(name), [&](std::string_view line) {
    if (!line.starts_with(directive)) {
      text += line;
      return;
    }
    line.remove_prefix(directive.size());
    text += with_includes(line.substr(0, line.find('"')));
  });
  return text;
}

std::string fill(std::string_view name, const Fillings& fillings) {
  std::string text;
  for_each_line(embedded_file(name), [&](std::string_view line) {
    if (line.substr(line.find_first_not_of(' ')).starts_with("//")) return;
    for (size_t at = line.find('$'); at != line.npos; at = line.find('$')) {
      const size_t end = line.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", at + 1);
      const std::string_view key = line.substr(at + 1, end - at - 1);
      const auto filling = fillings.find(key);
      if (filling == fillings.end()) throw std::logic_error("nothing fills $" + std::string(key));
      text += line.substr(0, at);
      text += filling->second.text;
      line.remove_prefix(end);
    }
    text += line;
  });
  return text;
}

}  // namespace nnrun::gpu
