#include "config/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/view_forms.hpp"
#include "data/memory_table.hpp"

namespace nnrun::form {
namespace {

using Kind = JobValue::Kind;

bool is_number(const JobValue& value) {
  return value.kind == Kind::integer || value.kind == Kind::real;
}

bool is_word(const JobValue& value, std::string_view word) {
  return value.kind == Kind::text && value.text == word;
}

const Choice<ScaleRule::Kind> scale_names{{"robust", "standard", "minmax", "none"}};
const Choice<ArrayLayout> layouts{{"rows", "sequences", "auto"}};
constexpr List<Real> code_list{
    {[](double) { return true; }, "a number; words belong in data.missing_text"}};
const Choice<Samples> sample_axes{{"auto", "rows", "columns"}};

ScaleRule read_scale_rule(const JobValue& value) {
  if (value.kind != Kind::table) return {scale_names.read(value)};
  value.allow_only({"divide"});
  if (value.items.empty()) value.refuse("the table is empty; write { divide = 255 }, for example");
  return {ScaleRule::Kind::divide, positive.read(value.items[0])};
}

std::string write_scale_rule(const ScaleRule& rule) {
  if (rule.kind != ScaleRule::Kind::divide) return scale_names.write(rule.kind);
  return fmt::format("{{ divide = {} }}", Real::write(rule.divisor));
}

std::filesystem::path read_path(const JobValue& value) {
  if (value.kind != Kind::text || value.text.empty()) value.expected("a path in quotes");
  if (std::ranges::any_of(value.text, [](unsigned char c) { return c < ' '; })) {
    value.refuse("the path holds a control character; write it with / or in 'single quotes'");
  }
  std::string path = value.text;
  std::error_code ignored;
  if (!std::filesystem::exists(value.folder / path, ignored)) std::ranges::replace(path, '\\', '/');
  return value.folder / path;
}

/// Takes ":SHEET" off a path that doesn't exist as it stands.
Source with_sheet(const std::filesystem::path& path) {
  const std::string text = path.string();
  const std::size_t colon = text.rfind(':');
  std::error_code ignored;
  if (colon == text.npos || exists(path, ignored) ||
      !std::filesystem::is_regular_file(text.substr(0, colon), ignored))
    return {.file = path};
  return {.file = text.substr(0, colon), .sheet = text.substr(colon + 1)};
}

Source read_join(const JobValue& value, const JobValue& files) {
  value.allow_only({"join", "rows", "from", "to"});
  Source source{.selection = Selection::read(value), .join = Sources::read(files)};
  for (const Source& part : source.join) {
    if (!part.join.empty()) files.refuse("a join lists files, and no other join");
  }
  return source;
}

Source read_source(const JobValue& value) {
  if (value.memory) return {.memory = value.memory};
  if (value.kind != Kind::table) return with_sheet(read_path(value));
  if (const JobValue* files = value.find("join")) return read_join(value, *files);
  value.allow_only(
      {"file", "sheet", "x", "y", "columns", "layout", "samples", "rows", "from", "to", "join"});
  const JobValue *file = value.find("file"), *x = value.find("x"), *y = value.find("y");
  if (!x != !y || (!file && !x)) value.refuse("a source has a file, or both x and y, or all three");
  Source source;
  if (!x) {
    source.file = read_path(*file);
  } else if (!file) {
    source = {.x = read_path(*x), .y = read_path(*y)};
  } else {
    source.x = source.y = read_path(*file);
    source.x_variable = Name::read(*x);
    source.y_variable = Name::read(*y);
  }
  if (const JobValue* sheet = value.find("sheet")) {
    if (x) sheet->refuse("a sheet is a table, and has no x and y");
    source.sheet = Name::read(*sheet);
  }
  source.selection = Selection::read(value);
  if (const JobValue* samples = value.find("samples")) source.samples = sample_axes.read(*samples);
  if (const JobValue* layout = value.find("layout")) {
    if (source.x.empty()) layout->refuse("only arrays, given as x and y, have a layout");
    source.layout = layouts.read(*layout);
  }
  if (const JobValue* columns = value.find("columns")) {
    if (columns->kind != Kind::table) columns->expected("a table such as { u = \"u_test\" }");
    for (const JobValue& column : columns->items) source.columns[column.name] = Name::read(column);
  }
  return source;
}

std::string write_source(const Source& source, const PathSpelling& spell) {
  const auto path = [&](const std::filesystem::path& file) { return toml_string(spell(file)); };
  if (source.memory && source.file.empty() && source.x.empty()) return path(source.memory->name);
  const std::string selection = Selection::write(source.selection);
  if (!source.join.empty())
    return fmt::format("{{ join = {}{} }}", Sources{spell}.write(source.join), selection);
  const bool has_samples = source.samples != Samples::automatic;
  if (source.x.empty() && source.columns.empty() && !has_samples && selection.empty() &&
      source.sheet.empty())
    return path(source.file);
  std::string text =
      source.x.empty() ? "file = " + path(source.file)
      : source.x_variable.empty()
          ? fmt::format("x = {}, y = {}", path(source.x), path(source.y))
          : fmt::format("file = {}, x = {}, y = {}", path(source.x), toml_string(source.x_variable),
                        toml_string(source.y_variable));
  if (!source.sheet.empty()) text += ", sheet = " + toml_string(source.sheet);
  if (has_samples) text += ", samples = " + sample_axes.write(source.samples);
  if (source.layout != ArrayLayout::automatic) text += ", layout = " + layouts.write(source.layout);
  std::string columns;
  for (const auto& [ours, theirs] : source.columns) {
    columns += fmt::format("{}{} = {}", columns.empty() ? "" : ", ", toml_string(ours),
                           toml_string(theirs));
  }
  if (!columns.empty()) text += ", columns = { " + columns + " }";
  return "{ " + text + selection + " }";
}

}  // namespace

std::int64_t Whole::read(const JobValue& value) const {
  // 1e4 is a fair way to write a count.
  const bool whole_real = value.kind == Kind::real && std::abs(value.real) < 0x1p53 &&
                          value.real == std::trunc(value.real);
  const std::int64_t number = whole_real ? static_cast<std::int64_t>(value.real) : value.integer;
  if ((value.kind != Kind::integer && !whole_real) || number < low || number > high) {
    value.expected(fmt::format("a whole number from {} to {}", low, high));
  }
  return number;
}

double Real::read(const JobValue& value) const {
  if (!is_number(value) || !std::isfinite(value.real) || !accepts(value.real)) {
    value.expected(description);
  }
  return value.real;
}

std::string Real::write(double number) { return fmt::format("{}", number); }

std::string Name::read(const JobValue& value) {
  if (value.kind != Kind::text || value.text.empty()) value.expected("a name in quotes");
  return value.text;
}

std::size_t read_choice(const JobValue& value, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, Name::read(value));
  if (found == names.end()) SettingBase{value.key, value.where}.refuse_name(value.text, names);
  return static_cast<std::size_t>(found - names.begin());
}

char Character::read(const JobValue& value) const {
  if (is_word(value, "auto")) return 0;
  const std::string text = is_word(value, "tab") || is_word(value, "\\t") ? "\t" : value.text;
  if (value.kind != Kind::text || text.size() != 1 || allowed.find(text) == allowed.npos) {
    value.expected("one of " + write_list(allowed, write));
  }
  return text[0];
}

std::string Character::write(char character) {
  return toml_string(character ? std::string(1, character) : "auto");
}

bool Flag::read(const JobValue& value) {
  if (value.kind != Kind::boolean) value.expected("true or false");
  return value.text == "true";
}

Presence PresenceFlag::read(const JobValue& value) {
  if (is_word(value, "auto")) return Presence::automatic;
  if (value.kind != Kind::boolean) value.expected("true, false or \"auto\"");
  return value.text == "true" ? Presence::present : Presence::absent;
}

std::string PresenceFlag::write(Presence presence) {
  if (presence == Presence::automatic) return toml_string("auto");
  return presence == Presence::present ? "true" : "false";
}

ColumnRef Column::read(const JobValue& value) {
  if (value.kind == Kind::text && !value.text.empty()) return {value.text};
  if (value.kind != Kind::integer || value.integer < 1) {
    value.expected("a column's name in quotes, or its number from 1");
  }
  return {.number = static_cast<std::size_t>(value.integer)};
}

std::string Column::write(const ColumnRef& column) {
  return column.name.empty() ? std::to_string(column.number) : toml_string(column.name);
}

BatchSize Batch::read(const JobValue& value) {
  if (is_word(value, "auto")) return {BatchSize::Kind::automatic};
  if (is_word(value, "full")) return {BatchSize::Kind::full};
  if (!is_number(value)) value.expected("a number of rows, \"full\" or \"auto\"");
  return {BatchSize::Kind::rows, Whole{1}.read(value)};
}

std::string Batch::write(const BatchSize& batch) {
  if (batch.kind == BatchSize::Kind::rows) return std::to_string(batch.rows);
  return toml_string(batch.kind == BatchSize::Kind::full ? "full" : "auto");
}

ScaleRules Scale::read(const JobValue& value) {
  if (value.kind != Kind::table) return {read_scale_rule(value), read_scale_rule(value)};
  value.allow_only({"inputs", "targets"});
  ScaleRules rules;
  if (const JobValue* inputs = value.find("inputs")) rules.inputs = read_scale_rule(*inputs);
  if (const JobValue* targets = value.find("targets")) rules.targets = read_scale_rule(*targets);
  return rules;
}

std::string Scale::write(const ScaleRules& rules) {
  std::string inputs = write_scale_rule(rules.inputs);
  const std::string targets = write_scale_rule(rules.targets);
  if (inputs == targets && rules.inputs.kind != ScaleRule::Kind::divide) return inputs;
  return fmt::format("{{ inputs = {}, targets = {} }}", inputs, targets);
}

MissingCodes Codes::read(const JobValue& value) {
  if (is_word(value, "auto")) return {};
  if (value.kind != Kind::table) return {{"", code_list.read(value)}};
  MissingCodes codes{{"", {}}};
  for (const JobValue& column : value.items) codes[column.name] = code_list.read(column);
  return codes;
}

std::string Codes::write(const MissingCodes& codes) {
  if (codes.size() < 2) return codes.empty() ? toml_string("auto") : code_list.write(codes.at(""));
  std::string text;
  for (const auto& [column, own] : codes) {
    if (column.empty() && own.empty()) continue;
    text += (text.empty() ? "" : ", ") + toml_string(column) + " = " + code_list.write(own);
  }
  return "{ " + text + " }";
}

std::filesystem::path Path::read(const JobValue& value) { return read_path(value); }

std::vector<Source> Sources::read(const JobValue& value) {
  std::error_code ignored;
  if (value.kind == Kind::text && std::filesystem::exists(value.folder / value.text, ignored)) {
    return {read_source(value)};  // Even with a comma in its name.
  }
  std::vector<Source> sources;
  for (const JobValue& item : value.as_list()) sources.push_back(read_source(item));
  if (sources.empty()) value.refuse("the list names no file");
  return sources;
}

std::string Sources::write(const std::vector<Source>& sources) const {
  if (sources.size() == 1) return write_source(sources[0], spell);
  return write_list(sources, [&](const Source& source) { return write_source(source, spell); });
}

Holdout FractionOrSources::read(const JobValue& value) {
  if (is_number(value)) return {fraction.read(value)};
  if (value.kind == Kind::boolean) value.expected("a fraction (0 for none) or a path");
  return {.sources = Sources::read(value)};
}

std::string FractionOrSources::write(const Holdout& holdout) const {
  return holdout.sources.empty() ? Real::write(holdout.fraction) : sources.write(holdout.sources);
}

}  // namespace nnrun::form
