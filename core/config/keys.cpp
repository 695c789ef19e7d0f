#include "config/keys.hpp"

#include "config/conv_keys.hpp"
#include "config/search_keys.hpp"
#include "config/tap_forms.hpp"
#include "config/target_forms.hpp"
#include "config/view_forms.hpp"
#include "data/forecast/rule.hpp"

namespace nnrun {
namespace {

using namespace form;

/// Each call adds a key.
struct KeyList {
  std::vector<JobKey> keys;

  void operator()(const std::string& name, auto& setting, const auto& form, const char* fallback) {
    keys.push_back({name, fallback, &setting,
                    [&setting, form](const JobValue& value) { setting.value = form.read(value); },
                    [&setting, form] { return form.write(setting.value); }});
  }
};

constexpr Whole any_seed{0, std::numeric_limits<std::int64_t>::max()};
constexpr Whole layer_size{1, 1 << 20};
constexpr List<Column> columns{};

void add_data_keys(KeyList& key, DataSettings& data, const PathSpelling& spell) {
  const Choice<Encoding> encodings{{"auto", "utf-8", "utf-16le", "utf-16be", "windows-1252"}};
  const Choice<DateOrder> date_orders{{"auto", "dmy", "mdy", "ymd"}};
  key("data.train", data.train, Sources{spell}, nullptr);
  key("data.validation", data.validation, FractionOrSources{{spell}}, "0.15");
  key("data.test", data.test, FractionOrSources{{spell}}, "0.15");
  key("data.split", data.split, Choice<SplitRule>{{"auto", "random", "time", "sequences"}}, "auto");
  key("data.split_seed", data.split_seed, any_seed, "0");
  key("data.targets", data.targets, columns, nullptr);
  key("data.inputs", data.inputs, columns, nullptr);
  key("data.ignore", data.ignore, columns, nullptr);
  key("data.categorical", data.categorical, columns, nullptr);
  key("data.time", data.time, columns, "[]");
  key("data.resample", data.resample, Resample{}, nullptr);
  key("data.max_gap", data.max_gap, positive, "1");
  key("data.max_hole", data.max_hole, Whole{0, longest_hole}, "5");
  key("data.sequence", data.sequence, Column{}, nullptr);
  key("data.group", data.group, Column{}, nullptr);
  key("data.replicates", data.replicates, PresenceFlag{}, "auto");
  key("data.score_from", data.score_from, Whole{1}, "1");
  key("data.on_above", data.on_above, Thresholds{}, nullptr);
  key("data.sample_weight", data.sample_weight, Column{}, nullptr);
  key("data.task", data.task,
      Choice<Task>{{"regression", "classification", "simulation", "forecast"}}, "regression");
  const Whole steps{1, ForecastRule::most_steps};
  key("data.horizon", data.horizon, steps, "1");
  key("data.history", data.history, steps, "1");
  key("data.seasons", data.seasons, List<Whole>{{2, ForecastRule::most_steps}}, "[]");
  key("data.known_ahead", data.known_ahead, columns, nullptr);
  key("data.class_weight", data.class_weight, WeightsOfClasses{}, nullptr);
  key("data.scale", data.scale, Scale{}, "robust");
  key("data.missing", data.missing, Choice<MissingRule>{{"drop", "error", "mean", "flag"}}, "flag");
  key("data.missing_codes", data.missing_codes, Codes{}, "auto");
  key("data.merge_spellings", data.merge_spellings, Flag{}, "true");
  key("data.missing_text", data.table.missing_text, List<Name>{}, nullptr);
  key("data.delimiter", data.table.delimiter, Character{",;\t |:"}, nullptr);
  key("data.decimal", data.table.decimal, Character{".,"}, nullptr);
  key("data.header", data.table.header, PresenceFlag{}, nullptr);
  key("data.row_names", data.table.row_names, PresenceFlag{}, nullptr);
  key("data.comments", data.table.comments, PresenceFlag{}, nullptr);
  key("data.encoding", data.table.encoding, encodings, nullptr);
  key("data.skip_rows", data.table.skip_rows, Whole{0}, nullptr);
  key("data.unit_rows", data.table.unit_rows, Whole{0}, nullptr);
  key("data.date_order", data.table.date_order, date_orders, nullptr);
}

void add_model_keys(KeyList& key, ModelSettings& model, const PathSpelling& spell) {
  key("model.start_from", model.start_from, Path{spell}, nullptr);
  key("model.kind", model.kind, Choice<ModelKind>{{"chain", "state_space"}}, nullptr);
  key("model.states", model.states, Whole{1, 64}, "3");
  key("model.time_scale", model.time_scale, Whole{1, 1 << 20}, "1");
  const Whole small_size{1, Embedding::largest_size};
  key("model.embedding", model.embedding, Name{}, nullptr);
  key("model.embedding_size", model.embedding_size, small_size, "3");
  key("model.embedding_terms", model.embedding_terms, small_size, "8");
  key("model.frequency", model.frequency, positive, "0.5");
  key("model.category_size", model.category_size, small_size, "8");
  key("model.drop_embedding", model.drop_embedding, Flag{}, "false");
  key("model.conv", model.conv, ConvLayers{}, nullptr);
  key("model.hidden", model.hidden, List<Whole>{layer_size}, "[]");
  key("model.activation", model.activation, Name{}, "tanh");
  key("model.output_activation", model.output_activation, Name{}, "linear");
  key("model.bounds", model.bounds, Bounds{}, "auto");
  key("model.norm", model.norm, Name{}, nullptr);
  key("model.window_norm", model.window_norm,
      Choice<WindowNorm::Kind>{{WindowNorm::names.begin(), WindowNorm::names.end()}}, "scale");
  key("model.residual", model.residual, Flag{}, nullptr);
  key("model.dropout", model.dropout, fraction, "0");
  key("model.cell", model.cell, Name{}, "dense");
  key("model.initial_weights", model.initial_weights, Name{}, "uniform");
  key("model.delays", model.delays, Taps{}, "[0]");
  key("model.feedback", model.feedback, Taps{.lowest = 1, .may_be_empty = true}, nullptr);
  key("model.warmup", model.warmup, Whole{0}, "0");
  key("model.readout", model.readout, Choice<Readout>{{"step", "last", "mean"}}, "step");
}

void add_custom_network_keys(KeyList& key, Job& job) {
  for (NamedInput& input : job.inputs) key("inputs." + input.name, input.columns, columns, nullptr);
  for (LayerSettings& layer : job.layers) {
    const std::string table = "layers." + layer.name;
    key(table + ".size", layer.size, layer_size, nullptr);
    key(table + ".cell", layer.cell, Name{}, "dense");
    key(table + ".activation", layer.activation, Name{}, "tanh");
    key(table + ".bias", layer.bias, Flag{}, "true");
    key(table + ".from", layer.from, Connections{}, nullptr);
    key(table + ".targets", layer.targets, columns, nullptr);
  }
}

void add_train_keys(KeyList& key, TrainSettings& train) {
  key("train.optimizer", train.optimizer, Name{}, "auto");
  key("train.loss", train.loss, Name{}, "mse");
  key("train.validation_loss", train.validation_loss, Name{}, nullptr);
  key("train.huber_delta", train.huber_delta, positive, "1");
  key("train.epochs", train.epochs, Whole{0}, "100");
  key("train.batch", train.batch, Batch{}, "auto");
  key("train.learning_rate", train.learning_rate, positive, "1e-3");
  key("train.patience", train.patience, Whole{0}, "10");
  key("train.freeze", train.freeze, List<Name>{}, nullptr);
  key("train.remix", train.remix, Whole{0, 100}, nullptr);
  key("train.shards", train.shards, Whole{1, 4096}, "16");
  key("train.momentum", train.momentum, fraction, "0");
  key("train.beta1", train.beta1, fraction, "0.9");
  key("train.beta2", train.beta2, fraction, "0.999");
  key("train.epsilon", train.epsilon, positive, "1e-8");
  key("train.weight_decay", train.weight_decay, not_negative, "0");
  key("train.clip_norm", train.clip_norm, not_negative, "0");
  key("train.schedule", train.schedule, Name{}, "constant");
  key("train.schedule_epochs", train.schedule_epochs, Whole{1}, "100");
  key("train.warmup_epochs", train.warmup_epochs, Whole{0}, "0");
  key("train.decay", train.decay, factor, "0.1");
  key("train.decay_every", train.decay_every, Whole{1}, "30");
  key("train.fade", train.fade, Flag{}, nullptr);
  key("train.feedback_mode", train.feedback_mode, Choice<FeedbackMode>{{"closed", "open"}},
      "closed");
  key("train.open_epochs", train.open_epochs, Whole{0}, "0");
  key("train.spans", train.spans, List<Whole>{{1, 1 << 24}}, "[]");
  key("train.span_epochs", train.span_epochs, Whole{1, 1 << 24}, "10");
  key("train.truncate", train.truncate, Whole{0}, "0");
  key("train.window", train.window, Whole{0}, "0");
  key("train.stride", train.stride, Whole{1}, "1");
  key("train.max_windows", train.max_windows, Whole{0}, "0");
  key("train.mu", train.mu, positive, "1e-3");
  key("train.mu_decrease", train.mu_decrease, factor, "0.1");
  key("train.mu_increase", train.mu_increase, positive, "10");
  key("train.mu_max", train.mu_max, positive, "1e10");
  key("train.goal", train.goal, not_negative, "0");
  key("train.min_gradient", train.min_gradient, not_negative, "1e-7");
  key("train.checkpoint_every", train.checkpoint_every, not_negative, "30");
}

void add_search_keys(KeyList& key, SearchSettings& search) {
  key("search.effort", search.effort, Choice<Effort>{{"quick", "normal", "best"}}, "normal");
  key("search.folds", search.folds, Whole{1, 100}, "5");
  key("search.max_parameters", search.max_parameters, Whole{1}, nullptr);
  key("search.over", search.over, form::Axes{}, nullptr);
  key("search.screening_folds", search.screening_folds, Whole{1, 100}, "1");
  key("search.screening_epochs", search.screening_epochs, Whole{0}, "0");
  key("search.finalists", search.finalists, Whole{1}, "1");
  key("search.blend", search.blend, Flag{}, "true");
}

}  // namespace

std::vector<JobKey> keys_of(Job& job, const PathSpelling& spell) {
  KeyList key;
  key("seed", job.seed, any_seed, "1");
  key("precision", job.precision, Choice<Precision>{{"f32", "f64"}}, "f32");
  key("math", job.math, Choice<MathMode>{{"exact", "fast"}}, "exact");

  key("backend.name", job.backend.name, Name{}, "auto");
  key("backend.devices", job.backend.devices, List<Whole>{{0, 4095}}, "[0]");
  key("backend.threads", job.backend.threads, Whole{0, 4096}, "0");
  key("backend.memory_limit", job.backend.memory_limit, not_negative, "0");

  add_data_keys(key, job.data, spell);
  add_model_keys(key, job.model, spell);
  add_custom_network_keys(key, job);
  add_train_keys(key, job.train);
  key("ensemble.members", job.ensemble.members, Whole{1, 65536}, "1");
  key("ensemble.combine", job.ensemble.combine,
      Choice<Combine>{{combine_names.begin(), combine_names.end()}}, "mean");
  key("ensemble.per_target", job.ensemble.per_target, Flag{}, "false");
  add_search_keys(key, job.search);
  return std::move(key.keys);
}

}  // namespace nnrun
