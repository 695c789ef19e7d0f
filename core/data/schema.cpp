#include "data/schema.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "data/forecast/rule.hpp"

namespace nnrun {
namespace {

using nlohmann::json;
using Names = std::vector<std::string>;

const Names task_names = {"regression", "classification"};
const Names missing_names = {"drop", "error", "mean", "flag"};
const Names date_order_names = {"auto", "dmy", "mdy", "ymd"};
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

  static std::vector<double> codes(const json& column) {
    return column.value("missing_codes", std::vector<double>());
  }

  Limits limits(const json& column) const {
    Limits read;
    if (column.contains("floor")) read.low = number(column, "floor");
    if (column.contains("ceiling")) read.high = number(column, "ceiling");
    require(read.low <= read.high, "a floor is above its ceiling");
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
    read.limits = limits(column);
    read.missing_codes = codes(column);
    read.has_flag = column.value("flag", false);
    return read;
  }

  void read_sequences(const json& root, Schema& read) const {
    read.sequence_column = root.value("sequence_column", "");
    if (root.contains("array_layout"))
      read.array_layout = choice<ArrayLayout>(root, "array_layout", layout_names);
    if (!root.contains("sequences")) return;
    const json& rule = root.at("sequences");
    read.sequences = {number(rule, "max_gap"), rule.at("one_answer").get<bool>()};
    if (rule.contains("step")) read.sequences->step = number(rule, "step");
    read.sequences->max_hole = rule.value("max_hole", std::size_t{0});
    read.sequences->bridges_gaps = rule.value("bridges_gaps", false);
    read.sequences->has_compact_dates = rule.value("compact_dates", false);
    require(read.sequences->max_gap >= 0 && read.sequences->step >= 0, "a step is negative");
    require(read.sequences->max_hole <= longest_hole, "max_hole is too large");
    require(read.sequences->step > 0 || !read.sequences->bridges_gaps, "gaps have no step");
  }

  Dims image(const json& sizes, std::size_t inputs) const {
    const auto is_size = [](const json& it) { return it.is_number_unsigned() && it <= 1 << 20; };
    require(sizes.is_array() && sizes.size() == 3 && std::ranges::all_of(sizes, is_size),
            "the image is not three sizes");
    const Dims read{{sizes[0], sizes[1]}, sizes[2]};
    require(inputs > 0 && std::cmp_equal(read.size(), inputs), "the image doesn't fit the inputs");
    return read;
  }

  Resampling resampling(const json& rule) const {
    Resampling read{.every = number(rule, "every"),
                    .unit = choice<Resampling::Unit>(rule, "unit", Resampling::unit_names),
                    .group = rule.value("group", ""),
                    .ignored = rule.value("ignored", Names())};
    require(read.every > 0, "the period of resampling is not positive");
    require(read.unit != Resampling::Unit::months || read.every <= Resampling::most_months,
            "the period of resampling is too long");
    const json& aggregates = rule.at("aggregates");
    for (const auto& [name, ignored] : aggregates.get<std::map<std::string, std::string>>())
      read.aggregates[name] = choice<Aggregate>(aggregates, name.c_str(), aggregate_names);
    return read;
  }

  Schema schema(const json& root) const {
    Schema read{.task = choice<Task>(root, "task", task_names),
                .missing = choice<MissingRule>(root, "missing", missing_names),
                .finds_codes = root.value("finds_codes", false),
                .missing_text = root.value("missing_text", Names()),
                .time_columns = root.at("time_columns").get<Names>()};
    require(root.at("inputs").is_array(), "the inputs are no list");
    for (const json& column : root["inputs"]) read.inputs.push_back(input(column));
    for (const json& column : list(root, "targets")) {
      read.targets.push_back(
          {column.at("name").get<std::string>(), scaling(column), codes(column), limits(column)});
    }
    if (read.task == Task::classification) {
      read.labels = sorted_words(root, "labels");
      require(read.targets.size() == 1 && read.labels.size() > 1,
              "classification needs one target and two labels");
    }
    read_sequences(root, read);
    if (root.contains("image")) read.image = image(root["image"], read.input_width());
    if (root.contains("resampling")) read.resampling = resampling(root["resampling"]);
    if (root.contains("date_order"))
      read.date_order = choice<DateOrder>(root, "date_order", date_order_names);
    std::set<std::string> seen;
    for (const std::string& name : read.column_names()) {
      require(!name.empty() && seen.insert(name).second, "a column's name is empty or repeated");
    }
    return root.contains("forecast") ? windowed_from_json(read, root["forecast"], file) : read;
  }
};

/// What has the value of format 1 isn't written, so that a run of that format keeps its bytes.
template <typename Value>
void add_unless_empty(json& object, const char* key, const Value& value) {
  if (value != Value{}) object[key] = value;
}

json scaled_column(const auto& column, Limits limits) {
  json written{{"name", column.name},
               {"offset", column.scaling.offset},
               {"divisor", column.scaling.divisor}};
  add_unless_empty(written, "missing_codes", column.missing_codes);
  if (std::isfinite(limits.low)) written["floor"] = limits.low;
  if (std::isfinite(limits.high)) written["ceiling"] = limits.high;
  return written;
}

}  // namespace

std::size_t Schema::input_width() const {
  std::size_t width = 0;
  for (const InputColumn& column : inputs) width += column.width();
  return width;
}

std::size_t Schema::stored_width() const {
  std::size_t width = 0;
  for (const InputColumn& column : inputs) width += column.stored_width();
  return width;
}

std::vector<std::int64_t> Schema::stored_categories() const {
  std::vector<std::int64_t> counts;
  if (std::ranges::none_of(inputs, &InputColumn::is_ranked)) return counts;
  for (const InputColumn& column : inputs)
    counts.insert(counts.end(), column.stored_width(),
                  column.is_ranked() ? std::ssize(column.categories) : 0);
  return counts;
}

bool Schema::fits_format1() const {
  const auto is_old = [](const InputColumn& input) { return input.is_text() || input.is_plain(); };
  const auto is_new = [](const TargetColumn& target) {
    return !target.missing_codes.empty() || target.bounds != Limits{};
  };
  return missing != MissingRule::flag && !finds_codes && missing_text.empty() && !resampling &&
         !forecast && std::ranges::all_of(inputs, is_old) &&
         std::ranges::none_of(targets, is_new) &&
         (!sequences || *sequences == SequenceRule{sequences->max_gap, sequences->one_prediction});
}

Names Schema::column_names() const {
  Names names = time_columns;
  if (!sequence_column.empty()) names.push_back(sequence_column);
  for (const InputColumn& input : inputs) names.push_back(input.name);
  for (const TargetColumn& target : targets) names.push_back(target.name);
  return names;
}

json schema_to_json(const Schema& schema) {
  if (schema.forecast) {
    json root = schema_to_json(schema.of_files());
    root["forecast"] = forecast_to_json(*schema.forecast);
    return root;
  }
  json root = {{"task", task_names[static_cast<std::size_t>(schema.task)]},
               {"missing", missing_names[static_cast<std::size_t>(schema.missing)]},
               {"time_columns", schema.time_columns},
               {"inputs", json::array()}};
  for (const InputColumn& input : schema.inputs) {
    if (input.is_text()) {
      root["inputs"].push_back({{"name", input.name}, {"categories", input.categories}});
    } else {
      json& column = root["inputs"].emplace_back(scaled_column(input, input.limits));
      column.update({{"low", input.low}, {"high", input.high}, {"mean", input.mean}});
      add_unless_empty(column, "flag", input.has_flag);
    }
  }
  for (const TargetColumn& target : schema.targets) {
    root["targets"].push_back(scaled_column(target, target.bounds));
  }
  if (schema.task == Task::classification) root["labels"] = schema.labels;
  if (!schema.sequence_column.empty()) root["sequence_column"] = schema.sequence_column;
  if (schema.array_layout == ArrayLayout::sequences) root["array_layout"] = layout_names[1];
  if (const auto& it = schema.image)
    root["image"] = {it->grid.height, it->grid.width, it->channels};
  if (const auto& rule = schema.sequences) {
    json& own =
        root["sequences"] = {{"max_gap", rule->max_gap}, {"one_answer", rule->one_prediction}};
    add_unless_empty(own, "step", rule->step);
    add_unless_empty(own, "max_hole", rule->max_hole);
    add_unless_empty(own, "bridges_gaps", rule->bridges_gaps);
    add_unless_empty(own, "compact_dates", rule->has_compact_dates);
  }
  if (const Resampling& rule = schema.resampling) {
    json& own =
        root["resampling"] = {{"every", rule.every},
                              {"unit", Resampling::unit_names[static_cast<std::size_t>(rule.unit)]},
                              {"aggregates", json::object()}};
    for (const auto& [name, aggregate] : rule.aggregates)
      own["aggregates"][name] = aggregate_names[static_cast<std::size_t>(aggregate)];
    add_unless_empty(own, "group", rule.group);
    add_unless_empty(own, "ignored", rule.ignored);
  }
  if (schema.date_order != DateOrder::automatic)
    root["date_order"] = date_order_names[static_cast<std::size_t>(schema.date_order)];
  add_unless_empty(root, "finds_codes", schema.finds_codes);
  add_unless_empty(root, "missing_text", schema.missing_text);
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
