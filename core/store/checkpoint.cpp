#include "store/checkpoint.hpp"

#include <cmath>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr std::string_view checkpoint_kind = "checkpoint";
constexpr const char* history_name = "history";
/// The two losses, then the digest's halves, which an f64 holds exactly.
constexpr int64_t history_width = 4;

StoredTensor tensor_of(const History& history) {
  StoredTensor tensor{.shape = {history.epochs(), history_width}};
  for (const EpochRecord& record : history.records()) {
    tensor.values.insert(tensor.values.end(),
                         {record.train_loss, record.validation_loss.value_or(NAN),
                          static_cast<double>(record.digest >> 32),
                          static_cast<double>(record.digest & UINT32_MAX)});
  }
  return tensor;
}

std::optional<History> history_of(const StoredTensor& tensor) {
  if (tensor.shape.size() != 2 || tensor.shape[1] != history_width) return std::nullopt;
  const auto is_word = [](double value) { return value >= 0 && value <= UINT32_MAX; };
  History history;
  for (int64_t epoch = 0; epoch < tensor.shape[0]; ++epoch) {
    const double* row = &tensor.values[epoch * history_width];
    if (!is_word(row[2]) || !is_word(row[3])) return std::nullopt;
    history.add({row[0], std::isnan(row[1]) ? std::nullopt : std::optional(row[1]),
                 static_cast<uint64_t>(row[2]) << 32 | static_cast<uint64_t>(row[3])});
  }
  return history;
}

}  // namespace

void save_checkpoint(const std::filesystem::path& path, Checkpoint checkpoint) {
  TensorFile file{std::move(checkpoint.premises), std::move(checkpoint.arrays)};
  file.tensors[history_name] = tensor_of(checkpoint.history);
  replace_file(path, encode_safetensors(file, checkpoint_kind));
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  TensorFile file = decode_safetensors(read_stored_file(path), checkpoint_kind, path.string());
  std::optional<History> history = history_of(file.tensors[history_name]);
  if (!history) throw InputError("{}: not a usable checkpoint: it has no history", path.string());
  file.tensors.erase(history_name);
  return {std::move(file.metadata), std::move(*history), std::move(file.tensors)};
}

}  // namespace nnrun
