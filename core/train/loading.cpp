#include "train/loading.hpp"

#include <algorithm>

#include "base/in_pieces.hpp"
#include "runtime/parallel/streamed_data.hpp"
#include "train/first_weights.hpp"
#include "train/memory_need.hpp"
#include "train/programs/rows.hpp"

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
    for (const Fold& fold : plan.folds) {
      for (const Split* split : splits_of(*fold.data)) tables.push_back(table_of_split(*split));
    }
    return stacked(std::move(tables));
  };
  StreamedData data;
  data.tables[array::inputs] = of_all_splits([&](const Split& split) {
    return table_of(split.inputs, plan.type, network_on_rows(plan).stored_width());
  });
  data.tables[array::targets] = of_all_splits([&](const Split& split) {
    return plan.loss->for_classes ? table_of(split.classes)
                                  : table_of(split.targets, plan.type, plan.network.output_width());
  });
  if (!plan.has_row_weights) return data;
  data.tables[array::row_weights] =
      of_all_splits([&](const Split& split) { return table_of(split.weights, plan.type, 1); });
  return data;
}

void provide(Workspace& workspace, StreamedData data, bool is_streamed) {
  if (is_streamed) return workspace.stream(std::make_shared<StreamedData>(std::move(data)));
  for (const auto& [name, table] : data.tables) {
    table.copy_to(workspace.allocate(name, table.type, table.rows * table.width).memory);
  }
}

/// The tables of sequences, to which each fold is added in turn.
class SequenceTables {
 public:
  explicit SequenceTables(const Network& network) : maps_rows_(!network.takes_sequences()) {}

  /// Its first row is `first_row` among the device's.
  void add(std::span<const Sequence> sequences, int64_t first_row, size_t rows) {
    if (maps_rows_ && !sequences.empty()) of_rows_.resize(first_row + rows);
    for (int32_t index = 0; const Sequence& sequence : sequences) {
      extents_.push_back(static_cast<int32_t>(sequence.first));
      extents_.push_back(static_cast<int32_t>(sequence.last()));
      if (maps_rows_) std::fill_n(&of_rows_[first_row + sequence.first], sequence.length, index++);
    }
  }

  void upload(Workspace& workspace) const {
    for (const auto& [name, words] :
         {std::pair(array::extents, &extents_), {array::row_sequences, &of_rows_}}) {
      if (!words->empty())
        workspace.allocate(name, Type::i32, std::ssize(*words)).memory.write(*words);
    }
  }

 private:
  bool maps_rows_;
  std::vector<int32_t> extents_, of_rows_;
};

void upload_sequences(Workspace& workspace, const Plan& plan) {
  SequenceTables tables(plan.network);
  for (const Fold& fold : plan.folds) {
    std::vector<Sequence> all = fold.data->windows;
    size_t rows = 0;
    for (const Split* split : splits_of(*fold.data)) {
      for (const Sequence& own : split->sequences) all.push_back({rows + own.first, own.length});
      rows += split->rows;
    }
    tables.add(all, fold.first_row, rows);
  }
  tables.upload(workspace);
}

void upload_folds(Workspace& workspace, const Plan& plan) {
  std::vector<int32_t> sizes;
  std::vector<double> weights;
  for (const Spec& member : plan.members) {
    const Fold& fold = plan.fold_of(member);
    for (const int64_t size : {fold.first_row, fold.first_sequence, fold.examples})
      sizes.push_back(static_cast<int32_t>(size));
    weights.insert(weights.end(), {fold.sample_weight, 1 / fold.sample_weight});
  }
  workspace.allocate(array::fold_sizes, Type::i32, std::ssize(sizes)).memory.write(sizes);
  workspace.allocate(array::fold_weights, plan.type, std::ssize(weights)).write(weights);
}

}  // namespace

uint64_t streamed_bytes(const Plan& plan, const Device& device) {
  const StreamedData data = tables_of(plan);
  const uint64_t bytes = data.bytes(), room = device.room();
  if (data.has_table_too_large_for(device)) return bytes;
  if (bytes <= room / 16) return 0;  // Then the data isn't what takes the room.
  const MemoryNeed need = memory_need(plan);
  return need.arrays + std::min(need.rows, room / 4) > device.room(need.host.all()) ? bytes : 0;
}

Workspace load_workspace(const Plan& plan, Device device, std::shared_ptr<DeviceLink> link) {
  const bool is_streamed = streamed_bytes(plan, device) > 0;
  Workspace workspace(std::move(device), plan.size(), std::move(link));
  const int64_t size = plan.network.flat_size();
  const Array& weights = workspace.allocate(array::weights, plan.type, plan.size() * size);
  for (int64_t index = 0; const Spec& member : plan.members)
    weights.write(first_weights(member), size * index++);
  provide(workspace, tables_of(plan), is_streamed);
  upload_sequences(workspace, plan);
  if (plan.has_folds()) upload_folds(workspace, plan);
  return workspace;
}

void set_feedback_mode(const Plan& plan, const Workspace& workspace, int64_t epoch) {
  if (!plan.network.has_feedback()) return;
  const int64_t period = plan.feedback_period_in(epoch, plan.network.timing().warmup);
  workspace[array::is_open].memory.write(std::vector{static_cast<int32_t>(period)});
}

Workspace load_workspace(const Ensemble& model, const Query& query, Device device) {
  Workspace workspace(std::move(device));
  workspace.allocate(array::weights, model.type, model.network.flat_size());
  StreamedData data;
  data.tables[array::inputs] =
      table_of(query.inputs, model.type, network_on_rows(model, query).stored_width());
  if (model.network.has_feedback()) {
    data.tables[array::targets] = table_of(query.targets, model.type, model.network.output_width());
  }
  const bool is_streamed = data.bytes() > workspace.device().room() / 2 ||
                           data.has_table_too_large_for(workspace.device());
  provide(workspace, std::move(data), is_streamed);
  SequenceTables sequences(model.network);
  sequences.add(query.sequences, 0, query.rows);
  sequences.upload(workspace);
  return workspace;
}

void replace_inputs(const Workspace& workspace, const Query& query) {
  workspace[array::inputs].memory.write_bytes(query.inputs.bytes());
}

}  // namespace nnrun
