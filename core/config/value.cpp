#include "config/value.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <optional>
#include <sstream>
#include <system_error>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/nearest_name.hpp"
#include "base/setting.hpp"
#include "config/comments.hpp"

namespace nnrun {
namespace {

constexpr std::size_t largest_job_file = 4 << 20;
constexpr int deepest_nesting = 16;
constexpr std::ptrdiff_t most_dots_in_a_key = 64;

using Kind = JobValue::Kind;

struct Origin {
  std::string name;
  std::filesystem::path folder;
  const CommentFinder* comments = nullptr;  ///< Only a file has comments, and lines
};

JobValue convert(const toml::node& node, const std::string& key, const Origin& origin, int depth) {
  JobValue value{.key = key, .where = origin.name, .folder = origin.folder};
  if (origin.comments) {
    const toml::source_region& region = node.source();
    value.where += fmt::format(":{}", region.begin.line);
    if (depth == 0) value.comment.above = origin.comments->opening();
    if (depth > 0)
      value.comment =
          origin.comments->around(region.begin.line, region.end.line, region.end.column);
  }
  if (depth > deepest_nesting) value.refuse("is nested too deeply");
  if (const auto* table = node.as_table()) {
    for (const auto& [name, member] : *table) {
      const std::string member_key = (key.empty() ? "" : key + ".") + std::string(name.str());
      value.items.push_back(convert(member, member_key, origin, depth + 1));
      value.items.back().name = name.str();
    }
  } else if (const auto* list = node.as_array()) {
    value.kind = Kind::list;
    for (const auto& item : *list) value.items.push_back(convert(item, key, origin, depth + 1));
  } else if (const auto* text = node.as_string()) {
    value.kind = Kind::text;
    value.text = text->get();
  } else if (const auto* integer = node.as_integer()) {
    value.kind = Kind::integer;
    value.integer = integer->get();
    value.real = static_cast<double>(value.integer);
    value.text = std::to_string(value.integer);
  } else if (const auto* real = node.as_floating_point()) {
    value.kind = Kind::real;
    value.real = real->get();
    value.text = fmt::format("{}", value.real);
  } else if (const auto* boolean = node.as_boolean()) {
    value.kind = Kind::boolean;
    value.text = boolean->get() ? "true" : "false";
  } else {
    value.kind = Kind::date;
    std::ostringstream written;
    node.visit([&](const auto& it) { written << it; });
    value.text = written.str();
  }
  return value;
}

std::string read_bytes(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes;
  char piece[4096];
  while (stream.read(piece, sizeof piece).gcount() > 0) {
    bytes.append(piece, static_cast<std::size_t>(stream.gcount()));
    if (bytes.size() > largest_job_file) {
      throw InputError("{}: too large for a job file (the limit is 4 MiB)", file.string());
    }
  }
  if (!stream.eof()) {
    throw InputError("{}: {}", file.string(), std::generic_category().message(errno));
  }
  return bytes;
}

/// The file's lines in UTF-8, however it was saved.
std::vector<std::string> read_lines(std::string text, const std::filesystem::path& file) {
  Decoder decoder(Encoding::automatic, text);
  if (!decoder.decode(std::exchange(text, {}), text) || decoder.is_inside_character() ||
      !make_utf8(text)) {
    throw InputError("{}:{}: this is not text in UTF-8, UTF-16 or Windows-1252", file.string(),
                     std::ranges::count(text, '\n') + 1);
  }
  std::vector<std::string> lines(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    if (text[i] == '\r' || text[i] == '\n') {
      lines.emplace_back();
    } else {
      lines.back() += text[i];
    }
  }
  return lines;
}

/// The place of the last quote of the TOML string that opens at `start`.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const bool is_long = text.substr(start, 3) == std::string(3, quote);
  const std::string closing(is_long ? 3 : 1, quote);
  for (std::size_t at = start + closing.size(); at < text.size(); ++at) {
    if (text.substr(at).starts_with(closing))
      return is_long ? std::min(text.find_first_not_of(quote, at), text.size()) - 1 : at;
    if (text[at] == '\\' && quote == '"') ++at;
  }
  return text.size();
}

/// toml++ recurses once for each part of a dotted key, without a limit.
std::optional<std::size_t> find_endless_key(std::string_view text) {
  std::ptrdiff_t dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') {
      at = end_of_string(text, at);
      continue;
    }
    if (text[at] == '#') at = text.find('\n', at);
    if (at == text.npos) break;
    const char c = text[at];
    dots = c == ',' || c == '=' || c == '\n' ? 0 : dots + (c == '.');
    if (dots > most_dots_in_a_key) return at;
  }
  return std::nullopt;
}

/// The usual slips of those who don't write TOML every day.
std::string_view syntax_hint(std::string_view line) {
  const auto has = [&](std::string_view part) { return line.find(part) != line.npos; };
  if (has("\u201C") || has("\u201D") || has("\u2018")) return "; use straight quotes";
  if (has("\u00A0")) return "; the line has a no-break space";
  if (has("\\")) return "; write paths with / or in 'single quotes'";
  if (has("True") || has("False")) return "; write true and false in lower case";
  const std::size_t start = line.find_first_not_of(" \t[", line.find('=') + 1);
  const bool bare_word = has("=") && start != line.npos && line[start] >= 'A' && line[start] <= 'z';
  return bare_word ? "; text needs \"quotes\"" : "";
}

std::optional<JobValue> parse_value(const std::string& text, const std::string& key,
                                    const std::string& where) {
  if (find_endless_key(text)) return std::nullopt;
  try {
    // The brackets keep a '#' in bare text from starting a comment.
    const toml::table parsed = toml::parse("v = [" + text + "]");
    const toml::array& list = *parsed["v"].as_array();
    if (parsed.size() != 1 || list.size() != 1) return std::nullopt;
    JobValue value = convert(list[0], key, {where}, 0);
    if (value.kind != Kind::date) return value;
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

void JobValue::refuse(std::string_view cause) const { SettingBase{key, where}.refuse(cause); }

void JobValue::expected(std::string_view what) const {
  const std::string found = kind == Kind::table  ? "a table"
                            : kind == Kind::list ? "a list"
                            : kind == Kind::date ? "a date"
                            : kind == Kind::text ? toml_string(text)
                                                 : text;
  refuse(fmt::format("expected {}, found {}", what, found));
}

const JobValue* JobValue::find(std::string_view member) const {
  const auto found = std::ranges::find(items, member, &JobValue::name);
  return found == items.end() ? nullptr : &*found;
}

void JobValue::allow_only(const std::vector<std::string>& members) const {
  for (const JobValue& item : items) {
    if (std::ranges::find(members, item.name) == members.end()) {
      item.refuse("unknown key; " + suggest_name(item.name, members));
    }
  }
}

std::vector<JobValue> JobValue::as_list() const {
  const bool several = kind == Kind::list || (kind == Kind::text && !items.empty());
  return several ? items : std::vector{*this};
}

JobValue read_job_file(const std::filesystem::path& file) {
  return read_job_text(read_bytes(file), file);
}

JobValue read_job_text(std::string bytes, const std::filesystem::path& file) {
  const std::vector<std::string> lines = read_lines(std::move(bytes), file);
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  if (const auto at = find_endless_key(text)) {
    throw InputError("{}:{}: a key is nested too deeply", file.string(),
                     std::ranges::count(text.substr(0, *at), '\n') + 1);
  }
  const CommentFinder comments(lines);
  try {
    return convert(toml::parse(text), "", {file.string(), file.parent_path(), &comments}, 0);
  } catch (const toml::parse_error& error) {
    const std::size_t line = std::clamp<std::size_t>(error.source().begin.line, 1, lines.size());
    throw InputError("{}:{}: {}{}", file.string(), line, error.description(),
                     syntax_hint(lines[line - 1]));
  }
}

JobValue read_option_value(const std::string& text, const std::string& key,
                           const std::string& where) {
  if (std::error_code ignored; !is_utf8(text) && !std::filesystem::exists(text, ignored))
    SettingBase{key, where}.refuse("the value is not UTF-8");
  if (auto parsed = parse_value(text, key, where)) return *parsed;
  JobValue value{.kind = Kind::text, .text = text, .key = key, .where = where};
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (!bracketed && text.find(',') == text.npos) return value;
  // A shell leaves [a,b] of ["a","b"].
  std::istringstream pieces(bracketed ? text.substr(1, text.size() - 2) : text);
  for (std::string piece; std::getline(pieces >> std::ws, piece, ',');) {
    const JobValue bare{.kind = Kind::text, .text = piece, .key = key, .where = where};
    value.items.push_back(parse_value(piece, key, where).value_or(bare));
  }
  return value;
}

}  // namespace nnrun
