#include "config/data/thresholds.hpp"

#include "config/per_target.hpp"

namespace nnrun {

void check_thresholds(const DataSettings& settings, const Schema& schema) {
  for (const auto& entry : *settings.on_above) {
    if (schema.task == Task::classification) settings.on_above.refuse("the targets are classes");
    require_target(entry.first, settings.on_above, settings, schema);
  }
}

std::vector<double> thresholds_of(const Schema& schema,
                                  const std::map<std::string, double>& listed) {
  std::vector<double> thresholds;
  for (const TargetColumn& target : schema.targets) {
    const double* own = entry_for(target.name, listed);
    thresholds.push_back(own != nullptr ? *own : NAN);
  }
  return thresholds;
}

}  // namespace nnrun
