#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "data/query.hpp"
#include "graph/graph.hpp"
#include "store/model.hpp"
#include "train/plan.hpp"
#include "train/workspace.hpp"

// How a program reads the data on a device.
namespace nnrun {

namespace array {
inline constexpr const char* inputs = "inputs";
inline constexpr const char* targets = "targets";
inline constexpr const char* row_weights = "row_weights";
/// i32: each sequence's first and last row.
inline constexpr const char* extents = "sequences";
/// i32: each row's sequence.
inline constexpr const char* row_sequences = "row_sequences";
}  // namespace array

/// In the order in which their rows follow each other on the device.
std::array<const Split*, 3> splits_of(const Dataset& data);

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
NetworkOnRows network_on_rows(const Ensemble& model, const Query& query);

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
