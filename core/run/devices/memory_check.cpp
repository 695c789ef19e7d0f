#include "run/devices/memory_check.hpp"

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/memory.hpp"
#include "config/optimizer_keys.hpp"
#include "train/loading.hpp"
#include "train/memory_need.hpp"
#include "train/rank_loop.hpp"

namespace nnrun {
namespace {

/// Threads' stacks, the history and the report.
constexpr uint64_t host_sundries = 16 << 20;

void require_room_on_device(const Plan& plan, const MemoryNeed& need, const Device& device,
                            bool is_limited) {
  const uint64_t streamed = streamed_bytes(plan, device);
  const uint64_t there = device.info().memory_bytes;
  const bool has_matrices = plan.optimizer->is_least_squares();
  // A limit doesn't count what a backend keeps for itself, such as a matrix's partial sums.
  const uint64_t needed = need.arrays - streamed + (has_matrices && !is_limited ? need.rows : 0);
  if (there == 0 || needed <= there) return;
  throw SystemError("backend {}: the {} need {}, and {} has {}{}{}", device.plugin().name(),
                    has_matrices   ? "data and the matrices of " + std::string(plan.optimizer->name)
                    : streamed > 0 ? "network and the order of the streamed rows"
                                   : "data and the network",
                    size_text(needed), device.info().name, size_text(there),
                    is_limited ? " under backend.memory_limit" : "",
                    has_matrices ? std::string(". ") + lighter_optimizers : "");
}

std::string advice_for(const Plan& plan) {
  return plan.optimizer->is_least_squares()
             ? lighter_optimizers
             : "Try a smaller network or train.batch, or fewer members";
}

/// What a backend keeps for a batch's values shows only when it prepares the programs.
uint64_t working_bytes_on_host(const Plan& plan, const MemoryNeed& need, const Device& device,
                               bool is_alone) {
  const DeviceInfo& info = device.info();
  try {
    const auto measured = is_alone ? measured_working_bytes(plan, need, device) : std::nullopt;
    if (measured) return *measured;
    // Streamed rows pass through memory that no estimate holds: with taps, many times their size.
    const bool surely_fits = streamed_bytes(plan, device) == 0 &&
                             need.arrays + need.rows <= device.room(need.host.all());
    if (info.memory_bytes == 0 || surely_fits) return 0;
    const uint64_t taken = try_programs(plan, device);
    return info.kind == NNRUN_DEVICE_CPU ? taken : 0;
  } catch (const SystemError& error) {
    throw SystemError("{}\nThe values of a step need up to {}. {}", error.what(),
                      size_text(need.rows), advice_for(plan));
  }
}

}  // namespace

void require_room(const RunPlan& run_plan, std::span<const Device> devices, bool is_resumed,
                  const Processes& processes) {
  std::vector<MemoryNeed> needs;
  uint64_t kept = 0;
  for (const Plan& plan : run_plan.plans) {
    const MemoryNeed& need = needs.emplace_back(memory_need(plan));
    for (const Device& device : devices)
      require_room_on_device(plan, need, device, *run_plan.job.backend.memory_limit > 0);
    kept += (is_resumed ? 0 : need.host.states) + need.host.results;
  }
  // The processes of one machine share its memory, and only the first keeps any results.
  const uint64_t sharing = processes.local_count(), left = memory_left() / sharing;
  const int64_t count = std::ssize(devices) * processes.count();
  for (size_t index = 0; const Plan& plan : run_plan.plans) {
    const MemoryNeed& need = needs[index++];
    const uint64_t own = host_sundries + (kept + need.host.scoring) / sharing;
    uint64_t training = 0;
    const auto require_on_host = [&] {
      if (own + training <= left) return;
      throw SystemError(
          "the job needs {} more of the host's memory, and {} are left: {} to train, and {} for "
          "its checkpoint, model and scores. {}",
          size_text(own + training), size_text(left), size_text(training), size_text(own),
          advice_for(plan));
    };
    for (const Device& device : devices) {
      if (device.info().kind == NNRUN_DEVICE_CPU)
        training += need.arrays - streamed_bytes(plan, device);
    }
    require_on_host();
    if (count == 1 || deals_members(run_plan, count)) {
      for (const Device& device : devices)
        training += working_bytes_on_host(plan, need, device, processes.count() == 1);
    } else {
      // They share a step's rows, so it needn't fit one device. On cpu, their parts add up to it.
      if (streamed_bytes(plan, devices.front()) > 0) {
        for (int64_t rank = processes.index() * std::ssize(devices); const Device& device : devices)
          try_programs(plan, device, {rank++, count});
        continue;
      }
      if (devices.front().info().kind != NNRUN_DEVICE_CPU || processes.count() > 1) continue;
      training += working_bytes_on_host(plan, need, devices.front(), true);
    }
    require_on_host();
  }
}

}  // namespace nnrun
