#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "train/intervals.hpp"

namespace nnrun {

std::string calibrations_to_json(std::span<const Calibration> calibrations);
/// Throws unless `text` has a sound calibration for each numeric target of the schema.
std::vector<Calibration> calibrations_from_json(std::string_view text, const Schema& schema);

}  // namespace nnrun
