#include "config/network_keys.hpp"

#include <algorithm>
#include <initializer_list>

#include "config/conv_keys.hpp"
#include "config/forecast/keys.hpp"
#include "config/system_keys.hpp"
#include "train/model.hpp"

namespace nnrun {
namespace {

template <typename Part>
Part& declare(std::vector<Part>& parts, const std::string& name) {
  const auto place = std::ranges::lower_bound(parts, name, {}, &Part::name);
  return place != parts.end() && place->name == name ? *place : *parts.insert(place, Part{name});
}

void rule_out(std::initializer_list<SettingBase*> settings, std::string_view reason) {
  for (SettingBase* setting : settings) setting->rule_out(reason);
}

bool is_delayed(const Delays& delays) { return delays != Delays{0}; }

/// Whether any layer takes a delay from a source that `counts`.
bool has_delay_from(const Job& job, const auto& counts) {
  return std::ranges::any_of(job.layers, [&](const LayerSettings& layer) {
    return std::ranges::any_of(*layer.from, [&](const Connection& connection) {
      return is_delayed(*connection.delays) && counts(connection.source);
    });
  });
}

void check_layer(LayerSettings& layer, const Job& job) {
  // The layer's table stands where any of its keys does.
  SettingBase table{"layers." + layer.name};
  for (const SettingBase* key : std::initializer_list<const SettingBase*>{
           &layer.targets, &layer.bias, &layer.cell, &layer.activation, &layer.from, &layer.size}) {
    if (key->given()) table.where = key->where;
  }
  if (!layer.size.is_set()) table.refuse("the layer needs a size");
  if (!layer.from.is_set()) table.refuse("the layer needs sources, such as from = { p1 = [0] }");
  if (std::ranges::binary_search(job.inputs, layer.name, {}, &NamedInput::name)) {
    table.refuse("an input has the same name");
  }
  if (!layer.targets->empty()) layer.activation.choose("linear");
}

void check_custom(Job& job) {
  for (LayerSettings& layer : job.layers) check_layer(layer, job);
  if (job.inputs.empty()) {
    job.layers[0].from.refuse("a custom network needs [inputs], such as p1 = [\"a\", \"b\"]");
  }
  for (const NamedInput& input : job.inputs) {
    if (input.columns->empty()) input.columns.refuse("the list names no column");
  }
  if (std::ranges::all_of(job.layers, [](const auto& layer) { return layer.targets->empty(); })) {
    job.layers.back().size.refuse("no layer has targets, so the network has nothing to learn");
  }
  ModelSettings& model = job.model;
  rule_out({&model.hidden, &model.activation, &model.output_activation, &model.cell, &model.delays,
            &model.feedback, &job.data.inputs, &job.data.targets},
           "a custom network says this under [inputs] and [layers]");
}

RowNeeds needs_of(const Job& job) {
  Delays delays = *job.model.delays;
  for (const LayerSettings& layer : job.layers) {
    for (const Connection& from : *layer.from)
      delays.insert(delays.end(), {from.delays->front(), from.delays->back()});
  }
  delays.push_back(0);
  const auto [lowest, highest] = std::ranges::minmax(delays);
  return {job.is_sequential() || job.is_forecast(), job.has_state(),
          *job.model.readout != Readout::step,
          job.has_state() ? SIZE_MAX : static_cast<std::size_t>(highest),
          static_cast<std::size_t>(job.convolved_steps().lookahead - lowest)};
}

void settle_sequence_keys(Job& job) {
  DataSettings& data = job.data;
  TrainSettings& train = job.train;
  const bool one_prediction = *job.model.readout != Readout::step;
  if (!job.is_sequential()) {
    rule_out({&data.score_from, &data.max_hole, &job.model.warmup},
             "the network has neither taps nor state");
    if (*data.split != SplitRule::sequences) {
      data.max_gap.rule_out("the network has neither taps nor state, so gaps change nothing");
    }
  } else if (*data.split == SplitRule::random) {
    data.split.refuse(
        "rows can't be held out at random, since taps and state reach their neighbours; use "
        "\"sequences\" or \"time\"");
  }
  if (*data.missing != MissingRule::flag)
    data.max_hole.rule_out("holes are bridged only under data.missing = \"flag\"");
  if (!job.has_state()) {
    rule_out({&train.truncate, &train.window}, "the network has no state");
  }
  if (!job.has_state() ||
      (!job.is_custom() && !job.identifies_system() && job.model.feedback->empty())) {
    rule_out({&train.feedback_mode, &train.open_epochs, &train.spans},
             "the network has no feedback");
  }
  if (*train.feedback_mode == FeedbackMode::open) {
    rule_out({&train.open_epochs, &train.spans},
             "with feedback_mode = \"open\" every epoch is open");
  }
  if (one_prediction) {
    rule_out({&data.score_from, &train.window},
             "model.readout gives one prediction for a whole sequence");
  }
  if (*train.window == 0 && (train.window.is_set() || !job.identifies_system()))
    train.stride.rule_out("there is no train.window to move");
  if (!job.has_state()) train.max_windows.rule_out("the network has no state");
  train.max_windows.used &= train.max_windows.is_set() || job.is_simulation();
}

}  // namespace

bool Job::has_state() const {
  if (start) return start->network.has_state();
  const auto is_layer = [&](const std::string& source) {
    return std::ranges::binary_search(layers, source, {}, &LayerSettings::name);
  };
  return identifies_system() || convolves_steps() || *model.cell != "dense" ||
         !model.feedback->empty() || has_delay_from(*this, is_layer) ||
         std::ranges::any_of(layers, [](const auto& layer) { return *layer.cell != "dense"; });
}

bool Job::is_sequential() const {
  return has_state() || is_delayed(*model.delays) || *model.readout != Readout::step ||
         has_delay_from(*this, [](const std::string&) { return true; });
}

void check_part_name(std::string_view name, const JobValue& value) {
  const auto is_plain = [](char c) {
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) {
    value.refuse("the name of an input or a layer is made of A-Z, a-z, 0-9, _ and -");
  }
}

void declare_network(const JobValue& value, Job& job) {
  const std::size_t dot = value.key.find('.');
  const std::string table = value.key.substr(0, dot);
  if (!table.empty() && table != "inputs" && table != "layers") return;
  if (dot == value.key.npos) {
    if (value.kind != JobValue::Kind::table) return;
    for (const JobValue& member : value.items) {
      if (!table.empty()) check_part_name(member.name, member);
      if (!member.key.empty()) declare_network(member, job);
    }
    return;
  }
  const std::string name = value.key.substr(dot + 1, value.key.find('.', dot + 1) - dot - 1);
  check_part_name(name, value);
  if (table == "inputs") {
    declare(job.inputs, name);
  } else {
    const bool is_empty = value.kind == JobValue::Kind::table && value.items.empty();
    if (is_empty && value.key == "layers." + name)
      value.refuse("the table is empty; a layer needs size and from");
    declare(job.layers, name);
  }
}

void settle_network_keys(Job& job) {
  settle_forecast_keys(job);
  if (job.is_custom()) {
    check_custom(job);
  } else if (!job.inputs.empty()) {
    job.inputs[0].columns.refuse("[inputs] needs [layers.NAME] to feed; else write data.inputs");
  }
  settle_system_keys(job);
  settle_conv_keys(job);
  settle_sequence_keys(job);
  job.data.needs = needs_of(job);
}

}  // namespace nnrun
