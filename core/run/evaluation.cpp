#include "run/evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "config/data/thresholds.hpp"
#include "data/categories.hpp"
#include "run/forecasting.hpp"
#include "run/report/naive_forecasts.hpp"
#include "run/report/summary.hpp"
#include "run/serving.hpp"
#include "run/stored_run.hpp"

namespace nnrun {
namespace {

/// Gathers one ensemble's predictions and their targets, as a run has those of its test rows.
class ScoredRows {
 public:
  /// Its targets are those of the model from `first_target` on.
  ScoredRows(const Schema& schema, size_t first_target, const DataSettings& settings)
      : first_target_(first_target),
        first_step_(static_cast<size_t>(*settings.score_from) - 1),
        labels_(schema.labels),
        scoring_{"evaluated",
                 schema,
                 split_,
                 {},
                 [this](size_t it) { return labels_[it]; },
                 thresholds_of(schema, *settings.on_above)},
        scorer_(scoring_) {}
  ScoredRows(const ScoredRows&) = delete;
  ScoredRows& operator=(const ScoredRows&) = delete;

  void add(const Query& query, const EnsemblePredictions& predictions) {
    if (std::exchange(words_, query.labels) != query.labels) begin_source();
    const size_t first = split_.rows;
    std::vector<double> outputs;
    const auto add_row = [&](size_t row, bool is_scored) {
      const size_t width = scoring_.schema.output_width();
      const auto own = std::span(predictions.outputs).subspan(row * width, width);
      outputs.insert(outputs.end(), own.begin(), own.end());
      scoring_.is_scored.push_back(is_scored && query.is_predicted[row]);
      if (!query.dates.empty()) {
        split_.has_dates = true;
        split_.times.resize(split_.rows, NAN);
        split_.times.push_back(query.dates[row]);
      }
      ++split_.rows;
    };
    for (size_t row = 0; row < query.rows && !scoring_.schema.sequences; ++row) {
      add_row(row, true);
      add_measured(measured_in(query, row));
      split_.own_rows += scoring_.counts(split_.rows - 1) ? 1 : 0;
    }
    std::vector<bool> is_printed(query.rows);
    for (const size_t row : query.output_rows) is_printed[row] = true;
    for (size_t index = 0; index < query.sequences.size(); ++index)
      add_stretch(query, index, is_printed, add_row);
    const std::vector<double> own = predictions_of(scoring_.schema, outputs);
    scorer_.add(first, own, outputs);
    predictions_.insert(predictions_.end(), own.begin(), own.end());
  }

  Metrics metrics() const { return scorer_.metrics(); }

  void add_findings(Assessment& assessment, Metrics own) const {
    const std::vector<double> constant = constant_prediction(scoring_);
    Metrics trivial = measure_constant(scoring_, constant, class_shares(scoring_));
    if (!std::isnan(score_named(own.overall, "one_step_rmse")))
      add_one_step(trivial, measure_naive_step(scoring_, constant));
    assessment.baseline.task = scoring_.schema.task;
    if (!labels_.empty())
      assessment.baseline.label = labels_[static_cast<size_t>(constant.front())];
    assessment.findings.add_plots(scoring_, predictions_, own, trivial);
    for (std::string& text : dead_output_warnings(own, nullptr))
      assessment.warnings.push_back(std::move(text));
    if (first_target_ == 0) {
      assessment.metrics = std::move(own);
      assessment.baseline.metrics = {std::move(trivial)};
    } else {
      pool(assessment.metrics, own);
      pool(assessment.baseline.metrics.front(), trivial);
    }
  }

 private:
  void begin_source() {
    latest_sequence_ = 0;
    classes_.clear();
    if (scoring_.schema.task != Task::classification) return;
    const std::vector<std::string>& words = (*words_)[first_target_];
    for (size_t i = 0; const auto known : match_categories(words, scoring_.schema.labels, true)) {
      const std::string& word = words[i++];
      if (known || word.empty() || word == "NA") {
        classes_.push_back(known ? static_cast<double>(*known) : NAN);
        continue;
      }
      const auto [entry, is_new] = unseen_.try_emplace(word, labels_.size());
      if (is_new) labels_.push_back(word);
      classes_.push_back(static_cast<double>(entry->second));
    }
  }

  std::vector<double> measured_in(const Query& query, size_t row) const {
    const auto own =
        std::span(query.measured)
            .subspan(row * words_->size() + first_target_, scoring_.schema.targets.size());
    if (labels_.empty() || std::isnan(own[0])) return {own.begin(), own.end()};
    return {classes_[static_cast<size_t>(own[0])]};
  }

  void add_measured(std::span<const double> values) {
    if (labels_.empty()) {
      split_.measured.insert(split_.measured.end(), values.begin(), values.end());
    } else {
      split_.classes.push_back(std::isnan(values[0]) ? -1 : static_cast<int32_t>(values[0]));
    }
  }

  void add_stretch(const Query& query, size_t index, const std::vector<bool>& is_printed,
                   const auto& add_row) {
    const Stretch stretch = query.stretch(index);
    const Sequence own = query.own_rows(index);
    const bool has_one_prediction = scoring_.schema.sequences->one_prediction;
    if (std::exchange(latest_sequence_, stretch.number) != stretch.number)
      split_.sequences.push_back({split_.rows, 0});
    split_.sequences.back().length += own.length;
    // A sequence's one target may stand in any of its rows.
    std::vector<double>& latest = latest_targets_[stretch.lane];
    latest.resize(scoring_.schema.targets.size(), NAN);
    for (size_t row = own.first; row < own.end(); ++row) {
      add_row(row, stretch.steps_before + row - own.first >= first_step_);
      for (size_t target = 0; const double value : measured_in(query, row)) {
        if (!has_one_prediction || !std::isnan(value)) latest[target] = value;
        ++target;
      }
      add_measured(latest);
      split_.own_rows += has_one_prediction || is_printed[row] ? 1 : 0;
    }
    if (stretch.is_last) latest_targets_.erase(stretch.lane);
  }

  size_t first_target_, first_step_;
  std::vector<std::string> labels_;  ///< The model's, and then those that it doesn't know
  std::map<std::string, size_t> unseen_;
  Split split_;
  Scoring scoring_;
  Scorer scorer_;
  std::vector<double> predictions_;

  decltype(Query::labels) words_;  ///< Of the source at hand
  std::vector<double> classes_;    ///< For each of this target's
  size_t latest_sequence_ = 0;
  std::map<size_t, std::vector<double>> latest_targets_;  ///< By lane
};

struct ScoringPass {
  std::deque<ScoredRows> rows;  ///< For each ensemble
  bool has_all_targets = true;
};

ScoringPass score_sources(const Model& model, std::span<const Source> sources,
                          const DataSettings& settings, const PredictOptions& options,
                          const Device& device, Observer& observer) {
  ScoringPass pass;
  for (size_t first = 0; const Ensemble& ensemble : model.ensembles) {
    pass.rows.emplace_back(ensemble.schema, first, settings);
    first += ensemble.schema.targets.size();
  }
  const auto add = [&](const Prediction& piece) {
    pass.has_all_targets &= piece.query.absent_targets.empty();
    for (size_t index = 0; ScoredRows & own : pass.rows)
      own.add(piece.query, piece.predictions[index++]);
    for (const std::string& cost : piece.costs) observer.note(cost + "\n");
  };
  for (const Source& source : sources)
    predict(model, query_loader(source, settings.table), options, device, observer, add);
  return pass;
}

}  // namespace

Assessment evaluate(const Model& model, std::span<const Source> sources,
                    const DataSettings& settings, bool downcasts, const Device& device,
                    Observer& observer) {
  const DefaultFloatEnvironment environment;
  const Ensemble& first = model.ensembles.front();
  if (first.schema.forecast)
    return evaluate_forecasts(model, sources, settings, downcasts, device, observer);
  check_thresholds(settings, {.task = first.schema.task, .targets = model.targets()});
  if (settings.score_from.given() && !first.schema.sequences)
    settings.score_from.refuse("the network has neither taps nor state");
  PredictOptions options{.downcasts = downcasts, .scores = true, .dates = true};
  const ScoringPass closed = score_sources(model, sources, settings, options, device, observer);
  const auto can_be_read_again = [](const Source& it) { return it.memory || !is_other(it.file); };
  options.one_step = first.network.has_feedback() && closed.has_all_targets &&
                     std::ranges::all_of(sources, can_be_read_again);
  Observer silent;
  const ScoringPass open = options.one_step
                               ? score_sources(model, sources, settings, options, device, silent)
                               : ScoringPass();

  Assessment assessment{.baseline = {.rows = "these"}};
  for (size_t index = 0; index < closed.rows.size(); ++index) {
    Metrics own = closed.rows[index].metrics();
    if (options.one_step) add_one_step(own, open.rows[index].metrics());
    closed.rows[index].add_findings(assessment, std::move(own));
  }
  if (assessment.metrics.cells == 0)
    throw InputError("there is nothing to score: no row has both a prediction and a target");
  for (const std::string& warning : assessment.warnings) observer.warn(warning);
  return assessment;
}

void take_scoring_of_run(const std::filesystem::path& model, DataSettings& settings) {
  if (const std::optional<StoredRun> run = read_stored_run(model))
    take_scoring(run->record, settings);
}

void take_scoring(const KeyValues& record, DataSettings& settings) {
  std::vector<Override> keys{{"data.train", "unread"}, any_steps};
  for (const SettingBase* key : {static_cast<SettingBase*>(&settings.on_above),
                                 static_cast<SettingBase*>(&settings.score_from)}) {
    if (record.contains(key->key)) keys.push_back({key->key, record.at(key->key)});
  }
  const DataSettings recorded = make_job(keys).data;
  settings.on_above.choose(*recorded.on_above);
  settings.score_from.choose(*recorded.score_from);
}

std::string assessment_text(const Assessment& assessment) {
  std::vector<Fact> facts{{"rows", std::to_string(assessment.metrics.rows)},
                          {"scores", scores_text(assessment.metrics)}};
  std::ranges::move(baseline_facts(assessment.metrics, assessment.baseline),
                    std::back_inserter(facts));
  return facts_text(facts);
}

}  // namespace nnrun
