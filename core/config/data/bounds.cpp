#include "config/data/bounds.hpp"

#include <algorithm>
#include <cmath>

#include "config/per_target.hpp"
#include "data/cells.hpp"
#include "train/model.hpp"

namespace nnrun {
namespace {

/// Of one target's values, in all rows but the test rows.
struct TargetSpread {
  double low = HUGE_VAL, high = -HUGE_VAL;
  double count = 0, origin = 0, sum = 0, squares = 0;  ///< The sums are of distances from `origin`
  bool is_binary = true;

  void add(double value) {
    if (count++ == 0) origin = value;
    low = std::min(low, value);
    high = std::max(high, value);
    is_binary = is_binary && (value == 0 || value == 1);
    sum += value - origin;
    squares += (value - origin) * (value - origin);
  }
  double deviation() const {
    return std::sqrt(std::max(squares - sum * (sum / count), 0.0) / count);
  }
};

std::vector<TargetSpread> target_spreads(const Dataset& dataset) {
  std::vector<TargetSpread> spreads(dataset.schema.targets.size());
  for (const Split* split : {&dataset.train, &dataset.validation}) {
    for (auto cell = split->measured.begin(); cell != split->measured.end();) {
      for (TargetSpread& spread : spreads) {
        if (const double value = *cell++; !std::isnan(value)) spread.add(value);
      }
    }
  }
  return spreads;
}

/// Values that come close to zero and never pass it have their floor there. Those that stay away,
/// as a summer's temperatures do, say nothing of what lies beyond.
Limits suggested_bounds(const TargetSpread& it) {
  if (it.low < 0 || it.low > it.deviation() / 2) return {};
  return {0, it.is_binary && it.high == 1 ? 1 : HUGE_VAL};
}

}  // namespace

void settle_bounds(Job& job, Dataset& dataset) {
  Setting<TargetBounds>& listed = job.model.bounds;
  if (dataset.schema.task == Task::classification)
    return listed.rule_out("the targets are classes");
  if (job.data.is_format1 && !listed.given()) return listed.rule_out("the run had none");
  for (const auto& entry : *listed) require_target(entry.first, listed, job.data, dataset.schema);
  const std::vector<TargetSpread> spreads = target_spreads(dataset);
  std::vector<std::string> floored;
  for (size_t index = 0; TargetColumn & target : dataset.schema.targets) {
    const TargetSpread& spread = spreads[index++];
    const Limits* own = entry_for(target.name, *listed);
    if (own == nullptr && job.start) {
      const Limits& before = job.start->schema.targets[index - 1].bounds;
      if (spread.low >= before.low && spread.high <= before.high) own = &before;
    }
    // A system's output, such as a position, often just happens to start from zero.
    target.bounds = own != nullptr            ? *own
                    : job.identifies_system() ? Limits{}
                                              : suggested_bounds(spread);
    if (own == nullptr && target.bounds != Limits{}) floored.push_back(target.name);
    if (spread.count > 0 && (spread.high < target.bounds.low || spread.low > target.bounds.high)) {
      listed.refuse(fmt::format("the target {} runs from {} to {}, wholly outside them",
                                in_quotes(target.name), spread.low, spread.high));
    }
  }
  if (floored.empty()) return;
  dataset.diagnostics.notes.push_back(
      fmt::format("never negative, so never predicted so unless model.bounds allows it: {}",
                  listed_columns(floored)));
}

}  // namespace nnrun
