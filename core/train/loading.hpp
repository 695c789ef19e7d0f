#pragma once

#include "data/query.hpp"
#include "runtime/workspace.hpp"
#include "train/model.hpp"
#include "train/plan.hpp"

// Bringing the data onto a device.
namespace nnrun {

/// The size of the plan's data if the device has no room for it, so that it is streamed; else 0.
uint64_t streamed_bytes(const Plan& plan, const Device& device);

/// The device with the plan's data and its members' first weights on it.
Workspace load_workspace(const Plan& plan, Device device, std::shared_ptr<DeviceLink> link = {});

/// Writes `array::is_open`, where there is feedback, for an epoch counted from 0.
void set_feedback_mode(const Plan& plan, const Workspace& workspace, int64_t epoch);

/// The device with the rows that an ensemble is asked about, and room for one member's weights.
Workspace load_workspace(const Ensemble& model, const Query& query, Device device);

/// For a workspace that holds at least as many independent rows, and streams none.
void replace_inputs(const Workspace& workspace, const Query& query);

}  // namespace nnrun
