#include "training/memory_check.hpp"

#include "base/error.hpp"
#include "report/facts.hpp"
#include "training/loading.hpp"
#include "training/memory_need.hpp"
#include "training/optimizers.hpp"

namespace nnrun {
namespace {

void require_room_on_device(const Plan& plan, const Device& device) {
  const uint64_t streamed = streamed_bytes(plan, device);
  const uint64_t there = device.info().memory_bytes;
  const MemoryNeed need = memory_need(plan);
  const char* advice = plan.optimizer->method->memory_advice;
  // A limit doesn't count what a backend keeps for itself, such as a matrix's partial sums.
  const bool is_limited = *plan.job.backend.memory_limit > 0;
  const uint64_t needed =
      need.arrays - streamed + (advice != nullptr && !is_limited ? need.rows : 0);
  if (there == 0 || needed <= there) return;
  throw SystemError("backend {}: the {} need {}, and {} has {}{}{}", device.plugin().name(),
                    advice != nullptr ? "data and the matrices of " + *plan.job.train.optimizer
                    : streamed > 0    ? "network and the order of the streamed rows"
                                      : "data and the network",
                    size_text(needed), device.info().name, size_text(there),
                    is_limited ? " under backend.memory_limit" : "",
                    advice != nullptr ? std::string(". ") + advice : "");
}

}  // namespace

void require_room(const Ensemble& ensemble, std::span<const Device> devices, bool /*is_resumed*/) {
  for (const Device& device : devices) {
    for (const Plan& plan : ensemble.plans) require_room_on_device(plan, device);
  }
}

}  // namespace nnrun
