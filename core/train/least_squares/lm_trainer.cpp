#include "train/least_squares/lm_trainer.hpp"

#include <algorithm>

#include "train/epoch_program.hpp"
#include "train/least_squares/lm_programs.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {
namespace {

/// A member's part of an array that has `count` reals for each.
std::span<double> members_part(std::vector<double>& all, int64_t member, int64_t count) {
  return std::span(all).subspan(member * count, count);
}

}  // namespace

LmTrainer::LmTrainer(const Plan& plan, Workspace& workspace, bool is_bayesian)
    : plan_(plan),
      workspace_(workspace),
      sample_weight_(training_sample_weight(plan)),
      problem_(is_bayesian ? std::optional<lm::Problem>(plan) : std::nullopt),
      linearize_(workspace.prepare(lm::linearizing_program(plan, workspace.share(), is_bayesian))),
      try_step_(workspace.prepare(lm::trial_program(plan, workspace.share()))),
      conclude_(workspace.prepare(lm::concluding_program(plan, workspace.share()))),
      scalars_(workspace.members() * lm::DampingSearch::scalar_count),
      is_abandoned_(workspace.members()) {}

std::span<double> LmTrainer::scalars(int64_t member) {
  return members_part(scalars_, member, lm::DampingSearch::scalar_count);
}

void LmTrainer::run(const Routine& routine, const Searches& searches) const {
  std::vector<double> control(searches.size() * lm::Control::count);
  for (int64_t member = 0; const lm::DampingSearch& search : searches) {
    search.write(members_part(control, member++, lm::Control::count));
  }
  workspace_[lm::Control::name].write(control);
  routine.run();
}

std::vector<EpochResult> LmTrainer::run_epoch(int64_t epoch) {
  const int64_t members = workspace_.members();
  Searches searches;
  searches.reserve(members);
  for (int64_t member = 0; member < members; ++member) {
    searches.emplace_back(plan_.job.train, sample_weight_, problem_ ? &*problem_ : nullptr,
                          scalars(member));
  }
  set_feedback_mode(plan_, workspace_, epoch);
  run(linearize_, searches);
  std::vector<double> readings = workspace_[lm::Readings::name].read();
  const int64_t age = plan_.is_open_in(epoch) ? epoch : epoch - *plan_.job.train.open_epochs;
  for (int64_t member = 0; member < members; ++member) {
    searches[member].begin(members_part(readings, member, lm::Readings::count), age);
    if (is_abandoned_[member]) searches[member].give_up();
  }
  while (!std::ranges::all_of(searches, &lm::DampingSearch::is_over)) {
    run(try_step_, searches);
    readings = workspace_[lm::Readings::name].read();
    for (int64_t member = 0; lm::DampingSearch & search : searches) {
      search.judge(members_part(readings, member++, lm::Readings::count));
    }
  }
  run(conclude_, searches);

  std::vector<EpochResult> results = read_epoch_results(workspace_, plan_.type());
  // An open loop that is still to be closed doesn't end the run.
  const bool may_stop = epoch >= *plan_.job.train.open_epochs;
  for (int64_t member = 0; member < members; ++member) {
    results[member].loss = searches[member].mean_loss();
    if (may_stop) results[member].stop = searches[member].stop();
  }
  return results;
}

}  // namespace nnrun
