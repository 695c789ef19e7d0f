// A best-first search. Each contender starts with a time that it is unlikely to beat; the one with
// the least is looked at more closely, until the least time is a measured one.
#include "run/devices/choice.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "run/check/startup_check.hpp"
#include "run/devices/ceilings.hpp"
#include "run/devices/estimates.hpp"
#include "run/devices/open.hpp"
#include "run/devices/records.hpp"
#include "run/devices/step_timer.hpp"
#include "train/memory_need.hpp"

namespace nnrun::bench {
namespace {

/// Of the run's time: what timing a device may take, and what trying a second accelerator may.
constexpr double share_for_timing = 0.01, share_for_trying = 0.1;
constexpr double briefest_timing = 0.002, longest_timing = 0.05, longest_repeated_step = 0.25;
constexpr double fewest_steps_to_spare_one = 30, glance = 0.01;

/// Beyond its open epochs, a job that may stop early counts as this many times its patience.
constexpr int64_t epochs_per_patience = 10;

struct Contender {
  PluginFile file;
  std::string name;
  std::optional<DeviceInfo> device;  ///< None until the plugin has been asked
  double start = 0, steps = 0;       ///< Seconds
  bool is_timed = false;
  std::vector<Device> opened;

  bool is_cpu() const { return file.name == "cpu"; }
  double seconds() const { return start + steps; }
};

int64_t expected_epochs(const TrainSettings& train, int64_t done) {
  const int64_t left = std::max<int64_t>(0, *train.epochs - done);
  if (*train.patience == 0) return left;
  const int64_t open = std::max<int64_t>(0, *train.open_epochs - done);
  return std::min(left, open + epochs_per_patience * *train.patience);
}

/// A search is timed by the costliest model batch of its first round.
std::optional<SessionPlan> sample_of(const RunPlan& run_plan) {
  if (!run_plan.round_rule) return std::nullopt;
  const std::vector<Plan> plans = run_plan.first_round();
  return SessionPlan(std::ranges::max_element(plans, {}, [](const Plan& it) {
                       return it.members.front().work() * static_cast<double>(it.size());
                     })->members);
}

/// How many of the sample's epochs the whole search is worth.
int64_t epochs_of_a_search(const RunPlan& run_plan, const SessionPlan& sample) {
  const auto work_of = [](const SessionPlan& it) { return it.expected_work(it.round_after({})); };
  const auto epochs = static_cast<double>(sample.spec_of(0).hyperparameters.epochs);
  return std::llround(epochs * work_of(run_plan) / work_of(sample));
}

class Chooser {
 public:
  Chooser(const RunPlan& run_plan, int64_t epochs_done, const Frontend& frontend)
      : run_plan_(run_plan),
        sample_(sample_of(run_plan)),
        timed_(sample_ ? *sample_ : static_cast<const SessionPlan&>(run_plan)),
        plan_(timed_.plans.front()),
        given_(run_plan.job.backend),
        frontend_(frontend),
        observer_(frontend.observer),
        programs_(training_programs(plan_)),
        work_(work_of_a_step(programs_, static_cast<double>(timed_.members()))),
        epochs_(sample_ ? epochs_of_a_search(run_plan, *sample_)
                        : expected_epochs(run_plan.job.train, epochs_done)),
        steps_(estimate::steps(plan_, epochs_,
                               std::ssize(*given_.devices) * frontend.processes.count())),
        cpu_at_most_(steps_ * estimate::cpu_at_most(work_)) {}

  BackendChoice choose() {
    const std::vector<PluginFile> files = find_plugins();
    if (const auto cpu = std::ranges::find(files, "cpu", &PluginFile::name); cpu != files.end()) {
      enter_cpu(*cpu);
    }
    if (!field_.empty() && estimate::is_short(work_, steps_)) return too_short();
    key_ = checking::key_of_programs(plan_, programs_);
    for (const PluginFile& file : files) {
      if (file.name != "cpu" && file.name != "reference") enter(file);
    }
    if (!field_.empty() && field_.front().is_cpu()) recall_pace(field_.front());
    while (!field_.empty()) {
      if (std::optional<BackendChoice> choice = look_closer()) return std::move(*choice);
    }
    throw SystemError("no device can take this job{}; see nnrun backends", passed_over_);
  }

 private:
  std::optional<BackendChoice> look_closer() {
    drop_costly_trials();
    field_.sort([](auto& a, auto& b) { return a.seconds() < b.seconds(); });
    Contender& best = field_.front();
    if (best.is_cpu() && field_.size() == 1)
      return choice_of(best, "no other device can take the job");
    if (best.is_cpu() && !best.is_timed && cpu_at_most_ < runner_up().seconds()) {
      if (cpu_at_most_ < runner_up().start) return too_short();
      return choice_of(best, comparison("at most", cpu_at_most_));
    }
    if (!best.device) {
      ask_plugins();
      return std::nullopt;
    }
    const auto notice = observer_.expect_crash(fmt::format(
        "nnrun: crashed while trying {} for this job; --backend names another\n", best.name));
    try {
      if (!best.is_timed) {
        time(best);
        return std::nullopt;
      }
      if (!best.is_cpu()) check(best);
      return choice_of(best, comparison("about", best.seconds()));
    } catch (const SystemError& error) {
      observer_.warn(fmt::format("auto passes over {}: {}", best.name, error.what()));
      forget_devices(best.file);
      pass_over(best.name, "failed");
      field_.pop_front();
      return std::nullopt;
    }
  }

  void enter_cpu(const PluginFile& file) {
    const std::vector<DeviceInfo> devices = load_plugin(file.name).devices();
    if (!has_given_devices(devices)) return pass_over(file.name, "lacks a listed device");
    const auto threads = static_cast<double>(threads_of_each(given_, frontend_.processes));
    field_.push_back({.file = file,
                      .name = file.name,
                      .device = devices.front(),
                      .steps = steps_ * estimate::cpu_at_least(work_, plan_.type, threads)});
  }

  void enter(const PluginFile& file) {
    if (const auto plugin = recall_devices(file)) return enter(*plugin);
    field_.push_back(
        {.file = file,
         .name = file.name,
         .start = estimate::asking + estimate::opening + compiling_ + estimate::loading,
         .steps = steps_ * estimate::accelerator_at_least(work_)});
  }

  void enter(const SurveyedPlugin& plugin) {
    const std::string& backend = plugin.file.name;
    if (!plugin.failure.empty()) return pass_over(backend, "can't run here");
    if (!has_given_devices(plugin.devices)) return pass_over(backend, "lacks a listed device");
    for (const DeviceInfo& device : plugin.devices) {
      if (!is_accelerator(device) || !is_own(device, plugin.devices)) continue;
      const std::string name =
          plugin.devices.size() == 1 ? backend : fmt::format("{}:{}", backend, device.index);
      if (const std::string lack = lack_of(device); !lack.empty()) {
        pass_over(name, lack);
        continue;
      }
      Contender& it = field_.emplace_back(Contender{plugin.file, name, device});
      const Records records = records_of(it);
      it.start = records.seconds_opening().value_or(estimate::opening) + estimate::loading +
                 (records.has_kernels() ? 0 : compiling_);
      it.steps = steps_ * estimate::accelerator_at_least(work_);
      recall_pace(it);
    }
  }

  /// A process that has started a GPU's driver can't ask in a child, so a long job asks all at
  /// once. A short one can't afford to wait for the slowest.
  void ask_plugins() {
    const bool asks_all = share_for_trying * field_.front().steps > estimate::asking;
    std::vector<PluginFile> files;
    field_.remove_if([&](const Contender& it) {
      const bool is_asked = !it.device && (asks_all || files.empty());
      if (is_asked) files.push_back(it.file);
      return is_asked;
    });
    for (const SurveyedPlugin& plugin : frontend_.survey(files)) {
      remember_devices(plugin);
      enter(plugin);
    }
  }

  bool has_given_devices(std::span<const DeviceInfo> devices) const {
    return std::ranges::max(*given_.devices) < std::ssize(devices);
  }

  /// Devices of one kind are tried once, and the processes on a machine take them in turn.
  bool is_own(const DeviceInfo& device, std::span<const DeviceInfo> all) const {
    if (given_.devices.given()) return std::cmp_equal(device.index, given_.devices->front());
    return std::ranges::count(all.first(device.index), device.name, &DeviceInfo::name) ==
           frontend_.processes.local_index() %
               std::ranges::count(all, device.name, &DeviceInfo::name);
  }

  std::string lack_of(const DeviceInfo& device) const {
    for (const Plan& plan : run_plan_.plans) {
      std::string lack = checking::unfitness(device, plan.type, !plan.is_fast);
      if (!lack.empty()) return lack;
      // The data can be streamed.
      const MemoryNeed need = memory_need(plan);
      if (device.memory_bytes == 0 || need.arrays - need.common <= device.memory_bytes) continue;
      return fmt::format("has only {} of memory", size_text(device.memory_bytes));
    }
    return {};
  }

  /// Beside a timed accelerator another is seldom much faster; often it is the same GPU.
  void drop_costly_trials() {
    double timed = INFINITY;
    for (const Contender& it : field_) {
      if (it.is_timed && !it.is_cpu()) timed = std::min(timed, it.seconds());
    }
    field_.remove_if([&](const Contender& it) {
      if (!it.device) return has_opened_accelerator_ || share_for_trying * timed < it.start;
      return !it.is_cpu() && !it.is_timed && share_for_trying * timed < it.start;
    });
  }

  Records records_of(const Contender& it) const {
    return {it.file,
            *it.device,
            key_,
            static_cast<int64_t>(timed_.members()),
            threads_of_each(given_, frontend_.processes),
            *given_.memory_limit};
  }

  static double seconds_to_time(double run) {
    return std::clamp(share_for_timing * run, briefest_timing, longest_timing);
  }

  /// One that was timed briefly, for a short job, doesn't do for a long one.
  void recall_pace(Contender& it) const {
    const std::optional<Pace> pace = records_of(it).pace();
    if (!pace || 4 * pace->seconds_timed < seconds_to_time(steps_ * pace->seconds_per_step)) {
      return;
    }
    adopt(*pace, it);
  }

  /// An accelerator's warm-up may have been its compiling, which its start counts by itself.
  void adopt(const Pace& pace, Contender& it) const {
    if (it.is_cpu() && pace.seconds_warming_up <= estimate::longest_warm_up) {
      it.start = std::max(0.0, pace.seconds_warming_up);
    }
    it.steps = steps_ * pace.seconds_per_step;
    it.is_timed = true;
  }

  /// A run of a few long steps can't spare one.
  bool is_too_dear_to_time(const Contender& cpu) const {
    return steps_ < fewest_steps_to_spare_one && cpu.steps > steps_ * longest_timing;
  }

  void judge_by_a_product(Contender& cpu) const {
    const auto seconds_after = [&](double budget) {
      const double flops = rough_flops(cpu.opened.front(), plan_.type, budget);
      return steps_ * estimate::cpu_about(work_, flops);
    };
    cpu.steps = seconds_after(glance);
    // A busy moment, or threads that are still waking, mustn't cost the start of a GPU.
    if (cpu.seconds() > runner_up().seconds()) {
      cpu.steps = std::min(cpu.steps, seconds_after(longest_timing));
    }
    cpu.is_timed = true;
  }

  void time(Contender& it) {
    open(it);
    if (it.is_cpu() && is_too_dear_to_time(it)) return judge_by_a_product(it);
    // An accelerator's kernels must be those of the run.
    const std::optional<SessionPlan> shortened =
        it.is_cpu() ? first_batches_of(timed_) : std::nullopt;
    StepTimer timer(shortened ? *shortened : timed_, it.opened.front());
    const double first = timer.seconds_of_first_step(), budget = seconds_to_time(steps_ * first);
    const Records records = records_of(it);
    // Some drivers finish compiling a kernel when it first runs.
    const bool is_enough = first > longest_repeated_step && (it.is_cpu() || records.has_kernels());
    const double step = is_enough ? first : timer.seconds_per_step(budget);
    const Pace pace{step, budget, std::max(0.0, first - step)};
    records.remember_pace(pace);
    adopt(pace, it);
    if (it.is_cpu()) return;
    records.remember_kernels();
    it.start = estimate::loading;
  }

  void open(Contender& it) {
    if (!it.opened.empty()) return;
    has_opened_accelerator_ = has_opened_accelerator_ || !it.is_cpu();
    const Stopwatch clock;
    it.opened = open_devices(settings_of(it), frontend_.processes);
    if (it.is_cpu()) return;
    if (it.opened.front().info().name != it.device->name) {
      throw SystemError("it is no longer {}; the next run looks again", it.device->name);
    }
    records_of(it).remember_opening(clock.seconds());
  }

  void check(Contender& it) {
    open(it);
    for (const Device& device : it.opened) {
      for (const Plan& plan : run_plan_.first_round())
        checking::check_for_training(plan, device, *given_.threads, observer_);
    }
  }

  BackendSettings settings_of(const Contender& it) const {
    BackendSettings settings = given_;
    settings.name.value = it.file.name;
    if (settings.devices.given()) return settings;
    settings.devices.value = {it.device->index};
    settings.devices.where = "auto";
    return settings;
  }

  const Contender& runner_up() const { return *std::next(field_.begin()); }

  void pass_over(std::string_view name, std::string_view lack) {
    passed_over_ += fmt::format("; {} {}", name, lack);
  }

  std::string comparison(std::string_view bound, double seconds) const {
    std::string text = fmt::format("{} {} for {}", bound, duration_text(seconds),
                                   sample_ ? "the search" : counted(epochs_, "epoch"));
    if (field_.size() == 1) return text;
    const Contender& next = runner_up();
    return fmt::format("{}, against {}{} on {}", text, next.is_timed ? "" : "at least ",
                       duration_text(next.seconds()), next.device ? next.name : "a GPU");
  }

  BackendChoice too_short() {
    return choice_of(field_.front(), "the job is too short to repay starting a GPU");
  }

  BackendChoice choice_of(Contender& it, std::string_view reason) {
    open(it);
    return {it.opened, fmt::format("the backend is {}: {}{}", it.name, reason, passed_over_)};
  }

  const RunPlan& run_plan_;
  std::optional<SessionPlan> sample_;
  const SessionPlan& timed_;
  const Plan& plan_;
  const BackendSettings& given_;
  const Frontend& frontend_;
  Observer& observer_;
  std::vector<NamedProgram> programs_;
  Work work_;
  int64_t epochs_;
  double steps_, cpu_at_most_;
  double compiling_ =
      estimate::compiling(work_, std::max(1U, std::thread::hardware_concurrency())) *
      static_cast<double>(sample_ ? run_plan_.plans.size() : 1);
  std::string key_, passed_over_;
  std::list<Contender> field_;
  bool has_opened_accelerator_ = false;
};

}  // namespace

BackendChoice choose_backend(const RunPlan& run_plan, int64_t epochs_done,
                             const Frontend& frontend) {
  if (*run_plan.job.backend.name != "auto")
    return {open_devices(run_plan.job.backend, frontend.processes)};
  return Chooser(run_plan, epochs_done, frontend).choose();
}

}  // namespace nnrun::bench
