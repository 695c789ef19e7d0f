#include "data/input_splits.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <memory>
#include <thread>

#include "base/memory.hpp"
#include "data/encoder.hpp"
#include "data/huge_pages.hpp"

namespace nnrun {
namespace {

using InputTables = std::array<Matrix*, 3>;

/// All that it takes to scale a row later.
struct UnscaledInputs {
  Schema schema;
  RawColumns columns;
  RowPlaces places;
  std::array<std::vector<std::uint32_t>, 3> raw_rows;  ///< Of each split's rows

  void scale(std::size_t split, std::span<const std::int32_t> rows, Matrix& out) const {
    InputEncoder encoder(schema, columns, places);
    RowStore::Cursor cursor(columns.store());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t row = raw_rows[split].at(rows[i]);
      encoder.encode(row, cursor.read(row), out, i);
    }
  }
};

void scale_on_demand(Table& data, const Arrangement& arrangement, Precision precision,
                     const Schema& schema, const InputTables& tables) {
  const auto unscaled =
      std::make_shared<UnscaledInputs>(UnscaledInputs{schema, std::move(data.inputs), data.places});
  for (std::size_t i = 0; i < tables.size(); ++i) {
    unscaled->raw_rows[i] = arrangement.rows_of(static_cast<Part>(i));
    *tables[i] = Matrix(precision, arrangement.sizes[i], schema.stored_width(),
                        std::bind_front(&UnscaledInputs::scale, unscaled, i));
  }
}

/// Each has huge pages of its own half filled, so small data gets few.
std::size_t threads_for(std::size_t bytes) {
  constexpr std::size_t bytes_for_a_thread = 8 << 20;
  return std::clamp<std::size_t>(bytes / bytes_for_a_thread, 1,
                                 std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
}

}  // namespace

void fill_inputs(Table& data, const Arrangement& arrangement, Precision precision,
                 Dataset& dataset) {
  const Schema& schema = dataset.schema;
  const InputTables tables{&dataset.train.inputs, &dataset.validation.inputs, &dataset.test.inputs};
  RowStore& store = data.inputs.store();
  InputEncoder encoder(schema, data.inputs, data.places);
  if (store.has_mapped_rows()) {
    // A row that can't be scaled is to be refused now, not in the middle of training.
    Matrix discarded(precision, 1, schema.stored_width());
    store.for_each_row([&](std::size_t row, std::span<const double> values) {
      if (arrangement.parts[row] != Part::none) encoder.encode(row, values, discarded, 0);
    });
    encoder.warn_of_unknown_categories(dataset.diagnostics);
    return scale_on_demand(data, arrangement, precision, schema, tables);
  }
  const std::size_t needed = arrangement.size() * schema.stored_width() * element_size(precision);
  require_memory(needed - std::min(needed, store.held_bytes()));
  for (std::size_t i = 0; i < tables.size(); ++i) {
    *tables[i] = Matrix(precision, arrangement.sizes[i], schema.stored_width());
    prefer_huge_pages(tables[i]->bytes());
  }
  const std::size_t shares = threads_for(store.held_bytes());
  const auto encode_share = [&](std::size_t share) {
    InputEncoder own(schema, data.inputs, data.places);
    const auto encode = [&](std::size_t row, std::span<const double> values) {
      const Part part = arrangement.parts[row];
      if (part == Part::none) return;
      own.encode(row, values, *tables[static_cast<std::size_t>(part)], arrangement.places[row]);
    };
    store.drain(encode, share, shares);
    return own;
  };
  std::vector<std::future<InputEncoder>> others;
  for (std::size_t share = 1; share < shares; ++share)
    others.push_back(std::async(encode_share, share));
  encoder.append(encode_share(0));
  for (std::future<InputEncoder>& other : others) encoder.append(other.get());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    for (const Repeat& repeat : arrangement.repeats.at(i)) {
      tables[i]->copy_row(repeat.place,
                          *tables.at(static_cast<std::size_t>(arrangement.parts[repeat.row])),
                          arrangement.places[repeat.row]);
    }
  }
  encoder.warn_of_unknown_categories(dataset.diagnostics);
}

}  // namespace nnrun
