#include "config/search_keys.hpp"

#include <algorithm>

#include "base/named.hpp"
#include "base/nearest_name.hpp"
#include "config/keys.hpp"
#include "config/network_keys.hpp"

namespace nnrun {
namespace {

constexpr size_t most_grid_points = 1000;

std::string toml_text(const JobValue& value) {
  using enum JobValue::Kind;
  if (value.kind == list) return form::write_list(value.items, toml_text);
  if (value.kind != table) return value.kind == text ? toml_string(value.text) : value.text;
  std::string members;
  for (const JobValue& item : value.items)
    members += fmt::format("{}{} = {}", members.empty() ? "" : ", ", toml_string(item.name),
                           toml_text(item));
  return "{ " + members + " }";
}

void add_axes(const JobValue& table, const std::string& prefix, Grid& grid) {
  for (const JobValue& axis : table.items) {
    if (axis.kind == JobValue::Kind::table) {
      add_axes(axis, prefix + axis.name + ".", grid);
      continue;
    }
    std::vector<std::string>& values = grid[prefix + axis.name];
    for (const JobValue& item : axis.as_list()) values.push_back(toml_text(item));
    if (values.empty()) axis.expected("at least one value to try");
  }
}

std::vector<SettingBase*> search_keys(Job& job) {
  SearchSettings& it = job.search;
  return {&it.effort,           &it.folds,     &it.max_parameters, &it.over, &it.screening_folds,
          &it.screening_epochs, &it.finalists, &it.blend};
}

/// All candidates share one table, cut up in one way.
bool may_differ(std::string_view key) {
  constexpr std::array of_all{"train.checkpoint_every", "train.window", "train.stride",
                              "train.max_windows",      "model.warmup", "model.bounds",
                              "model.intervals"};
  const bool is_of_a_layer = key.starts_with("layers.") && !key.ends_with(".targets");
  return (key.starts_with("model.") || key.starts_with("train.") || is_of_a_layer ||
          key == "precision") &&
         std::ranges::count(of_all, key) == 0;
}

void give(Job& job, const std::string& name, const std::string& value) {
  const Setting<Grid>& over = job.search.over;
  const std::vector<JobKey> keys = keys_of(job);
  const JobKey* key = find_named(std::span(keys), name);
  if (key == nullptr) {
    std::vector<std::string> names;
    std::ranges::transform(keys, std::back_inserter(names), &JobKey::name);
    over.refuse(fmt::format("{} is no key; the nearest is {}", name, nearest_name(name, names)));
  }
  if (!may_differ(name) && name != "seed")
    over.refuse(fmt::format("{} can't vary, since all candidates share their rows", name));
  if (key->setting->given() && !name.starts_with("layers."))
    over.refuse(fmt::format("{} is also given at {}; keep one", name, key->setting->where));
  key->read(read_option_value(value, name, over.where));
  key->setting->where = over.where;
  key->setting->used = true;
}

}  // namespace

Grid form::Axes::read(const JobValue& value) {
  if (value.kind != JobValue::Kind::table)
    value.expected(R"(a table such as { "model.hidden" = [[8], [32, 32]] })");
  Grid grid;
  add_axes(value, "", grid);
  size_t points = 1;
  for (const auto& [key, values] : grid) {
    points *= values.size();
    if (points > most_grid_points)
      value.refuse(fmt::format("it has more than {} combinations", most_grid_points));
  }
  return grid;
}

std::string form::Axes::write(const Grid& grid) {
  std::string text;
  for (const auto& [key, values] : grid) {
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", toml_string(key),
                        write_list(values, std::identity()));
  }
  return "{ " + text + " }";
}

bool names_network(const Job& job) {
  const ModelSettings& model = job.model;
  if (job.start || job.is_custom() || !model.conv->empty()) return true;
  if (!job.is_simulation()) return model.hidden.is_set() || job.has_state();
  return model.hidden.is_set() &&
         (model.kind.is_set() || model.cell.is_set() || model.feedback.is_set());
}

bool has_window(const Job& job) {
  constexpr size_t fewest_taps = 16;
  return !job.is_custom() && !job.has_state() && *job.model.readout == Readout::step &&
         job.model.delays->size() >= fewest_taps;
}

bool wants_search(const Job& job) {
  if (job.recorded.is_format1) return false;
  Job copy = job;
  if (job.search.has_table || std::ranges::any_of(search_keys(copy), &SettingBase::is_set))
    return true;
  return !names_network(job) && (!job.is_sequential() || has_window(job) || job.is_simulation()) &&
         *job.ensemble.combine != Combine::best && *job.train.epochs > 0;
}

void rule_out_search(Job& job, std::string_view reason) {
  for (SettingBase* key : search_keys(job)) key->rule_out(reason);
  job.train.remix.rule_out(reason);
}

std::vector<Job> grid_points(const Job& job) {
  std::vector<Job> points{job};
  for (const auto& [key, values] : *job.search.over) {
    std::vector<Job> longer;
    for (const Job& point : points) {
      for (const std::string& value : values) give(longer.emplace_back(point), key, value);
    }
    points = std::move(longer);
  }
  for (Job& point : points) {
    settle_network_keys(point);
    if (point.data.needs == points.front().data.needs) continue;
    job.search.over.refuse(
        "its networks look back or ahead by different steps, so they can't share their rows");
  }
  return points;
}

void prefer(Job& job, const KeyValues& values) {
  for (const JobKey& key : keys_of(job)) {
    const auto value = values.find(key.name);
    if (value == values.end() || key.setting->given()) continue;
    key.read(read_option_value(value->second, key.name, "the search"));
    key.setting->is_recorded = true;
  }
}

void leave_to_candidates(Job& job) {
  for (const JobKey& key : keys_of(job)) {
    if (may_differ(key.name) && !key.setting->given()) key.setting->used = false;
  }
}

}  // namespace nnrun
