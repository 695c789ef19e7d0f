#include "run/model_selection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/sha256.hpp"
#include "data/dataset_views.hpp"
#include "ir/catalog.hpp"
#include "run/scores.hpp"
#include "train/divergence.hpp"

namespace nnrun {
namespace {

std::string fingerprint_of(std::string_view model) { return Sha256().add(model).finish(); }

Summary summary_of_settings(const RunPlan& run_plan, const Device& device) {
  const Job& job = run_plan.job;
  Summary summary{.backend = device.plugin().name(),
                  .backend_version = device.plugin().version(),
                  .device = device.info().name,
                  .driver = device.info().driver,
                  .math = *job.math == MathMode::fast ? "fast" : "exact",
                  .files = run_plan.files()};
  summary.members.resize(run_plan.members());
  return summary;
}

/// A plan that only scores: the model's network, on the rows of the candidate whose schema it has.
Plan plan_of_merged(const search::Search& search, const search::Outcome& outcome) {
  Spec spec = search.candidates[outcome.leader].whole;
  spec.network = std::make_shared<const Network>(outcome.ensemble.network);
  spec.start = {};
  if (std::exchange(spec.method.type, outcome.ensemble.type) != outcome.ensemble.type)
    spec.data = std::make_shared<const Dataset>(in_precision(*spec.data, Precision::f32));
  return Plan({spec});
}

/// Each member of the model beside the fold that it didn't see. One that was refitted saw them all,
/// so the members that chose it stand in. None if the job's own validation rows stood in for folds.
std::vector<Examinee> members_on_their_folds(const search::Search& search,
                                             const search::Outcome& outcome, EpochLoop& loop) {
  const search::Candidate& leader = search.candidates[outcome.leader];
  const Ensemble& model = outcome.ensemble;
  const size_t count = search.refits ? search.folds() : model.members.size();
  std::vector<Examinee> examinees;
  for (size_t place = 0; place < std::min(count, search.data().folds); ++place) {
    const size_t member = search.refits ? leader.first_member + place : outcome.members[place];
    std::shared_ptr<const Dataset> data = leader.folds[member - leader.first_member].data;
    if (leader.whole.method.type != model.type)
      data = std::make_shared<const Dataset>(in_precision(*data, Precision::f32));
    const std::vector<double> weights =
        search.refits ? loop.weights_of(member) : model.members[place];
    examinees.push_back({{model.type, model.schema, model.network, {weights}}, data});
  }
  return examinees;
}

class ModelSelector {
 public:
  ModelSelector(const RunPlan& run_plan, EpochLoop& loop)
      : run_plan_(run_plan), loop_(loop), summary_(summary_of_settings(run_plan, loop.device())) {}

  SelectedModel select_model() && {
    Model model;
    for (const TargetPlan& target : run_plan_.targets) {
      model.ensembles.push_back(target.search ? merge_and_score(target) : choose_and_score(target));
      measure_importance(target, model.ensembles.back());
    }
    sum_up(model);
    std::string bytes = encode_model(model);
    summary_.fingerprint = fingerprint_of(bytes);
    for (size_t member = 0; member < run_plan_.members(); ++member) sum_up(member);
    warn_of_mishaps();
    std::ranges::move(dead_output_warnings(summary_.held_out(), &summary_.metrics.front()),
                      std::back_inserter(summary_.warnings));
    summary_.importance = std::move(importance_).result();
    std::ranges::move(summary_.importance.warnings(), std::back_inserter(summary_.warnings));
    summary_.test_digest = digest_of(predictions_);
    return {std::move(summary_), std::move(findings_),    std::move(model),
            std::move(bytes),    std::move(predictions_), std::move(merged_plans_)};
  }

 private:
  const MemberState& state(size_t member) const { return loop_.states()[member]; }

  bool takes_best() const { return *run_plan_.job.ensemble.combine == Combine::best; }
  bool takes_median() const { return *run_plan_.job.ensemble.combine == Combine::median; }

  /// In the order in which the model takes them.
  std::vector<size_t> survivors(const TargetPlan& target) const {
    std::vector<size_t> members;
    std::ranges::copy_if(target.members, std::back_inserter(members),
                         [&](size_t member) { return !state(member).is_lost(); });
    if (!takes_best()) return fit_for_a_mean(std::move(members), loop_.states());
    std::ranges::stable_sort(members, {}, [&](size_t member) {
      return state(member).kept().value_or(EpochRecord{}).loss();
    });
    return members;
  }

  /// The members of a target's model, and how they do on the training rows.
  struct Selection {
    std::vector<size_t> members;
    std::vector<std::vector<double>> weights;
    SplitScores scores;
    std::map<size_t, std::string> blow_ups;  ///< Of those left out for one
  };

  /// Scores the candidates together, and again without those that turn out to be flawed.
  Selection select(const TargetPlan& target, const EnsembleScorer& scorer, bool takes_blow_ups) {
    Selection selection;
    for (bool is_flawed = true; is_flawed;) {
      selection.members = survivors(target);
      std::erase_if(selection.members, [&](size_t it) { return selection.blow_ups.contains(it); });
      if (selection.members.empty()) break;
      if (takes_best()) selection.members.resize(1);
      selection.weights.clear();
      for (const size_t member : selection.members)
        selection.weights.push_back(loop_.weights_of(member));
      selection.scores = scorer.on_training_rows(selection.weights);
      is_flawed = false;
      for (size_t index = 0; const Flaws& flaws : selection.scores.of_members) {
        const size_t member = selection.members[index++];
        if (!flaws.any() || (flaws.blow_up && takes_blow_ups)) continue;
        is_flawed = true;
        if (flaws.blow_up) {
          selection.blow_ups.emplace(member, *flaws.blow_up);
        } else {
          loop_.mark_diverged(member, divergence_text(state(member).kept_epoch(),
                                                      "an output for a training row is"));
        }
      }
    }
    return selection;
  }

  Ensemble choose_and_score(const TargetPlan& target) {
    const Plan& plan = run_plan_.plan_of(target.members.front());
    const int64_t score_from = *run_plan_.job.data.score_from;
    const Evaluator& evaluator = loop_.evaluator_for(plan);
    const EnsembleScorer scorer(plan, score_from, evaluator, takes_median());
    Selection selection = select(target, scorer, false);
    // If all blow up, they may still serve for one step ahead.
    if (selection.members.empty()) selection = select(target, scorer, true);
    if (target.members.size() > 1) summary_.combine = run_plan_.combine_name();
    for (const size_t member : selection.members) summary_.members[member].is_in_model = true;
    blow_ups_.merge(selection.blow_ups);
    predictions_.push_back(
        scorer.add_scores(summary_, findings_, selection.weights, std::move(selection.scores)));
    Ensemble ensemble{plan.type, plan.data().schema, plan.network, std::move(selection.weights)};
    ensemble.takes_median = takes_median() && ensemble.members.size() > 1;
    if (const auto& start = target.spec.start.model) {
      EnsembleScorer(plan, score_from, evaluator, start->takes_median)
          .add_scores_before(summary_, start->members);
      ensemble.shows_spread = start->shows_spread || target.job.ensemble.members.given();
    }
    calibrate(ensemble, scorer);
    for (const size_t member : target.members) {
      if (state(member).is_lost()) continue;
      calibrations_alone_[member] =
          selection.members == std::vector{member}
              ? ensemble.calibrations
              : calibrations_of(scorer, std::array{loop_.weights_of(member)});
    }
    return ensemble;
  }

  /// A run of format 1 keeps the model file that it had.
  std::vector<Calibration> calibrations_of(const EnsembleScorer& scorer,
                                           EnsembleScorer::Members members) const {
    return run_plan_.job.data.is_format1 ? std::vector<Calibration>() : scorer.calibrate(members);
  }

  /// Once it has been scored.
  void calibrate(Ensemble& ensemble, const EnsembleScorer& scorer) {
    ensemble.calibrations = calibrations_of(scorer, ensemble.members);
    const TestPredictions& test = predictions_.back();
    add_coverage(summary_.coverage, test.scoring, test.values, ensemble.calibrations);
  }

  Ensemble merge_and_score(const TargetPlan& target) {
    const search::Search& search = *target.search;
    search::Outcome outcome = search::outcome_of(search, loop_);
    const auto& members = outcome.ensemble.members;
    outcome.ensemble.takes_median = takes_median() && members.size() > 1;
    summary_.searches.push_back(summary_of(target, outcome));
    summary_.searches.back().target = run_plan_.spec_of(target.members.front()).target;
    if (members.size() > 1) summary_.combine = run_plan_.combine_name();
    const size_t each = target.members.size() / search.candidates.size();
    for (size_t index = 0; const size_t member : target.members)
      summary_.members[member].candidate = static_cast<int64_t>(index++ / each + 1);
    for (const size_t member : outcome.members) summary_.members[member].is_in_model = true;

    const Plan& plan = merged_plans_.emplace_back(plan_of_merged(search, outcome));
    const EnsembleScorer scorer(plan, *run_plan_.job.data.score_from, loop_.evaluator_for(plan),
                                takes_median(), outcome.out_of_fold);
    predictions_.push_back(
        scorer.add_scores(summary_, findings_, members, scorer.on_training_rows(members)));
    calibrate(outcome.ensemble, scorer);
    if (search.data().test.rows == 0) out_of_fold_ = members_on_their_folds(search, outcome, loop_);
    outcome.ensemble.shows_spread = members.size() == 1 || target.job.ensemble.members.given();
    return std::move(outcome.ensemble);
  }

  void measure_importance(const TargetPlan& target, const Ensemble& ensemble) {
    // It predicts, and that is always exact.
    if (!loop_.device().info().inexact[static_cast<uint32_t>(ensemble.type)].empty()) return;
    double work = 0;
    for (const size_t member : target.members) {
      const Spec& spec = run_plan_.spec_of(member);
      const auto epochs = static_cast<double>(state(member).history.epochs());
      if (epochs > 0)
        work += spec.work() / static_cast<double>(spec.hyperparameters.epochs) * epochs;
    }
    const Plan& plan =
        target.search ? merged_plans_.back() : run_plan_.plan_of(target.members.front());
    loop_.release_evaluator();
    std::vector<Examinee> examinees = std::exchange(out_of_fold_, {});
    if (examinees.empty()) examinees.push_back({ensemble, plan.members.front().data});
    importance_.add(examinees, loop_.device(), work);
  }

  /// "lm", or "lm, adam" where the model's members differ.
  std::string of_all_in_model(const auto& text_of) const {
    std::vector<std::string_view> texts;
    for (size_t member = 0; member < run_plan_.members(); ++member) {
      const std::string_view text = text_of(run_plan_.plan_of(member));
      if (summary_.members[member].is_in_model && std::ranges::count(texts, text) == 0)
        texts.push_back(text);
    }
    return fmt::format("{}", fmt::join(texts, ", "));
  }

  void sum_up(const Model& model) {
    summary_.optimizer = of_all_in_model([](const Plan& it) { return it.optimizer->name; });
    summary_.loss = of_all_in_model([](const Plan& it) { return it.loss->name; });
    for (const Ensemble& it : model.ensembles) {
      summary_.parameters = std::max(summary_.parameters, it.network.parameter_count());
      const std::string precision(type_name(static_cast<uint32_t>(it.type)));
      if (summary_.precision.find(precision) == std::string::npos)
        summary_.precision += (summary_.precision.empty() ? "" : ", ") + precision;
    }
  }

  std::string fingerprint_alone(size_t member) const {
    if (run_plan_.members() == 1) return summary_.fingerprint;
    const Plan& plan = run_plan_.plan_of(member);
    Ensemble alone{plan.type, plan.data().schema, plan.network, {loop_.weights_of(member)}};
    if (calibrations_alone_.contains(member)) alone.calibrations = calibrations_alone_.at(member);
    return fingerprint_of(encode_model({{std::move(alone)}}));
  }

  void sum_up(size_t member) {
    const History& history = state(member).history;
    MemberSummary& own = summary_.members[member];
    own.seed = run_plan_.spec_of(member).seed;
    own.target = run_plan_.spec_of(member).target;
    own.epochs_run = history.epochs();
    own.best_epoch = state(member).kept_epoch();
    own.stop = loop_.stop_of(member);
    if (const std::optional<EpochRecord> best = state(member).kept()) {
      own.train_loss = best->train_loss;
      own.validation_loss = best->validation_loss;
    }
    if (state(member).is_lost()) return;
    if (own.candidate == 0) own.fingerprint = fingerprint_alone(member);
    if ((own.stop == stop::diverged || own.candidate > 0) && !own.is_in_model) return;
    summary_.steps_per_epoch = std::max(summary_.steps_per_epoch, run_plan_.plan_of(member).steps);
    if (own.is_in_model) summary_.best_epoch = std::max(summary_.best_epoch, own.best_epoch);
    if (summary_.stop.empty() || own.epochs_run > summary_.epochs_run) {
      summary_.epochs_run = own.epochs_run;
      summary_.stop = own.stop;
    }
  }

  /// Empty for a member that trained to its end and didn't blow up.
  std::string mishap_of(size_t member) const {
    const std::string name = run_plan_.name_of(member), &divergence = state(member).divergence;
    if (blow_ups_.contains(member)) {
      return fmt::format("{} is left out, since its simulation of the train rows blows up at {}",
                         name, blow_ups_.at(member));
    }
    // A search expects some candidates to fail, and trials.csv shows them.
    if (divergence.empty() || summary_.members[member].candidate > 0) return "";
    if (!summary_.members[member].is_in_model) {
      return fmt::format("{} is left out, since it diverged {}", name, divergence);
    }
    const int64_t epoch = state(member).kept_epoch();
    if (run_plan_.members() > 1) {
      return fmt::format("{} diverged {}; the model has its epoch {}", name, divergence, epoch);
    }
    return fmt::format("training diverged {}; the model is that of epoch {}. {}", divergence, epoch,
                       divergence_hint(run_plan_.spec_of(member)));
  }

  void warn_of_mishaps() {
    constexpr int64_t most_named = 5;
    int64_t count = 0;
    for (size_t member = 0; member < run_plan_.members(); ++member) {
      std::string mishap = mishap_of(member);
      if (!mishap.empty() && ++count <= most_named) summary_.warnings.push_back(std::move(mishap));
    }
    if (count <= most_named) return;
    summary_.warnings.push_back(counted(count - most_named, "more member") +
                                " diverged or blew up; the summary's list of members tells which");
  }

  const RunPlan& run_plan_;
  EpochLoop& loop_;
  Summary summary_;
  Findings findings_;
  ImportanceMeter importance_;
  std::vector<Examinee> out_of_fold_;  ///< Of the latest search, if it has no test rows
  std::vector<TestPredictions> predictions_;
  std::list<Plan> merged_plans_;
  std::map<size_t, std::string> blow_ups_;  ///< Their places, by member
  /// What each member would have in a run of its own.
  std::map<size_t, std::vector<Calibration>> calibrations_alone_;
};

}  // namespace

SelectedModel select_model(const RunPlan& run_plan, EpochLoop& loop) {
  return ModelSelector(run_plan, loop).select_model();
}

}  // namespace nnrun
