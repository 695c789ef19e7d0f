#include "train/full_batch_trainer.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "train/loading.hpp"
#include "train/programs/descent_programs.hpp"
#include "train/sample_weights.hpp"

namespace nnrun {
namespace {

double variance_of(const Matrix& targets) {
  double squares = 0, all = 0;
  for (size_t column = 0; column < targets.columns(); ++column) {
    double count = 0, mean = 0;
    for (size_t row = 0; row < targets.rows(); ++row) {
      const double value = targets.at(row, column), before = value - mean;
      if (std::isnan(value)) continue;
      mean += before / ++count;
      squares += before * (value - mean);
    }
    all += count;
  }
  return squares / all;
}

lm::Problem problem_of(const Spec& spec) {
  return {static_cast<double>(spec.network->parameter_count()), training_sample_weight(spec, true),
          variance_of(spec.data->train.targets)};
}

class FullBatchTrainer : public Trainer {
 public:
  FullBatchTrainer(const Plan& plan, Workspace& workspace)
      : plan_(plan), workspace_(workspace), is_abandoned_(plan.size()) {
    for (const NamedProgram& program : training_programs(plan, workspace.share()))
      routines_.push_back(workspace.prepare(program));
    std::map<const Dataset*, std::optional<lm::Problem>> problems;
    for (const Spec& member : plan.members) {
      const Spec::Hyperparameters& own = member.hyperparameters;
      std::optional<lm::Problem>& problem = problems[member.data.get()];
      if (plan.optimizer->is_bayesian && !problem) problem = problem_of(member);
      searches_.push_back(
          linearizes() ? std::make_unique<lm::DampingSearch>(
                             own.damping, own.goals, plan.fold_of(member).sample_weight, problem)
                       : descent::make_search(*plan.optimizer->descent, own.goals, plan.type,
                                              plan.network.parameter_count()));
    }
  }

  std::vector<EpochResult> run_epoch(int64_t epoch) override {
    set_feedback_mode(plan_, workspace_, epoch);
    const int64_t age = plan_.age_in(epoch);
    if (age == 0 && !linearizes()) iterate(StepSearch::measuring);
    iterate(age);
    std::vector<EpochResult> results = read_epoch_results(workspace_, plan_.type);
    for (size_t member = 0; const auto& search : searches_) {
      // What holds in an open loop says nothing about the closed one that is to follow.
      if (epoch >= plan_.opening_epochs()) results[member].stop = search->stop;
      results[member++].loss = search->mean_loss();
    }
    return results;
  }

  int64_t steps_per_epoch() const override { return 1; }

  std::vector<std::string> state() const override {
    if (linearizes()) return {};
    std::vector<std::string> names = plan_.optimizer->descent->arrays();
    names.insert(names.end(), {descent::gradient, descent::direction});
    return names;
  }

  std::span<double> scalars(int64_t member) override { return searches_[member]->scalars; }
  void abandon(int64_t member) override { is_abandoned_[member] = true; }

 private:
  /// Whether a program of its own measures the weights before the trials. If not, the conclusion
  /// of the last iteration has.
  bool linearizes() const { return plan_.optimizer->is_least_squares(); }

  void iterate(int64_t age) {
    const auto measure = [](StepSearch& search, auto readings) { search.measure(readings); };
    if (linearizes()) run(routines_.front(), measure);
    for (size_t member = 0; const auto& search : searches_) {
      search->begin(age);
      search->is_over |= is_abandoned_[member++];
    }
    while (!std::ranges::all_of(searches_, &StepSearch::is_over)) {
      run(routines_.end()[-2], [](StepSearch& search, auto readings) {
        if (!search.is_over) search.judge(readings);
      });
    }
    run(routines_.back(), linearizes() ? Reader() : measure);
  }

  using Reader = std::function<void(StepSearch&, std::span<const double> readings)>;

  void run(const Routine& routine, const Reader& read) const {
    const auto for_each_search = [&](std::span<double> all, const auto& act) {
      const size_t each = all.size() / searches_.size();
      for (size_t member = 0; const auto& search : searches_)
        act(*search, all.subspan(each * member++, each));
    };
    std::vector<double> values(workspace_[array::controls].size());
    for_each_search(values, std::mem_fn(&StepSearch::write));
    workspace_[array::controls].write(values);
    routine.run();
    if (read) for_each_search(values = workspace_[array::readings].read(), read);
  }

  const Plan& plan_;
  Workspace& workspace_;
  std::vector<Routine> routines_;  ///< The last two are the trial and the conclusion
  std::vector<std::unique_ptr<StepSearch>> searches_;
  std::vector<bool> is_abandoned_;
};

}  // namespace

std::unique_ptr<Trainer> make_full_batch_trainer(const Plan& plan, Workspace& workspace) {
  return std::make_unique<FullBatchTrainer>(plan, workspace);
}

}  // namespace nnrun
