#include "process/launcher.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

#include "base/error.hpp"
#include "runtime/parallel/processes.hpp"

namespace nnrun {
namespace {

uint32_t number_from(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? 0 : std::strtoul(value, nullptr, 10);
}

/// A launcher sets its variables for what it starts, so a parent that has one is a script.
bool parent_has(const char* variable) {
  const std::string own = fmt::format("{}={}", variable, std::getenv(variable));
  std::ifstream environment(fmt::format("/proc/{}/environ", getppid()));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry == own) return true;
  }
  return false;
}

/// Such a command runs in one task only. The tasks of a launcher that is typed there inherit the
/// variable, and read from no terminal.
bool is_typed_under_srun_pty() {
  constexpr const char* variable = "SLURM_PTY_PORT";
  return std::getenv(variable) != nullptr && parent_has(variable) &&
         (isatty(STDIN_FILENO) == 1 || isatty(STDERR_FILENO) == 1);
}

uint32_t tasks_of_slurm_step() {
  // Not SLURM_NTASKS, which a batch script has though it is one process.
  const uint32_t tasks = number_from("SLURM_STEP_NUM_TASKS");
  if (tasks <= 1) return 1;
  if (std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr) return tasks;
  throw SystemError(
      "srun started {} tasks with no way to meet, so each would train alone. To train one model, "
      "use srun --mpi=pmix, or mpirun in the batch script. {}",
      tasks, how_to_run_alone);
}

}  // namespace

uint32_t launched_processes(bool trains) {
  if (number_from("NNRUN_ALONE") != 0 || is_typed_under_srun_pty()) return 1;
  // Open MPI's and MPICH's come first: their launchers start their helpers with srun.
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const uint32_t count = number_from(variable); count > 0) {
      return trains || !parent_has(variable) ? count : 1;
    }
  }
  return trains ? tasks_of_slurm_step() : 1;
}

}  // namespace nnrun
