#include "run/agreement.hpp"

#include "base/serialization.hpp"
#include "base/sha256.hpp"
#include "run/run_record.hpp"

namespace nnrun {
namespace {

std::string starting_point(std::span<const MemberState> states) {
  if (states.empty()) return "none";
  Sha256 digests;
  for (const MemberState& state : states) {
    for (const EpochRecord& record : state.history.records()) {
      digests.add(std::as_bytes(std::span(&record.digest, 1)));
    }
    digests.add(std::as_bytes(std::span(&state.steps_done, 1)));
  }
  return fmt::format("that of epoch {} with the digest {:.16}", most_epochs(states),
                     digests.finish());
}

std::string differences(RunRecord first, RunRecord other, size_t process) {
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

void require_agreement(const RunPlan& run_plan, std::span<const MemberState> states,
                       const Processes& processes) {
  if (processes.count() == 1) return;
  RunRecord own = record_of(run_plan);
  own["nnrun's version"] = NNRUN_VERSION;
  own["the checkpoint"] = starting_point(states);
  const std::vector<std::string> all = processes.all_gather(serialized(own));
  for (size_t process = 1; process < all.size(); ++process) {
    if (all[process] == all.front()) continue;
    throw InputError("the processes must have the same job and data, but:{}\n{}",
                     differences(deserialized<RunRecord>(all.front()),
                                 deserialized<RunRecord>(all[process]), process),
                     how_to_run_alone);
  }
}

}  // namespace nnrun
