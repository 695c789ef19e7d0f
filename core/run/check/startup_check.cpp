#include "run/check/startup_check.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "ir/listing.hpp"
#include "run/check/known_answers.hpp"
#include "run/check/search.hpp"
#include "run/devices/cache_entry.hpp"
#include "run/devices/open.hpp"
#include "train/loading.hpp"
#include "train/memory_need.hpp"
#include "train/model_batch.hpp"
#include "train/programs/objective.hpp"

namespace nnrun::checking {
namespace {

/// A backend to hold a first step against, and the largest step that is cheap on it.
struct Witness {
  const char* backend;
  double most_operations;
  uint64_t most_bytes;
};
constexpr Witness cpu{"cpu", 2e10, 1'000'000'000};
constexpr Witness reference{"reference", 5e6, 20'000'000};

/// Of each program: a start, a trial or two and their retries.
constexpr double runs_in_a_first_iteration = 4;

/// Far above the error of tensor cores, and below that of a kernel that didn't run.
constexpr double fast_loss_tolerance = 0.1;

std::string on_trial(const Device& device) {
  return fmt::format("backend {}: {}", device.name(), device.info().name);
}

std::string crash_notice(const Device& device) {
  return fmt::format("nnrun: {} crashed in the start-up check; nnconform {} finds where\n",
                     on_trial(device), device.plugin().name());
}

/// The memory of a check that this device has passed with this driver.
CacheEntry pass_of(const Device& device, std::string_view check) {
  const DeviceInfo& info = device.info();
  return {"start-up", device.plugin().file(),
          fmt::format("passed: {}\ndevice {}: {}\ndriver: {}", check, info.index, info.name,
                      info.driver)};
}

[[noreturn]] void refuse(const Device& device, const std::string& evidence) {
  throw SystemError(
      "{} failed the start-up check, so its results can't be trusted.\n{}"
      "Its driver is \"{}\". For the whole picture, run: nnconform {} --devices {}",
      on_trial(device), evidence, device.info().driver, device.plugin().name(),
      device.info().index);
}

/// For one member.
double operations_in_a_step(const Plan& plan, std::span<const NamedProgram> programs) {
  double operations = 0;
  for (const Program& program : programs) {
    for_each_instruction(program.instructions(), [&](size_t index, const OpenLoops& loops) {
      const nnrun_instruction& it = program.instructions()[index];
      if (it.opcode == NNRUN_LOOP) return;
      operations +=
          static_cast<double>(elements_in_a_step(program, index, loops)) * terms_of_an_element(it);
    });
  }
  return plan.optimizer->rule != nullptr ? operations : operations * runs_in_a_first_iteration;
}

/// `reference` is the specification, so nothing can witness against it.
std::optional<Device> find_witness(const Plan& plan, std::span<const NamedProgram> programs,
                                   const Device& device, int64_t threads, Observer& observer) {
  const std::string backend = device.plugin().name();
  if (backend == reference.backend) return std::nullopt;
  const int64_t members = plan.members_per_device;
  const double operations = operations_in_a_step(plan, programs) * static_cast<double>(members);
  const MemoryNeed need = memory_need(plan);
  const uint64_t bytes = need.common + (need.arrays - need.common + need.rows) * members;
  for (const Witness& witness : {cpu, reference}) {
    if (backend == witness.backend || operations > witness.most_operations ||
        bytes > witness.most_bytes) {
      continue;
    }
    BackendSettings settings;
    settings.name.value = witness.backend;
    settings.devices.value = {0};
    settings.threads.value = threads;
    try {
      return open_device(settings);
    } catch (const SystemError& error) {
      observer.warn(fmt::format("the first step can't be held against {}'s: {}", witness.backend,
                                error.what()));
    }
  }
  return std::nullopt;
}

/// In proportion to the first batch's loss. A whole iteration's result would hang on decisions that
/// fast math may tip, so without batches it is the loss at the first weights.
double first_loss(const Plan& plan, const Device& device) {
  if (plan.optimizer->rule != nullptr) {
    Replay replay(plan, device);
    replay.run_until(1);
    return replay.loss();
  }
  Workspace workspace = load_workspace(plan.first(1), device);
  NamedProgram program(true);
  const Operand loss = mean_loss(program, plan, array::weights);
  program.map(NNRUN_COPY, {}, program.named("loss", plan.type, 1), {loss});
  const Routine routine = workspace.prepare(program);
  set_feedback_mode(plan, workspace, 0);
  routine.run();
  return workspace["loss"].read().front();
}

void check_first_step(const Plan& plan, const Device& device, const Device& witness) {
  const std::string heading =
      fmt::format("The job's first step differs from {}'s:", witness.name());
  if (!plan.is_fast) {
    Replay baseline(plan, witness), suspect(plan, device);
    const std::optional<Finding> finding = search_first_step(baseline, suspect);
    if (!finding) return;
    refuse(device, heading + "\n" + finding_text(*finding, witness.name(), device.name()));
  }
  const double expected = first_loss(plan, witness);
  const double ratio = first_loss(plan, device) / expected;
  if (!std::isnormal(expected) || std::abs(ratio - 1) <= fast_loss_tolerance) return;
  refuse(device,
         fmt::format("{} its loss is {:.3g} times as large, which fast math can't explain.\n",
                     heading, ratio));
}

}  // namespace

std::string key_of_programs(const Plan& plan, std::span<const NamedProgram> programs) {
  Sha256 text;
  for (const Program& program : programs) text.add(listing(program));
  return fmt::format("programs {} with flags {}, {} times", text.finish(), programs.front().flags(),
                     plan.members_per_device);
}

void check_arithmetic(const Device& device, Type type, Observer& observer) {
  const CacheEntry pass = pass_of(device, "known answers in " + conformance::name_of(type));
  if (!pass.read().empty()) return;
  const auto notice = observer.expect_crash(crash_notice(device));
  std::string evidence;
  for (const std::string& complaint : conformance::check_known_answers(device, type)) {
    evidence += fmt::format("  {}\n", complaint);
  }
  if (!evidence.empty()) refuse(device, evidence);
  pass.write("yes");
}

void check_for_training(const Plan& plan, const Device& device, int64_t threads,
                        Observer& observer) {
  if (!plan.is_fast) check_arithmetic(device, plan.type, observer);
  const std::vector<NamedProgram> programs = training_programs(plan);
  const CacheEntry pass = pass_of(device, "the first step of " + key_of_programs(plan, programs));
  if (!pass.read().empty()) return;
  const std::optional<Device> witness = find_witness(plan, programs, device, threads, observer);
  if (!witness) return;
  const auto notice = observer.expect_crash(crash_notice(device));
  check_first_step(first_wave(plan, device), device, *witness);
  pass.write("yes");
}

}  // namespace nnrun::checking
