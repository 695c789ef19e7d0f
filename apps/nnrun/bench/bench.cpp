#include "bench/bench.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "bench/matvec.hpp"
#include "bench/workloads.hpp"
#include "run/devices/ceilings.hpp"
#include "run/devices/open.hpp"
#include "run/devices/work.hpp"
#include "run/job_plan.hpp"

namespace nnrun::bench {
namespace {

constexpr std::string_view matvec_name = "matvec";

/// Unless the workload was asked for by name.
constexpr double longest_step = 5;

/// Why the device can't run the plan, or "".
std::string lack_of(const Device& device, const Plan& plan) {
  return checking::unfitness(device.info(), plan.type, !plan.is_fast);
}

std::string changes_text(std::span<const Override> overrides) {
  std::string text;
  for (const Override& it : overrides) {
    if (it.key.starts_with("backend.") || it.key == "math") continue;  // These show elsewhere.
    text += fmt::format("{} {}={}", text.empty() ? ", but with" : "", it.key, it.value);
  }
  return text;
}

class Bench {
 public:
  Bench(const BackendSettings& backend, Observer& observer) : observer_(observer) {
    if (*backend.name != "auto") {
      const Stopwatch loading;
      const std::vector<DeviceInfo> devices = load_plugin(*backend.name).devices();
      if (backend.devices.given()) {
        for (const int64_t index : *backend.devices) enter(backend, index, loading);
        return;
      }
      for (const DeviceInfo& device : devices) enter(backend, device.index, loading);
      return;
    }
    for (const SurveyedPlugin& plugin : checking::survey_plugins()) {
      if (plugin.file.name != "reference") enter_all(backend, plugin);
    }
    if (report_.entrants.empty()) throw SystemError("no device can be timed; see nnrun backends");
  }

  void add_training(WorkloadResults workload, const std::function<RunPlan()>& read,
                    bool breaks_down, bool is_named) {
    const Stopwatch reading;
    RunPlan run_plan = read();
    // Of a search, it times the first candidate on its first fold.
    if (run_plan.round_rule) {
      run_plan.job.train.epochs.value = run_plan.spec_of(0).hyperparameters.epochs;
      static_cast<SessionPlan&>(run_plan) = SessionPlan({run_plan.spec_of(0)});
    }
    const double seconds_reading = reading.seconds();
    for (const std::string& warning : run_plan.warnings()) observer_.warn(warning);
    const Plan& plan = run_plan.plans.front();
    const double flops =
        work_of_a_step(training_programs(plan), static_cast<double>(run_plan.members())).flops;
    workload.is_exact = !plan.is_fast;
    if (breaks_down) {
      workload.description =
          fmt::format("at most {} of {}", counted(*run_plan.job.train.epochs, "epoch"),
                      counted(plan.steps, "step"));
    }
    add(std::move(workload), [&](Entrant& entrant, Result& result) {
      result.why_skipped = lack_of(entrant.device, plan);
      if (!result.why_skipped.empty()) return;
      const std::optional<double> ceiling = flops_ceiling(entrant, plan.type);
      if (!is_named && ceiling && flops / *ceiling > longest_step) {
        result.why_skipped = fmt::format("a step takes over {}; --workload times it all the same",
                                         duration_text(flops / *ceiling));
        return;
      }
      TrainingTime timed = time_training(run_plan, entrant.device, breaks_down, observer_);
      rate(result, timed.seconds_per_step, flops, ceiling);
      result.digests = std::move(timed.digests);
      result.breakdown = std::move(timed.breakdown);
      if (!result.breakdown) return;
      std::vector<Part>& run = result.breakdown->run;
      run.insert(run.begin(),
                 {{"reading data", seconds_reading}, {"opening", entrant.seconds_opening}});
    });
  }

  void add_matvec() {
    constexpr double bytes = matvec_size * matvec_size * sizeof(float);
    const WorkloadResults workload{
        .name = std::string(matvec_name),
        .description = "a 4096 x 4096 f32 matrix, not in cache, times a vector, in exact math",
        .counts_bytes = true};
    add(workload, [&](Entrant& entrant, Result& result) {
      result.why_skipped = checking::unfitness(entrant.device.info(), Type::f32, true);
      if (!result.why_skipped.empty()) return;
      entrant.most_bytes = most_bytes(entrant.device);
      const MatvecTime timed = time_matvec(entrant.device);
      rate(result, timed.seconds, bytes, entrant.most_bytes);
      result.digests = {digest_of(std::as_bytes(std::span(timed.products)))};
    });
    Result& plain = report_.workloads.back().results.emplace_back(Result{"plain C++ loop"});
    rate(plain, time_plain_matvec().seconds, bytes, std::nullopt);
  }

  Report report() && { return std::move(report_); }

 private:
  void enter(BackendSettings backend, int64_t index, const Stopwatch& opening) {
    backend.devices.value = {index};
    const Device device = open_device(backend);
    report_.entrants.push_back({device.name(), device, opening.seconds()});
  }

  void enter_all(BackendSettings backend, SurveyedPlugin plugin) {
    backend.name.value = plugin.file.name;
    for (const DeviceInfo& device : plugin.devices) {
      if (backend.devices.given() && std::ranges::count(*backend.devices, device.index) == 0)
        continue;
      try {
        enter(backend, device.index, {});
      } catch (const SystemError& error) {
        plugin.failure = error.what();
      }
    }
    if (!plugin.failure.empty()) report_.absent.push_back(std::move(plugin));
  }

  std::optional<double> flops_ceiling(Entrant& entrant, Type type) const {
    if (!checking::unfitness(entrant.device.info(), type, true).empty()) return std::nullopt;
    if (entrant.most_flops.contains(type)) return entrant.most_flops[type];
    try {
      return entrant.most_flops[type] = most_flops(entrant.device, type);
    } catch (const SystemError& error) {
      // Its matrices may need more memory than the job does.
      observer_.warn(
          fmt::format("the ceiling of {} can't be measured: {}", entrant.name, error.what()));
      return std::nullopt;
    }
  }

  static void rate(Result& result, double seconds, double amount, std::optional<double> ceiling) {
    result.seconds_per_step = seconds;
    result.per_second = amount / seconds;
    if (ceiling) result.share_of_ceiling = result.per_second / *ceiling;
  }

  void add(WorkloadResults workload, const std::function<void(Entrant&, Result&)>& measure) {
    for (Entrant& entrant : report_.entrants) {
      const std::string doing = fmt::format("timing {} on {}", workload.name, entrant.name);
      observer_.note(doing + "\n");
      const auto notice = observer_.expect_crash(fmt::format("nnrun: crashed while {}\n", doing));
      Result& result = workload.results.emplace_back(Result{entrant.name});
      try {
        measure(entrant, result);
      } catch (const SystemError& error) {
        result = {entrant.name, error.what()};
      }
    }
    report_.workloads.push_back(std::move(workload));
  }

  Observer& observer_;
  Report report_;
};

}  // namespace

std::optional<bool> WorkloadResults::is_identical() const {
  std::optional<bool> verdict;
  const std::vector<uint64_t>* first = nullptr;
  for (const Result& result : results) {
    if (!is_exact || result.digests.empty()) continue;
    if (first == nullptr) {
      first = &result.digests;
      continue;
    }
    // One device may hold more members at a time than another.
    const auto [own, other] = std::ranges::mismatch(result.digests, *first);
    verdict = verdict.value_or(true) && (own == result.digests.end() || other == first->end());
  }
  return verdict;
}

bool Report::passes() const {
  return std::ranges::all_of(workloads, [](auto& it) { return it.is_identical().value_or(true); });
}

bool Report::has_failures() const {
  return std::ranges::any_of(workloads, [](const WorkloadResults& workload) {
    return std::ranges::any_of(workload.results, [](auto& it) { return !it.failure.empty(); });
  });
}

std::vector<std::string> workload_names() {
  std::vector<std::string> names;
  for (const Workload& workload : all_workloads()) names.emplace_back(workload.name);
  names.emplace_back(matvec_name);
  return names;
}

Report bench_workloads(const std::vector<std::string>& names, std::span<const Override> overrides,
                       Observer& observer) {
  const std::vector<std::string> known = workload_names();
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    SettingBase{.key = "workload", .where = "--workload"}.refuse_name(name, known);
  }
  std::vector<Override> with_data{{"data.train", "none.csv", "bench"}};
  with_data.insert(with_data.end(), overrides.begin(), overrides.end());
  Bench bench(make_job(with_data).backend, observer);
  for (const std::string& name : names.empty() ? known : names) {
    if (name == matvec_name) {
      bench.add_matvec();
      continue;
    }
    const Workload& workload = *std::ranges::find(all_workloads(), name, &Workload::name);
    bench.add_training(
        {name, std::string(workload.description) + changes_text(overrides)},
        [&] { return load_workload(workload, overrides); }, false, !names.empty());
  }
  return std::move(bench).report();
}

Report bench_job(const std::string& name, Job job, Observer& observer) {
  Bench bench(job.backend, observer);
  bench.add_training({name}, [&] { return plan_from_files(std::move(job)); }, true, true);
  return std::move(bench).report();
}

}  // namespace nnrun::bench
