#include "train/predict.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/float_environment.hpp"
#include "train/downcast.hpp"
#include "train/evaluator.hpp"
#include "train/loading.hpp"
#include "train/outputs.hpp"

namespace nnrun {
namespace {

/// Says so where feedback has to carry the model's own outputs in place of measured ones.
void check_measured(const Ensemble& model, const Query& query, bool one_step, Observer& observer) {
  const Network& network = model.network;
  int64_t gaps = 0;
  for (const Layer* layer : network.outputs()) {
    if (network.longest_delay_of(*layer) == 0) continue;
    for (int64_t unit = 0; unit < layer->size; ++unit) {
      const size_t column = layer->first_output.value_or(0) + unit;
      const std::string& name = model.schema.targets[column].name;
      if (one_step && std::ranges::count(query.absent_targets, name) > 0) {
        throw InputError(
            "--one-step needs the measured outputs, and the data has no column \"{}\". In data "
            "without names they follow the inputs",
            name);
      }
      for (const Sequence& sequence : query.sequences) {
        const size_t steps = one_step ? sequence.length - 1 : network.timing().warmup;
        for (size_t step = 0; step < std::min(steps, sequence.length); ++step) {
          gaps += std::isnan(query.targets.at(sequence.first + step, column)) ? 1 : 0;
        }
      }
    }
  }
  if (gaps == 0) return;
  observer.warn(fmt::format("{} lacks {}; the model's own are fed back in their place",
                            one_step ? "the data" : "the warm-up",
                            counted(gaps, "measured output")));
}

size_t measured_steps_of(const Network& network, bool one_step) {
  if (!network.has_feedback()) return 0;
  return one_step ? SIZE_MAX : static_cast<size_t>(network.timing().warmup);
}

/// One ensemble on a device. Its program serves all pieces, of which none is larger than the first.
class Predictor {
 public:
  Predictor(const Ensemble& ensemble, Device device, bool one_step)
      : ensemble_(ensemble), device_(std::move(device)), one_step_(one_step) {}

  EnsemblePredictions predictions_for(Query& query, bool is_last) {
    const Network& network = ensemble_.network;
    EnsemblePredictions predictions{.schema = ensemble_.schema,
                                    .has_spreads = ensemble_.members.size() > 1};
    if (ensemble_.schema.sequences && query.sequences.empty()) return predictions;
    const bool is_new = !evaluator_;
    is_new ? prepare(query) : replace_inputs(*workspace_, query);
    MemberMean mean(predictions.has_spreads);
    for (const std::vector<double>& weights : ensemble_.members) {
      if (is_new || predictions.has_spreads) (*workspace_)[array::weights].write(weights);
      mean.add(evaluator_->outputs(0, one_step_ ? FeedbackMode::open : FeedbackMode::closed));
    }
    // Other targets' ensembles may need the room.
    if (is_last || workspace_->is_streamed() || (is_new && device_.room() < device_.bytes_held())) {
      evaluator_.reset();
      workspace_.reset();
    }
    predictions.spreads = mean.spreads();
    predictions.outputs = std::move(mean).means();
    predictions.outputs.resize(query.rows * network.output_width());
    if (const auto place = find_blow_up(network, {predictions.outputs, query.sequences})) {
      throw DivergenceError("the simulation blows up at {}: an output is no longer finite", *place);
    }
    if (ensemble_.schema.sequences)
      query.is_predicted = predicted_rows(network, query.rows, query.sequences);
    return predictions;
  }

 private:
  void prepare(const Query& query) {
    workspace_.emplace(load_workspace(ensemble_, query, device_));
    evaluator_.emplace(Evaluation(ensemble_, query, device_.info().memory_bytes), *workspace_);
  }

  const Ensemble& ensemble_;
  Device device_;
  bool one_step_;
  std::optional<Workspace> workspace_;
  std::optional<Evaluator> evaluator_;
};

/// The most rows that keep the numbers on the host, and those in all networks, within bounds.
int64_t rows_in_a_piece(const Model& model) {
  constexpr int64_t for_a_row = 16, for_an_output = 8;
  int64_t on_host = for_a_row, in_layers = 1;
  for (const Ensemble& ensemble : model.ensembles) {
    on_host += static_cast<int64_t>(ensemble.schema.stored_width()) +
               for_an_output * ensemble.network.output_width();
    in_layers += layer_values(ensemble.network);
  }
  return std::max<int64_t>(std::min((1 << 21) / on_host, (1 << 24) / in_layers), 32);
}

/// Takes a model's ensembles through the pieces. All that can be refused is, during the first.
class PieceLoop {
 public:
  PieceLoop(const Model& model, const QueryLoader& load, PredictOptions options,
            const Device& device, Observer& observer)
      : model_(model), load_(load), options_(options), device_(device), observer_(observer) {}

  bool is_done() const { return !stages_.empty() && first_ >= count_; }

  Prediction next() {
    Prediction piece;
    Matrix all_targets;
    for (size_t index = 0; const Ensemble& ensemble : model_.ensembles) {
      if (first_ == 0) add_stage(ensemble);
      Stage& stage = stages_[index];
      if (stage.rows) {
        piece.query = {};  // So that two are never held.
        piece.query = stage.rows->take(piece_at(first_));
        all_targets = piece.query.targets;
      }
      if (model_.ensembles.size() > 1 && ensemble.network.has_feedback())
        piece.query.targets = all_targets.column(index);
      predict_with(ensemble, stage, piece);
      ++index;
    }
    first_ += size_;
    return piece;
  }

 private:
  struct Stage {
    std::optional<QueryRows> rows;  ///< Unless they are those of the stage before
    std::optional<Ensemble> narrowed;
    std::optional<Predictor> predictor, in_f32;
    DowncastCosts costs;
  };

  Sequence piece_at(size_t first) const { return {first, std::min(size_, count_ - first)}; }

  void add_stage(const Ensemble& ensemble) {
    const bool is_first = stages_.empty();
    Stage& stage = stages_.emplace_back();
    stage.predictor.emplace(ensemble, device_, options_.one_step);
    if (!is_first) {
      const Ensemble& last = model_.ensembles[stages_.size() - 2];
      if (last.type == ensemble.type && last.schema.inputs == ensemble.schema.inputs) return;
    }
    Schema schema = ensemble.schema;
    schema.targets = model_.targets();
    const QueryRows& rows = stage.rows.emplace(
        load_(schema, {ensemble.type == Type::f32 ? Precision::f32 : Precision::f64,
                       measured_steps_of(ensemble.network, options_.one_step), &spill_}));
    if (!is_first && rows.is_divisible && rows.count != count_)
      throw InputError("the data changed while it was read for each target");
    size_ = count_ = rows.count;
    if (rows.is_divisible && count_ > 0)
      size_ = equal_share(static_cast<int64_t>(count_), rows_in_a_piece(model_));
  }

  void predict_with(const Ensemble& ensemble, Stage& stage, Prediction& piece) {
    Query& query = piece.query;
    const bool is_last = first_ + size_ >= count_;
    if (options_.one_step && !ensemble.network.has_feedback())
      throw InputError("--one-step: the model has no feedback, so measured outputs change nothing");
    if (!query.sequences.empty()) check_measured(ensemble, query, options_.one_step, observer_);
    piece.predictions.push_back(stage.predictor->predictions_for(query, is_last));
    if (!options_.downcasts || ensemble.type == Type::f32) return;

    Query narrow = downcast(query);
    if (first_ == 0) {
      // A later piece may have a number that is too large.
      for (size_t first = size_; stage.rows && first < count_; first += size_)
        downcast(stage.rows->take(piece_at(first)));
      stage.in_f32.emplace(stage.narrowed.emplace(downcast(ensemble)), device_, options_.one_step);
    }
    EnsemblePredictions predictions = stage.in_f32->predictions_for(narrow, is_last);
    stage.costs.add(query, piece.predictions.back(), predictions);
    if (is_last)
      std::ranges::move(stage.costs.lines(ensemble.schema), std::back_inserter(piece.costs));
    piece.predictions.back() = std::move(predictions);
  }

  const Model& model_;
  const QueryLoader& load_;
  PredictOptions options_;
  const Device& device_;
  Observer& observer_;
  SpillFile spill_;
  std::deque<Stage> stages_;                 ///< One for each ensemble
  size_t count_ = 0, size_ = 0, first_ = 0;  ///< Rows: all, in a piece, and before the next
};

}  // namespace

void predict(const Model& model, const QueryLoader& load, PredictOptions options,
             const Device& device, Observer& observer,
             const std::function<void(Prediction)>& visit) {
  const DefaultFloatEnvironment environment;
  const auto claim = device.claim();
  for (PieceLoop loop(model, load, options, device, observer); !loop.is_done();) visit(loop.next());
}

}  // namespace nnrun
