#pragma once

#include "data/query.hpp"
#include "store/model.hpp"
#include "train/plan.hpp"
#include "train/workspace.hpp"

// Bringing the data onto a device.
namespace nnrun {

/// The size of the plan's data if the device has no room for it, so that it is streamed; else 0.
uint64_t streamed_bytes(const Plan& plan, const Device& device);

/// The device with the plan's data and each seed's first weights on it. No seeds mean the job's.
Workspace load_workspace(const Plan& plan, Device device, std::vector<uint64_t> seeds = {},
                         std::shared_ptr<DeviceLink> link = {});
/// The device with the rows that an ensemble is asked about, and room for one member's weights.
Workspace load_workspace(const Ensemble& model, const Query& query, Device device);

}  // namespace nnrun
