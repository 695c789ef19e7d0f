#include "training/parallel/agreement.hpp"

#include "base/sha256.hpp"
#include "training/checkpointing.hpp"
#include "training/parallel/bytes.hpp"
#include "training/parallel/launcher.hpp"
#include "training/parallel/processes.hpp"

namespace nnrun {
namespace {

std::string starting_point(std::span<const MemberState> states) {
  if (states.empty()) return "none";
  Sha256 digests;
  for (const MemberState& state : states) {
    for (const EpochRecord& record : state.history.records()) {
      digests.add(std::as_bytes(std::span(&record.digest, 1)));
    }
  }
  return fmt::format("that of epoch {} with the digest {:.16}", most_epochs(states),
                     digests.finish());
}

Premises decode_premises(std::string_view bytes) {
  Premises premises;
  for (ByteReader read(bytes); !read.is_done();) {
    std::string key;
    read(key);
    read(premises[key]);
  }
  return premises;
}

std::string differences(Premises first, Premises other, size_t process) {
  for (const auto& [key, value] : first) other.try_emplace(key, "unset");
  std::string text;
  for (const auto& [key, value] : other) {
    const std::string& expected = first.try_emplace(key, "unset").first->second;
    if (value == expected) continue;
    text += fmt::format("\n  {} is {} in process 0, and {} in process {}", key, expected, value,
                        process);
  }
  return text;
}

}  // namespace

void require_agreement(const Ensemble& ensemble, std::span<const MemberState> states) {
  if (processes().count() == 1) return;
  Premises own = premises_of(ensemble);
  own["train.epochs"] = std::to_string(*ensemble.job.train.epochs);
  own["train.patience"] = std::to_string(*ensemble.job.train.patience);
  own["nnrun's version"] = NNRUN_VERSION;
  own["the checkpoint"] = starting_point(states);
  ByteWriter write;
  for (const auto& [key, value] : own) write(key, value);
  const std::vector<std::string> all = processes().all_gather(write.take());
  for (size_t process = 1; process < all.size(); ++process) {
    if (all[process] == all.front()) continue;
    throw InputError(
        "the processes must have the same job and data, but:{}\n{}",
        differences(decode_premises(all.front()), decode_premises(all[process]), process),
        how_to_run_alone);
  }
}

}  // namespace nnrun
