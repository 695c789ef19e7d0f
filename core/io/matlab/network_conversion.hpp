#pragma once

#include <string>
#include <vector>

#include "base/facts.hpp"
#include "io/matlab/mat_file.hpp"
#include "train/model.hpp"

namespace nnrun {

/// A MATLAB `network` as a model in f64, with the inputs x1... and the outputs y1... `facts` gets
/// what a user must know to get MATLAB's outputs. `name` starts the messages.
Ensemble convert_network(const MatFile& file, const MatObject& net, const std::string& name,
                         std::vector<Fact>& facts);

}  // namespace nnrun
