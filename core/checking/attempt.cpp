#include "checking/attempt.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "checking/crash_notice.hpp"

namespace nnrun::checking {

std::string name_of(const Device& device) {
  const Plugin& plugin = device.plugin();
  return plugin.devices().size() == 1 ? plugin.name()
                                      : fmt::format("{}:{}", plugin.name(), device.info().index);
}

Attempt attempt(const Plan& plan, const Device& device, Console& console, const GoOn& go_on) {
  Attempt made{name_of(device), device.info().name, device.info().driver};
  console.note(fmt::format("training on {}\n", made.name));
  const CrashNotice notice(
      fmt::format("nnrun: crashed while training on {}; nnconform {} tests that backend\n",
                  made.name, device.plugin().name()));
  const Stopwatch clock;
  try {
    made.result = rehearse(plan, device, [&](const History& history, bool job_ends) {
      if (history.epochs() == 0) {
        made.seconds_to_start = clock.seconds();
      } else {
        made.epochs.push_back(history.records().back());
      }
      return go_on(history, job_ends);
    });
  } catch (const DivergenceError& error) {
    made.divergence = error.what();
  }
  made.seconds_to_train = clock.seconds() - made.seconds_to_start;
  return made;
}

bool is_same(const EpochRecord& a, const EpochRecord& b) {
  return a.digest == b.digest && a.train_loss == b.train_loss &&
         a.validation_loss == b.validation_loss;
}

Distance distance(const Rehearsal& expected, const Rehearsal& actual) {
  Distance apart;
  double squared_norm = 0, squared_difference = 0;
  for (size_t index = 0; index < expected.weights.size(); ++index) {
    const double difference = actual.weights.at(index) - expected.weights[index];
    apart.largest = std::max(apart.largest, std::abs(difference));
    squared_difference += difference * difference;
    squared_norm += expected.weights[index] * expected.weights[index];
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
