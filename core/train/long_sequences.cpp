#include "train/long_sequences.hpp"

#include <algorithm>
#include <ranges>

#include "nn/random_key.hpp"
#include "nnrun/math.h"
#include "train/programs/arrays.hpp"
#include "train/programs/epoch_program.hpp"

namespace nnrun {

LongSequences::LongSequences(const Plan& plan, Workspace& workspace)
    : plan_(plan), workspace_(workspace) {
  for (const NamedProgram& program : programs_for_long_sequences(plan))
    routines_.push_back(workspace.prepare(program));
}

void LongSequences::begin_epoch(int64_t epoch) {
  std::vector<int32_t> order;
  for (const Spec& member : plan_.members) {
    const int32_t key = random_key(member.seed, RandomUse::shuffle, epoch);
    const auto examples = static_cast<int32_t>(member.examples());
    for (int32_t place = 0; place < plan_.steps * plan_.batch; ++place)
      order.push_back(nnrun_shuffle(key, place, examples));
  }
  workspace_[array::order].memory.write(order);
  routines_.front().run();

  std::vector<int32_t> slots(order.size(), -1);
  pauses_.clear();
  const int64_t batch = plan_.batch;
  for (int64_t member = 0; member < plan_.size(); ++member) {
    const std::vector<Sequence>& sequences = plan_.members[member].data->windows;
    for (int64_t step = 0; step < plan_.steps; ++step) {
      const int64_t first = (member * plan_.steps + step) * batch;
      std::multimap<size_t, int64_t, std::greater<>> places;  // By bucket
      const int64_t real_places = std::min(batch, std::ssize(sequences) - step * batch);
      for (int64_t place = first; place < first + real_places; ++place) {
        if (const size_t bucket = bucket_of(plan_.buckets, sequences[order[place]]); bucket > 0)
          places.emplace(bucket, place);
      }
      for (int32_t slot = 0; const auto& [bucket, place] : places) {
        Pause& pause = pauses_[step];
        pause.buckets.resize(std::max(pause.buckets.size(), places.size()));
        pause.buckets[slot] = std::max(pause.buckets[slot], bucket);
        pause.picks.resize(2 * batch * plan_.size());
        pause.picks[2 * (member * batch + slot)] = order[place];
        pause.picks[2 * (member * batch + slot) + 1] = static_cast<int32_t>(step);
        slots[place] = slot++;
      }
    }
  }
  workspace_[array::long_slots].memory.write(slots);
}

void LongSequences::run_steps(const Routine& epoch, int64_t first, int64_t end) const {
  for (const auto& [step, pause] :
       std::ranges::subrange(pauses_.lower_bound(first), pauses_.lower_bound(end))) {
    if (first < step) epoch.run(std::exchange(first, step), step);
    workspace_[array::long_picks].memory.write(pause.picks);
    for (size_t slot = 0; slot < pause.buckets.size(); ++slot)
      routines_[pause.buckets[slot]].run(slot, slot + 1);
  }
  epoch.run(first, end);
}

}  // namespace nnrun
