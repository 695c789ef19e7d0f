#include "data/schema.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"

namespace nnrun {
namespace {

using nlohmann::json;
using Names = std::vector<std::string>;

const Names task_names = {"regression", "classification"};
const Names missing_names = {"drop", "error", "mean"};
const Names layout_names = {"rows", "sequences"};

/// Reads the parts of a schema and refuses those that no training could have written.
struct SchemaReader {
  std::string_view file;

  void require(bool holds, std::string_view cause) const {
    if (!holds) throw InputError("{}: the stored columns are damaged: {}", file, cause);
  }

  const json& list(const json& object, const char* key) const {
    const json& found = object.at(key);
    require(found.is_array() && !found.empty(), fmt::format("{} is not a list with entries", key));
    return found;
  }

  double number(const json& object, const char* key) const {
    const json& found = object.at(key);
    require(found.is_number() && std::isfinite(found.get<double>()),
            fmt::format("{} is not a finite number", key));
    return found.get<double>();
  }

  template <typename Enum>
  Enum choice(const json& object, const char* key, const Names& names) const {
    const auto found = std::ranges::find(names, object.at(key).get<std::string>());
    require(found != names.end(), fmt::format("{} has an unknown value", key));
    return static_cast<Enum>(found - names.begin());
  }

  Names sorted_words(const json& object, const char* key) const {
    Names words = list(object, key).get<Names>();
    require(std::ranges::adjacent_find(words, std::greater_equal()) == words.end(),
            fmt::format("the {} are not sorted and distinct", key));
    return words;
  }

  Scaling scaling(const json& column) const {
    const Scaling read{number(column, "offset"), number(column, "divisor")};
    require(read.divisor > 0, "a divisor is not positive");
    return read;
  }

  InputColumn input(const json& column) const {
    const auto name = column.at("name").get<std::string>();
    if (column.contains("categories")) return {name, sorted_words(column, "categories")};
    InputColumn read{name,
                     {},
                     scaling(column),
                     number(column, "low"),
                     number(column, "high"),
                     number(column, "mean")};
    require(read.low <= read.mean && read.mean <= read.high, "a mean is outside its range");
    return read;
  }

  void read_sequences(const json& root, Schema& read) const {
    read.sequence_column = root.value("sequence_column", "");
    if (root.contains("array_layout"))
      read.array_layout = choice<ArrayLayout>(root, "array_layout", layout_names);
    if (!root.contains("sequences")) return;
    const json& rule = root.at("sequences");
    read.sequences = {number(rule, "max_gap"), rule.at("one_answer").get<bool>()};
    require(read.sequences->max_gap >= 0, "max_gap is negative");
  }

  Schema schema(const json& root) const {
    Schema read{.task = choice<Task>(root, "task", task_names),
                .missing = choice<MissingRule>(root, "missing", missing_names),
                .time_columns = root.at("time_columns").get<Names>()};
    require(root.at("inputs").is_array(), "the inputs are no list");
    for (const json& column : root["inputs"]) read.inputs.push_back(input(column));
    for (const json& column : list(root, "targets")) {
      read.targets.push_back({column.at("name").get<std::string>(), scaling(column)});
    }
    if (read.task == Task::classification) {
      read.labels = sorted_words(root, "labels");
      require(read.targets.size() == 1 && read.labels.size() > 1,
              "classification needs one target and two labels");
    }
    read_sequences(root, read);
    std::set<std::string> seen;
    for (const std::string& name : read.column_names()) {
      require(!name.empty() && seen.insert(name).second, "a column's name is empty or repeated");
    }
    return read;
  }
};

json scaled_column(const std::string& name, Scaling scaling) {
  return {{"name", name}, {"offset", scaling.offset}, {"divisor", scaling.divisor}};
}

}  // namespace

std::size_t Schema::input_width() const {
  std::size_t width = 0;
  for (const InputColumn& column : inputs) width += column.width();
  return width;
}

Names Schema::column_names() const {
  Names names = time_columns;
  if (!sequence_column.empty()) names.push_back(sequence_column);
  for (const InputColumn& input : inputs) names.push_back(input.name);
  for (const TargetColumn& target : targets) names.push_back(target.name);
  return names;
}

json schema_to_json(const Schema& schema) {
  json root = {{"task", task_names[static_cast<std::size_t>(schema.task)]},
               {"missing", missing_names[static_cast<std::size_t>(schema.missing)]},
               {"time_columns", schema.time_columns},
               {"inputs", json::array()}};
  for (const InputColumn& input : schema.inputs) {
    if (input.is_text()) {
      root["inputs"].push_back({{"name", input.name}, {"categories", input.categories}});
    } else {
      json& column = root["inputs"].emplace_back(scaled_column(input.name, input.scaling));
      column.update({{"low", input.low}, {"high", input.high}, {"mean", input.mean}});
    }
  }
  for (const TargetColumn& target : schema.targets) {
    root["targets"].push_back(scaled_column(target.name, target.scaling));
  }
  if (schema.task == Task::classification) root["labels"] = schema.labels;
  if (!schema.sequence_column.empty()) root["sequence_column"] = schema.sequence_column;
  if (schema.array_layout == ArrayLayout::sequences) root["array_layout"] = layout_names[1];
  if (const auto& rule = schema.sequences) {
    root["sequences"] = {{"max_gap", rule->max_gap}, {"one_answer", rule->one_answer}};
  }
  return root;
}

Schema schema_from_json(const json& stored, std::string_view file) {
  try {
    return SchemaReader{file}.schema(stored);
  } catch (const json::exception& error) {
    throw InputError("{}: the stored columns are damaged: {}", file, error.what());
  }
}

}  // namespace nnrun
