#pragma once

#include <cstddef>
#include <span>

#include "data/diagnostics.hpp"
#include "data/schema.hpp"
#include "io/readers/archive.hpp"

namespace nnrun {

/// Puts the samples of the inputs, and of the targets if there are any, along the first axis. Where
/// `samples` doesn't say, the shapes have to.
void orient(std::span<FileArray> arrays, Samples samples, Diagnostics& diagnostics);

/// The axis of the steps in the cells of `x`, as the targets' cells or a model show it, if they do.
Samples steps_axis_of(const Variable& x, const Variable& y);
Samples steps_axis_of(const Variable& x, const Schema& schema);

/// Whether an array with its samples along the first axis has the width of a model's inputs.
bool fits_model(const Extents& shape, const Schema& schema);

/// How the samples lie in an array that a model is asked about.
Samples samples_for_model(const FileArray& array, const Schema& schema);

}  // namespace nnrun
