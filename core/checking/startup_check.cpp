#include "checking/startup_check.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "checking/attempt.hpp"
#include "checking/crash_notice.hpp"
#include "checking/passes.hpp"
#include "checking/search.hpp"
#include "checking/text.hpp"
#include "ir/listing.hpp"
#include "run/device_choice.hpp"
#include "train/epoch_program.hpp"
#include "train/full_batch/objective.hpp"
#include "train/loading.hpp"
#include "train/memory_need.hpp"
#include "train/model_batch.hpp"
#include "train/optimizers.hpp"
#include "trial/known_answers.hpp"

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
  return fmt::format("backend {}: {}", name_of(device), device.info().name);
}

CrashNotice crash_notice(const Device& device) {
  return CrashNotice(
      fmt::format("nnrun: {} crashed in the start-up check; nnconform {} finds where\n",
                  on_trial(device), device.plugin().name()));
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
  return plan.rule != nullptr ? operations : operations * runs_in_a_first_iteration;
}

/// `reference` is the specification, so nothing can witness against it.
std::optional<Device> find_witness(const Plan& plan, std::span<const NamedProgram> programs,
                                   const Device& device, Console& console) {
  const std::string backend = device.plugin().name();
  if (backend == reference.backend) return std::nullopt;
  const int64_t members = *plan.job.ensemble.members;
  const double operations = operations_in_a_step(plan, programs) * static_cast<double>(members);
  const MemoryNeed need = memory_need(plan);
  const uint64_t bytes = need.common + (need.arrays - need.common + need.rows) * members;
  for (const Witness& witness : {cpu, reference}) {
    if (backend == witness.backend || operations > witness.most_operations ||
        bytes > witness.most_bytes) {
      continue;
    }
    BackendSettings settings = plan.job.backend;
    settings.name.value = witness.backend;
    settings.devices.value = {0};
    settings.memory_limit.value = 0;
    try {
      return open_device(settings);
    } catch (const SystemError& error) {
      console.warn(fmt::format("the first step can't be held against {}'s: {}", witness.backend,
                               error.what()));
    }
  }
  return std::nullopt;
}

/// In proportion to the first batch's loss. A whole iteration's result would hang on decisions that
/// fast math may tip, so without batches it is the loss at the first weights.
double first_loss(const Plan& plan, const Device& device, const std::vector<uint64_t>& seeds) {
  if (plan.rule != nullptr) {
    Replay replay(plan, device, seeds);
    replay.run_until(1);
    return replay.loss();
  }
  Workspace workspace = load_workspace(plan, device);
  NamedProgram program(true);
  const Operand loss = mean_loss(program, plan, network_on_rows(plan).weights(program));
  program.map(NNRUN_COPY, {}, program.named("loss", plan.type(), 1), {loss});
  const Routine routine = workspace.prepare(program);
  set_feedback_mode(plan, workspace, 0);
  routine.run();
  return workspace["loss"].read().front();
}

void check_first_step(const Plan& plan, const Device& device, const Device& witness) {
  std::vector<uint64_t> seeds = member_seeds(plan.job);
  seeds.resize(model_batch_size(plan, device, std::ssize(seeds)));
  const std::string heading =
      fmt::format("The job's first step differs from {}'s:", name_of(witness));
  if (*plan.job.math == MathMode::exact) {
    Replay baseline(plan, witness, seeds), suspect(plan, device, seeds);
    const std::optional<Finding> finding = search_first_step(baseline, suspect);
    if (!finding) return;
    refuse(device, heading + "\n" + finding_text(*finding, name_of(witness), name_of(device)));
  }
  const double expected = first_loss(plan, witness, seeds);
  const double ratio = first_loss(plan, device, seeds) / expected;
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
                     *plan.job.ensemble.members);
}

void check_arithmetic(const Device& device, Type type) {
  const Pass pass(device, "known answers in " + conformance::name_of(type));
  if (pass.is_remembered()) return;
  const CrashNotice notice = crash_notice(device);
  std::string evidence;
  for (const std::string& complaint : conformance::check_known_answers(device, type)) {
    evidence += fmt::format("  {}\n", complaint);
  }
  if (!evidence.empty()) refuse(device, evidence);
  pass.remember();
}

void check_for_training(const Plan& plan, const Device& device, Console& console) {
  if (*plan.job.math == MathMode::exact) check_arithmetic(device, plan.type());
  const std::vector<NamedProgram> programs = plan.optimizer->method->programs(plan, {});
  const Pass pass(device, "the first step of " + key_of_programs(plan, programs));
  if (pass.is_remembered()) return;
  const std::optional<Device> witness = find_witness(plan, programs, device, console);
  if (!witness) return;
  const CrashNotice notice = crash_notice(device);
  check_first_step(plan, device, *witness);
  pass.remember();
}

}  // namespace nnrun::checking
