#include "io/checkpoint.hpp"

#include <charconv>
#include <cmath>

#include "base/error.hpp"
#include "io/files.hpp"
#include "io/safetensors.hpp"

namespace nnrun {
namespace {

constexpr std::string_view checkpoint_kind = "checkpoint";
constexpr const char* history_name = "history";
constexpr const char* scalars_name = "scalars";
constexpr const char* stop_name = "optimizer_stop";
constexpr const char* divergence_name = "divergence";
/// Among the metadata, where a release that knows no such thing refuses it as a changed premise.
constexpr const char* steps_name = "steps_done";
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

std::string member_prefix(size_t member) { return fmt::format("member{}.", member); }

/// Removes the member's entries from the file.
MemberState take_member(TensorFile& file, const std::string& prefix, std::string_view name) {
  const auto take = [&](auto& entries, const char* key) {
    auto value = std::move(entries[prefix + key]);
    entries.erase(prefix + key);
    return value;
  };
  std::optional<History> history = history_of(take(file.tensors, history_name));
  if (!history) throw InputError("{}: not a usable checkpoint: it has no history", name);
  MemberState member{.history = std::move(*history),
                     .scalars = take(file.tensors, scalars_name).values,
                     .optimizer_stop = take(file.metadata, stop_name),
                     .divergence = take(file.metadata, divergence_name)};
  if (const std::string steps = take(file.metadata, steps_name); !steps.empty()) {
    const char* end = steps.data() + steps.size();
    if (std::from_chars(steps.data(), end, member.steps_done).ptr != end || member.steps_done < 1) {
      throw InputError("{}: not a usable checkpoint: its number of steps is none", name);
    }
  }
  for (auto entry = file.tensors.lower_bound(prefix);
       entry != file.tensors.end() && entry->first.starts_with(prefix);
       entry = file.tensors.erase(entry)) {
    member.arrays[entry->first.substr(prefix.size())] = std::move(entry->second);
  }
  return member;
}

}  // namespace

std::string encode_checkpoint(const RunRecord& record, std::span<const MemberState> members) {
  Metadata metadata = record;
  std::map<std::string, StoredTensor> made;
  BorrowedTensors tensors;
  for (size_t index = 0; const MemberState& member : members) {
    const std::string prefix = member_prefix(index++);
    made[prefix + history_name] = tensor_of(member.history);
    made[prefix + scalars_name] = {Type::f64, {std::ssize(member.scalars)}, member.scalars};
    for (const auto& [name, array] : member.arrays) tensors[prefix + name] = &array;
    if (!member.optimizer_stop.empty()) metadata[prefix + stop_name] = member.optimizer_stop;
    if (!member.divergence.empty()) metadata[prefix + divergence_name] = member.divergence;
    if (member.steps_done > 0) metadata[prefix + steps_name] = std::to_string(member.steps_done);
  }
  for (const auto& [name, tensor] : made) tensors[name] = &tensor;
  return encode_safetensors(metadata, tensors, checkpoint_kind);
}

Checkpoint decode_checkpoint(std::string_view bytes, std::string_view name) {
  TensorFile file = decode_safetensors(bytes, checkpoint_kind, name);
  std::vector<MemberState> members;
  while (!file.tensors.empty()) {
    members.push_back(take_member(file, member_prefix(members.size()), name));
  }
  return {std::move(file.metadata), std::move(members)};
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  return decode_checkpoint(read_stored_file(path), path.string());
}

}  // namespace nnrun
