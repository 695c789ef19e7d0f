#include "io/calibration_json.hpp"

#include <algorithm>

#include "io/stored_json.hpp"

namespace nnrun {
namespace {

void require_of_calibration(bool holds) {
  if (!holds) throw std::runtime_error("its calibration is damaged");
}

Calibration read_calibration(const nlohmann::json& groups) {
  Calibration calibration;
  double last_knot = -HUGE_VAL;
  for (const nlohmann::json& stored : groups) {
    const auto numbers = [&](const char* key) { return stored.at(key).get<std::vector<double>>(); };
    const ErrorGroup& group =
        calibration.emplace_back(ErrorGroup{numbers("knots"), numbers("scales"),
                                            whole_number(stored.at("rows")), numbers("quantiles")});
    require_of_calibration(group.rows >= ErrorGroup::fewest_rows && group.rows <= INT32_MAX);
    require_of_calibration(group.quantiles.size() == kept_ranks(group.rows).size() &&
                           std::ranges::is_sorted(group.quantiles));
    require_of_calibration(!group.knots.empty() && group.knots.size() == group.scales.size() &&
                           std::ranges::min(group.scales) >= 0);
    for (const double knot : group.knots)
      require_of_calibration(std::exchange(last_knot, knot) < knot);
  }
  return calibration;
}

}  // namespace

std::string calibrations_to_json(std::span<const Calibration> calibrations) {
  nlohmann::json targets;
  for (const Calibration& calibration : calibrations) {
    nlohmann::json& groups = targets.emplace_back(nlohmann::json::array());
    for (const auto& [knots, scales, rows, quantiles] : calibration) {
      groups.push_back(
          {{"knots", knots}, {"scales", scales}, {"rows", rows}, {"quantiles", quantiles}});
    }
  }
  return targets.dump();
}

std::vector<Calibration> calibrations_from_json(std::string_view text, const Schema& schema) {
  std::vector<Calibration> calibrations;
  for (const nlohmann::json& groups : parse_stored_json(text))
    calibrations.push_back(read_calibration(groups));
  require_of_calibration(schema.task != Task::classification &&
                         calibrations.size() == schema.targets.size());
  return calibrations;
}

}  // namespace nnrun
