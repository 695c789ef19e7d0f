#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "data/query.hpp"
#include "graph/graph.hpp"
#include "store/model.hpp"
#include "training/plan.hpp"
#include "training/workspace.hpp"

// The data on a device, and how a program reads it.
namespace nnrun {

/// In the order in which their rows follow each other on the device.
std::array<const Split*, 3> splits_of(const Dataset& data);

/// The size of the plan's data if the device has no room for it, so that it is streamed; else 0.
uint64_t streamed_bytes(const Plan& plan, const Device& device);

/// The device with the plan's data and each seed's first weights on it. No seeds mean the job's.
Workspace load_workspace(const Plan& plan, Device device, std::vector<uint64_t> seeds = {},
                         std::shared_ptr<DeviceLink> link = {});
/// The device with the rows that a committee is asked about, and room for one member's weights.
Workspace load_workspace(const Committee& model, const Query& query, Device device);

/// A sequence's place among the device's rows.
struct Extent {
  Value first;
  Value last;
};

/// A network and the tables that it reads. The table of sequences lists a plan's windows, and then
/// those of each split.
struct NetworkOnRows {
  Type type;
  Task task;
  const Network& network;
  int64_t rows;
  int64_t sequences;

  Operand weights(NamedProgram& program) const {
    return program.named(array::weights, type, network.flat_size());
  }
  /// One input's columns in each of these rows.
  Value input(NamedProgram& program, const Input& input, Value indices) const;
  /// For each of the network's outputs: reals, or a class.
  std::vector<Value> targets(NamedProgram& program, Value row) const;
  /// Only for a network that has taps and takes rows.
  Value sequence_of(NamedProgram& program, Value row) const;
  Extent extent(NamedProgram& program, Value sequence) const;
};

NetworkOnRows network_on_rows(const Plan& plan);
NetworkOnRows network_on_rows(const Committee& model, const Query& query);

/// What a row's outputs are held against.
struct RowTargets {
  std::vector<Value> values;
  std::optional<Value> weight;
};

RowTargets gather_targets(NamedProgram& program, const Plan& plan, Value row);

/// The weighted sum over a row's targets; 0 unless it `counts`.
Value row_loss(const Plan& plan, std::span<const Value> outputs, const RowTargets& targets,
               Value counts);

}  // namespace nnrun
