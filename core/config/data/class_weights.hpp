#pragma once

#include "data/dataset.hpp"

namespace nnrun {

/// Multiplies the weights of the training and validation rows by those of their classes.
void weigh_classes(DataSettings& settings, Precision precision, Dataset& dataset);

}  // namespace nnrun
