#pragma once

#include "ir/named_program.hpp"
#include "runtime/device.hpp"
#include "train/observer.hpp"
#include "train/plan.hpp"

// What a device must pass before it is trusted. Each throws SystemError with what differed, and
// remembers a pass.
namespace nnrun::checking {

/// Equal for plans that give a device the same training programs.
std::string key_of_programs(const Plan& plan, std::span<const NamedProgram> programs);

/// Known answers, in exact math.
void check_arithmetic(const Device& device, Type type, Observer& observer);

/// Known answers, and the plan's first step against the CPU's where that is cheap. In fast math,
/// only that step's loss, roughly. `threads` are the job's.
void check_for_training(const Plan& plan, const Device& device, int64_t threads,
                        Observer& observer);

}  // namespace nnrun::checking
