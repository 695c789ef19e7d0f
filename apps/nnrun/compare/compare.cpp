#include "compare/compare.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "run/devices/open.hpp"
#include "run/devices/survey.hpp"
#include "run/job_plan.hpp"

namespace nnrun::checking {
namespace {

struct Candidate {
  std::string name, backend;
  int64_t device = 0;
};

Candidate parse_candidate(const std::string& text) {
  const size_t colon = text.rfind(':');
  Candidate named{text, text.substr(0, colon)};
  bool is_valid = !named.backend.empty();
  if (colon != text.npos) {
    uint32_t device = 0;
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data() + colon + 1, end, device);
    is_valid = is_valid && rest == end && error == std::errc();
    named.device = device;
  }
  if (!is_valid) throw InputError("--backends: expected NAME or NAME:DEVICE, not \"{}\"", text);
  return named;
}

std::vector<Candidate> every_device(std::vector<Comparison::Absentee>& left_out) {
  std::vector<Candidate> candidates;
  for (const SurveyedPlugin& plugin : survey_plugins()) {
    const std::string& backend = plugin.file.name;
    if (!plugin.failure.empty()) left_out.push_back({backend, plugin.failure});
    for (const DeviceInfo& device : plugin.devices) {
      const std::string name = fmt::format("{}:{}", backend, device.index);
      candidates.push_back({plugin.devices.size() > 1 ? name : backend, backend, device.index});
    }
  }
  std::ranges::stable_partition(candidates, [](auto& it) { return it.backend == "reference"; });
  return candidates;
}

Device open_candidate(const Candidate& candidate, BackendSettings settings) {
  settings.name.value = candidate.backend;
  settings.devices.value = {candidate.device};
  return open_device(settings);
}

std::optional<Finding> in_evaluation(int64_t epoch, const std::string& place, double expected,
                                     double actual) {
  const Mismatch values{0, Element::of(Type::f64, expected), Element::of(Type::f64, actual)};
  if (values.expected.same_as(values.actual)) return std::nullopt;
  return Finding{
      .epoch = epoch,
      .place = place,
      .values = values,
      .remark = "The weights agree so far, so the fault lies in the program that evaluates them."};
}

std::optional<Finding> in_result(const FinishedRun& expected, const FinishedRun& actual) {
  const int64_t epoch = expected.summary.epochs_run;
  if (expected.summary.fingerprint != actual.summary.fingerprint) {
    return Finding{.epoch = epoch,
                   .remark =
                       "Every epoch agrees, so the fault lies in keeping or reading back "
                       "the best weights."};
  }
  for (const auto& [name, right, given] : distance(expected, actual).scores) {
    if (auto finding = in_evaluation(epoch, "the " + name, right, given)) return finding;
  }
  return std::nullopt;
}

/// What there is to say of a difference if looking inside the steps shows no more.
struct Symptom {
  Finding finding;
  size_t member = 0;
};

Finding in_steps(int64_t epoch) {
  return {.epoch = epoch,
          .remark =
              "They agree when the epoch is run again in pieces, so the fault "
              "depends on timing, or lies outside the training steps."};
}

std::optional<Finding> in_history(const History& expected, const History& actual) {
  const auto [left, right] = std::ranges::mismatch(expected.records(), actual.records(), is_same);
  const int64_t epoch = left - expected.records().begin() + 1;
  const bool both_ran_it = epoch <= expected.epochs() && epoch <= actual.epochs();
  if (!both_ran_it && expected.epochs() == actual.epochs()) return std::nullopt;
  if (both_ran_it && left->digest == right->digest && left->train_loss == right->train_loss) {
    return in_evaluation(epoch, "the validation loss", *left->validation_loss,
                         *right->validation_loss);
  }
  return in_steps(epoch);
}

/// The earliest of the first plan that has any. Plans train in turn, so a later may not have begun.
std::optional<Symptom> first_symptom(const RunPlan& run_plan, const Attempt& expected,
                                     const Attempt& actual) {
  std::optional<Symptom> first;
  for (size_t plan = 0; plan < run_plan.plans.size() && !first; ++plan) {
    for (const size_t member : run_plan.members_of[plan]) {
      const auto finding = in_history(expected.members[member], actual.members[member]);
      if (finding && (!first || finding->epoch < first->finding.epoch)) first = {*finding, member};
    }
  }
  if (first || (!expected.result && !actual.result)) return first;
  if (!expected.result || !actual.result) return Symptom{in_steps(expected.epochs() + 1)};
  const std::optional<Finding> finding = in_result(*expected.result, *actual.result);
  return finding ? std::optional(Symptom{*finding}) : std::nullopt;
}

class Contest {
 public:
  Contest(RunPlan& run_plan, Comparison& comparison, Observer& observer)
      : run_plan_(run_plan), comparison_(comparison), observer_(observer) {}

  /// One that `may_decline` is left out if it fails before its first epoch.
  void enter(const Candidate& candidate, bool may_decline) {
    bool has_begun = false;
    try {
      const Device device = open_candidate(candidate, run_plan_.job.backend);
      fit_plans_to({&device, 1}, run_plan_.plans);
      comparison_.entries.push_back(
          {attempt(run_plan_, device, observer_, {}, [&] { has_begun = true; })});
      devices_.push_back(device);
    } catch (const SystemError& error) {
      if (has_begun || !may_decline) throw;
      comparison_.left_out.push_back({candidate.name, error.what()});
    }
  }

  void judge(size_t index) {
    Comparison::Entry& entry = comparison_.entries[index];
    const Attempt &expected = comparison_.entries.front().attempt, &actual = entry.attempt;
    const std::optional<Symptom> symptom = first_symptom(run_plan_, expected, actual);
    if (!symptom) return;
    entry.is_identical = false;
    if (expected.result && actual.result)
      entry.distance = distance(*expected.result, *actual.result);
    if (comparison_.is_fast) return;

    observer_.note(
        fmt::format("looking into epoch {} of {}\n", symptom->finding.epoch, actual.name));
    entry.finding = look_into(*symptom, devices_[index]);
  }

 private:
  /// A member alone is quicker to search. But a fault may need the others beside it.
  Finding look_into(const Symptom& symptom, const Device& device) const {
    const Finding& seen = symptom.finding;
    const auto find = [&](const Plan& plan) {
      Replay baseline(plan, devices_.front()), suspect(plan, device);
      return (seen.values ? search_for_swallowed : search)(baseline, suspect, seen.epoch);
    };
    std::optional<Finding> found = find(run_plan_.plan_for({&symptom.member, 1}));
    if (run_plan_.members() == 1) return found.value_or(seen);

    const std::string name = run_plan_.name_of(symptom.member);
    std::string whose = fmt::format("This is {}, run again alone.", name);
    if (!found && run_plan_.plan_of(symptom.member).size() > 1) {
      found = find(run_plan_.plan_of(symptom.member));
      whose = found ? "It shows only where several members run together."
                    : fmt::format("This is {}.", name);
    }
    Finding finding = found.value_or(seen);
    finding.remark = whose + (finding.remark.empty() ? "" : " ") + finding.remark;
    return finding;
  }

  RunPlan& run_plan_;
  Comparison& comparison_;
  Observer& observer_;
  std::vector<Device> devices_;
};

void require_two(const Comparison& comparison) {
  if (comparison.entries.size() >= 2) return;
  std::string reasons;
  for (const auto& [name, reason] : comparison.left_out) {
    reasons += fmt::format("\n  {}: {}", name, reason);
  }
  throw SystemError("a comparison needs two devices, and {} can run this job{}",
                    comparison.entries.empty() ? "none" : "only one", reasons);
}

}  // namespace

bool Comparison::is_identical() const { return std::ranges::all_of(entries, &Entry::is_identical); }

bool Comparison::passes() const {
  const auto has_model = [](const Entry& entry) { return entry.attempt.result.has_value(); };
  return is_identical() || (is_fast && std::ranges::all_of(entries, has_model));
}

Comparison compare(Job job, const std::vector<std::string>& backends, Observer& observer) {
  if (backends.size() == 1) throw InputError("--backends: a comparison needs two or more");
  Comparison comparison{.is_fast = *job.math == MathMode::fast};
  std::vector<Candidate> candidates;
  if (backends.empty()) candidates = every_device(comparison.left_out);
  for (const std::string& text : backends) candidates.push_back(parse_candidate(text));
  // Before the first trains, so that a misspelt name costs no time.
  for (size_t index = 0; index < backends.size(); ++index) {
    open_candidate(candidates[index], job.backend);
  }

  job.backend.devices.value = {0};
  RunPlan run_plan = plan_from_files(std::move(job));
  for (const std::string& warning : run_plan.warnings()) observer.warn(warning);
  Contest contest(run_plan, comparison, observer);
  for (const Candidate& candidate : candidates) contest.enter(candidate, backends.empty());
  require_two(comparison);
  for (size_t index = 1; index < comparison.entries.size(); ++index) contest.judge(index);

  const Attempt& first = comparison.entries.front().attempt;
  if (!first.result && comparison.is_identical()) {
    throw DivergenceError("on every device alike, {}", first.divergence);
  }
  return comparison;
}

}  // namespace nnrun::checking
