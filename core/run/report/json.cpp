// The JSON forms of the reports, in one file because the library is slow to compile.
#include <nlohmann/json.hpp>

#include "base/facts.hpp"
#include "base/json_text.hpp"
#include "nnrun/abi.h"
#include "run/report/summary.hpp"

namespace nnrun {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const Scores& scores) {
  Json json;
  for (const auto& [name, value] : scores) json[name] = value;
  return json;
}

Json json_of(const Metrics& metrics) {
  Json json = json_of(metrics.overall);
  json["rows"] = metrics.rows;
  for (const auto& [name, scores] : metrics.per_target) json["per_target"][name] = json_of(scores);
  for (const auto& [name, steps] : metrics.by_horizon) {
    for (const Scores& scores : steps) {
      for (const auto& [score, value] : scores)
        json["per_target"][name]["by_horizon"][score].push_back(value);
    }
  }
  for (const auto& [name, classes] : metrics.per_class) {
    // An object would be searched for each of what may be many labels.
    Json& own = json["per_target"][name]["per_class"] = Json::object();
    for (const auto& [label, scores] : classes)
      own.get_ref<Json::object_t&>().emplace_back(label, json_of(scores));
  }
  return json;
}

Json json_of(const std::vector<Importance::Leak>& leaks) {
  Json json = Json::array();
  for (const auto& [input, target] : leaks) json.push_back({{"input", input}, {"target", target}});
  return json;
}

Json baseline_json(const Summary& summary) {
  const Baseline& baseline = summary.baseline;
  const Metrics& model = summary.held_out();
  const Metrics& own = baseline.metrics[baseline.held_out()];
  Json json = json_of(own);
  json["kind"] = baseline.kind();
  if (baseline.season > 1) json["season"] = baseline.season;
  json["split"] = own.split;
  json["beaten"] = baseline.is_beaten(model.overall, own.overall);
  return json;
}

Json splits_json(const Summary& summary) {
  Json json{{"train", nullptr}, {"validation", nullptr}, {"test", nullptr}};
  for (const Metrics& metrics : summary.metrics) json[metrics.split] = json_of(metrics);
  json["baseline"] = baseline_json(summary);
  return json;
}

Json json_of(const std::vector<Coverage>& all) {
  if (all.empty()) return {};
  Json json{{"level", Coverage::level}, {"coverage", covered_share(all)}};
  for (const Coverage& it : all)
    json["per_target"][it.target] = {{"coverage", it.covered / it.rows},
                                     {"mean_width", it.mean_width}};
  return json;
}

Json before_json(const Summary& summary) {
  Json json;
  for (const Metrics& metrics : summary.metrics_before) json[metrics.split] = json_of(metrics);
  return json;
}

Json json_of(const std::optional<double>& number) { return number ? Json(*number) : Json(); }
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const std::vector<MemberSummary>& members) {
  Json json = Json::array();
  for (const MemberSummary& member : members) {
    json.push_back({{"fingerprint", text_or_null(member.fingerprint)},
                    {"seed", member.seed},
                    {"target", text_or_null(member.target)},
                    {"candidate", member.candidate > 0 ? Json(member.candidate) : Json()},
                    {"epochs_run", member.epochs_run},
                    {"best_epoch", member.best_epoch},
                    {"stop", member.stop},
                    {"train_loss", json_of(member.train_loss)},
                    {"validation_loss", json_of(member.validation_loss)},
                    {"in_model", member.is_in_model}});
  }
  return json;
}

Json json_of(const std::vector<SearchSummary>& searches) {
  Json json = Json::array();
  for (const SearchSummary& search : searches) {
    for (int64_t number = 0; const TrialSummary& trial : search.trials) {
      json.push_back({{"candidate", ++number},
                      {"target", text_or_null(search.target)},
                      {"description", trial.text},
                      {"measure", search.measure},
                      {"screening_error", json_of(trial.screening_error)},
                      {"error", json_of(trial.error)},
                      {"weight", trial.weight}});
    }
  }
  return json;
}

Json json_of(const std::vector<DeviceSummary>& devices) {
  Json json = Json::array();
  for (const DeviceSummary& device : devices) {
    json.push_back({{"process", device.process},
                    {"backend", device.backend},
                    {"index", device.index},
                    {"name", device.name},
                    {"work", device.work},
                    {"transfers", text_or_null(device.transfers)},
                    {"bytes_sent_per_step", device.bytes_sent_per_step},
                    {"streamed", device.is_streamed}});
  }
  return json;
}

Json json_of(const std::vector<DataFile>& files) {
  Json json = Json::array();
  for (const DataFile& file : files) {
    json.push_back({{"key", file.key}, {"path", file.path.string()}, {"sha256", file.sha256}});
  }
  return json;
}

}  // namespace

std::string facts_json(const std::vector<Fact>& facts) {
  Json json;
  for (const auto& [topic, text] : facts) {
    json[topic] = json.contains(topic) ? json[topic].get<std::string>() + "\n" + text : text;
  }
  return json_text(json);
}

std::string metrics_json(const Metrics& metrics) { return json_text(json_of(metrics)); }

std::string summary_json(const Summary& summary) {
  return json_text<Json>({
      {"fingerprint", summary.fingerprint},
      {"folder", summary.folder.string()},
      {"backend", summary.backend},
      {"device", summary.device},
      {"optimizer", summary.optimizer},
      {"loss", summary.loss},
      {"precision", summary.precision},
      {"math", summary.math},
      {"parameters", summary.parameters},
      {"epochs_run", summary.epochs_run},
      {"best_epoch", summary.best_epoch},
      {"stop", summary.stop},
      {"steps_per_epoch", summary.steps_per_epoch},
      {"seconds_per_step", json_of(summary.seconds_per_step)},
      {"combine", text_or_null(summary.combine)},
      {"members", json_of(summary.members)},
      {"trials", json_of(summary.searches)},
      {"devices", json_of(summary.devices)},
      {"metrics", splits_json(summary)},
      {"intervals", json_of(summary.coverage)},
      {"metrics_before", before_json(summary)},
      {"test_sha256", text_or_null(summary.test_digest)},
      {"importance", json_of(summary.importance.growth)},
      {"leaks", json_of(summary.importance.leaks)},
      {"warnings", summary.warnings},
      {"nnrun_version", NNRUN_VERSION},
      {"arithmetic_version", NNRUN_ARITHMETIC_VERSION},
      {"backend_version", summary.backend_version},
      {"driver", summary.driver},
      {"data", json_of(summary.files)},
      {"record", summary.record},
  });
}

}  // namespace nnrun
