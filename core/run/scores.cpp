#include "run/scores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "data/forecast/windows.hpp"
#include "run/held_out_errors.hpp"
#include "run/report/dead_members.hpp"
#include "run/report/naive_forecasts.hpp"
#include "train/outputs.hpp"

namespace nnrun {
namespace {

/// Indices beyond the schema's labels stand for those that no training row has.
std::string label_of(const Plan& plan, size_t index) {
  const std::vector<std::string>& labels = plan.data().schema.labels;
  return index < labels.size() ? labels[index]
                               : plan.data().unseen_labels.at(index - labels.size());
}

constexpr std::array split_names{"train", "validation", "test"};

/// With few rows, one target may have a split that another lacks.
void pool_by_split(std::vector<Metrics>& all, Metrics more) {
  const auto rank = [](const Metrics& it) { return std::ranges::find(split_names, it.split); };
  const auto place = std::ranges::lower_bound(all, rank(more), {}, rank);
  if (place != all.end() && place->split == more.split) return pool(*place, more);
  all.insert(place, std::move(more));
}

constexpr size_t validation_part = 1;

std::vector<Scoring> scorings_of(const Plan& plan, int64_t score_from,
                                 std::span<const double> out_of_fold) {
  const Dataset& data = plan.data();
  std::vector<Scoring> scorings;
  for (const Split* split : splits_of(data)) {
    const bool is_out_of_fold = split == &data.validation && !out_of_fold.empty();
    if (is_out_of_fold) split = &data.train;
    const int64_t from_step = split == &data.test ? score_from : 1;
    std::vector<bool> is_scored =
        predicted_rows(plan.network, split->rows, split->sequences, from_step);
    for (size_t row = 0; is_out_of_fold && row < split->rows; ++row)
      is_scored[row] = !std::isnan(out_of_fold[row * data.schema.output_width()]);
    scorings.push_back({split_names[scorings.size()], data.schema, *split, std::move(is_scored),
                        [&plan](size_t index) { return label_of(plan, index); }, data.on_above});
  }
  return scorings;
}

size_t table_row_of(const Dataset& data, size_t test_line) {
  if (!data.test.origins) return data.test_rows[test_line];
  const size_t horizon = data.schema.horizon();
  const ForecastOrigins& origins = *data.test.origins;
  return origins.set->rows[origins.list[test_line / horizon].step + test_line % horizon + 1];
}

double largest_sound_output(const Plan& plan, const Split& split) {
  if (!plan.network.has_feedback()) return std::numeric_limits<double>::max();
  return std::max(far_beyond(plan.data().train.targets), far_beyond(split.targets));
}

}  // namespace

EnsembleScorer::EnsembleScorer(const Plan& plan, int64_t score_from, const Evaluator& evaluator,
                               bool takes_median, std::span<const double> out_of_fold)
    : plan_(plan),
      evaluator_(evaluator),
      takes_median_(takes_median),
      out_of_fold_(out_of_fold),
      scorings_(scorings_of(plan, score_from, out_of_fold)),
      plotted_(scorings_.size() - 1) {
  while (plotted_ > 0 && !scorings_[plotted_].has_anything()) --plotted_;
}

SplitScores EnsembleScorer::score(Members members, size_t part, FeedbackMode mode) const {
  const Scoring& scoring = scorings_[part];
  const double most = largest_sound_output(plan_, scoring.split);
  const auto inspect = [&](Flaws& flaws, const OutputBlock& block) {
    if (!flaws.blow_up) flaws.blow_up = find_blow_up(plan_.network, block, most);
    flaws.has_non_finite = flaws.has_non_finite || !are_finite(block.values);
  };
  SplitScores scores{.of_members = std::vector<Flaws>(members.size())};
  const bool is_kept = part == plotted_ && mode == FeedbackMode::closed;
  if (is_kept) scores.predictions.reserve(scoring.split.rows * scoring.schema.targets.size());
  Scorer scorer(scoring);
  DeadMembers dead_members(scoring, members.size());
  const auto add = [&](size_t rows_before, std::span<const double> outputs) {
    const std::vector<double> predictions = predictions_of(scoring.schema, outputs);
    scorer.add(rows_before, predictions, outputs);
    if (is_kept && scoring.schema.task == Task::classification)
      scores.reliability.add(scoring, rows_before, outputs);
    if (is_kept) std::ranges::copy(predictions, std::back_inserter(scores.predictions));
  };
  if (part == validation_part && !out_of_fold_.empty()) {
    add(0, out_of_fold_);
  } else {
    evaluator_.for_each_block(
        members, takes_median_, part, mode,
        [&](size_t member, const OutputBlock& block) {
          if (members.size() == 1) return;
          inspect(scores.of_members[member], block);
          if (part == 0) dead_members.add(member, block);
        },
        [&](const OutputBlock& mean) {
          inspect(scores.of_mean, mean);
          add(mean.rows_before, mean.values);
        });
  }
  if (members.size() == 1) scores.of_members = {scores.of_mean};
  scores.metrics = scorer.metrics();
  dead_members.add_to(scores.metrics);
  return scores;
}

std::vector<Calibration> EnsembleScorer::calibrate(Members members) const {
  const Scoring& scoring = scorings_[validation_part];
  if (scoring.schema.task == Task::classification || scoring.split.rows == 0) return {};
  HeldOutErrors errors(scoring);
  const auto add = [&](const OutputBlock& mean) {
    errors.add(mean.rows_before, predictions_of(scoring.schema, mean.values));
  };
  if (out_of_fold_.empty()) {
    evaluator_.for_each_block(
        members, takes_median_, validation_part, FeedbackMode::closed,
        [](size_t, const OutputBlock&) {}, add);
  } else {
    add({out_of_fold_});
  }
  return std::move(errors).calibrations();
}

void EnsembleScorer::add_scores_before(Summary& summary, Members members) const {
  for (size_t part = 0; part < scorings_.size(); ++part) {
    if (scorings_[part].split.rows > 0)
      pool_by_split(summary.metrics_before, score(members, part).metrics);
  }
}

TestPredictions EnsembleScorer::add_scores(Summary& summary, Findings& findings, Members members,
                                           SplitScores training) const {
  const std::vector<double> constant = constant_prediction(scorings_.front());
  const std::vector<double> shares = class_shares(scorings_.front());
  summary.baseline.task = plan_.data().schema.task;
  summary.baseline.has_class_weights |= !plan_.data().class_weights.empty();
  if (summary.baseline.task == Task::classification) {
    summary.baseline.label = label_of(plan_, static_cast<size_t>(constant.front()));
  }
  const bool forecasts = plan_.data().schema.forecast != nullptr;
  if (forecasts) summary.baseline.season = best_naive_season(scorings_[plotted_]);
  TestPredictions test{scorings_.back(), {}, [&data = plan_.data()](size_t line) {
                         const size_t in_table = table_row_of(data, line);
                         return RowOrigin{data.places.origin_of(in_table).file,
                                          data.places.number_in_file(in_table)};
                       }};
  for (size_t part = 0; part < scorings_.size(); ++part) {
    const Scoring& scoring = scorings_[part];
    if (scoring.split.rows == 0) continue;
    SplitScores scores = part == 0 ? std::exchange(training, {}) : score(members, part);
    if (const auto& place = scores.of_mean.blow_up) {
      summary.warnings.push_back(
          fmt::format("the simulation of the {} rows blows up at {}", scoring.name, *place));
    }
    Metrics baseline = forecasts ? measure_naive(scoring, summary.baseline.season)
                                 : measure_constant(scoring, constant, shares);
    if (part == validation_part && !out_of_fold_.empty() && !forecasts)
      scores.metrics.rows = baseline.rows = std::ranges::count(scoring.is_scored, true);
    if (part == plotted_) findings.add_plots(scoring, scores.predictions, scores.metrics, baseline);
    if (!scores.reliability.points().empty() &&
        findings.reliabilities.size() < Findings::most_fits) {
      scores.reliability.has_class_weights = !plan_.data().class_weights.empty();
      findings.reliabilities.push_back(std::move(scores.reliability));
    }
    if (plan_.network.has_feedback() && (part != validation_part || out_of_fold_.empty())) {
      add_one_step(scores.metrics, score(members, part, FeedbackMode::open).metrics);
      add_one_step(baseline, measure_naive_step(scoring, constant));
    }
    pool_by_split(summary.metrics, std::move(scores.metrics));
    pool_by_split(summary.baseline.metrics, std::move(baseline));
    if (&scoring.split == &plan_.data().test) test.values = std::move(scores.predictions);
  }
  return test;
}

}  // namespace nnrun
