#include "io/matlab/mat_cells.hpp"

#include "base/error.hpp"
#include "base/memory.hpp"

namespace nnrun {
namespace {

bool agree_along(const MatValue& cells, std::size_t axis) {
  return std::ranges::all_of(cells.items, [&](const MatValue& cell) {
    return cell.shape()[axis] == cells.items[0].shape()[axis];
  });
}

std::vector<double> room_for(const MatValue& cells) {
  std::size_t count = 0;
  for (const MatValue& cell : cells.items) count += cell.count();
  require_memory(2 * count * sizeof(double));
  return std::vector<double>(count);
}

/// As `train` takes them: a row of cells for each input, a column for each step, and in each cell
/// features x sequences.
FileArray from_steps(const MatValue& cells, const std::string& name, const DataFile& file) {
  const std::size_t inputs = cells.is_vector() ? 1 : cells.shape()[0];
  const std::size_t steps = cells.items.size() / inputs, sequences = cells.items[0].shape()[1];
  std::vector<double> values = room_for(cells);
  std::size_t width = 0;
  for (std::size_t input = 0; input < inputs; ++input) width += cells.items[input].shape()[0];
  for (std::size_t i = 0; i < cells.items.size(); ++i) {
    if (cells.items[i].shape() != Extents{cells.items[i % inputs].shape()[0], sequences})
      throw InputError("{}: its cells are steps, but cell {} has another size", name, i + 1);
  }
  for (std::size_t i = 0, first = 0; i < cells.items.size(); ++i) {
    const std::vector<double> cell = cells.items[i].numbers();
    const std::size_t features = cell.size() / sequences;
    for (std::size_t sequence = 0; sequence < sequences; ++sequence) {
      std::ranges::copy(std::span(cell).subspan(sequence * features, features),
                        &values[sequence * steps * width + first]);
    }
    first += features;
  }
  // `catsamples` pads the shorter sequences with NaN.
  std::vector<std::size_t> lengths(sequences > 1 ? sequences : 0, steps);
  return {name, values, width, std::move(lengths), file};
}

FileArray from_sequences(const MatValue& cells, Samples samples, const std::string& name,
                         const DataFile& file) {
  const std::size_t axis = samples == Samples::rows ? 0 : 1;
  if (!agree_along(cells, 1 - axis))
    throw InputError("{}: its sequences differ in their number of features", name);
  const std::size_t width = cells.items[0].shape()[1 - axis];
  std::vector<double> values = room_for(cells);
  std::vector<std::size_t> lengths;
  for (double* out = values.data(); const MatValue& item : cells.items) {
    const std::vector<double> cell = item.numbers();
    const std::size_t steps = lengths.emplace_back(item.shape()[axis]);
    for (std::size_t i = 0; i < cell.size(); ++i)
      *out++ = cell[axis == 1 ? i : i % width * steps + i / width];
  }
  return {name, values, width, std::move(lengths), file};
}

}  // namespace

bool holds_matrices(const MatValue& cells) {
  const auto is_matrix = [](const MatValue& it) {
    return it.is_real() && it.shape().size() == 2 && it.count() > 0 &&
           it.bytes.size() == it.header.size_bytes();
  };
  return cells.kind == MatValue::Kind::cells && cells.shape().size() == 2 && cells.count() > 0 &&
         cells.items.size() == cells.count() && std::ranges::all_of(cells.items, is_matrix);
}

FileArray array_of_cells(const MatValue& cells, ArrayLayout layout, Samples samples, Samples likely,
                         const std::string& name, const DataFile& file) {
  const MatValue& first = cells.items[0];
  const bool has_one_height = agree_along(cells, 0), has_one_width = agree_along(cells, 1);
  const std::string sizes = fmt::format("{} has cells of {}", name, shape_text(first.shape()));
  if (!cells.is_vector()) return from_steps(cells, name, file);
  if (has_one_height && has_one_width) {
    const bool is_row = cells.shape()[1] > 1;
    const bool has_columns = first.shape()[1] == 1 && is_row && samples != Samples::rows;
    if (first.count() == 1 || has_columns ||
        (layout == ArrayLayout::rows && samples != Samples::rows &&
         (is_row || first.shape()[1] == 1)))
      return from_steps(cells, name, file);
    if (is_row && layout == ArrayLayout::automatic && samples != Samples::rows) {
      throw InputError(
          "{}; add layout = \"sequences\" to the source if each is a sequence, or \"rows\" if each "
          "is a step of {} sequences",
          sizes, first.shape()[1]);
    }
  }
  if (samples == Samples::automatic) {
    samples = !has_one_width || !has_one_height
                  ? (has_one_height ? Samples::columns : Samples::rows)
              : likely != Samples::automatic ? likely
              : first.is_vector() ? (first.shape()[0] == 1 ? Samples::columns : Samples::rows)
                                  : Samples::automatic;
  }
  if (samples != Samples::automatic) return from_sequences(cells, samples, name, file);
  throw InputError(
      "{}, so the steps may be rows or columns; add samples = \"rows\" or \"columns\" to the "
      "source",
      sizes);
}

}  // namespace nnrun
