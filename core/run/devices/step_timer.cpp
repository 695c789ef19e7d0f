#include "run/devices/step_timer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/sha256.hpp"
#include "train/loading.hpp"
#include "train/model_batch.hpp"

namespace nnrun::bench {
namespace {

constexpr int64_t batches_kept = 32;

void keep_first_rows(Split& split, size_t rows) {
  split.rows = std::min(split.rows, rows);
  for (Matrix* matrix : {&split.inputs, &split.targets, &split.weights}) {
    *matrix = matrix->first_rows(rows);
  }
  split.measured.resize(split.rows * split.targets.columns());
  split.classes.resize(std::min(split.classes.size(), rows));
}

struct Burst {
  int64_t count;
  double seconds_for_each;
};

std::vector<Burst> time_bursts(const Device& device, int64_t most, double budget, const Run& run) {
  constexpr int64_t growth = 4;
  device.finish();
  const Stopwatch all;
  std::vector<Burst> bursts;
  int64_t count = 1;
  do {
    const Stopwatch one;
    run(count);
    device.finish();
    const double seconds = one.seconds();
    bursts.push_back({count, seconds / static_cast<double>(count)});
    if (seconds * growth * 2 < budget) count = std::min(most, count * growth);
  } while (all.seconds() < budget);
  return bursts;
}

}  // namespace

double seconds_for_each(const Device& device, int64_t most, double budget, const Run& run) {
  return std::ranges::min(time_bursts(device, most, budget, run), {}, &Burst::seconds_for_each)
      .seconds_for_each;
}

double usual_seconds_for_each(const Device& device, int64_t most, double budget, const Run& run) {
  std::vector<Burst> bursts = time_bursts(device, most, budget, run);
  std::erase_if(bursts, [last = bursts.back()](const Burst& it) { return it.count < last.count; });
  std::ranges::sort(bursts, {}, &Burst::seconds_for_each);
  return bursts[bursts.size() / 2].seconds_for_each;
}

uint64_t digest_of(std::span<const std::byte> bytes) {
  constexpr int digits = 16, base = 16;
  return std::stoull(Sha256().add(bytes).finish().substr(0, digits), nullptr, base);
}

StepTimer::StepTimer(const SessionPlan& session, const Device& device)
    : plan_(first_wave(session.plans.front(), device)),
      workspace_(load_workspace(plan_, device)),
      waves_(static_cast<double>(session.members()) / static_cast<double>(workspace_.members())) {
  const auto lap = [&] {
    device.finish();
    return std::exchange(clock_, {}).seconds();
  };
  copying_ = lap();
  trainer_ = make_trainer(plan_, workspace_);
  compiling_ = lap();
  if (minibatch() != nullptr) minibatch()->begin_epoch(0);
  run_steps(1);
  first_step_ = lap();
}

void StepTimer::run_steps(int64_t count) {
  if (minibatch() != nullptr) return minibatch()->run_steps(0, count);
  trainer_->run_epoch(epoch_++);
}

double StepTimer::seconds_per_step(double budget) {
  return waves_ * seconds_for_each(workspace_.device(), trainer_->steps_per_epoch(), budget,
                                   [&](int64_t count) { run_steps(count); });
}

std::vector<uint64_t> StepTimer::digests() const {
  std::vector<std::string> names = trainer_->state();
  names.emplace_back(array::weights);
  std::vector<uint64_t> all(workspace_.members());
  for (const std::string& name : names) {
    const Memory& memory = workspace_[name].memory;
    std::vector<std::byte> own(memory.bytes() / all.size());
    for (size_t member = 0; member < all.size(); ++member) {
      memory.read_bytes(own, member * own.size());
      all[member] = std::rotl(all[member], 1) ^ digest_of(own);
    }
  }
  return all;
}

std::optional<SessionPlan> first_batches_of(const SessionPlan& session) {
  const Plan& whole = session.plans.front();
  const bool has_loose_rows =
      whole.optimizer->rule != nullptr && whole.data().train.sequences.empty();
  if (!has_loose_rows || whole.steps < 2 * batches_kept) return std::nullopt;
  std::vector<Spec> members;
  for (const Plan& plan : session.plans) {
    const auto data = std::make_shared<Dataset>(plan.data());
    keep_first_rows(data->train, batches_kept * plan.batch);
    data->validation = data->test = {};
    for (const Spec& member : plan.members) members.emplace_back(member).data = data;
  }
  return SessionPlan(std::move(members));
}

}  // namespace nnrun::bench
