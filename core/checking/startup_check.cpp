#include "checking/startup_check.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "checking/attempt.hpp"
#include "checking/crash_notice.hpp"
#include "checking/passes.hpp"
#include "checking/search.hpp"
#include "checking/text.hpp"
#include "conformance/known_answers.hpp"
#include "program/listing.hpp"
#include "training/device_choice.hpp"
#include "training/epoch_program.hpp"
#include "training/memory_need.hpp"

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

double operations_in_a_step(const Program& program) {
  double operations = 0;
  for_each_instruction(program.instructions(), [&](size_t index, const OpenLoops& loops) {
    const nnrun_instruction& it = program.instructions()[index];
    if (it.opcode == NNRUN_LOOP) return;
    operations += static_cast<double>(elements_in_a_step(program, index, loops)) *
                  static_cast<double>(is_sum(it) ? it.k : 1);
  });
  return operations;
}

/// `reference` is the specification, so nothing can witness against it.
std::optional<Device> find_witness(const Plan& plan, const Program& program, const Device& device,
                                   Console& console) {
  const std::string backend = device.plugin().name();
  if (backend == reference.backend) return std::nullopt;
  const double operations = operations_in_a_step(program);
  const MemoryNeed need = memory_need(plan);
  for (const Witness& witness : {cpu, reference}) {
    if (backend == witness.backend || operations > witness.most_operations ||
        need.arrays + need.rows > witness.most_bytes) {
      continue;
    }
    BackendSettings settings = plan.job.backend;
    settings.name.value = witness.backend;
    settings.devices.value = {0};
    try {
      return open_device(settings);
    } catch (const SystemError& error) {
      console.warn(fmt::format("the first step can't be held against {}'s: {}", witness.backend,
                               error.what()));
    }
  }
  return std::nullopt;
}

void check_first_step(const Plan& plan, const Device& device, const Device& witness) {
  Replay baseline(plan, witness), suspect(plan, device);
  const std::string heading =
      fmt::format("The job's first step differs from {}'s:", name_of(witness));
  if (*plan.job.math == MathMode::exact) {
    const std::optional<Finding> finding = search_first_step(baseline, suspect);
    if (!finding) return;
    refuse(device, heading + "\n" + finding_text(*finding, name_of(witness), name_of(device)));
  }
  baseline.run_until(1);
  suspect.run_until(1);
  const double ratio = suspect.loss() / baseline.loss();
  const bool can_tell = std::isnormal(baseline.loss());
  if (!can_tell || std::abs(ratio - 1) <= fast_loss_tolerance) return;
  refuse(device,
         fmt::format("{} its loss is {:.3g} times as large, which fast math can't explain.\n",
                     heading, ratio));
}

}  // namespace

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
  const Program program = epoch_program(plan);
  const Pass pass(device, fmt::format("the first step of program {} with flags {}",
                                      Sha256().add(listing(program)).finish(), program.flags()));
  if (pass.is_remembered()) return;
  const std::optional<Device> witness = find_witness(plan, program, device, console);
  if (!witness) return;
  const CrashNotice notice = crash_notice(device);
  check_first_step(plan, device, *witness);
  pass.remember();
}

}  // namespace nnrun::checking
