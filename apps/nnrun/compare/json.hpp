#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "compare/compare.hpp"
#include "compare/verify.hpp"
#include "run/devices/survey.hpp"

// docs/checking-results.md lists the keys.
namespace nnrun::checking {

std::string report_json(const Comparison& comparison);
std::string report_json(const Verification& verification);
std::string report_json(const std::vector<SurveyedPlugin>& plugins);

/// Throws InputError for a run.json that is damaged.
StoredSummary read_summary(const std::filesystem::path& file);

}  // namespace nnrun::checking
