#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json_text.hpp"
#include "conformance/report.hpp"
#include "ir/catalog.hpp"

namespace nnrun::conformance {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array verdict_names{"not_run", "passed", "skipped", "failed", "unavailable"};

Json device_json(const Report& report) {
  Json json{{"device", report.device}, {"passed", report.passed()}};
  for (size_t verdict = 0; verdict < verdict_names.size(); ++verdict) {
    json["counts"][verdict_names[verdict]] = report.count(static_cast<Verdict>(verdict));
  }
  json["accuracy"] = Json::array();
  for (size_t index = 0; const Result& result : report.results) {
    Json entry{{"name", report.cases[index].name},
               {"verdict", verdict_names[static_cast<size_t>(result.verdict)]},
               {"seconds", result.seconds}};
    if (!result.cause.empty()) entry["cause"] = result.cause;
    if (!result.detail.empty()) entry["detail"] = result.detail;
    if (result.verdict == Verdict::failed) entry["replay"] = report.replay(index, result);
    json["cases"].push_back(entry);
    for (const Accuracy& row : result.accuracy) {
      json["accuracy"].push_back({{"function", function_info(row.function).name},
                                  {"type", name_of(row.argument.type)},
                                  {"worst_ulp", row.ulp},
                                  {"at", row.argument.value()},
                                  {"samples", row.samples}});
    }
    ++index;
  }
  return json;
}

}  // namespace

std::string json_text(const std::vector<Report>& reports) {
  Json json{{"plugin", reports.front().plugin},
            {"passed", std::ranges::all_of(reports, &Report::passed)}};
  for (const Report& report : reports) json["devices"].push_back(device_json(report));
  return nnrun::json_text(json);
}

}  // namespace nnrun::conformance
