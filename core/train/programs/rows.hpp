#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/query.hpp"
#include "graph/graph.hpp"
#include "ir/named_program.hpp"
#include "train/model.hpp"
#include "train/plan.hpp"
#include "train/programs/arrays.hpp"

// How a program reads the data on a device.
namespace nnrun {

/// A sequence's place among the device's rows.
struct Extent {
  Value first;
  Value last;
};

/// A network and the tables that it reads. The table of sequences lists a fold's windows, and then
/// those of each split. Rows and sequences are numbered within a member's own fold.
struct NetworkOnRows {
  Type type;
  Task task;
  const Network& network;
  int64_t rows;
  int64_t sequences;
  bool has_folds = false;
  std::vector<int64_t> stored_categories;  ///< The schema's
  bool unflattens = false;  ///< As `Spec::Method` has it; never where predictions are wanted

  /// Of the table of inputs.
  int64_t stored_width() const {
    return stored_categories.empty() ? network.input_width() : std::ssize(stored_categories);
  }
  /// One input's columns in each of these rows.
  Value input(NamedProgram& program, const Input& input, Value indices) const;
  /// For each of the network's outputs: reals, or a class.
  std::vector<Value> targets(NamedProgram& program, Value row) const;
  /// Only for a network that has taps and takes rows.
  Value sequence_of(NamedProgram& program, Value row) const;
  Extent extent(NamedProgram& program, Value sequence) const;
};

/// An i32: the number of a member's training examples.
Operand example_count(NamedProgram& program, const Plan& plan);
/// What a member's mean loss divides by, or 1 over that.
Operand sample_weight(NamedProgram& program, const Plan& plan, bool inverted = false);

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
