#include "io/readers/orientation.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/facts.hpp"

namespace nnrun {
namespace {

bool is_vector(const Extents& shape) {
  return shape.size() == 1 || (shape.size() == 2 && std::min(shape[0], shape[1]) == 1);
}

std::size_t count_of(const Extents& shape, Samples samples) {
  return samples == Samples::columns ? shape.back() : shape.front();
}

/// A vector of targets may lie either way.
bool agree(const Extents& x, const Extents& y, Samples samples) {
  const std::size_t count = count_of(x, samples);
  return count == count_of(y, samples) || (is_vector(y) && count == product_of(y));
}

std::string both_shapes(const FileArray& x, const FileArray& y) {
  return fmt::format("{} is {} and {} is {}", x.name(), shape_text(x.shape()), y.name(),
                     shape_text(y.shape()));
}

[[noreturn]] void ask_for_samples(const std::string& shapes) {
  throw InputError(
      "{}, so the samples may be rows or columns; add samples = \"rows\" or \"columns\" to the "
      "source",
      shapes);
}

/// NumPy has its samples in rows by custom. MATLAB has them either way.
Samples samples_of_one(const FileArray& x) {
  const Extents& shape = x.shape();
  if (!x.is_from_matlab()) return Samples::rows;
  if (is_vector(shape)) return shape[0] == 1 ? Samples::columns : Samples::rows;
  ask_for_samples(fmt::format("{} is {}", x.name(), shape_text(shape)));
}

Samples samples_of_two(const FileArray& x, const FileArray& y, Diagnostics& diagnostics) {
  const Extents &inputs = x.shape(), &targets = y.shape();
  const auto fits = [&](Samples samples) {
    return count_of(inputs, samples) > 1 && agree(inputs, targets, samples);
  };
  const bool in_rows = fits(Samples::rows), in_columns = fits(Samples::columns);
  if (!in_rows && !in_columns) return Samples::rows;
  if (in_rows && !x.is_from_matlab()) {
    if (in_columns && inputs.front() < inputs.back()) {
      diagnostics.warnings.push_back(both_shapes(x, y) +
                                     "; rows are taken as samples, unless samples = \"columns\"");
    }
    return Samples::rows;
  }
  // With 100 x 3 and 99 x 3, a row was lost: there aren't three samples.
  const Samples other = in_rows ? Samples::columns : Samples::rows;
  const std::size_t count = in_rows ? inputs.front() : inputs.back();
  const bool is_unlikely =
      std::min(count_of(inputs, other), count_of(targets, other)) > count && !is_vector(targets);
  if (is_unlikely && !x.is_from_matlab()) return Samples::rows;
  if (is_unlikely || (in_rows && in_columns)) ask_for_samples(both_shapes(x, y));
  if (in_columns) diagnostics.notes.push_back(both_shapes(x, y) + ", so the samples are columns");
  return in_rows ? Samples::rows : Samples::columns;
}

/// The other array has a sample for each step of `known`, or for each of its sequences.
void orient_beside(const FileArray& known, FileArray& x, FileArray& y, Samples samples) {
  const auto fits = [&](std::size_t count) {
    return count == known.rows() || count == known.lengths().size();
  };
  for (FileArray* other : {&x, &y}) {
    if (!other->is_oriented() && fits(other->shape().back()) &&
        (!fits(other->rows()) || samples != Samples::rows))
      other->transpose();
  }
  const bool agree_in_steps =
      x.rows() == y.rows() && (y.lengths().empty() || y.lengths() == x.lengths());
  if (agree_in_steps || y.rows() == x.lengths().size()) return;
  const auto size = [](const FileArray& it) {
    const std::size_t sequences = it.lengths().size();
    return fmt::format("{} has {}", it.name(),
                       sequences == 0
                           ? counted(it.rows(), "sample")
                           : counted(it.rows(), "step") + " in " + counted(sequences, "sequence"));
  };
  throw InputError("{} and {}: they differ in their steps", size(x), size(y));
}

}  // namespace

Samples steps_axis_of(const Variable& x, const Variable& y) {
  if (x.cells == 0 || y.cells == 0) return Samples::automatic;
  const bool in_rows = x.shape[0] == y.shape[0] && x.shape[0] > 1;
  const bool in_columns = x.shape[1] == y.shape[1] && x.shape[1] > 1;
  return in_rows == in_columns ? Samples::automatic : in_rows ? Samples::rows : Samples::columns;
}

Samples steps_axis_of(const Variable& x, const Schema& schema) {
  const bool in_rows = fits_model(x.shape, schema);
  const bool in_columns = fits_model(Extents(x.shape.rbegin(), x.shape.rend()), schema);
  return in_rows == in_columns ? Samples::automatic : in_rows ? Samples::rows : Samples::columns;
}

void orient(std::span<FileArray> arrays, Samples samples, Diagnostics& diagnostics) {
  FileArray &x = arrays.front(), &y = arrays.back();
  if (x.is_oriented() || y.is_oriented())
    return orient_beside(x.is_oriented() ? x : y, x, y, samples);
  if (samples == Samples::automatic)
    samples = arrays.size() == 1 ? samples_of_one(x) : samples_of_two(x, y, diagnostics);
  if (!agree(x.shape(), y.shape(), samples)) {
    throw InputError("{}: they differ in their number of {}", both_shapes(x, y),
                     samples == Samples::rows ? "rows" : "columns");
  }
  if (samples == Samples::columns) std::ranges::for_each(arrays, &FileArray::transpose);
  if (y.rows() != x.rows()) y.transpose();
}

bool fits_model(const Extents& shape, const Schema& schema) {
  if (shape.empty()) return false;
  const bool has_steps = schema.array_layout == ArrayLayout::sequences && shape.size() > 2;
  const std::size_t width = product_of(std::span(shape).subspan(has_steps ? 2 : 1));
  const std::size_t inputs = schema.inputs.size();
  return width == inputs || (schema.sequences && width == inputs + schema.targets.size());
}

Samples samples_for_model(const FileArray& array, const Schema& schema) {
  const Extents &shape = array.shape(), reversed(shape.rbegin(), shape.rend());
  const bool in_rows = fits_model(shape, schema), in_columns = fits_model(reversed, schema);
  if (in_rows && in_columns && array.is_from_matlab() && product_of(shape) > 1) {
    throw InputError(
        "{0} is {1}, so the samples may be rows or columns; write {0}:rows or {0}:columns",
        array.name(), shape_text(shape));
  }
  return in_columns && !in_rows ? Samples::columns : Samples::rows;
}

}  // namespace nnrun
