#pragma once

#include <array>
#include <optional>

#include "graph/graph.hpp"
#include "training/plan.hpp"
#include "training/workspace.hpp"

// The data on a device, and what a program computes for one row of it.
namespace nnrun {

/// In the order in which their rows follow each other on the device.
std::array<const Split*, 3> splits_of(const Dataset& data);

/// What the row counts for in a mean loss: its weight times the number of targets that it has.
double row_mass(const Split& split, size_t row);
double total_mass(const Split& split);

/// The device with the plan's data and initial weights on it.
Workspace load_workspace(const Plan& plan, Device device);
/// The device with a trained network and the rows that it is asked about.
Workspace load_workspace(Type type, std::span<const double> weights, const Matrix& inputs,
                         Device device);

/// A network and the table of inputs that it reads.
struct NetworkOnRows {
  Type type;
  const Network& network;
  int64_t rows;

  Operand weights(NamedProgram& program) const {
    return program.named(array::weights, type, network.flat_size());
  }
  Value inputs(NamedProgram& program, Value index) const;
};

NetworkOnRows network_on_rows(const Plan& plan);

/// One row's targets and weight. Made before the network's values, so that the gathers come first.
class RowLoss {
 public:
  RowLoss(NamedProgram& program, const Plan& plan, Value index);

  /// The weighted sum over the row's targets; 0 for a row that only pads a batch.
  Value of(Value output, Value is_real) const;

 private:
  const Plan& plan_;
  Value target_;
  std::optional<Value> weight_;
};

}  // namespace nnrun
