#pragma once

#include <string>
#include <vector>

#include "config/job.hpp"
#include "config/value.hpp"

namespace nnrun {

namespace form {

/// A list of tables such as { size = 16, kernel = 5 }.
struct ConvLayers {
  static std::vector<ConvSettings> read(const JobValue& value);
  static std::string write(const std::vector<ConvSettings>& layers);
};

}  // namespace form

/// Checks `model.conv` against the other keys, and chooses the defaults that follow from it.
void settle_conv_keys(Job& job);

}  // namespace nnrun
