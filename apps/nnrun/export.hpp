#pragma once

#include <vector>

#include "arguments.hpp"
#include "base/facts.hpp"
#include "console.hpp"
#include "io/model_file.hpp"

namespace nnrun {

/// Whether --precision asks for f32. Throws InputError where it would widen the model.
bool asks_to_downcast(const Arguments& arguments, const Model& model);

std::vector<Fact> run_export(const Arguments& arguments, Console& console);

}  // namespace nnrun
