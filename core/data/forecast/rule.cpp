#include "data/forecast/rule.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr std::array<std::string_view, 7> grid_names{
    "rows", "numbers", "seconds", "months", "weeks_of_year", "times_of_week", "days_of_month"};

/// What is known ahead has the targets' history, so that its effect can be told from their seasons.
/// Of other numbers the recent past does, and of other text the origin's.
WindowColumn input_cells(const ForecastRule& rule, std::size_t index) {
  constexpr std::size_t most_long_cells = 4096, fewest_recent = 12;
  const InputColumn& input = rule.inputs[index];
  const bool is_known = rule.is_known_ahead[index];
  const std::size_t season = rule.seasons.empty() ? 0 : rule.seasons.front();
  const std::size_t recent =
      std::min(rule.history, std::max({season, rule.horizon, fewest_recent}));
  const auto known = static_cast<std::size_t>(std::ranges::count(rule.is_known_ahead, true));
  const std::size_t past = input.is_text()                                       ? 1
                           : is_known && known * rule.history <= most_long_cells ? rule.history
                                                                                 : recent;
  return {WindowColumn::Kind::input, index, input, past, is_known ? rule.horizon : 0};
}

std::vector<WindowColumn> window_columns(const ForecastRule& rule, const Schema& files) {
  std::vector<WindowColumn> columns;
  for (std::size_t index = 0; const TargetColumn& target : rule.targets) {
    const auto [low, high] = rule.target_ranges[index];
    columns.push_back({WindowColumn::Kind::target,
                       index++,
                       {target.name, {}, target.scaling, low, high, target.scaling.offset},
                       rule.history});
  }
  for (std::size_t index = 0; index < rule.inputs.size(); ++index)
    columns.push_back(input_cells(rule, index));
  for (std::size_t index = 0; const CalendarPart part : rule.calendar) {
    columns.push_back(
        {WindowColumn::Kind::calendar,
         index++,
         {calendar_column(files.time_columns.front(), part), calendar_categories(part)},
         1});
  }
  return columns;
}

}  // namespace

bool ForecastRule::is_small_enough(const Schema& files) const {
  constexpr double most_weights = 1 << 25;
  ForecastRule whole = *this;
  whole.inputs = files.inputs;
  whole.targets = files.targets;
  double width = 0;
  for (const WindowColumn& it : window_columns(whole, files))
    width += static_cast<double>(it.cells() * it.column.width());
  constexpr std::size_t usual_layer = 64;
  return width * static_cast<double>(std::max(horizon * files.targets.size(), usual_layer)) <=
         most_weights;
}

Schema windowed(Schema files, ForecastRule rule) {
  rule.inputs = std::exchange(files.inputs, {});
  rule.targets = std::exchange(files.targets, {});
  rule.columns = window_columns(rule, files);
  for (const WindowColumn& it : rule.columns) {
    for (std::size_t cell = 0; cell < it.cells(); ++cell) {
      InputColumn& input = files.inputs.emplace_back(it.column);
      input.missing_codes.clear();
      if (it.kind == WindowColumn::Kind::calendar) continue;
      input.name += cell < it.past ? fmt::format("@{}", it.past - 1 - cell)
                                   : fmt::format("+{}", cell + 1 - it.past);
    }
  }
  for (const TargetColumn& target : rule.targets) {
    for (std::size_t step = 1; step <= rule.horizon; ++step)
      files.targets.push_back(
          {fmt::format("{}+{}", target.name, step), target.scaling, {}, target.bounds});
  }
  // A window has had its holes filled.
  files.missing = MissingRule::drop;
  files.sequences.reset();
  files.forecast = std::make_shared<const ForecastRule>(std::move(rule));
  return files;
}

Schema Schema::of_files() const {
  Schema files = *this;
  if (!forecast) return files;
  files.inputs = forecast->inputs;
  files.targets = forecast->targets;
  files.missing = MissingRule::flag;
  files.sequences.emplace();
  files.forecast.reset();
  return files;
}

const std::vector<TargetColumn>& Schema::file_targets() const {
  return forecast ? forecast->targets : targets;
}

nlohmann::json forecast_to_json(const ForecastRule& rule) {
  nlohmann::json stored{{"horizon", rule.horizon},
                        {"history", rule.history},
                        {"seasons", rule.seasons},
                        {"known_ahead", rule.is_known_ahead},
                        {"grid", grid_names.at(static_cast<std::size_t>(rule.grid.kind))},
                        {"step", rule.grid.step},
                        {"slots", rule.grid.slots},
                        {"takes_logarithms", rule.takes_logarithms},
                        {"calendar", nlohmann::json::array()}};
  if (rule.takes_logarithms) stored["dropout_share"] = rule.dropout_share;
  for (const CalendarPart part : rule.calendar)
    stored["calendar"].push_back(calendar_part_names.at(static_cast<std::size_t>(part)));
  for (const auto [low, high] : rule.target_ranges) stored["ranges"].push_back({low, high});
  return stored;
}

Schema windowed_from_json(Schema files, const nlohmann::json& stored, std::string_view file) {
  const auto require = [&](bool holds) {
    if (!holds) throw InputError("{}: the stored columns are damaged: see their forecast", file);
  };
  const auto place_among = [&](std::span<const std::string_view> names,
                               const nlohmann::json& name) {
    const auto found = std::ranges::find(names, name.get<std::string>());
    require(found != names.end());
    return found - names.begin();
  };
  const auto count = [&](const nlohmann::json& number, std::size_t most) {
    require(number.is_number_unsigned() && number >= 1 && number <= most);
    return number.get<std::size_t>();
  };
  ForecastRule rule{
      .horizon = count(stored.at("horizon"), ForecastRule::most_steps),
      .history = count(stored.at("history"), ForecastRule::most_steps),
      .grid = {static_cast<TimeGrid::Kind>(place_among(grid_names, stored.at("grid"))),
               stored.at("step").get<double>()},
      .is_known_ahead = stored.at("known_ahead").get<std::vector<bool>>()};
  rule.takes_logarithms = stored.at("takes_logarithms").get<bool>();
  rule.dropout_share = stored.value("dropout_share", 0.0);
  require(rule.dropout_share >= 0 && rule.dropout_share < 1);
  if (TimeGrid& grid = rule.grid; grid.kind >= TimeGrid::Kind::times_of_week) {
    grid.slots = stored.at("slots").get<std::vector<std::uint32_t>>();
    require(!grid.slots.empty() &&
            std::ranges::adjacent_find(grid.slots, std::greater_equal()) == grid.slots.end());
    require(grid.kind == TimeGrid::Kind::times_of_week
                ? TimeGrid::divides_a_week(grid.step) && grid.slots.back() * grid.step < 7 * 86400
                : grid.slots.front() >= 1 && grid.slots.back() <= 31);
  }
  for (const nlohmann::json& season : stored.at("seasons"))
    rule.seasons.push_back(count(season, rule.history));
  for (const nlohmann::json& part : stored.at("calendar"))
    rule.calendar.push_back(static_cast<CalendarPart>(place_among(calendar_part_names, part)));
  for (const nlohmann::json& range : stored.at("ranges"))
    rule.target_ranges.push_back({range.at(0).get<double>(), range.at(1).get<double>()});
  require(files.task == Task::regression && rule.is_known_ahead.size() == files.inputs.size() &&
          rule.target_ranges.size() == files.targets.size() &&
          std::ranges::none_of(files.inputs, &InputColumn::has_flag));
  require(rule.grid.step > 0 &&
          (rule.grid.kind != TimeGrid::Kind::months || rule.grid.step < 1e4) &&
          (rule.grid.kind == TimeGrid::Kind::rows || !files.time_columns.empty()) &&
          (rule.calendar.empty() || rule.grid.has_dates()));
  require(rule.is_small_enough(files));
  return windowed(std::move(files), std::move(rule));
}

}  // namespace nnrun
