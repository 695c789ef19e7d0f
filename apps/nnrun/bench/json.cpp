#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/json_text.hpp"
#include "bench/bench.hpp"
#include "ir/catalog.hpp"

namespace nnrun::bench {
namespace {

using Json = nlohmann::json;

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const Part& part) { return {{"name", part.name}, {"seconds", part.seconds}}; }

Json json_of(const Entrant& entrant) {
  Json flops = Json::object();
  for (const auto& [type, most] : entrant.most_flops) {
    flops[std::string(type_name(static_cast<uint32_t>(type)))] = most;
  }
  return {{"name", entrant.name},
          {"device", entrant.device.info().name},
          {"driver", entrant.device.info().driver},
          {"flops_per_second", flops},
          {"bytes_per_second", or_null(entrant.most_bytes)}};
}

Json json_of(const Result& result, bool counts_bytes) {
  Json json{{"device", result.device}};
  if (!result.failure.empty()) json["error"] = result.failure;
  if (!result.why_skipped.empty()) json["skipped"] = result.why_skipped;
  if (json.size() > 1) return json;
  json["seconds_per_step"] = result.seconds_per_step;
  json[counts_bytes ? "bytes_per_second" : "flops_per_second"] = result.per_second;
  json["share_of_ceiling"] = or_null(result.share_of_ceiling);
  json["digest"] =
      result.digests.empty() ? Json() : Json(fmt::format("{:016x}", result.digests[0]));
  if (!result.breakdown) return json;
  json["seconds_per_validation"] = or_null(result.breakdown->seconds_per_validation);
  json["seconds_per_inference"] = or_null(result.breakdown->seconds_per_inference);
  json["run"] = json["step"] = Json::array();
  for (const Part& part : result.breakdown->run) json["run"].push_back(json_of(part));
  for (const Part& part : result.breakdown->step) json["step"].push_back(json_of(part));
  return json;
}

}  // namespace

std::string report_json(const Report& report) {
  Json json{{"left_out", Json::array()}};
  for (const Entrant& entrant : report.entrants) json["devices"].push_back(json_of(entrant));
  for (const SurveyedPlugin& plugin : report.absent) {
    json["left_out"].push_back({{"name", plugin.file.name}, {"reason", plugin.failure}});
  }
  for (const WorkloadResults& workload : report.workloads) {
    Json own{{"name", workload.name},
             {"math", workload.is_exact ? "exact" : "fast"},
             {"identical", or_null(workload.is_identical())}};
    for (const Result& result : workload.results) {
      own["results"].push_back(json_of(result, workload.counts_bytes));
    }
    json["workloads"].push_back(own);
  }
  return json_text(json);
}

}  // namespace nnrun::bench
