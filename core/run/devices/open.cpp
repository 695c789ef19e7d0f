#include "run/devices/open.hpp"

#include <algorithm>
#include <bit>
#include <thread>

#include "base/host.hpp"
#include "base/serialization.hpp"
#include "runtime/discovery.hpp"

namespace nnrun {
namespace {

Device open_one(const Plugin& plugin, int64_t index, int64_t threads, double mebibytes,
                int64_t sharers = 1) {
  constexpr double most_bytes = 0x1p62;
  const double bytes = mebibytes == 0 ? 0 : std::clamp(mebibytes * 0x1p20, 1.0, most_bytes);
  return {plugin, static_cast<uint32_t>(index), static_cast<uint32_t>(threads),
          static_cast<uint64_t>(bytes), static_cast<uint64_t>(sharers)};
}

/// The cores that the launcher bound this process to, or its part of the machine's.
int64_t own_cores(const Processes& processes) {
  const int64_t part = std::thread::hardware_concurrency() / processes.local_count();
  return std::min(part, allowed_cores());
}

Plugin plugin_of(const BackendSettings& backend) {
  return load_plugin(*backend.name == "auto" ? "cpu" : *backend.name);
}

/// Here as in the job's key, 0 is no limit.
void lower_memory_limit(std::span<Plan> plans, double mebibytes) {
  for (Plan& plan : plans) {
    double& limit = plan.memory_limit;
    if (mebibytes > 0 && (limit == 0 || mebibytes < limit)) limit = mebibytes;
  }
}

}  // namespace

void fit_plans_to(std::span<const Device> devices, std::span<Plan> plans) {
  constexpr uint64_t ample = uint64_t{8} << 30;
  for (const Device& device : devices) {
    // A slab or chunk takes up to an eighth of the limit, in one piece.
    const auto [free, largest] = device.free_memory();
    const uint64_t bytes = std::min(free, 4 * std::min(largest, ample));
    if (bytes >= ample) continue;
    // Rounded, so that a little more or less compiles no new kernels.
    lower_memory_limit(plans, static_cast<double>(std::bit_floor(bytes)) / 0x1p20);
  }
}

void agree_on_memory_limit(std::span<Plan> plans, const Processes& processes) {
  for (const std::string& limit : processes.all_gather(serialized(plans.front().memory_limit)))
    lower_memory_limit(plans, deserialized<double>(limit));
}

int64_t threads_of_each(const BackendSettings& backend, const Processes& processes) {
  if (*backend.threads > 0) return *backend.threads;
  return std::max<int64_t>(1, own_cores(processes) / std::ssize(*backend.devices));
}

Device open_device(const BackendSettings& backend) {
  return open_one(plugin_of(backend), backend.devices->front(), *backend.threads,
                  *backend.memory_limit);
}

std::vector<Device> open_devices(const BackendSettings& backend, const Processes& processes) {
  const Plugin plugin = plugin_of(backend);
  std::vector<int64_t> indices = *backend.devices;
  if (!backend.devices.given()) indices = {processes.local_index() % std::ssize(plugin.devices())};
  const bool share_cores = std::ssize(indices) * processes.local_count() > 1;
  const int64_t threads = share_cores ? threads_of_each(backend, processes) : *backend.threads;
  std::vector<Device> devices;
  devices.reserve(indices.size());
  for (const int64_t index : indices) {
    devices.push_back(
        open_one(plugin, index, threads, *backend.memory_limit, processes.local_count()));
  }
  return devices;
}

}  // namespace nnrun
