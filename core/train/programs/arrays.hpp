#pragma once

// The names of the arrays that several programs, or a program and the host, share.

namespace nnrun::array {

inline constexpr const char* weights = "weights";
inline constexpr const char* best_weights = "best_weights";
/// Of each step of a minibatch epoch.
inline constexpr const char* step_losses = "step_losses";
/// Only in the state of a member without validation rows that has stopped inside an epoch: the
/// weights before it, which are its model if the run ends there.
inline constexpr const char* last_weights = "last_weights";
/// Only in the state of a member that has ended, in a session with rounds: what the weights of its
/// kept epoch give for its validation rows.
inline constexpr const char* validation_outputs = "validation_outputs";

// The data.
inline constexpr const char* inputs = "inputs";
inline constexpr const char* targets = "targets";
inline constexpr const char* row_weights = "row_weights";
/// i32: each sequence's first and last row.
inline constexpr const char* extents = "sequences";
/// i32: each row's sequence.
inline constexpr const char* row_sequences = "row_sequences";
/// With several folds, i32: a member's first row and first sequence, and its number of examples.
inline constexpr const char* fold_sizes = "fold.sizes";
/// With several folds: a member's `Fold::sample_weight`, and 1 over that.
inline constexpr const char* fold_weights = "fold.weights";

// What the host fills for the epochs of a first-order method.
inline constexpr const char* hyperparameters = "hyperparameters";
/// i32, each epoch: the shuffle's key, the dropout threshold, and a dropout key for each layer.
inline constexpr const char* keys = "keys";
/// Each epoch, `scalars_per_step` for each step: 1 over its number of targets, then the rule's.
inline constexpr const char* scalars = "scalars";
/// Once, for each place in each batch: 0 where it only pads the last batch, else 1.
inline constexpr const char* is_real = "is_real";
/// Once, if `sample_weights_vary`: the `example_sample_weights`.
inline constexpr const char* sample_weights = "sample_weights";
/// i32, each epoch, with feedback: 1 while the loop is open.
inline constexpr const char* is_open = "is_open";

// Where a plan `has_long_sequences`.
/// i32, each epoch, for each place in each batch: its example.
inline constexpr const char* order = "epoch.order";
/// i32, each epoch, for each such place: the slot of its long sequence, or -1.
inline constexpr const char* long_slots = "long.slots";
/// i32, each step, for each slot: its example, and the step.
inline constexpr const char* long_picks = "long.picks";

// Between a full-batch method's programs and its `StepSearch`.
inline constexpr const char* controls = "search.controls";
inline constexpr const char* readings = "search.readings";
inline constexpr const char* trial_weights = "search.weights";

}  // namespace nnrun::array
