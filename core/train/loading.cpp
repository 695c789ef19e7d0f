#include "train/loading.hpp"

#include <algorithm>

#include "base/in_pieces.hpp"
#include "train/memory_need.hpp"
#include "train/parallel/streamed_data.hpp"
#include "train/rows.hpp"

namespace nnrun {
namespace {

HostTable table_of(const Matrix& matrix, Type type, int64_t width) {
  const auto gather = [matrix](std::span<const int32_t> rows, std::byte* out) {
    constexpr size_t bytes_worth_a_thread = 1 << 20;
    const size_t row_size = matrix.row_size();
    in_pieces(rows.size(), bytes_worth_a_thread / (row_size + 1) + 1,
              [&](size_t first, size_t count) {
                matrix.gather_rows(rows.subspan(first, count), out + first * row_size);
              });
  };
  return {type, static_cast<int64_t>(matrix.rows()), width, gather};
}

HostTable table_of(std::span<const int32_t> classes) {
  return {Type::i32, std::ssize(classes), 1,
          [classes](std::span<const int32_t> rows, std::byte* out) {
            for (const int32_t row : rows) {
              out = std::ranges::copy(std::as_bytes(classes.subspan(row, 1)), out).out;
            }
          }};
}

StreamedData tables_of(const Plan& plan) {
  const auto of_all_splits = [&](const auto& table_of_split) {
    std::vector<HostTable> tables;
    for (const Split* split : splits_of(plan.data)) tables.push_back(table_of_split(*split));
    return stacked(std::move(tables));
  };
  StreamedData data;
  data.tables[array::inputs] = of_all_splits([&](const Split& split) {
    return table_of(split.inputs, plan.type(), plan.network.input_width());
  });
  data.tables[array::targets] = of_all_splits([&](const Split& split) {
    return plan.loss->for_classes
               ? table_of(split.classes)
               : table_of(split.targets, plan.type(), std::ssize(plan.data.schema.targets));
  });
  if (plan.data.train.weights.empty()) return data;
  data.tables[array::row_weights] =
      of_all_splits([&](const Split& split) { return table_of(split.weights, plan.type(), 1); });
  return data;
}

void provide(Workspace& workspace, StreamedData data, bool is_streamed) {
  if (is_streamed) return workspace.stream(std::make_shared<StreamedData>(std::move(data)));
  for (const auto& [name, table] : data.tables) {
    table.copy_to(workspace.allocate(name, table.type, table.rows * table.width).memory);
  }
}

std::vector<Sequence> all_sequences(const Dataset& data) {
  std::vector<Sequence> all = data.windows;
  for (size_t first = 0; const Split* split : splits_of(data)) {
    for (const Sequence& own : split->sequences) all.push_back({first + own.first, own.length});
    first += split->rows;
  }
  return all;
}

void upload_sequences(Workspace& workspace, const NetworkOnRows& model,
                      std::span<const Sequence> sequences) {
  if (sequences.empty()) return;
  std::vector<int32_t> words;
  for (const Sequence& sequence : sequences) {
    words.push_back(static_cast<int32_t>(sequence.first));
    words.push_back(static_cast<int32_t>(sequence.last()));
  }
  workspace.allocate(array::extents, Type::i32, std::ssize(words)).memory.write(words);
  if (model.network.takes_sequences()) return;
  words.assign(model.rows, 0);
  for (int32_t index = 0; const Sequence& sequence : sequences) {
    std::ranges::fill(std::span(words).subspan(sequence.first, sequence.length), index++);
  }
  workspace.allocate(array::row_sequences, Type::i32, model.rows).memory.write(words);
}

}  // namespace

uint64_t streamed_bytes(const Plan& plan, const Device& device) {
  const StreamedData data = tables_of(plan);
  const uint64_t bytes = data.bytes(), room = room_on(device);
  if (data.has_table_too_large_for(device)) return bytes;
  if (bytes <= room / 16) return 0;  // Then the data isn't what takes the room.
  const MemoryNeed need = memory_need(plan);
  return need.arrays + std::min(need.rows, room / 4) > room_for_training(need, device) ? bytes : 0;
}

Workspace load_workspace(const Plan& plan, Device device, std::vector<uint64_t> seeds,
                         std::shared_ptr<DeviceLink> link) {
  if (seeds.empty()) seeds.push_back(*plan.job.seed);
  const bool is_streamed = streamed_bytes(plan, device) > 0;
  Workspace workspace(std::move(device), std::move(seeds), std::move(link));
  const int64_t size = plan.network.flat_size();
  const Array& weights =
      workspace.allocate(array::weights, plan.type(), workspace.members() * size);
  for (int64_t member = 0; const uint64_t seed : workspace.seeds()) {
    weights.write(first_weights(plan, seed), size * member++);
  }
  provide(workspace, tables_of(plan), is_streamed);
  upload_sequences(workspace, network_on_rows(plan), all_sequences(plan.data));
  return workspace;
}

Workspace load_workspace(const Ensemble& model, const Query& query, Device device) {
  Workspace workspace(std::move(device));
  workspace.allocate(array::weights, model.type, model.network.flat_size());
  StreamedData data;
  data.tables[array::inputs] = table_of(query.inputs, model.type, model.network.input_width());
  if (model.network.has_feedback()) {
    data.tables[array::targets] = table_of(query.targets, model.type, model.network.output_width());
  }
  const bool is_streamed = data.bytes() > room_on(workspace.device()) / 2 ||
                           data.has_table_too_large_for(workspace.device());
  provide(workspace, std::move(data), is_streamed);
  upload_sequences(workspace, network_on_rows(model, query), query.sequences);
  return workspace;
}

}  // namespace nnrun
