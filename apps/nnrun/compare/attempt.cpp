#include "compare/attempt.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/error.hpp"

namespace nnrun::checking {
namespace {

std::vector<double> all_weights(const Model& model) {
  std::vector<double> all;
  for (const Ensemble& ensemble : model.ensembles) {
    for (const auto& weights : ensemble.members)
      all.insert(all.end(), weights.begin(), weights.end());
  }
  return all;
}

}  // namespace

int64_t Attempt::epochs() const {
  return std::ranges::max_element(members, {}, &History::epochs)->epochs();
}

Attempt attempt(const RunPlan& run_plan, const Device& device, Observer& observer,
                const GoOn& go_on, const std::function<void()>& on_start) {
  Attempt made{device.name(), device.info().name, device.info().driver};
  observer.note(fmt::format("training on {}\n", made.name));
  const auto notice = observer.expect_crash(
      fmt::format("nnrun: crashed while training on {}; nnconform {} tests that backend\n",
                  made.name, device.plugin().name()));
  const Stopwatch clock;
  EpochLoop loop(run_plan, device, {}, go_on);
  made.seconds_to_start = clock.seconds();
  if (on_start) on_start();
  try {
    while (loop.run_epoch()) {
    }
    // A search that is cut short has nothing to choose by.
    const auto has_ended = [&](size_t member) { return !loop.stop_of(member).empty(); };
    if (!run_plan.round_rule ||
        std::ranges::all_of(std::views::iota(size_t{0}, run_plan.members()), has_ended)) {
      SelectedModel end = select_model(run_plan, loop);
      made.result = {std::move(end.model), std::move(end.summary)};
    }
  } catch (const DivergenceError& error) {
    made.divergence = error.what();
  }
  for (const MemberState& state : loop.states()) made.members.push_back(state.history);
  made.seconds_to_train = clock.seconds() - made.seconds_to_start;
  return made;
}

bool is_same(const EpochRecord& a, const EpochRecord& b) {
  return a.digest == b.digest && a.train_loss == b.train_loss &&
         a.validation_loss == b.validation_loss;
}

Distance distance(const FinishedRun& expected, const FinishedRun& actual) {
  Distance apart;
  double squared_norm = 0, squared_difference = 0;
  std::vector<double> right = all_weights(expected.model), given = all_weights(actual.model);
  // A member that only one of them has counts as zeros in the other.
  right.resize(std::max(right.size(), given.size()));
  given.resize(right.size());
  for (size_t index = 0; index < right.size(); ++index) {
    const double difference = given[index] - right[index];
    apart.largest = std::max(apart.largest, std::abs(difference));
    squared_difference += difference * difference;
    squared_norm += right[index] * right[index];
  }
  if (squared_difference > 0) apart.relative = std::sqrt(squared_difference / squared_norm);

  for (const Metrics& split : actual.summary.metrics) {
    const auto twin = std::ranges::find(expected.summary.metrics, split.split, &Metrics::split);
    if (twin == expected.summary.metrics.end()) continue;
    for (const auto& [name, value] : split.overall) {
      const auto score = std::ranges::find(twin->overall, name, &Scores::value_type::first);
      if (score == twin->overall.end()) continue;
      apart.scores.push_back({fmt::format("{} {}", split.split, name), score->second, value});
    }
  }
  return apart;
}

}  // namespace nnrun::checking
