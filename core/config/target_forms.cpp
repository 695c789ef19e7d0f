#include "config/target_forms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/forms.hpp"

namespace nnrun::form {
namespace {

bool is_table(const JobValue& value) { return value.kind == JobValue::Kind::table; }

Limits read_limits(const JobValue& value) {
  const auto is_end = [](const JobValue& it) {
    return it.kind == JobValue::Kind::integer || it.kind == JobValue::Kind::real;
  };
  const std::vector<JobValue> ends = value.as_list();
  if (ends.size() != 2 || !std::ranges::all_of(ends, is_end))
    value.expected("a lower and an upper bound, such as [0, 1] or [0, inf]");
  if (!(ends[0].real < ends[1].real)) value.refuse("the lower bound must be below the upper one");
  return {ends[0].real, ends[1].real};
}

std::string write_table(const auto& entries, const auto& write) {
  std::string text;
  for (const auto& [name, value] : entries)
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", toml_string(name), write(value));
  return "{ " + text + " }";
}

/// The entry "" stands alone.
std::string write_by_column(const auto& entries, const auto& write) {
  return entries.contains("") ? write(entries.at("")) : write_table(entries, write);
}

std::map<std::string, double> read_label_weights(const JobValue& table) {
  if (!is_table(table)) table.expected(R"("balanced", or a table of labels such as { fault = 5 })");
  std::map<std::string, double> weights;
  for (const JobValue& label : table.items) weights[label.name] = positive.read(label);
  return weights;
}

}  // namespace

TargetBounds Bounds::read(const JobValue& value) {
  if (value.kind == JobValue::Kind::text && value.text == "auto") return {};
  if (!is_table(value)) return {{"", read_limits(value)}};
  TargetBounds bounds;
  for (const JobValue& target : value.items) bounds[target.name] = read_limits(target);
  return bounds;
}

std::string Bounds::write(const TargetBounds& bounds) {
  if (bounds.empty()) return toml_string("auto");
  return write_by_column(bounds,
                         [](Limits it) { return fmt::format("[{}, {}]", it.low, it.high); });
}

std::map<std::string, double> Thresholds::read(const JobValue& value) {
  constexpr Real number{[](double) { return true; }, "a number, or a table of them by target"};
  if (!is_table(value)) return {{"", number.read(value)}};
  std::map<std::string, double> thresholds;
  for (const JobValue& target : value.items) thresholds[target.name] = number.read(target);
  return thresholds;
}

std::string Thresholds::write(const std::map<std::string, double>& thresholds) {
  return write_by_column(thresholds, Real::write);
}

ClassWeights WeightsOfClasses::read(const JobValue& value) {
  if (value.kind == JobValue::Kind::text && value.text == "balanced") return {.is_balanced = true};
  ClassWeights weights;
  if (is_table(value) && std::ranges::all_of(value.items, is_table)) {
    for (const JobValue& column : value.items)
      weights.listed[column.name] = read_label_weights(column);
  } else {
    weights.listed[""] = read_label_weights(value);
  }
  return weights;
}

std::string WeightsOfClasses::write(const ClassWeights& weights) {
  if (weights.is_balanced) return toml_string("balanced");
  return write_by_column(weights.listed,
                         [](const auto& labels) { return write_table(labels, Real::write); });
}

}  // namespace nnrun::form
