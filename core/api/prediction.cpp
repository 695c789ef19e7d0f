#include <algorithm>
#include <charconv>

#include "api/call.hpp"
#include "api/data.hpp"
#include "api/model.hpp"
#include "base/float_environment.hpp"
#include "data/query_columns.hpp"
#include "run/evaluation.hpp"
#include "run/forecasting.hpp"
#include "run/report/summary.hpp"
#include "run/serving.hpp"

using namespace nnrun;
using namespace nnrun::api;

namespace {

constexpr uint32_t prediction_flags =
    NNRUN_PROBABILITIES | NNRUN_JACOBIAN | NNRUN_ONE_STEP | NNRUN_IN_F32;

bool asks_for_probabilities(const nnrun_options* options, const Model& model) {
  if (has_flag(options, NNRUN_PROBABILITIES)) require_classes(model);
  return has_flag(options, NNRUN_PROBABILITIES);
}

/// A model's file doesn't say whether x2 and x1 were an array's columns or a table's.
Source question_for(const LoadedModel& loaded, const nnrun_data* data) {
  Source source = source_of(data);
  const Schema& schema = loaded.model().ensembles.front().schema;
  const size_t count = schema.inputs.size();
  if (data->x == nullptr || data->x->axes < 2 || data->x->shape[data->x->axes - 1] != count ||
      !has_array_names(schema))
    return source;
  std::vector<size_t> numbers(count);
  for (size_t i = 0; i < count; ++i) {
    const std::string& name = schema.inputs[i].name;
    std::from_chars(name.data() + 1, name.data() + name.size(), numbers[i]);
    if (name[0] != 'x' || numbers[i] == 0 || numbers[i] > count) return source;
  }
  if (std::ranges::is_sorted(numbers)) return source;
  throw InputError(
      "{}: its columns may be x1 to x{}, or the model's inputs, which have those names in another "
      "order; give them by name, as a table",
      source.memory->name, count);
}

}  // namespace

struct nnrun_state {
  std::shared_ptr<LoadedModel> loaded;
  bool probabilities = false;
  ListenerObserver observer{nullptr};  ///< Of the call at hand
  std::optional<Stream> stream;

  /// `give` hands the stream its rows, and returns what it has for them.
  nnrun_table* advance(const nnrun_listener* listener, const auto& give) {
    const auto lock = loaded->lock();
    const DefaultFloatEnvironment environment;
    observer = ListenerObserver(listener);
    auto table = std::make_unique<ResultTable>();
    table->add(give(), probabilities, loaded->delays());
    return ResultTable::hand_over(std::move(table));
  }
};

nnrun_code nnrun_predict(nnrun_model* model, const nnrun_data* data, const nnrun_options* options,
                         const nnrun_listener* listener, nnrun_table** table) {
  return giving(table, [&] {
    LoadedModel& loaded = *required(model, "model")->loaded;
    const PredictOptions how = options_of(options, prediction_flags);
    const bool probabilities = asks_for_probabilities(options, loaded.model());
    const Source source = question_for(loaded, data);
    ListenerObserver observer(listener);
    auto results = std::make_unique<ResultTable>();
    const auto add = [&](Prediction piece) {
      if (results->rows > 0) observer.heed_stop();
      for (const std::string& cost : piece.costs) observer.note(cost + "\n");
      results->add(std::move(piece), probabilities, loaded.delays());
    };
    const auto lock = loaded.lock();
    loaded.resident(how.downcasts, observer)
        .predict(source, loaded.settings().data.table, how, observer, std::ref(add));
    return ResultTable::hand_over(std::move(results));
  });
}

nnrun_code nnrun_forecast(nnrun_model* model, const nnrun_data* data, const nnrun_options* options,
                          const nnrun_listener* listener, nnrun_table** table) {
  return giving(table, [&] {
    LoadedModel& loaded = *required(model, "model")->loaded;
    const PredictOptions how = options_of(options, NNRUN_IN_F32);
    const Source source = question_for(loaded, data);
    ListenerObserver observer(listener);
    const auto lock = loaded.lock();
    const DefaultFloatEnvironment environment;
    const Device device = loaded.resident(how.downcasts, observer).device();
    Prediction rows =
        forecast(loaded.model(), {&source, 1}, loaded.settings().data.table, how, device, observer);
    for (const std::string& cost : rows.costs) observer.note(cost + "\n");
    auto results = std::make_unique<ResultTable>();
    results->add(std::move(rows), false, loaded.delays());
    return ResultTable::hand_over(std::move(results));
  });
}

nnrun_code nnrun_evaluate(nnrun_model* model, const nnrun_data* data, const nnrun_options* options,
                          const nnrun_listener* listener, const char** scores) {
  return giving(scores, [&] {
    thread_local std::string latest;
    LoadedModel& loaded = *required(model, "model")->loaded;
    const PredictOptions how = options_of(options, NNRUN_IN_F32);
    if (how.interval) throw InputError("scores have no use for an interval");
    const Source source = question_for(loaded, data);
    ListenerObserver observer(listener);
    const auto lock = loaded.lock();
    const Device device = loaded.resident(how.downcasts, observer).device();
    const Assessment assessment = evaluate(loaded.model(), {&source, 1}, loaded.settings().data,
                                           how.downcasts, device, observer);
    return (latest = metrics_json(assessment.metrics)).c_str();
  });
}

nnrun_code nnrun_start(nnrun_model* model, const nnrun_options* options,
                       const nnrun_listener* listener, nnrun_state** state) {
  return giving(state, [&] {
    LoadedModel& loaded = *required(model, "model")->loaded;
    const PredictOptions how = options_of(options, prediction_flags);
    const auto lock = loaded.lock();
    const DefaultFloatEnvironment environment;
    auto own = std::make_unique<nnrun_state>(
        model->loaded, asks_for_probabilities(options, loaded.model()), ListenerObserver(listener));
    own->stream.emplace(loaded.model(), how, loaded.resident(how.downcasts, own->observer).device(),
                        own->observer, true);
    return own.release();
  });
}

nnrun_code nnrun_feed(nnrun_state* state, const nnrun_data* data, const nnrun_listener* listener,
                      nnrun_table** table) {
  return giving(table, [&] {
    const Source source = question_for(*required(state, "state")->loaded, data);
    return state->advance(listener, [&] {
      add_rows(*state->stream, source, state->loaded->settings().data.table, state->observer);
      return state->stream->take();
    });
  });
}

nnrun_code nnrun_step(nnrun_state* state, const double* inputs, size_t input_count,
                      const double* measured, size_t measured_count, const nnrun_listener* listener,
                      nnrun_table** table) {
  return giving(table, [&] {
    return required(state, "state")->advance(listener, [&] {
      state->stream->add_step(listed(inputs, input_count, "inputs"),
                              listed(measured, measured_count, "measured"));
      return state->stream->take();
    });
  });
}

nnrun_code nnrun_flush(nnrun_state* state, const nnrun_listener* listener, nnrun_table** table) {
  return giving(table, [&] {
    return required(state, "state")->advance(listener, [&] { return state->stream->flush(); });
  });
}

void nnrun_free_state(nnrun_state* state) {
  if (state == nullptr) return;
  const std::shared_ptr<LoadedModel> loaded = state->loaded;
  guarded([&] {
    const auto lock = loaded->lock();
    delete state;
  });
}
