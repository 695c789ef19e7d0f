#include "compare/json.hpp"

#include <array>

#include "base/json_text.hpp"
#include "compare/text.hpp"
#include "io/files.hpp"
#include "io/stored_json.hpp"
#include "ir/catalog.hpp"

namespace nnrun::checking {
namespace {

using Json = nlohmann::json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json or_null(int64_t number) { return number == 0 ? Json() : Json(number); }

Json json_of(const std::optional<Finding::Instruction>& it) {
  if (!it) return {};
  return {{"index", it->index}, {"label", it->label}, {"text", it->text}};
}

Json json_of(Element element) {
  return {{"value", element.value()}, {"bits", fmt::format("{:#x}", element.bits)}};
}

Json json_of(const std::optional<Finding>& finding) {
  if (!finding) return {};
  const std::optional<Mismatch>& values = finding->values;
  const auto ulp = values ? ulp_distance(values->expected, values->actual) : std::nullopt;
  return {{"epoch", finding->epoch},
          {"step", or_null(finding->step_overall)},
          {"step_in_epoch", or_null(finding->step)},
          {"run_in_step", or_null(finding->run)},
          {"program", or_null(finding->program)},
          {"seed", finding->seed ? Json(*finding->seed) : Json()},
          {"instruction", json_of(finding->instruction)},
          {"fused_group_start", json_of(finding->group_start)},
          {"element", or_null(finding->place)},
          {"expected", values ? json_of(values->expected) : Json()},
          {"actual", values ? json_of(values->actual) : Json()},
          {"ulp", ulp ? Json(*ulp) : Json()},
          {"remark", or_null(finding->remark)}};
}

Json json_of(const std::optional<Distance>& apart) {
  if (!apart) return {};
  Json json{{"weights_relative", apart->relative}, {"weights_largest", apart->largest}};
  for (const auto& [name, expected, actual] : apart->scores) {
    json["metrics"][name] = {{"expected", expected}, {"actual", actual}};
  }
  return json;
}

Json json_of(const Attempt& it) {
  return {{"backend", it.name},
          {"device", it.device},
          {"driver", it.driver},
          {"epochs_run", it.epochs()},
          {"seconds_to_start", it.seconds_to_start},
          {"seconds_to_train", it.seconds_to_train},
          {"fingerprint", it.result ? Json(it.result->summary.fingerprint) : Json()},
          {"divergence", or_null(it.divergence)}};
}

Json json_of(const DeviceInfo& device) {
  constexpr std::array kinds{"cpu", "gpu", "other"};
  Json json{{"index", device.index},
            {"name", device.name},
            {"kind", kinds.at(std::min<size_t>(device.kind, NNRUN_DEVICE_OTHER))},
            {"driver", device.driver},
            {"memory_bytes", device.memory_bytes == 0 ? Json() : Json(device.memory_bytes)},
            {"error", or_null(device.unusable)},
            {"types", Json::array()},
            {"inexact", Json::object()}};
  for (uint32_t type = 0; type < NNRUN_TYPE_COUNT; ++type) {
    if ((device.types & NNRUN_BIT(type)) == 0) continue;
    const std::string name(type_name(type));
    json["types"].push_back(name);
    if (!device.inexact[type].empty()) json["inexact"][name] = device.inexact[type];
  }
  return json;
}

StoredSummary summary_of(const Json& json) {
  StoredSummary stored{{.fingerprint = json.at("fingerprint"),
                        .backend = json.at("backend"),
                        .device = json.at("device"),
                        .driver = json.at("driver"),
                        .epochs_run = whole_number(json.at("epochs_run"))},
                       json.at("nnrun_version"),
                       whole_number(json.at("arithmetic_version"))};
  for (const Json& member : json.at("members")) {
    stored.summary.members.push_back(
        {.epochs_run = whole_number(member.at("epochs_run")), .stop = member.at("stop")});
  }
  for (const Json& file : json.at("data")) {
    stored.summary.files.push_back(
        {file.at("key"), file.at("path").get<std::string>(), file.at("sha256")});
  }
  if (json.contains("record")) json.at("record").get_to(stored.summary.record);
  for (const auto& split : json.at("metrics").items()) {
    if (split.key() == "baseline") continue;
    Scores& scores = stored.summary.metrics.emplace_back(Metrics{split.key()}).overall;
    for (const auto& score : split.value().items()) {
      if (score.value().is_number_float()) scores.emplace_back(score.key(), score.value());
    }
  }
  return stored;
}

}  // namespace

std::string report_json(const Comparison& comparison) {
  Json json{{"verdict", verdict_name(comparison)},
            {"identical", comparison.is_identical()},
            {"left_out", Json::array()}};
  for (const Comparison::Entry& entry : comparison.entries) {
    Json run = json_of(entry.attempt);
    run["identical"] = entry.is_identical;
    run["difference"] = json_of(entry.finding);
    run["distance"] = json_of(entry.distance);
    json["runs"].push_back(run);
  }
  for (const auto& [name, reason] : comparison.left_out) {
    json["left_out"].push_back({{"backend", name}, {"reason", reason}});
  }
  return json_text(json);
}

std::string report_json(const Verification& verification) {
  const StoredSummary& stored = verification.stored;
  Json json{{"verdict", verdict_name(verification)},
            {"identical", verification.verdict == Verification::Verdict::identical},
            {"fingerprint", stored.summary.fingerprint},
            {"run", json_of(verification.attempt)},
            {"first_differing_epoch", or_null(verification.first_differing_epoch.value_or(0))},
            {"stored_arithmetic_version", stored.arithmetic_version},
            {"arithmetic_version", NNRUN_ARITHMETIC_VERSION},
            {"changed_files", Json::array()},
            {"changed_rules", verification.changed_rules},
            {"distance", json_of(verification.distance)}};
  for (const auto& [key, path, before, now] : verification.changed_files) {
    json["changed_files"].push_back({{"key", key},
                                     {"path", path},
                                     {"stored_sha256", or_null(before)},
                                     {"sha256", or_null(now)}});
  }
  return json_text(json);
}

std::string report_json(const std::vector<SurveyedPlugin>& plugins) {
  Json backends = Json::array();
  for (const SurveyedPlugin& plugin : plugins) {
    Json devices = Json::array();
    for (const DeviceInfo& device : plugin.devices) devices.push_back(json_of(device));
    backends.push_back({{"name", plugin.file.name},
                        {"file", plugin.file.file.string()},
                        {"version", or_null(plugin.version)},
                        {"error", or_null(plugin.failure)},
                        {"devices", devices}});
  }
  return json_text<Json>({{"backends", backends}});
}

StoredSummary read_summary(const std::filesystem::path& file) {
  try {
    return summary_of(parse_stored_json(read_stored_file(file)));
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError("{}: not a usable summary: {}", file.string(), error.what());
  }
}

}  // namespace nnrun::checking
