#include "config/forecast/keys.hpp"

#include <algorithm>

namespace nnrun {

void settle_forecast_keys(Job& job) {
  using Keys = std::initializer_list<SettingBase*>;
  DataSettings& data = job.data;
  ModelSettings& model = job.model;
  if (!job.is_forecast()) {
    for (SettingBase* key :
         Keys{&data.horizon, &data.history, &data.seasons, &data.known_ahead, &model.window_norm})
      key->rule_out("only data.task = \"forecast\" uses it");
    return;
  }
  if (job.is_custom()) data.task.refuse("a forecast takes model.hidden, not [layers]");
  for (SettingBase* key : Keys{&model.kind, &model.cell, &model.conv, &model.embedding,
                               &model.delays, &model.feedback, &model.readout, &model.warmup})
    key->rule_out("a forecast has dense layers on the last data.history steps");
  model.output_activation.rule_out("a forecast's output is linear; model.bounds limits it");
  for (SettingBase* key : Keys{&data.max_gap, &data.max_hole})
    key->rule_out("a forecast fills the holes of its window, however long");
  if (*data.missing == MissingRule::drop || *data.missing == MissingRule::mean)
    data.missing.refuse("a forecast fills the holes of its window; leave it out, or use \"error\"");
  data.sample_weight.rule_out("a forecast weighs each series by its size, and takes no weights");
  data.score_from.rule_out("a forecast is scored from every origin");
  if (*data.split == SplitRule::random)
    data.split.refuse("a forecast would see held-out rows; use \"time\" or \"sequences\"");
  if (*job.ensemble.per_target)
    job.ensemble.per_target.refuse(
        "a forecast has one network for all targets; train a job for each");
  if (!data.seasons->empty() && data.history.given() &&
      std::ranges::max(*data.seasons) > *data.history)
    data.seasons.refuse("a season is longer than data.history");
}

}  // namespace nnrun
